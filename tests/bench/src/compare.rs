//! Times OpenCL contenders through `clspawn compare --driven`.

use std::collections::HashMap;
use std::process::Command;

use anyhow::{Result, bail};
use clspawn::Device;
use serde_json::Value;

use crate::Limits;
use crate::child::{self, Waiting};
use crate::results::Timing;

/// A subject and a contender.
pub type Cell = (String, &'static str);

pub fn prepare(device: &Device, cells: &[Cell], limits: Limits) -> Result<Waiting> {
    let mut command = Command::new(child::clspawn()?);
    command.args(["compare", "--driven", "--device", &device.index().to_string()]);
    command.args([
        "--repeat",
        &limits.repeat.to_string(),
        "--timeout",
        &limits.timeout.to_string(),
    ]);
    command.args(cells.iter().map(|(subject, contender)| format!("{subject}@{contender}")));
    Waiting::start(&mut command)
}

pub fn time(prepared: Result<Waiting>, count: usize, limits: Limits) -> Vec<Result<Timing>> {
    let lines = Waiting::results(prepared, count, limits.timeout);
    lines.into_iter().map(|line| timing(&line?)).collect()
}

fn timing(line: &str) -> Result<Timing> {
    match serde_json::from_str::<HashMap<String, Value>>(line)?.into_iter().next() {
        Some((_, Value::String(error))) => bail!("{error}"),
        Some((_, measured)) => Ok(serde_json::from_value(measured)?),
        None => bail!("the cell has no outcome"),
    }
}
