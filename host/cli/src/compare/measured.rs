//! What a cell found out, and how repeated runs become one figure.

use std::time::Instant;

use anyhow::Result;
use clspawn::{Report, SchedulerStats, Slice};
use serde::{Deserialize, Serialize};

/// Once the runs have taken this long, more would add little.
const ENOUGH_SECONDS: f64 = 0.5;
/// However long the buffers take to fill, a median needs this many runs.
const FEWEST_RUNS: usize = 3;

/// One run, or the one with the median time. What a contender does not know is none.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Measured {
    pub seconds: f64,
    pub runs: usize,
    pub path: Option<String>,
    pub reason: Option<String>,
    pub launches: Option<u64>,
    pub submissions: Option<u64>,
    pub peak_queue_bytes: Option<u64>,
    pub lane_use: Option<f64>,
    /// The share of the time in which the device ran a kernel.
    pub busy: Option<f64>,
    pub steals: Option<u64>,
    /// Submissions that were queued on a guess and found no work.
    pub wrong_guesses: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub slices: Vec<Slice>,
}

impl From<&Report> for Measured {
    fn from(report: &Report) -> Self {
        let stats = report.scheduler.as_ref();
        Self {
            seconds: report.seconds,
            runs: 1,
            path: Some(report.path.to_string()),
            reason: Some(report.reason.clone()),
            launches: Some(report.launches),
            submissions: Some(report.submissions),
            peak_queue_bytes: report.peak_queue_bytes,
            lane_use: stats.map(|stats: &SchedulerStats| stats.lane_use),
            busy: None,
            steals: stats.map(|stats| stats.shares),
            wrong_guesses: stats.map(|stats| stats.idle_launches),
            slices: stats.map(|stats| stats.slices.clone()).unwrap_or_default(),
        }
    }
}

impl Measured {
    /// A run that began at `start` and has just ended.
    pub fn since(start: Instant) -> Self {
        Self { seconds: start.elapsed().as_secs_f64(), runs: 1, ..Self::default() }
    }

    /// The median of up to `most` runs, after one to warm up, which counts only if it is long.
    /// `run` is told whether it is that first one.
    pub fn repeated(most: u32, mut run: impl FnMut(bool) -> Result<Self>) -> Result<Self> {
        let first = run(true)?;
        if first.seconds >= ENOUGH_SECONDS {
            return Ok(first);
        }
        let (start, mut runs) = (Instant::now(), vec![run(false)?]);
        let is_enough = |runs: &[Self]| {
            runs.iter().map(|run| run.seconds).sum::<f64>() >= ENOUGH_SECONDS
                || runs.len() >= FEWEST_RUNS && start.elapsed().as_secs_f64() >= ENOUGH_SECONDS
        };
        while runs.len() < most as usize && !is_enough(&runs) {
            runs.push(run(false)?);
        }
        Ok(Self::median(runs))
    }

    /// The middle one of `runs`, which must not be empty.
    pub fn median(mut runs: Vec<Self>) -> Self {
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let count = runs.len();
        Self { runs: count, ..runs.swap_remove(count / 2) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repeated(most: u32, times: &[f64]) -> (f64, usize) {
        let mut times = times.iter();
        let run =
            |_| Ok(Measured { seconds: *times.next().unwrap(), runs: 1, ..Default::default() });
        let measured = Measured::repeated(most, run).unwrap();
        (measured.seconds, measured.runs)
    }

    #[test]
    fn the_first_run_counts_only_if_it_is_long() {
        assert_eq!(repeated(3, &[0.4, 0.03, 0.01, 0.02]), (0.02, 3));
        assert_eq!(repeated(9, &[0.1, 0.3, 0.3]), (0.3, 2));
        assert_eq!(repeated(9, &[2.0]), (2.0, 1));
    }
}
