//! What a run did.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Path;

/// A report lists no more slices than this; the last one takes in the rest.
const MOST_SLICES: usize = 1 << 16;

/// What a finished run did, and how long it took.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The device's name.
    pub device: String,
    /// The path that ran; never [`Path::Auto`].
    pub path: Path,
    /// Why that path.
    pub reason: String,
    /// Device-side launches that were accepted. Those with an empty range are not counted, and
    /// an [untouched](crate::Launch::untouched) program counts none.
    pub launches: u64,
    /// Device-side launches that were refused: 0 unless [allowed](crate::Launch::allow_refused).
    pub refused: u64,
    /// Kernels that the host submitted.
    pub submissions: u64,
    /// The most memory that the queues took; none on the native path, whose driver does not say.
    pub peak_queue_bytes: Option<u64>,
    /// The time of the run alone, without compiling.
    pub seconds: f64,
    /// How the scheduler fared; none on the native path, and for a kernel that needed none.
    pub scheduler: Option<SchedulerStats>,
}

/// Why a run on a fallback path took the time that it did.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SchedulerStats {
    /// Worker groups in each launch.
    pub workers: u32,
    /// Lanes in each of them.
    pub width: u32,
    /// Rounds of work-items, over all workers.
    pub rounds: u64,
    /// The share of lanes that had a work-item in those rounds, from 0 to 1.
    pub lane_use: f64,
    /// Hand-overs from one worker to another.
    pub shares: u64,
    /// How often a worker used up its slice and parked.
    pub parkings: u64,
    /// How often a queue had to grow.
    pub growths: u64,
    /// Launches so large that the host ran them as kernels of their own.
    pub direct_launches: u64,
    /// Submissions that came after the last one known to have had work: the batched path's wrong guesses.
    pub idle_launches: u64,
    /// Each stretch between two looks by the host.
    pub slices: Vec<Slice>,
}

impl SchedulerStats {
    pub(crate) fn record(&mut self, mut slice: Slice) {
        if self.slices.len() == MOST_SLICES
            && let Some(last) = self.slices.pop()
        {
            slice.seconds += slice.start - last.start;
            slice.start = last.start;
            slice.submissions = slice.submissions.saturating_add(last.submissions);
        }
        self.slices.push(slice);
    }
}

/// A stretch of a run. The counts are as of its end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Slice {
    /// Seconds from the start of the run.
    pub start: f64,
    /// Its length.
    pub seconds: f64,
    /// Kernels that the host submitted in it.
    pub submissions: u32,
    /// Device-side launches so far.
    pub launches: u64,
    /// Workers that still have work.
    pub busy_workers: u32,
    /// The most memory that the queues have taken so far.
    pub queue_bytes: u64,
}

/// What a path has to say about a run that came to its end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outcome {
    /// The groups that a part of the range must not cut through, if there are any.
    pub root_group: Option<[usize; 3]>,
    pub scheduler: Option<SchedulerStats>,
    pub launches: u64,
    pub never_started: u64,
    pub refused: u64,
    /// What one of the refused calls returned.
    pub refusal_status: i32,
    pub submissions: u64,
    pub peak_queue_bytes: Option<u64>,
    pub seconds: f64,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { device, path, reason, launches, .. } = self;
        let noun = if *launches == 1 { "launch" } else { "launches" };
        write!(f, "{launches} device-side {noun}")?;
        if self.refused > 0 {
            write!(f, " and {} refused", self.refused)?;
        }
        write!(f, " in {:.3} ms on {device}, {path} path ({reason})", self.seconds * 1e3)
    }
}
