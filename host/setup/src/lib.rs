//! Finds or installs the compiler tools and the OpenCL runtimes, and describes how to reach them.
//!
//! `clspawn setup` and `cargo xtask` share it.

mod apt;
mod conda;
mod runtimes;
mod test_tools;

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use which::which;

pub use runtimes::Runtime;
pub use test_tools::TestTools;

/// LLVM releases whose clang and llvm-spirv work, best first.
const LLVM_VERSIONS: [u32; 5] = [19, 18, 17, 16, 15];

/// The pinned environment's folder. The compiler looks for its tools there too.
const PINNED: &str = "toolchain";

const WHAT_TO_INSTALL: &str = "\
cannot install the toolchain: none of micromamba, mamba, conda or apt-get is on PATH.
Put one of the first three on PATH (they need no root), or install these yourself:
  clang and llvm-spirv of one LLVM release, 15 to 19 (SPIRV-LLVM-Translator has llvm-spirv)
  spirv-val (SPIRV-Tools)
  an OpenCL loader (ocl-icd) and a driver: your GPU's, or PoCL for the CPU";

/// Variables to set for a command.
pub type Environment = Vec<(&'static str, OsString)>;

/// An installed set of compiler tools.
pub struct Toolchain {
    cache: PathBuf,
    clang: PathBuf,
    llvm_spirv: PathBuf,
    /// The pinned conda-forge environment; without one, the tools are the machine's own.
    prefix: Option<PathBuf>,
}

impl Toolchain {
    /// Finds the toolchain, first installing it if it is missing.
    pub fn ensure() -> Result<Self> {
        let cache = cache_folder().context("this user has no cache folder")?;
        let _lock = lock(&cache)?;
        match conda::ensure_toolchain(&cache.join(PINNED))? {
            Some(prefix) => Ok(Self::pinned(cache, prefix)),
            None => Self::ensure_system(cache),
        }
    }

    /// The pinned toolchain, if it is installed. The machine's own needs no help to be found.
    pub fn installed() -> Option<Self> {
        let cache = cache_folder()?;
        let prefix = cache.join(PINNED);
        conda::has_toolchain(&prefix).then(|| Self::pinned(cache, prefix))
    }

    fn pinned(cache: PathBuf, prefix: PathBuf) -> Self {
        let (clang, llvm_spirv) = conda::compilers(&prefix);
        Self { cache, clang, llvm_spirv, prefix: Some(prefix) }
    }

    fn ensure_system(cache: PathBuf) -> Result<Self> {
        let has_driver = !runtimes::machine_drivers().is_empty();
        let complete = system_compilers().is_some() && which("spirv-val").is_ok();
        if apt::is_available() && !(complete && has_driver) {
            apt::install_toolchain()?;
        } else if !complete {
            bail!(WHAT_TO_INSTALL);
        }
        let (clang, llvm_spirv) =
            system_compilers().context("apt installed clang and llvm-spirv outside PATH")?;
        Ok(Self { cache, clang, llvm_spirv, prefix: None })
    }

    /// clang and llvm-spirv.
    pub fn compilers(&self) -> (&Path, &Path) {
        (&self.clang, &self.llvm_spirv)
    }

    /// Whether these are the exact compilers that the committed SPIR-V comes from.
    pub fn is_pinned(&self) -> bool {
        self.prefix.is_some()
    }

    /// Whether `runtime` is installed.
    pub fn has(&self, runtime: Runtime) -> bool {
        runtime.library(self.prefix.as_deref()).is_some()
    }

    /// The installed runtimes that one process can load together.
    pub fn default_runtimes(&self) -> Vec<Runtime> {
        // Two PoCLs share a library name, and the one loaded second finds no device.
        let pocl = if self.has(Runtime::Pocl) { Runtime::Pocl } else { Runtime::SystemPocl };
        [Runtime::Intel, pocl, Runtime::Oclgrind].into_iter().filter(|&r| self.has(r)).collect()
    }

    /// The tools, the default runtimes and the machine's own drivers.
    pub fn environment(&self) -> Result<Environment> {
        Ok([self.compiler_environment(), self.runtime_environment()?].concat())
    }

    /// The tools, with only `runtimes` visible.
    pub fn environment_with(&self, runtimes: &[Runtime]) -> Result<Environment> {
        let drivers = self.environment_for_drivers(self.libraries(runtimes)?)?;
        Ok([self.compiler_environment(), drivers].concat())
    }

    /// The default runtimes and the machine's own drivers.
    pub fn runtime_environment(&self) -> Result<Environment> {
        let mut drivers = self.libraries(&self.default_runtimes())?;
        drivers.extend(runtimes::other_machine_drivers());
        self.environment_for_drivers(drivers)
    }

    /// The toolchain's OpenCL loader, which has layers.
    pub fn loader_environment(&self) -> Result<Environment> {
        let libraries = self.prefix.iter().map(|prefix| conda::exported_libraries(prefix));
        libraries.map(|folder| prepend("LD_LIBRARY_PATH", folder)).collect()
    }

    fn compiler_environment(&self) -> Environment {
        let (clang, llvm_spirv) = self.compilers();
        vec![("CLSPAWN_CLANG", clang.into()), ("CLSPAWN_LLVM_SPIRV", llvm_spirv.into())]
    }

    fn libraries(&self, runtimes: &[Runtime]) -> Result<Vec<String>> {
        let library = |runtime: &Runtime| {
            runtime.library(self.prefix.as_deref()).with_context(|| {
                format!("{runtime} is not installed; `cargo xtask setup --tests` adds what it can")
            })
        };
        runtimes.iter().map(library).collect()
    }

    fn environment_for_drivers(&self, drivers: Vec<String>) -> Result<Environment> {
        let mut variables = self.loader_environment()?;
        variables.push(("OCL_ICD_VENDORS", runtimes::vendors_folder(&self.cache, drivers)?.into()));
        if let Some(prefix) = &self.prefix {
            variables.push(prepend("PATH", prefix.join("bin"))?);
        }
        Ok(variables)
    }
}

fn cache_folder() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("clspawn"))
}

/// Keeps other processes from installing until the file is dropped.
fn lock(cache: &Path) -> Result<File> {
    fs::create_dir_all(cache).with_context(|| format!("cannot create {}", cache.display()))?;
    let lock = File::create(cache.join("setup.lock"))?;
    lock.lock()?;
    Ok(lock)
}

/// A clang and an llvm-spirv on PATH, of one release where their names tell.
fn system_compilers() -> Option<(PathBuf, PathBuf)> {
    let suffixes = LLVM_VERSIONS.iter().map(|version| format!("-{version}"));
    suffixes.chain([String::new()]).find_map(|suffix| {
        which(format!("clang{suffix}")).ok().zip(which(format!("llvm-spirv{suffix}")).ok())
    })
}

fn prepend(variable: &'static str, folder: PathBuf) -> Result<(&'static str, OsString)> {
    let old = env::var_os(variable).unwrap_or_default();
    // An empty entry would mean the current folder.
    let rest =
        env::split_paths(&old).filter(|path| !path.as_os_str().is_empty() && *path != folder);
    Ok((variable, env::join_paths([folder.clone()].into_iter().chain(rest))?))
}
