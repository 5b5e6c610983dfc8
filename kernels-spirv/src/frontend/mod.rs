//! From OpenCL C to validated SPIR-V, through clang and llvm-spirv.

mod cached;
mod handles;
mod includes;
mod invocation;
mod language;
mod overloads;
mod preprocessed;
mod repair;
mod scratch;
mod strip;
mod tools;
mod type_names;

use std::path::{Path, PathBuf};

pub use cached::link;
use invocation::Invocation;
pub use language::{EXTENSIONS, FEATURES, Standard};
use rspirv::binary::Assemble;
use rspirv::dr::Module;
use serde::{Deserialize, Serialize};
pub(crate) use tools::find_program;

use crate::limits::{self, BINARY_BYTES, SOURCE_BYTES};
use crate::parse::parse;
use crate::signature::Structs;
use crate::{Error, files, validate};

/// Compiles OpenCL C. It needs clang, llvm-spirv and spirv-val.
///
/// clang and llvm-spirv are those that `CLSPAWN_CLANG` and `CLSPAWN_LLVM_SPIRV` name, or else
/// those on PATH or from `clspawn setup`, with or without a version suffix.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Compiler {
    standard: Standard,
    defines: Vec<String>,
    flags: Vec<String>,
    withdrawn: Vec<String>,
    include_dirs: Vec<PathBuf>,
    headers: Vec<(String, String)>,
}

/// One of the inputs of [`link`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Unit {
    /// OpenCL C, as [`Compiler::compile_text`] takes it.
    Source {
        /// The options.
        compiler: Compiler,
        /// A plain file name.
        name: String,
        /// The source.
        text: String,
    },
    /// SPIR-V from any producer.
    Spirv(Vec<u32>),
}

/// One compiled source file.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// Valid SPIR-V, version 1.2 at most, with `OpLine` and no other debug information.
    pub spirv: Vec<u32>,
    /// The source with its own includes and macros expanded, and the language's left alone.
    /// Empty for a program that was linked from several.
    pub preprocessed: String,
    /// The language version.
    pub standard: Standard,
    /// The files that the source includes.
    pub includes: Vec<PathBuf>,
    /// clang's warnings, or nothing.
    pub warnings: String,
    pub(crate) structs: Structs,
}

impl Compiled {
    pub(crate) fn from_spirv(spirv: &[u32]) -> Result<Self, Error> {
        let spirv = clean_module(spirv)?.assemble();
        validate::validate(&spirv)?;
        let (preprocessed, standard, includes, warnings, structs) = Default::default();
        Ok(Self { spirv, preprocessed, standard, includes, warnings, structs })
    }
}

impl Compiler {
    /// A compiler for OpenCL C 2.0 with no macros or include folders of its own.
    pub fn new() -> Self {
        Self::default()
    }

    /// Selects the language version.
    pub fn standard(mut self, standard: Standard) -> Self {
        self.standard = standard;
        self
    }

    /// Defines a macro, given as `NAME` or `NAME=VALUE`.
    pub fn define(mut self, definition: impl Into<String>) -> Self {
        self.defines.push(definition.into());
        self
    }

    /// Leaves the macro of one of [`EXTENSIONS`] or [`FEATURES`] undefined, so that a source which
    /// asks for it does without.
    pub fn without(mut self, name: impl Into<String>) -> Self {
        self.withdrawn.push(name.into());
        self
    }

    /// Gives clang an option, such as `-Werror` or `-cl-single-precision-constant`.
    pub fn flag(mut self, flag: impl Into<String>) -> Self {
        self.flags.push(flag.into());
        self
    }

    /// Adds a folder in which `#include` looks.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(folder.into());
        self
    }

    /// Makes `#include "name"` find `text`. `name` is relative, and has no `..`.
    pub fn header(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.headers.push((name.into(), text.into()));
        self
    }

    pub(crate) fn has_defines(&self) -> bool {
        !self.defines.is_empty()
    }

    /// Compiles a file. It need not have kernels, and may call functions that it does not define.
    pub fn compile(&self, path: impl AsRef<Path>) -> Result<Compiled, Error> {
        let path = path.as_ref();
        Invocation::for_file(self, path, &files::read_at_most(path, SOURCE_BYTES)?)?.compile()
    }

    /// Compiles `text` as if it were a file called `name`, a plain file name.
    ///
    /// Without include folders, the result holds no path of this machine.
    pub fn compile_text(&self, name: &str, text: &str) -> Result<Compiled, Error> {
        Invocation::for_text(self, name, text)?.compile()
    }

    /// Only [preprocesses](Compiled::preprocessed) what [`compile_text`](Self::compile_text) takes.
    pub fn preprocess_text(&self, name: &str, text: &str) -> Result<String, Error> {
        Ok(Invocation::for_text(self, name, text)?.preprocess()?.0)
    }
}

/// Parses what llvm-spirv wrote, without the parts that would make it invalid.
#[doc(hidden)] // For the fuzz targets.
pub fn clean_module(spirv: &[u32]) -> Result<Module, Error> {
    limits::check_size("the SPIR-V", size_of_val(spirv), BINARY_BYTES)?;
    let module = parse(&strip::strip_debug_info(spirv)?)?;
    validate::check_memory_model(&module)?;
    Ok(repair::repair(module))
}
