//! Every check that a change must pass.

use std::env;

use anyhow::{Result, ensure};
use clspawn_setup::Runtime;
use xshell::cmd;

use crate::workspace::Workspace;

pub fn run(workspace: &Workspace) -> Result<()> {
    let Workspace { sh, toolchain } = workspace;
    let missing: Vec<_> = Runtime::ALL.into_iter().filter(|&r| !toolchain.has(r)).collect();
    let missing = names(&missing);
    ensure!(
        missing.is_empty() || env::var_os("CI").is_none(),
        "CI needs every runtime, and lacks {missing}: it needs both apt and micromamba, mamba or conda"
    );

    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "cargo clippy --workspace --all-targets --locked -- --deny warnings").run()?;
    workspace.prebuilt(if toolchain.is_pinned() { "check" } else { "validate" }).run()?;

    let together = toolchain.default_runtimes();
    test_on(workspace, &together, &["--workspace"])?;
    for runtime in Runtime::ALL {
        if toolchain.has(runtime) && !together.contains(&runtime) {
            test_on(workspace, &[runtime], &["--package", "clspawn-tests"])?;
        }
    }
    if !missing.is_empty() {
        eprintln!("Not installed, so not tested: {missing}");
    }
    Ok(())
}

fn test_on(workspace: &Workspace, runtimes: &[Runtime], packages: &[&str]) -> Result<()> {
    eprintln!("Testing on {}", names(runtimes));
    Ok(cmd!(workspace.sh, "cargo test --locked {packages...}")
        .envs(workspace.toolchain.environment_with(runtimes)?)
        .env("CLSPAWN_TEST_RUNTIMES", names(runtimes))
        .env("OCLGRIND_DATA_RACES", "1")
        .run()?)
}

fn names(runtimes: &[Runtime]) -> String {
    runtimes.iter().map(Runtime::to_string).collect::<Vec<_>>().join(",")
}
