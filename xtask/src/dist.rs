//! Packs the programs for a machine with no Rust and no clang.

use std::env::consts::{ARCH, OS};
use std::fs;

use anyhow::Result;
use xshell::cmd;

use crate::workspace::Workspace;

pub fn run(workspace: &Workspace) -> Result<()> {
    workspace.build(&["clspawn-cli", "clspawn-bench"])?;
    let sh = &workspace.sh;
    let name = format!("clspawn-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let dist = sh.create_dir("dist")?;
    let staging = tempfile::tempdir_in(&dist)?;
    let staging = staging.path();
    let folder = sh.create_dir(staging.join(&name))?;

    let programs =
        ["clspawn", "clspawn-layer", "clspawn-bench"].map(|program| workspace.program(program));
    let documents = ["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];
    cmd!(sh, "cp -R {programs...} {documents...} {folder}").quiet().run()?;

    let archive = format!("{name}.tar.gz");
    cmd!(sh, "tar -czf {staging}/{archive} -C {staging} {name}").quiet().run()?;
    fs::rename(staging.join(&archive), dist.join(&archive))?;
    println!("{}", dist.join(archive).display());
    Ok(())
}
