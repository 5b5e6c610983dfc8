//! The native path: the driver's own `enqueue_kernel`.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clspawn_spirv::native::{
    Counts, LaunchAnalysis, TAKE_COUNTS_KERNEL, analyse, rewrite_source, rewrite_spirv,
};
use clspawn_spirv::signature::Signature;
use parking_lot::Mutex;

use crate::cache::Cache;
use crate::cl::{Context, Event, Kernel, KernelArgument, Memory, Queue, RawProgram};
use crate::exit::RunningKernel;
use crate::launch::Resolved;
use crate::range::NdRange;
use crate::report::Outcome;
use crate::watch::POLL;
use crate::{DeviceInfo, Error, Path, Program, Progress, Result};

/// The size of the default queue where the driver sets no useful limit.
const LARGEST_QUEUE: u64 = 64 << 20;
/// The least that OpenCL lets a driver with device enqueue allow.
const SMALLEST_QUEUE: u64 = 256 << 10;
/// Giving up on a kernel costs the device, so one that is cancelled gets this long to end.
const GRACE: Duration = Duration::from_millis(500);

/// The size in bytes of the driver's default queue.
pub(crate) fn queue_size(device: &DeviceInfo) -> u64 {
    device.device_queue_size.clamp(SMALLEST_QUEUE, LARGEST_QUEUE)
}

/// What one program keeps for the native path.
#[derive(Default)]
pub(crate) struct Builds {
    analyses: Cache<String, LaunchAnalysis>,
    /// Locked for a whole run, since a build has one set of counters.
    forms: Cache<Form, Mutex<Build>>,
}

impl Builds {
    pub fn analysis(&self, program: &Program, kernel: &Signature) -> Result<LaunchAnalysis> {
        let make = || Ok(analyse(program.bundle().spirv(), &kernel.name)?);
        Ok(*self.analyses.get(kernel.name.clone(), make)?)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Form {
    from_source: bool,
    untouched: bool,
}

struct Build {
    kernels: HashMap<String, Kernel>,
    program: RawProgram,
    /// Whether a run that failed may have left its counts behind.
    has_counts: bool,
}

impl Build {
    fn new(program: &Program, context: &Arc<Context>, form: Form) -> Result<Self> {
        let bundle = program.bundle();
        // Intel's runtime needs the version with SPIR-V too, or 2.0's atomics fail to link.
        let options = bundle.standard().option();
        let program = match (bundle.source().filter(|_| form.from_source), form.untouched) {
            (Some(source), true) => RawProgram::from_source(context, source, &options),
            (Some(source), false) => {
                RawProgram::from_source(context, &rewrite_source(source), &options)
            }
            (None, true) => RawProgram::from_spirv(context, bundle.spirv(), &options),
            (None, false) => {
                RawProgram::from_spirv(context, &rewrite_spirv(bundle.spirv())?, &options)
            }
        }?;
        Ok(Self { kernels: HashMap::new(), program, has_counts: false })
    }

    fn kernel(&mut self, name: &str) -> Result<&mut Kernel> {
        use std::collections::hash_map::Entry;
        Ok(match self.kernels.entry(name.to_owned()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.program.kernel(name)?),
        })
    }

    fn take_counts(&mut self, context: &Arc<Context>) -> Result<Counts> {
        let mut counts = Counts::default();
        let memory = Memory::new(context, size_of::<Counts>())?;
        let kernel = self.kernel(TAKE_COUNTS_KERNEL)?;
        kernel.set(0, KernelArgument::Buffer(&memory))?;
        kernel.enqueue(&NdRange::linear(1, None))?;
        memory.read(0, bytemuck::bytes_of_mut(&mut counts))?;
        self.has_counts = false;
        Ok(counts)
    }
}

pub(crate) fn run(program: &Program, launch: &Resolved) -> Result<Outcome> {
    let device = program.device();
    let context = device.context()?;
    let create_queue = || context.create_default_device_queue(queue_size(device.info()));
    let queue = device.0.device_queue.get((), create_queue)?;
    let can_launch = program.native.analysis(program, launch.kernel)?.launches_per_item != Some(0);

    let is_too_new = !device.info().takes_module(program.bundle().spirv());
    let from_source = launch.opencl_c || launch.untouched || is_too_new;
    let form = Form { from_source, untouched: launch.untouched };
    let build =
        program.native.forms.get(form, || Build::new(program, &context, form).map(Mutex::new))?;
    let asked = Instant::now();
    let (mut build, _) = launch.take_turn(&build)?;
    if build.has_counts {
        build.take_counts(&context)?;
    }
    // From here on a failure may leave counts behind.
    build.has_counts = can_launch && !launch.untouched;
    let kernel = build.kernel(&launch.kernel.name)?;
    for (position, argument) in launch.arguments.iter().enumerate() {
        kernel.set(position, argument.for_driver().unwrap_or(KernelArgument::Object(&queue)))?;
    }
    check_limits(kernel, &launch.range, device.info())?;

    // Buffers that are still being filled are no part of the run.
    await_queue(&context, launch, || launch.may_go_on(asked.elapsed()))?;
    let start = Instant::now();
    let range = launch.part.map_or(launch.range, |part| part.of(launch.range));
    let enqueue = || Queue::of(&context).launch(kernel, &range, true);
    let event = (range.items() > 0).then(enqueue).transpose()?.flatten();
    launch.watch.report(Progress { path: Path::Native, ..Progress::default() });
    await_kernel(&context, launch, asked)?;
    let seconds = start.elapsed().as_secs_f64();

    let counts = if build.has_counts { build.take_counts(&context)? } else { Counts::default() };
    event.iter().try_for_each(Event::check)?;
    Ok(Outcome {
        scheduler: None,
        launches: counts.accepted.into(),
        never_started: counts.accepted.saturating_sub(counts.started).into(),
        refused: counts.refused.into(),
        refusal_status: counts.last_refusal,
        submissions: 1,
        peak_queue_bytes: None,
        seconds,
        root_group: launch.range.local,
    })
}

/// Waits for all queued commands. A run that must be stoppable keeps asking whether it `may_go_on`.
fn await_queue(
    context: &Context,
    launch: &Resolved,
    mut may_go_on: impl FnMut() -> Result<()>,
) -> Result<()> {
    if !launch.must_be_stoppable() {
        return context.finish();
    }
    let end = context.marker()?;
    while !end.wait_until(Some(Instant::now() + POLL))? {
        may_go_on()?;
    }
    Ok(())
}

/// Waits for the kernel, or else leaves the device to it: a driver cannot stop one.
fn await_kernel(context: &Context, launch: &Resolved, start: Instant) -> Result<()> {
    let (mut running, mut cancelled) = (launch.must_be_stoppable().then(RunningKernel::new), None);
    await_queue(context, launch, || {
        // A group also cancels a part that another device was faster at, and needs this one again.
        if launch.watch.is_unwanted() && launch.part.is_none() {
            cancelled.get_or_insert_with(Instant::now);
        }
        let error = match launch.timeout {
            Some(limit) if start.elapsed() >= limit => {
                Error::Timeout { limit, still_running: true }
            }
            _ if cancelled.is_some_and(|at| at.elapsed() >= GRACE) => Error::CancelledButRunning,
            _ => return Ok(()),
        };
        if context.finish_by(Instant::now() + POLL)? {
            return Ok(());
        }
        std::mem::forget(running.take());
        Err(error)
    })
}

/// The driver would refuse these too, but without the numbers.
fn check_limits(kernel: &Kernel, range: &NdRange, device: &DeviceInfo) -> Result<()> {
    let group: usize = range.local.iter().flatten().product();
    let limits = [
        ("the number of work-items in a group", group as u64, kernel.max_group_size()? as u64),
        ("the kernel's local memory in bytes", kernel.local_memory()?, device.local_memory),
    ];
    match limits.into_iter().find(|(_, asked, allowed)| asked > allowed) {
        Some((what, asked, allowed)) => Err(Error::Limit { what, asked: asked.into(), allowed }),
        None => Ok(()),
    }
}
