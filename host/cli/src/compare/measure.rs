//! The work of a cell's child process: run, check and time.

use anyhow::{Result, anyhow};
use clspawn::{Argument, Device, Launch, Path, Program, Report};
use clspawn_cl_sources::workloads::{self, Choice, Job};
use clspawn_spirv::prebuilt;

use super::Options;
use super::cell::{Cell, Measured, Work};
use crate::npy;

/// Once the runs have taken this long, more would add little.
const ENOUGH_SECONDS: f64 = 1.0;

pub(super) fn measure(cell: &Cell, options: &Options) -> Result<Measured> {
    let device = Device::select(&cell.device.to_string())?;
    let path: Path = cell.path.parse().map_err(|error: String| anyhow!(error))?;
    let route = Route { path, untouched: options.untouched };
    let mut reports = match &cell.work {
        Work::Workload(name) => {
            let choice: Choice = name.parse()?;
            let program = Program::load(&device, &prebuilt::workload(choice.workload)?)?;
            let job = choice.job()?;
            repeat(options.repeat, |_| run_job(&program, &job, route))?
        }
        Work::File { buffers } => {
            let bundle = cell.bundle()?;
            let (program, plan) = (Program::load(&device, &bundle)?, options.launch.plan(&bundle)?);
            repeat(options.repeat, |is_first| {
                let bound = plan.bind(&device)?;
                let report = route.apply(bound.launch(&program)).run(plan.global)?;
                // Later runs start from the program-scope variables that earlier ones left.
                for (index, name) in buffers.iter().enumerate().filter(|_| is_first) {
                    npy::write(&cell.buffer_file(index), &bound.read(plan.buffer(name)?)?)?;
                }
                Ok(report)
            })?
        }
    };

    let runs = reports.len();
    reports.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let Report { path, reason, seconds, launches, submissions, peak_queue_bytes, .. } =
        reports.swap_remove(runs / 2);
    let (path, launches) = (path.to_string(), (!options.untouched).then_some(launches));
    Ok(Measured { path, reason, seconds, runs, launches, submissions, peak_queue_bytes })
}

#[derive(Clone, Copy)]
struct Route {
    path: Path,
    untouched: bool,
}

impl Route {
    fn apply(self, launch: Launch) -> Launch {
        if self.untouched { launch.untouched() } else { launch.path(self.path) }
    }
}

/// The reports of up to `most` runs, after one to warm up, which counts only if it is long.
fn repeat(most: u32, mut run: impl FnMut(bool) -> Result<Report>) -> Result<Vec<Report>> {
    let first = run(true)?;
    let mut reports = if first.seconds < ENOUGH_SECONDS { Vec::new() } else { vec![first] };
    let spent = |reports: &[Report]| reports.iter().map(|report| report.seconds).sum::<f64>();
    while reports.len() < most as usize && spent(&reports) < ENOUGH_SECONDS {
        reports.push(run(false)?);
    }
    Ok(reports)
}

fn run_job(program: &Program, job: &Job, route: Route) -> Result<Report> {
    let buffers = job.arguments.iter().map(|(_, argument)| match argument {
        workloads::Argument::Buffer { initial, .. } | workloads::Argument::Unchecked(initial) => {
            program.device().buffer(initial).map(Some)
        }
        _ => Ok(None),
    });
    let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
    let arguments =
        job.arguments.iter().zip(&buffers).filter_map(|((_, value), buffer)| match *value {
            workloads::Argument::Uint(number) => Some(number.into()),
            workloads::Argument::Double(number) => Some(number.into()),
            _ => buffer.as_ref().map(Argument::from),
        });
    let launch = arguments.fold(program.kernel(job.kernel)?, Launch::arg);
    let report = route.apply(launch).run(job.items)?;

    let results = buffers
        .iter()
        .zip(&job.arguments)
        .filter(|(_, (_, a))| matches!(a, workloads::Argument::Buffer { .. }))
        .flat_map(|(b, _)| b)
        .map(|buffer| buffer.read());
    job.check(&results.collect::<Result<Vec<_>, _>>()?)?;
    if !route.untouched {
        job.check_launches(report.launches)?;
    }
    Ok(report)
}
