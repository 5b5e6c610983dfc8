//! Times OpenCL contenders through the `clspawn` program beside this one.

use std::env;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use clspawn::{Device, Path};
use serde_json::Value;

use crate::Limits;

/// The cell that `clspawn compare` reports for one path.
pub fn path(workload: &str, device: &Device, path: Path, limits: Limits) -> Result<Value> {
    cell(command(workload, device, limits)?.args(["--path", path.name()]))
}

/// The time of the driver's own enqueue on the source as written.
pub fn untouched_source(workload: &str, device: &Device, limits: Limits) -> Result<f64> {
    let cell = cell(command(workload, device, limits)?.arg("--untouched"))?;
    cell["seconds"].as_f64().context("the cell has no time")
}

fn command(workload: &str, device: &Device, limits: Limits) -> Result<Command> {
    let mut command = Command::new(env::current_exe()?.with_file_name("clspawn"));
    command.args(["compare", workload, "--json", "--device", &device.index().to_string()]);
    command.args([
        "--repeat",
        &limits.repeat.to_string(),
        "--timeout",
        &limits.timeout.to_string(),
    ]);
    Ok(command)
}

fn cell(command: &mut Command) -> Result<Value> {
    let output = command.output();
    let output =
        output.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let Some(cell) = report["cells"].get(0) else {
        bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
    };
    ensure!(cell["status"] == "ok", "{}", cell["error"].as_str().unwrap_or_default());
    Ok(cell.clone())
}
