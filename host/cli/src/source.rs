//! The FILE that a command works on.

use std::path::PathBuf;

use anyhow::Result;
use clspawn::Bundle;
use clspawn::signature::Signature;
use clspawn_spirv::{Compiler, Standard};

use crate::output::wrong_usage;

/// How OpenCL C is compiled.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct CompileOptions {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Look for included files in this folder
    #[arg(short = 'I', value_name = "FOLDER")]
    pub include_dirs: Vec<PathBuf>,
    /// The language version: CL2.0 or CL3.0
    #[arg(long = "std", value_name = "VERSION", default_value_t)]
    pub standard: Standard,
}

impl CompileOptions {
    /// Opens OpenCL C, SPIR-V or a bundle, and shows clang's warnings.
    pub fn load(&self, file: &std::path::Path) -> Result<Bundle> {
        let compiler = Compiler::new().standard(self.standard);
        let compiler = self.defines.iter().fold(compiler, Compiler::define);
        let compiler = self.include_dirs.iter().fold(compiler, Compiler::include_dir);
        let (bundle, warnings) = Bundle::open(file, &compiler)?;
        if !warnings.is_empty() {
            eprintln!("{warnings}");
        }
        Ok(bundle)
    }
}

/// The kernel that `--kernel` names, or else the only one.
pub(crate) fn choose_kernel<'a>(bundle: &'a Bundle, name: Option<&str>) -> Result<&'a Signature> {
    let available: Vec<_> = bundle.kernels().iter().map(|kernel| kernel.name.clone()).collect();
    match (name, bundle.kernels()) {
        (Some(name), _) => bundle.kernel(name).ok_or_else(|| {
            wrong_usage(clspawn::Error::NoSuchKernel { wanted: name.to_owned(), available })
        }),
        (None, [only]) => Ok(only),
        (None, []) => anyhow::bail!("the program has no kernel"),
        (None, _) => {
            Err(wrong_usage(format!("choose a kernel with --kernel: {}", available.join(", "))))
        }
    }
}
