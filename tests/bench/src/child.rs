//! The CUDA peers run in processes of their own, since they can crash or hang.

use std::ffi::OsStr;
use std::process::Command;

use anyhow::{Context, Result, bail};

/// A command that is killed after `seconds`.
pub fn with_deadline(program: impl AsRef<OsStr>, seconds: u32) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--foreground", "--kill-after=2"]).arg(seconds.to_string()).arg(program);
    command
}

/// The command's output, or what it said about its failure.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output();
    let output =
        output.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let said = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
        Some(124 | 137) => bail!("no result by the deadline"),
        Some(_) if !said.trim().is_empty() => bail!("{}", said.trim()),
        _ => bail!("crashed ({})", output.status),
    }
}
