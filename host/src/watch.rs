//! How a run reports its progress and learns that it is no longer wanted.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// How far a run has come. The fallback paths report it about twenty times a second.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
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

    /// Called between two slices of a run that has more to do.
    pub fn look(self, progress: Progress) -> Result<()> {
        self.on_progress.inspect(|report| report(progress));
        match self.unwanted.is_some_and(|unwanted| unwanted.load(Ordering::Relaxed)) {
            true => Err(Error::Cancelled),
            false => Ok(()),
        }
    }
}
