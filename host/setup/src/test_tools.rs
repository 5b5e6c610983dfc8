//! What only clspawn's own tests need.

use std::path::PathBuf;

use anyhow::Result;
use which::which;
use xshell::{Shell, cmd};

use crate::{Runtime, Toolchain, apt, conda};

/// Programs that the tests run, and the Debian package of each.
const PROGRAMS: [(&str, &str); 6] = [
    ("clang-15", "clang-15"),
    ("llvm-spirv-15", "llvm-spirv-15"),
    ("ip", "iproute2"),
    ("unshare", "util-linux"),
    ("script", "bsdutils"),
    ("git", "git"),
];

/// PoCL-Remote's client stalls in 7.1.
const POCL_REMOTE: [&str; 2] = ["pocl-remote=6.0", "pocl-cpu=6.0"];
const PYTHON: [&str; 2] = ["python=3.12", "pip"];
/// From PyPI, as most users have it: pyopencl's wheel brings an OpenCL loader of its own.
const WHEELS: [&str; 3] = ["pyopencl==2026.1.5", "mypy==2.4.1", "ruff==0.16.9"];

/// Environments of their own; none without micromamba, mamba or conda.
pub struct TestTools {
    /// The prefix of PoCL-Remote.
    pub pocl_remote: Option<PathBuf>,
    /// The prefix of a Python with pyopencl, mypy and ruff.
    pub python: Option<PathBuf>,
}

impl Toolchain {
    /// Adds what is missing of Oclgrind, the distribution's PoCL, an older LLVM as a second
    /// producer of SPIR-V, PoCL-Remote and pyopencl.
    pub fn ensure_test_tools(&self) -> Result<TestTools> {
        let _lock = crate::lock(&self.cache)?;
        let runtimes = Runtime::ALL.into_iter().filter(|&runtime| !self.has(runtime));
        let programs = PROGRAMS.into_iter().filter(|(program, _)| which(program).is_err());
        let mut missing: Vec<_> = runtimes.filter_map(Runtime::apt_package).collect();
        missing.extend(programs.map(|(_, package)| package));
        if !self.opencl_prefix().join("include/CL/cl.h").exists() {
            missing.push("ocl-icd-opencl-dev");
        }
        if !missing.is_empty() && apt::is_available() {
            apt::install_offered(&missing)?;
        }
        let pocl_remote = conda::ensure(&self.cache.join("pocl-remote"), &POCL_REMOTE)?;
        let python = conda::ensure(&self.cache.join("python"), &PYTHON)?;
        if let Some(prefix) = &python {
            let (sh, quiet) = (Shell::new()?, ["--quiet", "--root-user-action=ignore"]);
            cmd!(sh, "{prefix}/bin/python -m pip install {quiet...} {WHEELS...}").quiet().run()?;
        }
        Ok(TestTools { pocl_remote, python })
    }

    /// The folder whose `include` has OpenCL's headers.
    pub fn opencl_prefix(&self) -> PathBuf {
        self.prefix.clone().unwrap_or_else(|| "/usr".into())
    }
}
