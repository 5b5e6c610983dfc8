//! Launches that own what they need, and runs that go on while the caller does something else.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use parking_lot::Mutex;

use crate::launch::{Options, Resolved};
use crate::set::Slab;
use crate::watch::Watch;
use crate::{Argument, Error, Launch, Program, Progress, Range, Report, Result};

/// A driver compiles on the thread that first runs a kernel, and may recurse deeply.
const STACK_BYTES: usize = 16 << 20;

/// A launch that has been checked, and that keeps its program and its arguments alive.
///
/// It borrows nothing, so it can be sent to any thread. [`Launch::prepare`] makes one.
#[derive(Clone)]
#[must_use = "nothing is launched until `run` is called"]
pub struct Prepared {
    pub(crate) program: Program,
    pub(crate) kernel: String,
    pub(crate) arguments: Vec<Argument<'static>>,
    pub(crate) pins: Vec<Slab>,
    pub(crate) options: Options,
    pub(crate) range: Range,
}

/// A run in progress, from [`Launch::start`]. Dropping it cancels the run and waits for that.
///
/// It borrows the launch's buffers, so that they are not read half-way.
#[must_use = "dropping a run cancels it"]
pub struct Run<'a> {
    runner: Runner,
    _arguments: Borrow<'a>,
}

struct Runner {
    thread: Option<JoinHandle<Result<Report>>>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    cancelled: AtomicBool,
    progress: Mutex<Progress>,
}

impl<'a> Launch<'a> {
    /// Checks the arguments and the range now, for a run that comes later or on another thread.
    /// [`on_progress`](Self::on_progress) and [`cancel_on`](Self::cancel_on) are left behind.
    pub fn prepare(&self, range: impl Into<Range>) -> Result<Prepared> {
        let range = range.into();
        let resolved = self.resolve(range)?;
        Ok(Prepared {
            program: self.program.clone(),
            kernel: self.kernel.to_owned(),
            arguments: resolved.arguments.iter().map(Argument::to_static).collect(),
            pins: resolved.pins.into_iter().cloned().collect(),
            options: self.options,
            range,
        })
    }

    /// Starts the kernel over `range` and returns at once.
    ///
    /// The run can be cancelled, so, as with a [timeout](Self::timeout), `auto` passes over the
    /// native path.
    ///
    /// ```
    /// # use clspawn::{Device, Error, Program};
    /// let source = "
    ///     void again(void) {
    ///         enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1),
    ///                        ^{ again(); });
    ///     }
    ///     kernel void forever() { again(); }";
    /// let program = Program::compile(&Device::best()?, source)?;
    /// let run = program.kernel("forever")?.start(1)?;
    /// while run.progress().launches < 1000 && !run.is_finished() {
    ///     std::thread::sleep(std::time::Duration::from_millis(10));
    /// }
    /// run.cancel();
    /// assert!(matches!(run.wait(), Err(Error::Cancelled)));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn start(&self, range: impl Into<Range>) -> Result<Run<'a>> {
        let (prepared, shared) = (self.prepare(range)?, Arc::<Shared>::default());
        let theirs = shared.clone();
        let thread = std::thread::Builder::new().name("clspawn".to_owned()).stack_size(STACK_BYTES);
        let thread = thread.spawn(move || prepared.run_for(&theirs)).map_err(|cause| {
            Error::Thread { device: self.program.device().to_string(), cause: cause.to_string() }
        })?;
        Ok(Run { runner: Runner { thread: Some(thread), shared }, _arguments: Borrow(PhantomData) })
    }
}

impl Prepared {
    /// Runs the kernel, and waits for it and all of its descendants.
    pub fn run(&self) -> Result<Report> {
        self.run_with(Watch::default())
    }

    /// Like [`run`](Self::run), but a fallback path gives up between two slices once `unwanted` is
    /// set. Unlike [`Launch::cancel_on`], this changes nothing in how the kernel is run, so one
    /// very large launch may delay it.
    pub fn run_unless(&self, unwanted: &AtomicBool) -> Result<Report> {
        self.run_with(Watch::giving_up_on(unwanted))
    }

    fn run_for(&self, shared: &Shared) -> Result<Report> {
        let note = |progress| *shared.progress.lock() = progress;
        let watch = Watch::giving_up_on(&shared.cancelled);
        let report =
            self.run_with(Watch { is_cancellable: true, on_progress: Some(&note), ..watch })?;
        let queue_bytes = report.peak_queue_bytes.unwrap_or(0);
        note(Progress {
            path: report.path,
            launches: report.launches,
            seconds: report.seconds,
            queue_bytes,
        });
        Ok(report)
    }

    fn run_with(&self, watch: Watch) -> Result<Report> {
        let (launch, resolved) = self.resolved()?;
        Ok(launch.run_resolved(&Resolved { watch, ..resolved })?.0)
    }

    pub(crate) fn resolved(&self) -> Result<(Launch<'_>, Resolved<'_>)> {
        let launch = Launch { options: self.options, ..Launch::new(&self.program, &self.kernel) };
        let pins = self.pins.iter().collect();
        let resolved = launch.resolve_checked(self.range, self.arguments.clone(), pins)?;
        Ok((launch, resolved))
    }
}

impl Run<'_> {
    /// Waits for the kernel and all of its descendants.
    pub fn wait(mut self) -> Result<Report> {
        let thread = self.runner.thread.take().ok_or(Error::Cancelled)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_finished(&self) -> bool {
        self.runner.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Asks the run to stop. Unless it ends first, [`wait`](Self::wait) then gives
    /// [`Error::Cancelled`], the buffers hold a part of the result, and the device stays usable.
    ///
    /// A forced native run cannot be stopped. Unless it ends within half a second, the result is
    /// [`Error::CancelledButRunning`].
    pub fn cancel(&self) {
        self.runner.shared.cancelled.store(true, Ordering::Relaxed);
    }

    /// How far the run has come. The native path counts nothing before its end.
    pub fn progress(&self) -> Progress {
        *self.runner.shared.progress.lock()
    }

    /// Ends the borrow, so that the run can be stored beside its buffers. It keeps them alive
    /// itself, but a read before its end sees a part of the result.
    pub fn detach(self) -> Run<'static> {
        Run { runner: self.runner, _arguments: Borrow(PhantomData) }
    }
}

// The borrow must last until the run has stopped, which only a `Drop` that names it ensures.
struct Borrow<'a>(PhantomData<&'a ()>);

impl Drop for Borrow<'_> {
    fn drop(&mut self) {}
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.shared.cancelled.store(true, Ordering::Relaxed);
        if let Some(Ok(Err(error))) = self.thread.take().map(JoinHandle::join) {
            tracing::debug!(%error, "a run was dropped");
        }
    }
}
