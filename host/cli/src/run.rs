//! `clspawn run`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clspawn::{Device, Launch, Path, Program};
use serde_json::{Map, json};

use crate::launch::{LaunchOptions, assignment, seconds};
use crate::source::CompileOptions;
use crate::{npy, output};

const EXAMPLE: &str = "Example:
  clspawn run tree.cl --kernel grow --global 1 --arg count=zeros:1 --arg depth=18 --print count";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_arg("global", |global| global.required(true)))]
pub(crate) struct Options {
    /// OpenCL C, SPIR-V or a bundle
    file: PathBuf,
    #[command(flatten)]
    launch: LaunchOptions,
    /// Write a buffer to a file after the run
    #[arg(long, value_name = "NAME=OUT.npy", value_parser = assignment)]
    save: Vec<(String, String)>,
    /// Print a buffer after the run
    #[arg(long, value_name = "NAME")]
    print: Vec<String>,
    /// auto, native, persistent or batched [default: CLSPAWN_PATH, or auto]
    #[arg(long)]
    path: Option<Path>,
    /// An index, or part of a platform's or device's name [default: CLSPAWN_DEVICE, or the fastest]
    #[arg(long, value_name = "INDEX|TEXT")]
    device: Option<String>,
    /// Fail if the run, without compiling, takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The most memory that the queues of the fallback paths may take
    #[arg(long, value_name = "BYTES")]
    queue_memory: Option<u64>,
    /// Count refused launches instead of failing, for a kernel that checks the return code
    #[arg(long)]
    allow_refused: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compile: CompileOptions,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let bundle = options.compile.load(&options.file)?;
    let plan = options.launch.plan(&bundle)?;
    // A misspelled name must not cost a whole run.
    for name in options.save.iter().map(|(name, _)| name).chain(&options.print) {
        plan.buffer(name)?;
    }

    let device = options.device.as_deref().map_or_else(Device::best, Device::select)?;
    let program = Program::load(&device, &bundle)?;
    let bound = plan.bind(&device)?;
    let launch = options.path.into_iter().fold(bound.launch(&program), Launch::path);
    let launch = options.timeout.into_iter().fold(launch, Launch::timeout);
    let launch = options.queue_memory.into_iter().fold(launch, Launch::queue_memory_limit);
    let launch = if options.allow_refused { launch.allow_refused() } else { launch };
    let report = launch.run(plan.global)?;

    let read = |name| bound.read(plan.buffer(name)?);
    for (name, file) in &options.save {
        npy::write(file.as_ref(), &read(name)?)?;
    }
    if !options.json {
        for name in &options.print {
            let numbers: Vec<_> = read(name)?.numbers().collect();
            output::line(format_args!("{name} = [{}]", numbers.join(", ")))?;
        }
        return output::line(report);
    }
    let buffers = options.print.iter().map(|name| Ok((name.clone(), read(name)?.to_json())));
    output::line(json!({
        "device": report.device,
        "platform": device.platform_name(),
        "kernel": plan.kernel.name,
        "path": report.path.name(),
        "reason": report.reason,
        "launches": report.launches,
        "refused": report.refused,
        "submissions": report.submissions,
        "peak_queue_bytes": report.peak_queue_bytes,
        "seconds": report.seconds,
        "buffers": buffers.collect::<Result<Map<_, _>>>()?,
    }))
}
