//! The unpacked packages, with two new crates that depend on them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

use super::copies::{Copies, PACKAGES};
use super::{as_user, expect, user_shell};
use crate::workspace::Workspace;

const EXAMPLE_FILES: [&str; 3] = ["tree.cl", "build.rs", "src/main.rs"];

/// Each new crate's name, and where its files are.
const CRATES: [(&str, &str, &[&str]); 2] = [
    ("tree", "examples/rust", &EXAMPLE_FILES),
    ("kinds", "xtask/consumer", &["kinds.cl", "step.h", "build.rs", "src/main.rs"]),
];

/// Builds all as one workspace, so that the libraries are compiled once. Returns `clspawn`.
pub fn build(workspace: &Workspace, copies: &Copies) -> Result<PathBuf> {
    let (sh, version) = (user_shell(&copies.packages)?, env!("CARGO_PKG_VERSION"));
    let patches = PACKAGES.map(|name| format!("patch.crates-io.{name}.path = '{name}'\n")).concat();
    let members = "workspace = { resolver = '3', members = ['clspawn-cli', 'tree', 'kinds'] }";
    sh.write_file("Cargo.toml", format!("{members}\n{patches}"))?;
    sh.write_file("Cargo.lock", workspace.sh.read_file("Cargo.lock")?)?;
    for (name, folder, files) in CRATES {
        let manifest = format!(
            "package = {{ name = '{name}', edition = '2024' }}
            dependencies.clspawn = '{version}'
            build-dependencies.clspawn-spirv = '{version}'"
        );
        sh.write_file(format!("{name}/Cargo.toml"), manifest)?;
        for file in files {
            let text = workspace.sh.read_file(format!("{folder}/{file}"))?;
            sh.write_file(format!("{name}/{file}"), text)?;
        }
    }
    cargo_build(&sh, copies).run()?;
    Ok(copies.build.join("debug/clspawn"))
}

fn cargo_build<'a>(sh: &'a Shell, Copies { build, .. }: &Copies) -> Cmd<'a> {
    as_user(cmd!(sh, "cargo build --quiet --workspace --target-dir {build}"))
}

pub fn check(workspace: &Workspace, copies: &Copies, clspawn: &Path) -> Result<()> {
    let readme = workspace.sh.read_file("README.md")?;
    for file in EXAMPLE_FILES {
        let text = workspace.sh.read_file(format!("examples/rust/{file}"))?;
        ensure!(readme.contains(&text), "the README's {file} is not examples/rust/{file}");
    }
    let sh = user_shell(&copies.packages)?;
    // Through `exec`, a program sees the runtimes that setup installed.
    let run = |name| as_user(cmd!(sh, "{clspawn} exec")).arg(clspawn.with_file_name(name));
    expect(run("tree"), true, "131071 nodes: 65535 device-side launches")?;
    expect(run("kinds"), true, "1.5 42 [0, 9, 0, 0] 1")?;

    sh.write_file("kinds/step.h", "#define STEP 3")?;
    cargo_build(&sh, copies).run()?;
    expect(run("kinds"), true, "1.5 43 ")?;
    let main = sh.read_file("kinds/src/main.rs")?;
    sh.write_file("kinds/src/main.rs", main.replace("shapes, by)", "shapes, 1.5)"))?;
    expect(cargo_build(&sh, copies), false, "expected `Point`, found floating-point number")?;
    sh.write_file("kinds/step.h", "")?;
    expect(cargo_build(&sh, copies), false, "use of undeclared identifier 'STEP'")
}
