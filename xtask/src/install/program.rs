//! An installed `clspawn`, in an empty folder outside the checkout.

use std::path::Path;

use anyhow::Result;
use clspawn_setup::Runtime;
use xshell::cmd;

use super::{as_user, expect, user_shell};
use crate::workspace::Workspace;

/// The examples count a tree of depth 10, and the layer reports the launches.
const THROUGH_THE_LAYER: [&str; 2] = ["2047 nodes", "`grow`: 1023 device-side launches"];

pub fn check(workspace: &Workspace, clspawn: &Path, python: Option<&Path>) -> Result<()> {
    let (folder, toolchain) = (tempfile::tempdir()?, &workspace.toolchain);
    let sh = user_shell(folder.path())?;
    sh.set_var("CLSPAWN_CACHE", folder.path().join("cache"));
    for file in ["rust/tree.cl", "tree.c", "tree.py"] {
        sh.copy_file(workspace.sh.current_dir().join("examples").join(file), ".")?;
    }
    let run = |line: &str| as_user(sh.cmd(clspawn)).args(line.split(' '));
    expect(run("setup"), true, "All is ready")?;
    expect(run("compare tree:8 --device portable --path batched --repeat 1"), true, "batched")?;
    let grow = "run tree.cl --global 1 --arg count=zeros:1 --arg depth=16 --print count";
    expect(run(grow), true, "count = [131071]")?;

    let prefix = toolchain.opencl_prefix();
    let flags = ["-Wall", "-Wextra", "-Werror", "-lOpenCL"];
    cmd!(sh, "cc tree.c -o tree -I {prefix}/include -L {prefix}/lib {flags...}").quiet().run()?;
    // They take the first device, which must be one without device enqueue.
    let pocl = if toolchain.has(Runtime::Pocl) { Runtime::Pocl } else { Runtime::SystemPocl };
    let drivers = toolchain.environment_with(&[pocl])?;
    let drivers = || drivers.iter().filter(|(name, _)| *name == "OCL_ICD_VENDORS").cloned();
    for expected in THROUGH_THE_LAYER {
        let exec = || run("exec --verbose --").envs(drivers());
        expect(exec().arg("./tree"), true, expected)?;
        if let Some(prefix) = python {
            expect(exec().arg(prefix.join("bin/python")).arg("tree.py"), true, expected)?;
        }
    }
    Ok(())
}
