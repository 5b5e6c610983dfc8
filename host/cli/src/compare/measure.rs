//! The work of a cell's process: run, check and time.

use std::str::FromStr;

use anyhow::{Result, anyhow};
use clspawn::{Launch, Path, Program, Report};
use clspawn_cl_sources::workloads::{Choice, Job};
use clspawn_spirv::prebuilt;

use super::cell::{Cell, Work};
use super::measured::Measured;
use super::scenarios::{self, LazyDevice};
use super::staged::Staged;
use super::{Options, picture};
use crate::npy;

pub(super) fn measure(cell: &Cell, options: &Options) -> Result<Measured> {
    let device = LazyDevice::new(cell.device);
    match &cell.work {
        Work::Workload(name) => {
            let choice: Choice = name.parse()?;
            let program = Program::load(device.get()?, &prebuilt::workload(choice.workload)?)?;
            workload(&program, &choice.job()?, cell.contender.parse()?, options)
        }
        Work::Scenario { name, is_fresh } => {
            scenarios::measure(name, &cell.contender, &device, *is_fresh, options)
        }
        Work::File { buffers } => {
            let (bundle, device) = (cell.bundle()?, device.get()?);
            let (program, plan) = (Program::load(device, &bundle)?, options.launch.plan(&bundle)?);
            let route: Route = cell.contender.parse()?;
            Measured::repeated(options.repeat, |is_first| {
                let bound = plan.bind(device)?;
                let report = route.apply(bound.launch(&program)).run(plan.global)?;
                // Later runs start from the program-scope variables that earlier ones left.
                for (index, name) in buffers.iter().enumerate().filter(|_| is_first) {
                    npy::write(&cell.buffer_file(index), &bound.read(plan.buffer(name)?)?)?;
                }
                Ok(route.measured(&report))
            })
        }
    }
}

pub(super) fn workload(
    program: &Program,
    job: &Job,
    route: Route,
    options: &Options,
) -> Result<Measured> {
    let run = |staged: &Staged| Ok(route.measured(&staged.run(|launch| route.apply(launch))?));
    let (measured, results) = Staged::new(program, job)?.repeated(options.repeat, run)?;
    if let Some(file) = &options.png {
        picture::write(file, &results[0])?;
    }
    Ok(measured)
}

/// The contender of a workload or a file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    Path(Path),
    Untouched,
}

impl Route {
    pub fn name(self) -> &'static str {
        match self {
            Self::Path(path) => path.name(),
            Self::Untouched => "untouched",
        }
    }

    fn apply(self, launch: Launch) -> Launch {
        match self {
            Self::Path(path) => launch.path(path),
            Self::Untouched => launch.untouched(),
        }
    }

    fn measured(self, report: &Report) -> Measured {
        let launches = (self != Self::Untouched).then_some(report.launches);
        Measured { launches, ..report.into() }
    }
}

impl FromStr for Route {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if text == Self::Untouched.name() {
            return Ok(Self::Untouched);
        }
        text.parse().map(Self::Path).map_err(|problem: String| anyhow!(problem))
    }
}
