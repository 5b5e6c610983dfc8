//! Describing a launch, checking it, and handing it to a path.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clspawn_spirv::signature::Signature;

use crate::choice::choose;
use crate::part::{Part, Shape};
use crate::range::NdRange;
use crate::report::Outcome;
use crate::set::{self, Slab};
use crate::watch::Watch;
use crate::{
    Argument, Error, Path, Program, Progress, Range, Report, Result, environment, fallback, native,
};

/// A launch of one kernel from the host. Nothing is checked or done until [`run`](Self::run).
#[derive(Clone)]
#[must_use = "nothing is launched until `run` is called"]
pub struct Launch<'a> {
    pub(crate) program: &'a Program,
    pub(crate) kernel: &'a str,
    pub(crate) arguments: Vec<Argument<'a>>,
    pub(crate) options: Options,
    pub(crate) watch: Watch<'a>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Options {
    pub(crate) path: Option<Path>,
    pub(crate) local_size: Option<Range>,
    pub(crate) offset: Option<Range>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) queue_memory_limit: Option<u64>,
    pub(crate) initial_queue_memory: Option<u64>,
    pub(crate) stress: Option<u32>,
    pub(crate) opencl_c: Option<bool>,
    pub(crate) untouched: bool,
    pub(crate) allow_refused: bool,
}

/// A launch that has passed every check that all paths share.
pub(crate) struct Resolved<'a> {
    pub kernel: &'a Signature,
    /// One for each parameter, and of its type.
    pub arguments: Vec<Argument<'a>>,
    /// Never empty when a path gets it.
    pub range: NdRange,
    /// Counts from the first submission, so it leaves compiling out.
    pub timeout: Option<Duration>,
    pub queue_memory_limit: Option<u64>,
    pub initial_queue_memory: Option<u64>,
    /// The rounds in each slice of a [stressed](Launch::stress) run.
    pub stress: Option<u32>,
    /// Whether the driver gets OpenCL C: it takes no SPIR-V, or that was asked for.
    pub opencl_c: bool,
    pub untouched: bool,
    /// What holds the members of the buffer sets among the arguments.
    pub pins: Vec<&'a Slab>,
    /// Only this much of the range is to run.
    pub part: Option<Part>,
    pub watch: Watch<'a>,
}

impl<'a> Launch<'a> {
    /// Like [`Program::kernel`], but an unknown name is reported only by [`run`](Self::run).
    pub fn new(program: &'a Program, kernel: &'a str) -> Self {
        let (arguments, options, watch) = Default::default();
        Self { program, kernel, arguments, options, watch }
    }

    /// Adds the next argument.
    pub fn arg(mut self, argument: impl Into<Argument<'a>>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    /// Chooses the path. The default is `CLSPAWN_PATH`, or else [`Path::Auto`].
    pub fn path(mut self, path: Path) -> Self {
        self.options.path = Some(path);
        self
    }

    /// Sets the size of a work-group, which need not divide the range.
    pub fn local_size(mut self, size: impl Into<Range>) -> Self {
        self.options.local_size = Some(size.into());
        self
    }

    /// Sets the global id of the first work-item.
    pub fn offset(mut self, offset: impl Into<Range>) -> Self {
        self.options.offset = Some(offset.into());
        self
    }

    /// Makes a run that takes longer than `limit`, without compiling, end with an error.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.options.timeout = Some(limit);
        self
    }

    /// Sets how many bytes the queues of the fallback paths may grow to. The default is a
    /// quarter of the device's memory.
    pub fn queue_memory_limit(mut self, bytes: u64) -> Self {
        self.options.queue_memory_limit = Some(bytes);
        self
    }

    /// Sets how many bytes those queues start with; 0 is the least that works.
    pub fn initial_queue_memory(mut self, bytes: u64) -> Self {
        self.options.initial_queue_memory = Some(bytes);
        self
    }

    /// For tests: makes a fallback path park its workers after every `rounds` rounds, and grow its
    /// queues from nothing in small steps. The run is far slower, and must give the same result.
    pub fn stress(mut self, rounds: u32) -> Self {
        self.options.stress = Some(rounds);
        self.initial_queue_memory(0)
    }

    /// Gives the driver OpenCL C even if it takes SPIR-V. The default is `CLSPAWN_OPENCL_C`.
    pub fn opencl_c(mut self, always: bool) -> Self {
        self.options.opencl_c = Some(always);
        self
    }

    /// Runs the program as it was written on the native path, as a peer for benchmarks.
    /// Launches are not counted, and none of clspawn's promises hold.
    pub fn untouched(mut self) -> Self {
        self.options.untouched = true;
        self
    }

    /// Counts refused launches in the report instead of failing, for a kernel that handles
    /// `enqueue_kernel`'s return code itself.
    pub fn allow_refused(mut self) -> Self {
        self.options.allow_refused = true;
        self
    }

    /// Calls `report` twenty to forty times a second while a fallback path runs, and once when the
    /// native path starts.
    pub fn on_progress(mut self, report: &'a (dyn Fn(Progress) + Sync)) -> Self {
        self.watch.on_progress = Some(report);
        self
    }

    /// Ends the run with [`Error::Cancelled`] soon after `flag` is set, for example by a signal
    /// handler. As with a [timeout](Self::timeout), `auto` then passes over the native path.
    pub fn cancel_on(mut self, flag: &'a AtomicBool) -> Self {
        (self.watch.unwanted, self.watch.is_cancellable) = (Some(flag), true);
        self
    }

    /// Runs the kernel over `range`, and waits for it and all of its descendants.
    pub fn run(&self, range: impl Into<Range>) -> Result<Report> {
        self.run_resolved(&self.resolve(range.into())?).map(|(report, _)| report)
    }

    /// Runs `part` of `range`. The work-item functions answer for the whole range.
    pub(crate) fn run_part(
        &self,
        range: Range,
        part: Part,
        watch: Watch,
    ) -> Result<(Report, Shape)> {
        self.run_resolved(&Resolved { part: Some(part), watch, ..self.resolve(range)? })
    }

    pub(crate) fn run_resolved(&self, launch: &Resolved) -> Result<(Report, Shape)> {
        let wanted = match self.options.path {
            _ if self.options.untouched => Path::Native,
            Some(path) => path,
            None => environment::path()?,
        };
        let (path, reason) = choose(self.program, launch, wanted)?;
        crate::parameters::check(self.program.device().info(), launch, path)?;
        tracing::debug!(kernel = self.kernel, %path, reason, "launching");
        let outcome = match launch.range.items() {
            0 => Outcome::default(),
            _ => dispatch(self.program, launch, path)?,
        };
        let shape = Shape::new(self.program.device().info(), launch, &outcome);
        Ok((self.report(outcome, path, reason)?, shape))
    }

    pub(crate) fn resolve(&self, global: Range) -> Result<Resolved<'a>> {
        let kernel = self.program.signature(self.kernel)?;
        check_argument_count(kernel, self.arguments.len())?;
        let context = self.program.device().context()?;
        let mut arguments = self.arguments.clone();
        for (position, argument) in arguments.iter_mut().enumerate() {
            let fitted = argument.fit(&kernel.parameters[position], &context);
            fitted.map_err(|problem| Error::argument(kernel, position, problem))?;
        }
        let sets = arguments.iter_mut().filter_map(|argument| argument.unpack_set().transpose());
        let pins = set::pins(sets.collect::<Result<Vec<_>>>()?);
        self.resolve_checked(global, arguments, pins)
    }

    /// The rest of [`resolve`](Self::resolve), for arguments that have been through it.
    pub(crate) fn resolve_checked(
        &self,
        global: Range,
        arguments: Vec<Argument<'a>>,
        pins: Vec<&'a Slab>,
    ) -> Result<Resolved<'a>> {
        let (options, device) = (self.options, self.program.device());
        let kernel = self.program.signature(self.kernel)?;
        Ok(Resolved {
            watch: self.watch,
            pins,
            part: None,
            kernel,
            arguments,
            range: NdRange::new(
                global,
                options.local_size,
                options.offset,
                kernel.required_local_size,
            )?,
            timeout: options.timeout,
            queue_memory_limit: options.queue_memory_limit,
            initial_queue_memory: options.initial_queue_memory,
            stress: options.stress,
            opencl_c: !device.info().takes_spirv
                || options.opencl_c.unwrap_or_else(environment::opencl_c),
            untouched: options.untouched,
        })
    }

    fn report(&self, outcome: Outcome, path: Path, reason: String) -> Result<Report> {
        let Outcome {
            launches,
            never_started,
            refused,
            submissions,
            peak_queue_bytes,
            seconds,
            ..
        } = outcome;
        if refused > 0 && !self.options.allow_refused {
            let (attempted, status) = (launches + refused, outcome.refusal_status);
            return Err(Error::LaunchesRefused { path, refused, attempted, status });
        }
        if never_started > 0 {
            return Err(Error::LaunchesNeverStarted { path, never_started, accepted: launches });
        }
        let device = self.program.device().name().to_owned();
        Ok(Report {
            device,
            path,
            reason,
            launches,
            refused,
            submissions,
            peak_queue_bytes,
            seconds,
            scheduler: outcome.scheduler,
        })
    }
}

/// Runs `launch` on `path`, which is concrete and eligible.
fn dispatch(program: &Program, launch: &Resolved, path: Path) -> Result<Outcome> {
    match path {
        Path::Native => native::run(program, launch),
        _ => fallback::run(program, launch, path),
    }
}

pub(crate) fn check_argument_count(kernel: &Signature, given: usize) -> Result<()> {
    let expected = kernel.parameters.len();
    if expected != given {
        return Err(Error::ArgumentCount { signature: kernel.to_string(), expected, given });
    }
    Ok(())
}
