//! Finds or installs the compiler tools and the OpenCL runtimes, and describes how to reach them.
//!
//! Nothing here knows about the workspace.

mod apt;
mod conda;
mod runtimes;

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use which::which;

pub use runtimes::Runtime;

/// LLVM releases whose clang and llvm-spirv work, best first.
const LLVM_VERSIONS: [u32; 5] = [19, 18, 17, 16, 15];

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
        let cache = dirs::cache_dir().context("this user has no cache folder")?.join("clspawn");
        fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
        let lock = File::create(cache.join("setup.lock"))?;
        lock.lock()?;

        let prefix = cache.join("toolchain");
        if !conda::is_installed(&prefix) {
            match conda::manager() {
                Some(manager) => conda::install(&manager, &prefix)?,
                None => return Self::ensure_system(cache),
            }
        }
        let (clang, llvm_spirv) = conda::compilers(&prefix);
        Ok(Self { cache, clang, llvm_spirv, prefix: Some(prefix) })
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

    /// Adds what only the tests need, where it is missing and apt has it: Oclgrind, the
    /// distribution's PoCL, and an older LLVM as a second producer of SPIR-V.
    pub fn ensure_test_tools(&self) -> Result<()> {
        let runtimes = Runtime::ALL.into_iter().filter(|&runtime| !self.has(runtime));
        let compilers = ["clang-15", "llvm-spirv-15"].into_iter().filter(|c| which(c).is_err());
        let missing: Vec<_> = runtimes.filter_map(Runtime::apt_package).chain(compilers).collect();
        if !missing.is_empty() && apt::is_available() {
            apt::install_offered(&missing)?;
        }
        Ok(())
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
        let mut drivers = self.libraries(&self.default_runtimes())?;
        drivers.extend(runtimes::other_machine_drivers());
        self.environment_for_drivers(drivers)
    }

    /// The tools, with only `runtimes` visible.
    pub fn environment_with(&self, runtimes: &[Runtime]) -> Result<Environment> {
        self.environment_for_drivers(self.libraries(runtimes)?)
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
        let mut variables = vec![
            ("CLSPAWN_CLANG", self.clang.clone().into()),
            ("CLSPAWN_LLVM_SPIRV", self.llvm_spirv.clone().into()),
            ("OCL_ICD_VENDORS", runtimes::vendors_folder(&self.cache, drivers)?.into()),
        ];
        if let Some(prefix) = &self.prefix {
            variables.push(prepend("PATH", prefix.join("bin"))?);
            variables.push(prepend("LD_LIBRARY_PATH", conda::exported_libraries(prefix))?);
        }
        Ok(variables)
    }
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
    let rest = env::split_paths(&old).filter(|path| !path.as_os_str().is_empty());
    Ok((variable, env::join_paths([folder].into_iter().chain(rest))?))
}
