//! `clspawn compare`: a table of subjects by devices by contenders, each cell checked and timed.

mod agreement;
mod cell;
mod driven;
mod measure;
mod measured;
mod picture;
mod scenarios;
pub(crate) mod staged;
mod subject;
mod table;
pub(crate) mod trace;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clspawn::{Device, Eligibility, Path, Program};

use crate::launch::{LaunchOptions, seconds};
use crate::source::CompileOptions;
use agreement::Agreement;
use cell::{Cell, Outcome};
use measure::Route;
use subject::Subject;
use table::Table;
use trace::Trace;

const EXAMPLES: &str = "Examples:
  clspawn compare
  clspawn compare tree:18 chain:1000000 uts:T3 --device nvidia --path persistent,batched
  clspawn compare tree.cl --global 1 --arg count=zeros:1 --arg depth=18";

#[derive(clap::Args)]
#[command(after_help = format!("{}\n\n{EXAMPLES}", subject::help()))]
pub(crate) struct Options {
    /// Workloads, as NAME or NAME:SIZE, or `all`, or one FILE with its launch options [default: tree fanout chain uts]
    #[arg(value_name = "WORKLOAD|FILE")]
    subjects: Vec<String>,
    /// Only this device: an index, or part of a platform's or device's name. It may be repeated
    #[arg(long, value_name = "INDEX|TEXT")]
    device: Vec<String>,
    /// Only these paths: native, persistent, batched or auto
    #[arg(long, value_delimiter = ',')]
    path: Vec<Path>,
    /// The most runs of which the median is taken; they stop early after half a second
    #[arg(long, value_name = "COUNT", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Give a cell up after this long, compiling included
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    timeout: Duration,
    /// Run the native path only, on the program as written: the driver alone, as a baseline
    #[arg(long, conflicts_with = "path")]
    untouched: bool,
    /// Print one JSON object at the end, instead of the table
    #[arg(long)]
    json: bool,
    /// Write each cell's timeline to a file that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Save the picture of the workload mandelbrot, with its subdivision
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// For clspawn-bench; see driven.rs
    #[arg(long, hide = true)]
    driven: bool,
    /// Compare only this buffer between the cells. It may be repeated [default: all buffers]
    #[arg(long, value_name = "NAME", help_heading = "Options for a FILE")]
    check: Vec<String>,
    #[command(flatten, next_help_heading = "Options for a FILE")]
    launch: LaunchOptions,
    #[command(flatten)]
    compile: CompileOptions,
}

pub(crate) fn run(options: Options) -> Result<()> {
    if let Some(cell) = Cell::of_this_process()? {
        return cell.report(&measure::measure(&cell, &options).into());
    }
    if options.driven {
        return driven::run(&options);
    }
    let subjects = Subject::all(&options)?;
    let devices = match options.device.as_slice() {
        [] => Device::all()?,
        named => named.iter().map(|text| Device::select(text)).collect::<Result<_, _>>()?,
    };

    let mut table = Table::new(options.json);
    let (mut agreement, mut trace) = (Agreement::default(), Trace::default());
    for device in &devices {
        let routes = routes(device, &options);
        for subject in subjects.iter().filter(|_| !routes.is_empty()) {
            let Some(name) = subject_on(device, subject, &options) else { continue };
            for contender in contenders(device, subject, &routes) {
                let outcome =
                    run_cell(device, subject, &name, contender, &options, &mut agreement)?;
                table.add(device, &name, contender, &outcome)?;
                if let (Some(file), Some(measured)) = (&options.trace, outcome.measured()) {
                    trace.add(&format!("{name}, {contender}, on {device}"), measured);
                    trace.write(file)?;
                }
            }
        }
    }
    let (cells, failed) = table.finish(agreement.reference())?;
    ensure!(cells > 0, "nothing could run");
    ensure!(failed == 0, "{failed} of {cells} cells failed");
    Ok(())
}

fn run_cell(
    device: &Device,
    subject: &Subject,
    name: &str,
    contender: &str,
    options: &Options,
    agreement: &mut Agreement,
) -> Result<Outcome> {
    let folder = tempfile::tempdir()?;
    let cell = Cell::new(subject.work(name), device.index(), contender, folder.path());
    let Subject::File { bundle, buffers, .. } = subject else { return cell.run(options.timeout) };
    cell.store_bundle(bundle)?;
    let outcome = cell.run(options.timeout)?;
    if outcome.measured().is_none() {
        return Ok(outcome);
    }
    let name = format!("the {contender} path on device {}", device.index());
    Ok(agreement.check(name, cell.buffers(buffers)?).map_or(outcome, Outcome::Wrong))
}

/// A scenario has its own contenders; anything else takes the routes.
fn contenders(device: &Device, subject: &Subject, routes: &[Route]) -> Vec<&'static str> {
    let Subject::Scenario { scenario, .. } = subject else {
        return routes.iter().map(|route| route.name()).collect();
    };
    let can_run = |contender: &&scenarios::Contender| {
        let obstacle = (contender.obstacle)(device).inspect(|reason| {
            eprintln!("Left out: {} of {} on {device}: {reason}", contender.name, scenario.name);
        });
        obstacle.is_none()
    };
    scenario.contenders.iter().filter(can_run).map(|contender| contender.name).collect()
}

/// The paths to run on `device`. One that may hang runs only if it is named.
fn routes(device: &Device, options: &Options) -> Vec<Route> {
    let named = if options.untouched { &[Path::Native] } else { options.path.as_slice() };
    let wanted = if named.is_empty() { &Path::CONCRETE } else { named };
    let can_run = |&path: &Path| match device.eligibility(path) {
        Eligibility::Yes(_) => true,
        Eligibility::OnlyIfForced(_) => !named.is_empty(),
        Eligibility::No(reason) => {
            // Every usable device has the batched path, so its reason is the device's.
            if !named.is_empty() || path == Path::Batched {
                eprintln!("Left out: the {path} path on {device}: {reason}");
            }
            false
        }
    };
    let route = |path| if options.untouched { Route::Untouched } else { Route::Path(path) };
    wanted.iter().copied().filter(can_run).map(route).collect()
}

/// What `subject` is called at the size that it gets on `device`; none if it is left out there.
fn subject_on(device: &Device, subject: &Subject, options: &Options) -> Option<String> {
    // Only a simulator is given no speed at all.
    let is_simulator = device.info().estimated_gflops() == 0.0;
    // A picture has the same size whichever cell saves it.
    let is_fixed = subject.has_own_size() || options.png.is_some();
    let name = subject.name(is_simulator && !is_fixed);
    let reason = match subject.bundle().map(|bundle| Program::load(device, bundle)).transpose() {
        Err(error) => error.to_string(),
        Ok(_) if is_simulator && is_fixed && options.device.is_empty() => {
            "it is a simulator, and very slow; --device includes it".to_owned()
        }
        Ok(_) => return Some(name),
    };
    eprintln!("Left out: {name} on {device}: {reason}");
    None
}
