//! Finding and running clang and llvm-spirv.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Error;
use crate::limits::TOOL_MEMORY;
use crate::process::{self, Ended};

/// LLVM releases to look for on PATH, the tested ones first.
const VERSIONS: [u32; 8] = [19, 15, 18, 17, 16, 20, 21, 22];

/// An outside program.
pub(super) struct Tool {
    name: &'static str,
    variable: &'static str,
    path: PathBuf,
}

/// clang, and an llvm-spirv that reads its bitcode.
pub(super) struct Toolchain {
    pub clang: Tool,
    pub translator: Tool,
    pub llvm_version: u32,
}

impl Toolchain {
    pub fn find() -> Result<Self, Error> {
        let clang = Tool::find("clang", "CLSPAWN_CLANG", paired_version())?;
        let output = clang.command().arg("-dumpversion").output().map_err(|e| clang.missing(e))?;
        let version = String::from_utf8_lossy(&output.stdout);
        let llvm_version = version.split('.').next().and_then(|major| major.trim().parse().ok());
        let llvm_version = llvm_version.ok_or_else(|| clang.missing("it reports no version"))?;
        let translator = Tool::find("llvm-spirv", "CLSPAWN_LLVM_SPIRV", Some(llvm_version))?;
        Ok(Self { clang, translator, llvm_version })
    }

    /// Text that changes when the tools do, without running them; none if one is missing.
    pub fn identity() -> Option<String> {
        let stamp = |name, variable| {
            let path = Tool::find(name, variable, paired_version()).ok()?.path;
            let path = find_program(path.to_str()?)?.canonicalize().ok()?;
            let file = path.metadata().ok()?;
            Some(format!("{path:?} {} {:?} ", file.len(), file.modified().ok()))
        };
        Some(stamp("clang", "CLSPAWN_CLANG")? + &stamp("llvm-spirv", "CLSPAWN_LLVM_SPIRV")?)
    }
}

/// The best release of which both tools are installed.
fn paired_version() -> Option<u32> {
    VERSIONS.into_iter().find(|version| {
        ["clang", "llvm-spirv"]
            .iter()
            .all(|name| find_program(&format!("{name}-{version}")).is_some())
    })
}

impl Tool {
    fn find(
        name: &'static str,
        variable: &'static str,
        version: Option<u32>,
    ) -> Result<Self, Error> {
        let versioned = |version| find_program(&format!("{name}-{version}"));
        let chosen = env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
        let path = chosen
            .or_else(|| version.and_then(versioned))
            .or_else(|| find_program(name))
            .or_else(|| VERSIONS.into_iter().find_map(versioned))
            .ok_or_else(|| Error::MissingTool {
                tool: name.to_owned(),
                remedy: format!(
                    "it is not on PATH; run `clspawn setup`, or install clang and llvm-spirv of \
                     one LLVM release (15 or later), or set {variable}"
                ),
            })?;
        // Commands may run in another folder, where a relative path would mean something else.
        let path = match path.components().count() {
            1 => path,
            _ => std::path::absolute(&path).unwrap_or(path),
        };
        Ok(Self { name, variable, path })
    }

    pub fn command(&self) -> Command {
        Command::new(&self.path)
    }

    /// Runs `command` on the source called `file`, and returns its output and its warnings.
    pub fn run(&self, command: &mut Command, file: &Path) -> Result<(Vec<u8>, String), Error> {
        self.run_within(command, file, TOOL_MEMORY / 4)
    }

    /// The same, if the output has at most `allowed` bytes.
    pub fn run_within(
        &self,
        command: &mut Command,
        file: &Path,
        allowed: u64,
    ) -> Result<(Vec<u8>, String), Error> {
        let (tool, file) = (self.name, file.display().to_string());
        match process::run(command, allowed).map_err(|cause| self.missing(cause))? {
            Ended::Done { output, warnings } => Ok((output, warnings)),
            Ended::Refused(diagnostics) | Ended::Stopped(diagnostics) => {
                Err(Error::Compile { tool, file, diagnostics })
            }
            Ended::TooMuchOutput => {
                Err(Error::TooLarge { what: format!("{file}, once it is expanded,"), allowed })
            }
        }
    }

    fn missing(&self, cause: impl std::fmt::Display) -> Error {
        Error::MissingTool {
            tool: self.path.display().to_string(),
            remedy: format!("{cause}; set {} to a working {}", self.variable, self.name),
        }
    }
}

/// The program on PATH, or else the one that `clspawn setup` installed.
pub(crate) fn find_program(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    let path = env::var_os("PATH").unwrap_or_default();
    let installed = crate::cache::home().map(|home| home.join("toolchain/bin"));
    let folders = env::split_paths(&path).filter(|folder| !folder.as_os_str().is_empty());
    folders.chain(installed).map(|folder| folder.join(&file)).find(|path| path.is_file())
}
