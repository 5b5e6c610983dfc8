//! Checks what a user gets from `cargo install --git` and from `cargo package`'s output.
//!
//! The builds are kept under `target/`, so only a change to the tree costs time.

mod copies;
mod crates;
mod program;

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell};

use self::copies::Copies;
use crate::workspace::Workspace;

/// What `cargo xtask` and its callers may have set, and a new user has not.
const NOT_INHERITED: [&str; 5] = [
    "CLSPAWN_CLANG",
    "CLSPAWN_LLVM_SPIRV",
    "OCL_ICD_VENDORS",
    "LD_LIBRARY_PATH",
    "CARGO_TARGET_DIR",
];

pub fn check(workspace: &Workspace, python: Option<&Path>) -> Result<()> {
    let copies = Copies::refresh(workspace)?;
    eprintln!("Checking the program from `cargo install --git`");
    let from_git = copies.install_from_git()?;
    program::check(workspace, &from_git, python)?;
    eprintln!("Checking the program and the libraries from `cargo package`");
    let from_packages = crates::build(workspace, &copies)?;
    program::check(workspace, &from_packages, None)?;
    crates::check(workspace, &copies, &from_packages)
}

/// A shell in `folder`, without the toolchain.
fn user_shell(folder: &Path) -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(folder);
    // Debug information would be most of the time and the disk that these builds take.
    sh.set_var("CARGO_PROFILE_DEV_DEBUG", "false");
    sh.set_var("CARGO_INCREMENTAL", "0");
    Ok(sh)
}

fn as_user(command: Cmd) -> Cmd {
    NOT_INHERITED.into_iter().fold(command.quiet(), Cmd::env_remove)
}

/// Runs `command`, which must succeed or fail as told, and print `expected` on either stream.
fn expect(command: Cmd, succeeds: bool, expected: &str) -> Result<()> {
    let (shown, output) = (command.to_string(), command.ignore_status().output()?);
    let printed = [output.stdout, output.stderr].concat();
    let printed = String::from_utf8_lossy(&printed);
    ensure!(
        output.status.success() == succeeds && printed.contains(expected),
        "`{shown}` should print `{expected}`; it ended with {} and printed:\n{printed}",
        output.status
    );
    Ok(())
}
