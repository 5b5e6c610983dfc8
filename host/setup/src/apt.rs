//! Debian's and Ubuntu's packages.

use std::io;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use which::which;
use xshell::{Shell, cmd};

use crate::LLVM_VERSIONS;

pub fn is_available() -> bool {
    which("apt-get").is_ok()
}

/// Installs the best clang and llvm-spirv that the distribution has, spirv-tools and PoCL.
pub fn install_toolchain() -> Result<()> {
    eprintln!("Installing clang, llvm-spirv, spirv-tools and PoCL with apt, which needs root.");
    eprintln!("With micromamba, mamba or conda on PATH, setup needs none.");
    apt_get(&["update"])?;
    let [clang, llvm_spirv] = LLVM_VERSIONS
        .into_iter()
        .map(|version| [format!("clang-{version}"), format!("llvm-spirv-{version}")])
        .find(|pair| pair.iter().all(|package| is_offered(package)))
        .context(
            "apt offers no clang and llvm-spirv of LLVM 15 to 19; \
             put micromamba, mamba or conda on PATH and run this again",
        )?;
    install(&[&clang, &llvm_spirv, "spirv-tools", "pocl-opencl-icd"])
}

/// Installs those of `packages` that the distribution has.
pub fn install_offered(packages: &[&str]) -> Result<()> {
    eprintln!("Installing {} with apt, which needs root.", packages.join(", "));
    apt_get(&["update"])?;
    let (offered, absent): (Vec<_>, Vec<_>) = packages.iter().partition(|name| is_offered(name));
    if !absent.is_empty() {
        eprintln!("apt does not offer {}.", absent.join(", "));
    }
    install(&offered)
}

fn is_offered(package: &str) -> bool {
    let shown = Command::new("apt-cache").args(["show", package]).output();
    shown.is_ok_and(|shown| !shown.stdout.is_empty())
}

fn install(packages: &[&str]) -> Result<()> {
    apt_get(&[&["install", "--yes", "--no-install-recommends"], packages].concat())
}

fn apt_get(arguments: &[&str]) -> Result<()> {
    let sh = Shell::new()?;
    let sudo = (cmd!(sh, "id -u").read()? != "0").then_some("sudo");
    let quiet = "DEBIAN_FRONTEND=noninteractive";
    let words: Vec<_> = sudo.into_iter().chain(["env", quiet, "apt-get", "-qq"]).collect();
    let status =
        Command::new(words[0]).args(&words[1..]).args(arguments).stdout(io::stderr()).status();
    ensure!(
        status.is_ok_and(|status| status.success()),
        "`apt-get {}` failed; run it as root, then try again",
        arguments.join(" ")
    );
    Ok(())
}
