//! Every check that a change must pass.

use std::env;
use std::path::Path;

use anyhow::{Result, ensure};
use clspawn_setup::{Runtime, TestTools};
use xshell::{Cmd, cmd};

use crate::install;
use crate::workspace::Workspace;

/// Rust that belongs to no package of the workspace.
const LOOSE_RUST: [&str; 4] = [
    "examples/rust/build.rs",
    "examples/rust/src/main.rs",
    "xtask/consumer/build.rs",
    "xtask/consumer/src/main.rs",
];

pub fn run(workspace: &Workspace) -> Result<()> {
    let Workspace { sh, toolchain } = workspace;
    let TestTools { pocl_remote, python } = toolchain.ensure_test_tools()?;
    let missing = Runtime::ALL.into_iter().filter(|&runtime| !toolchain.has(runtime));
    let mut missing: Vec<_> = missing.map(|runtime| runtime.to_string()).collect();
    missing.extend(pocl_remote.is_none().then(|| "pocl-remote".to_owned()));
    missing.extend(python.is_none().then(|| "pyopencl".to_owned()));
    let missing = missing.join(", ");
    ensure!(
        missing.is_empty() || env::var_os("CI").is_none(),
        "CI needs every runtime, and lacks {missing}: it needs both apt and micromamba, mamba or conda"
    );

    lint(workspace, python.as_deref())?;
    workspace.prebuilt(if toolchain.is_pinned() { "check" } else { "validate" }).run()?;

    // A hit from an earlier run would hide a compiler that no longer works.
    let cache = tempfile::tempdir()?;
    sh.set_var("CLSPAWN_CACHE", cache.path());
    let together = toolchain.default_runtimes();
    tests_on(workspace, &together)?.run()?;
    if let Some(prefix) = pocl_remote {
        let remote = tests_on(workspace, &together)?.args(["--test", "devices", "--", "--ignored"]);
        remote.env("CLSPAWN_POCL_REMOTE", prefix).run()?;
    }
    for runtime in Runtime::ALL {
        if toolchain.has(runtime) && !together.contains(&runtime) {
            tests_on(workspace, &[runtime])?
                .args(["--bin", "clspawn-suite", "--test", "devices", "--test", "graphs"])
                // What only compiles has been tested above.
                .args(["--test", "layer", "--", "--skip", "::compile"])
                .run()?;
        }
    }
    install::check(workspace, python.as_deref())?;
    if !missing.is_empty() {
        eprintln!("Not installed, so not tested: {missing}");
    }
    Ok(())
}

fn lint(Workspace { sh, .. }: &Workspace, python: Option<&Path>) -> Result<()> {
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "rustfmt --edition 2024 --check {LOOSE_RUST...}").run()?;
    cmd!(sh, "cargo clippy --workspace --all-targets --locked -- --deny warnings").run()?;
    cmd!(sh, "cargo doc --workspace --lib --no-deps --locked")
        .env("RUSTDOCFLAGS", "--deny warnings")
        .run()?;
    if let Some(prefix) = python {
        let style = ["--no-cache", "--line-length", "100", "examples"];
        cmd!(sh, "{prefix}/bin/ruff format --check {style...}").run()?;
        cmd!(sh, "{prefix}/bin/ruff check {style...}").run()?;
        cmd!(sh, "{prefix}/bin/mypy --strict --cache-dir /dev/null examples").run()?;
    }
    Ok(())
}

/// Always the whole workspace: other selections have other features, and so build everything again.
fn tests_on<'a>(workspace: &'a Workspace, runtimes: &[Runtime]) -> Result<Cmd<'a>> {
    let names = runtimes.iter().map(Runtime::to_string).collect::<Vec<_>>().join(",");
    eprintln!("Testing on {names}");
    Ok(cmd!(workspace.sh, "cargo test --locked --workspace")
        .envs(workspace.toolchain.environment_with(runtimes)?)
        .env("CLSPAWN_TEST_RUNTIMES", names)
        .env("OCLGRIND_DATA_RACES", "1"))
}
