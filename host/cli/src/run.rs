//! `clspawn run`.

mod group;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clspawn::{Bundle, Device, Launch, Path, Program, Progress};
use serde_json::json;

use crate::array::Contents;
use crate::compare::trace::Trace;
use crate::launch::{LaunchOptions, Plan, assignment, seconds};
use crate::progress::Meter;
use crate::role::{self, Role};
use crate::source::CompileOptions;
use crate::{interrupt, output};

const EXAMPLE: &str = "Example:
  clspawn run tree.cl --kernel grow --global 1 --arg count=zeros:1 --arg depth=18 --print count";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_arg("global", |global| global.required(true)))]
pub(crate) struct Options {
    /// OpenCL C, SPIR-V or a bundle
    file: PathBuf,
    #[command(flatten)]
    launch: LaunchOptions,
    /// Write a buffer to a .npy file, or a set to a .npz file, after the run
    #[arg(long, value_name = "NAME=OUT.npy", value_parser = assignment)]
    save: Vec<(String, String)>,
    /// Print a buffer or a set after the run
    #[arg(long, value_name = "NAME")]
    print: Vec<String>,
    /// auto, native, persistent or batched [default: CLSPAWN_PATH, or auto]
    #[arg(long)]
    path: Option<Path>,
    /// An index, or part of a platform's or device's name; repeat it, or say `all`, to share the
    /// range among devices [default: CLSPAWN_DEVICE, or the fastest]
    #[arg(long, value_name = "INDEX|TEXT")]
    device: Vec<String>,
    /// Share the range among so many sub-devices of each device
    #[arg(long, value_name = "PARTS")]
    split: Option<usize>,
    /// What a buffer is to several devices: shared, sliced, sliced:COUNT, sum, min or max
    #[arg(long, value_name = "NAME=ROLE", value_parser = role::assignment)]
    role: Vec<(String, Role)>,
    /// Fail if the run, without compiling, takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The most memory that the queues of the fallback paths may take
    #[arg(long, value_name = "BYTES")]
    queue_memory: Option<u64>,
    /// Count refused launches instead of failing, for a kernel that checks the return code
    #[arg(long)]
    allow_refused: bool,
    /// Write the timeline of a run on one device to a file that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compile: CompileOptions,
}

/// A run that has ended.
struct Finished {
    /// Those that are to be saved or printed, by name.
    outputs: HashMap<String, Contents>,
    text: String,
    json: serde_json::Value,
}

pub(crate) fn run(options: Options) -> Result<()> {
    interrupt::watch()?;
    let meter = Meter::new("compiling");
    let bundle = options.compile.load(&options.file)?;
    let mut plan = options.launch.plan(&bundle)?;
    // A misspelled name must not cost a whole run.
    for name in options.output_names().chain(options.role.iter().map(|(name, _)| name)) {
        plan.buffer(name)?;
    }
    let show = |progress: Progress| {
        interrupt::note_native_kernel(progress.path == Path::Native);
        meter.show(progress);
    };
    let Finished { outputs, text, mut json } = match group::wanted(&options) {
        Some(wanted) => group::run(&options, &wanted, &bundle, &mut plan, &show)?,
        None => on_one_device(&options, &bundle, &plan, &show)?,
    };
    interrupt::note_native_kernel(false);
    drop(meter);

    for (name, file) in &options.save {
        interrupt::uninterrupted(|| outputs[name].save(file.as_ref()))?;
    }
    if !options.json {
        for name in &options.print {
            output::line(format_args!("{name} = {}", outputs[name]))?;
        }
        return output::line(text);
    }
    json["kernel"] = plan.kernel.name.clone().into();
    json["buffers"] = options.print.iter().map(|name| (name, outputs[name].to_json())).collect();
    output::line(json)
}

fn on_one_device(
    options: &Options,
    bundle: &Bundle,
    plan: &Plan,
    show: &(dyn Fn(Progress) + Sync),
) -> Result<Finished> {
    let device =
        options.device.first().map_or_else(Device::best, |wanted| Device::select(wanted))?;
    let program = Program::load(&device, bundle)?;
    let bound = plan.bind(&device)?;
    let report = options.apply(bound.launch(&program)).on_progress(show).run(plan.global)?;
    if let Some(file) = &options.trace {
        interrupt::uninterrupted(|| Trace::from(&report).write(file))?;
    }
    let json = json!({
        "device": report.device,
        "platform": device.platform_name(),
        "path": report.path.name(),
        "reason": report.reason,
        "launches": report.launches,
        "refused": report.refused,
        "submissions": report.submissions,
        "peak_queue_bytes": report.peak_queue_bytes,
        "seconds": report.seconds,
    });
    let outputs = options.outputs(plan, |position| bound.contents(position))?;
    Ok(Finished { outputs, text: report.to_string(), json })
}

impl Options {
    fn apply<'a>(&self, launch: Launch<'a>) -> Launch<'a> {
        let launch = self.path.into_iter().fold(launch, Launch::path);
        let launch = self.timeout.into_iter().fold(launch, Launch::timeout);
        let launch = self.queue_memory.into_iter().fold(launch, Launch::queue_memory_limit);
        if self.allow_refused { launch.allow_refused() } else { launch }
    }

    fn output_names(&self) -> impl Iterator<Item = &String> {
        self.save.iter().map(|(name, _)| name).chain(&self.print)
    }

    fn outputs(
        &self,
        plan: &Plan,
        read: impl Fn(usize) -> Result<Contents>,
    ) -> Result<HashMap<String, Contents>> {
        self.output_names().map(|name| Ok((name.clone(), read(plan.buffer(name)?)?))).collect()
    }
}
