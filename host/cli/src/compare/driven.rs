//! `--driven`, through which `clspawn-bench` prepares many rows at once and times one at a time.
//!
//! The cells, each written `NAME:SIZE@CONTENDER`, share this process. It makes their inputs and
//! builds their kernels, prints `ready`, and waits for a line of input. Then it prints each cell's
//! outcome as a line of JSON.

use std::collections::HashMap;
use std::time::Duration;
use std::{io, thread};

use anyhow::{Context, Result, anyhow};
use clspawn::{Path, Program};
use clspawn_cl_sources::workloads::{Choice, Job};
use clspawn_spirv::prebuilt;

use super::Options;
use super::cell::Outcome;
use super::measure::{self, Route};
use super::scenarios::{self, LazyDevice};
use super::staged::Staged;
use crate::output;

/// A run that is only there to build the kernels ends after this long.
const GLIMPSE: Duration = Duration::from_millis(1);

pub(super) fn run(options: &Options) -> Result<()> {
    let device = LazyDevice::new(options.device.first().context("--device is missing")?.parse()?);
    let cells = options.subjects.iter().map(|cell| cell.split_once('@').context("@ is missing"));
    let cells = cells.collect::<Result<Vec<_>>>()?;
    let workloads = cells.iter().filter(|(name, _)| scenarios::named(name).is_none());
    let choices = workloads.map(|&(name, _)| Ok((name, name.parse()?)));
    let choices = choices.collect::<Result<HashMap<&str, Choice>>>()?;

    let jobs = jobs(&choices)?;
    let mut programs = HashMap::new();
    for Choice { workload, .. } in choices.values() {
        programs
            .insert(workload.name, Program::load(device.get()?, &prebuilt::workload(workload)?)?);
    }
    let workload = |name| Some((&programs[choices.get(name)?.workload.name], &jobs[name]));
    for &(name, contender) in &cells {
        if let (Some((program, job)), Ok(Route::Path(path @ (Path::Persistent | Path::Batched)))) =
            (workload(name), contender.parse())
        {
            // Any failure but the deadline comes again in the timed runs, which report it.
            drop(Staged::new(program, job)?.run(|launch| launch.path(path).timeout(GLIMPSE)));
        }
    }

    output::line("ready")?;
    if io::stdin().read_line(&mut String::new())? == 0 {
        return Ok(());
    }
    for &(name, contender) in &cells {
        let outcome = Outcome::from(match workload(name) {
            Some((program, job)) => measure::workload(program, job, contender.parse()?, options),
            None => scenarios::measure(name, contender, &device, false, options),
        });
        output::line(serde_json::to_string(&outcome)?)?;
    }
    Ok(())
}

fn jobs<'a>(choices: &HashMap<&'a str, Choice>) -> Result<HashMap<&'a str, Job>> {
    thread::scope(|scope| {
        let threads: Vec<_> =
            choices.iter().map(|(&name, choice)| (name, scope.spawn(|| choice.job()))).collect();
        let jobs = threads.into_iter().map(|(name, thread)| {
            Ok((name, thread.join().map_err(|_| anyhow!("cannot work out {name}"))??))
        });
        jobs.collect()
    })
}
