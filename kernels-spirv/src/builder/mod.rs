//! The whole build-time API: one call in `build.rs`.

mod bindings;
mod structs;

use std::path::PathBuf;

use crate::validate::lower_and_validate;
use crate::{Bundle, Compiler, Error, Standard, files};

/// Compiles and validates a `.cl` file for `clspawn::include_kernels!`.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// # unsafe { std::env::set_var("OUT_DIR", folder.path()) };
/// # std::fs::write("tree.cl", "kernel void grow(global uint* count) { *count = FANOUT; }")?;
/// // In build.rs:
/// clspawn_spirv::Builder::new("tree.cl").define("FANOUT=2").build()?;
/// # assert!(std::fs::read_to_string("tree.clspawn.rs")?.contains("pub fn grow"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is compiled until `build` is called"]
pub struct Builder {
    source: PathBuf,
    compiler: Compiler,
    name: Option<String>,
    out_dir: Option<PathBuf>,
}

impl Builder {
    /// A builder for the OpenCL C 2.0 file `source`.
    pub fn new(source: impl Into<PathBuf>) -> Self {
        Self { source: source.into(), compiler: Compiler::new(), name: None, out_dir: None }
    }

    /// Defines a macro, given as `NAME` or `NAME=VALUE`.
    pub fn define(self, definition: impl Into<String>) -> Self {
        Self { compiler: self.compiler.define(definition), ..self }
    }

    /// Adds a folder in which `#include` looks.
    pub fn include_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { compiler: self.compiler.include_dir(folder), ..self }
    }

    /// Selects the language version.
    pub fn standard(self, standard: Standard) -> Self {
        Self { compiler: self.compiler.standard(standard), ..self }
    }

    /// The module name that `include_kernels!` will use. The default is the file's stem, with `_`
    /// for each character that a Rust name cannot hold.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Where the bundle and the module go. The default is Cargo's `OUT_DIR`.
    pub fn out_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { out_dir: Some(folder.into()), ..self }
    }

    /// Writes `NAME.clspawn` and `NAME.clspawn.rs`, passes clang's warnings on to Cargo, and tells
    /// Cargo to run the script again when the source or one of its includes changes.
    pub fn build(self) -> Result<Bundle, Error> {
        let out_dir = self.out_dir.or_else(|| std::env::var_os("OUT_DIR").map(PathBuf::from));
        let out_dir = out_dir.ok_or(Error::NoOutDir)?;
        let stem = self.source.file_stem().unwrap_or_default().to_string_lossy();
        let name = bindings::identifier(self.name.as_deref().unwrap_or(&stem));

        // A build script's error is shown through Debug, which would mangle clang's layout.
        let show = |error: &Error| eprintln!("{error}");
        let compiled = self.compiler.compile(&self.source).inspect_err(show)?;
        for path in compiled.includes.iter().chain([&self.source]) {
            // A line break in a file's name would start another instruction to Cargo.
            let path = path.to_string_lossy().replace(['\n', '\r'], " ");
            println!("cargo::rerun-if-changed={path}");
        }
        for line in compiled.warnings.lines() {
            println!("cargo::warning={line}");
        }
        let structs = compiled.structs.clone();
        let bundle = Bundle::from_compiled(compiled).inspect_err(show)?;
        lower_and_validate(bundle.spirv(), bundle.kernels()).inspect_err(show)?;

        let bundle_file = format!("{name}.clspawn");
        files::write(&out_dir.join(&bundle_file), &bundle.to_bytes())?;
        let module = bindings::module(bundle.kernels(), &structs, &bundle_file);
        files::write(&out_dir.join(format!("{bundle_file}.rs")), module.as_bytes())?;
        Ok(bundle)
    }
}
