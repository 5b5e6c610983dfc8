//! Times a workload as a user of `clspawn run` sees it: one first run, with default settings.

use std::fs;
use std::time::Instant;

use anyhow::{Result, bail};
use clspawn::Device;
use clspawn_cl_sources::workloads::{Argument, Job, Workload};
use clspawn_spirv::prebuilt;

use crate::results::Timing;
use crate::{Limits, child};

pub fn time(workload: &Workload, job: &Job, device: &Device, limits: Limits) -> Result<Timing> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("workload.clspawn"), prebuilt::workload(workload)?.to_bytes())?;
    let mut command = child::with_deadline(child::clspawn()?, limits.timeout);
    command.current_dir(&folder).args([
        "run",
        "workload.clspawn",
        "--json",
        "--kernel",
        job.kernel,
    ]);
    command.args(["--global", &job.items.to_string(), "--device", &device.index().to_string()]);
    let mut saved = Vec::new();
    for (name, argument) in &job.arguments {
        let value = match argument {
            Argument::Uint(number) => number.to_string(),
            Argument::Double(number) => number.to_string(),
            Argument::Buffer { initial, .. } if initial.iter().all(|&word| word == 0) => {
                command.args(["--save", &format!("{name}={name}.npy")]);
                saved.push((folder.path().join(format!("{name}.npy")), size_of_val(&initial[..])));
                format!("zeros:{}", initial.len())
            }
            _ => bail!("`{name}` would need an input file"),
        };
        command.args(["--arg", &format!("{name}={value}")]);
    }

    let start = Instant::now();
    let report = child::output(&mut command)?;
    let process_seconds = Some(start.elapsed().as_secs_f64());
    // The words follow the file's header.
    let words = |(file, bytes): &(_, usize)| {
        let content = fs::read(file)?;
        Ok(bytemuck::pod_collect_to_vec(&content[content.len().saturating_sub(*bytes)..]))
    };
    job.check(&saved.iter().map(words).collect::<Result<Vec<_>>>()?)?;
    Ok(Timing { process_seconds, ..serde_json::from_str(&report)? })
}
