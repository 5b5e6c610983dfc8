//! A warm start: from a process that has not loaded OpenCL to its first result, with the driver's
//! cache of compiled kernels filled.

use std::time::Instant;

use anyhow::Result;
use clspawn::Program;
use clspawn_cl_sources::workloads::CHILD;
use clspawn_spirv::prebuilt;

use super::bare::Bare;
use super::launch::PlainChild;
use super::{Contender, Scenario, Trial};
use crate::compare::measured::Measured;
use crate::compare::staged::Staged;

pub(super) const START: Scenario = Scenario {
    name: "start",
    size_help: "as for child: a new process opens the device and gets its first result",
    default_size: "memory-256",
    tiny_size: CHILD.tiny_size,
    takes_size: |size| CHILD.takes_size(size),
    contenders: &[Contender::new("clspawn", with_a_bundle), Contender::new("opencl", with_source)],
};

const MOST_STARTS: u32 = 5;

fn with_a_bundle(trial: &Trial) -> Result<Measured> {
    trial.in_fresh_processes(MOST_STARTS, || {
        let job = CHILD.job(trial.size)?;
        let start = Instant::now();
        let program = Program::load(trial.device.get()?, &prebuilt::workload(&CHILD)?)?;
        let staged = Staged::new(&program, &job)?;
        let report = staged.run(|launch| launch)?;
        staged.results()?;
        Ok(Measured { path: Some(report.path.to_string()), ..Measured::since(start) })
    })
}

fn with_source(trial: &Trial) -> Result<Measured> {
    trial.in_fresh_processes(MOST_STARTS, || {
        let job = CHILD.job(trial.size)?;
        let start = Instant::now();
        let bare = Bare::open(trial.device.index)?;
        let plain = PlainChild::new(&bare, &job)?;
        plain.run()?;
        job.check(&[plain.words()?])?;
        Ok(Measured::since(start))
    })
}
