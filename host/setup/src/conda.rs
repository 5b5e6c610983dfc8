//! Environments from conda-forge.

use std::fs;
use std::io::{self, IsTerminal};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use which::which;
use xshell::{Shell, cmd};

const PACKAGES: [&str; 5] = [
    "clang-19=19.1.7",
    "llvm-spirv-19=19.1.13",
    "spirv-tools=2024.3",
    "pocl-cpu=7.1",
    "ocl-icd=2.3.4",
];

/// Later releases need a newer hwloc than PoCL 7.1 allows.
const INTEL_RUNTIME: &str = "intel-opencl-rt=2025.3.2";

/// The only libraries that commands take from the environment rather than from the machine: the
/// loader, and the C++ runtime, because Intel's driver vanishes once an older one is loaded.
const EXPORTED: [&str; 4] = ["libOpenCL.so", "libOpenCL.so.1", "libstdc++.so.6", "libgcc_s.so.1"];

/// Lists the packages. It is written last, so an interrupted or outdated install is redone.
const STAMP: &str = "clspawn-packages.txt";

fn packages() -> Vec<&'static str> {
    PACKAGES.into_iter().chain(cfg!(target_arch = "x86_64").then_some(INTEL_RUNTIME)).collect()
}

fn manager() -> Option<PathBuf> {
    ["micromamba", "mamba", "conda"].into_iter().find_map(|name| which(name).ok())
}

fn has(prefix: &Path, packages: &[&str]) -> bool {
    let stamp = fs::read_to_string(prefix.join(STAMP));
    stamp.is_ok_and(|stamp| stamp.lines().eq(packages.iter().copied()))
}

pub fn has_toolchain(prefix: &Path) -> bool {
    has(prefix, &packages())
}

pub fn compilers(prefix: &Path) -> (PathBuf, PathBuf) {
    (prefix.join("bin/clang-19"), prefix.join("bin/llvm-spirv-19"))
}

pub fn exported_libraries(prefix: &Path) -> PathBuf {
    prefix.join("exported-lib")
}

/// Installs the toolchain if it is missing. Gives none if that takes a manager and there is none.
pub fn ensure_toolchain(prefix: &Path) -> Result<Option<PathBuf>> {
    ensure(prefix, &packages())
}

/// The same for an environment of any packages.
pub fn ensure(prefix: &Path, packages: &[&str]) -> Result<Option<PathBuf>> {
    if !has(prefix, packages) {
        let Some(manager) = manager() else { return Ok(None) };
        install(&manager, prefix, packages)?;
    }
    Ok(Some(prefix.to_owned()))
}

fn install(manager: &Path, prefix: &Path, packages: &[&str]) -> Result<()> {
    eprintln!("Installing from conda-forge into {} (up to 1 GB):", prefix.display());
    eprintln!("  {}", packages.join(" "));
    if packages.contains(&INTEL_RUNTIME) {
        eprintln!("  Intel's runtime is under Intel's own licence; the rest is open source.");
    }
    let sh = Shell::new()?;
    sh.remove_path(prefix)?;
    let source = ["--override-channels", "--channel", "conda-forge"];
    let quiet = (!io::stderr().is_terminal()).then_some("--quiet");
    let create =
        cmd!(sh, "{manager} create --yes {quiet...} --prefix {prefix} {source...} {packages...}");
    // Standard output belongs to the command that the user asked for.
    let status = Command::from(create).stdout(io::stderr()).status();
    let status = status.with_context(|| format!("cannot run {}", manager.display()))?;
    anyhow::ensure!(status.success(), "{} could not install them", manager.display());

    let exported = sh.create_dir(exported_libraries(prefix))?;
    for name in EXPORTED {
        symlink(prefix.join("lib").join(name), exported.join(name))?;
    }
    Ok(sh.write_file(prefix.join(STAMP), packages.join("\n"))?)
}
