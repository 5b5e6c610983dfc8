//! How a run reports its progress and learns that it is no longer wanted.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use crate::launch::Resolved;
use crate::{DeviceInfo, Error, Path, Result, environment};

/// How often a run that waits for something else sees whether it must stop.
pub(crate) const POLL: Duration = Duration::from_millis(5);

/// How far a run has come. The fallback paths report it after each time slice, and the native path
/// only at its start.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The path that runs, or [`Path::Auto`] while there is no single one.
    pub path: Path,
    /// Device-side launches so far.
    pub launches: u64,
    /// The time so far, without compiling.
    pub seconds: f64,
    /// The most memory that the queues have taken so far.
    pub queue_bytes: u64,
}

/// Whoever follows a run from outside.
#[derive(Clone, Copy, Default)]
pub(crate) struct Watch<'a> {
    /// Once this is set, a fallback path gives the run up.
    pub unwanted: Option<&'a AtomicBool>,
    /// Whether it must do so promptly, which rules out the kernels that nothing can interrupt.
    pub is_cancellable: bool,
    pub on_progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

impl<'a> Watch<'a> {
    /// Gives the run up if `unwanted` is set and the chance arises, at no cost in speed.
    pub fn giving_up_on(unwanted: &'a AtomicBool) -> Self {
        Self { unwanted: Some(unwanted), ..Self::default() }
    }

    /// Reports a run that has more to do, and ends it if it is unwanted.
    pub fn look(self, progress: Progress) -> Result<()> {
        self.report(progress);
        match progress.path {
            _ if !self.is_unwanted() => Ok(()),
            Path::Native => Err(Error::CancelledButRunning),
            _ => Err(Error::Cancelled),
        }
    }

    pub fn report(self, progress: Progress) {
        self.on_progress.inspect(|report| report(progress));
    }

    pub fn is_unwanted(self) -> bool {
        self.unwanted.is_some_and(|unwanted| unwanted.load(Ordering::Relaxed))
    }
}

impl Resolved<'_> {
    /// Whether the run may have to stop early, which rules out kernels that nothing can interrupt.
    pub fn must_be_stoppable(&self) -> bool {
        self.timeout.is_some() || self.watch.is_cancellable
    }

    /// Whether each launch must be short: the run may have to stop, or the device may end long ones.
    pub fn needs_short_launches(&self, device: &DeviceInfo) -> bool {
        self.must_be_stoppable() || device.watchdog != Some(false) || environment::watchdog()
    }

    /// Fails if the run is unwanted, or has used up its time.
    pub fn may_go_on(&self, elapsed: Duration) -> Result<()> {
        match self.timeout {
            _ if self.watch.is_unwanted() => Err(Error::Cancelled),
            Some(limit) if elapsed >= limit => Err(Error::Timeout { limit, still_running: false }),
            _ => Ok(()),
        }
    }

    /// Locks what another run may hold for as long as it lasts, and says how long that took.
    pub fn take_turn<'m, T>(&self, shared: &'m Mutex<T>) -> Result<(MutexGuard<'m, T>, Duration)> {
        let start = Instant::now();
        while self.must_be_stoppable() {
            if let Some(guard) = shared.try_lock_for(POLL) {
                return Ok((guard, start.elapsed()));
            }
            self.may_go_on(start.elapsed())?;
        }
        Ok((shared.lock(), start.elapsed()))
    }
}
