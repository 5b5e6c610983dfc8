//! Finds the fastest way to run a block, by timing each on turns that have to run anyway.

/// One queue of the driver keeps a block unless another way is clearly faster, so that noise cannot
/// cost anything.
const CLEAR_GAIN: f64 = 0.9;
/// A mode is timed over at most so many launches, or as many as the best so far runs in this time.
const TRIAL_LAUNCHES: u64 = 512;
pub(super) const TRIAL_SECONDS: f64 = 0.003;
/// A bad mode must cost a short loop little, so a trial takes only one in so many of its launches,
/// or else that many.
const TRIAL_SHARE: u64 = 32;
/// The length of one launch of the resident kernel: far below any watchdog, far above its cost.
const STRETCH_SECONDS: f64 = 0.01;
/// The driver gets pieces of so many launches, of which one in so many is always timed.
const DRIVER_LAUNCHES: u64 = 1024;
const PIECES_PER_SAMPLE: u32 = 16;

/// How a block runs. Its large launches always go to the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    /// All launches go to one queue, and the first few of each kind are timed.
    Survey,
    /// All go to one queue.
    Driver,
    /// They go to several queues, so that independent ones overlap.
    Overlap,
    /// The small ones run in one kernel, whose work-groups meet between waves.
    Crew,
    /// They run in one work-group, where a wave ends with a barrier.
    Solo,
}

/// Turns of a block that run in one mode.
#[derive(Debug, PartialEq)]
pub(super) struct Piece {
    pub mode: Mode,
    pub turns: u64,
    /// Whether they are to be timed for [`Tuner::record`].
    pub is_trial: bool,
}

#[derive(Default)]
pub(super) struct Tuner {
    /// The seconds for each launch of a block, in each mode that has been tried.
    seconds: [Option<f64>; 5],
    unsampled_pieces: u32,
}

impl Tuner {
    /// The next turns of a block of `length` launches: in the first of `modes` that has yet to be
    /// tried, or else in the fastest.
    pub fn next(&self, modes: &[Mode], length: u64, turns_left: u64) -> Piece {
        let cost = |&mode: &Mode| match self.seconds[mode as usize] {
            Some(seconds) if mode == Mode::Driver => seconds * CLEAR_GAIN,
            seconds => seconds.unwrap_or(-1.0),
        };
        let best = modes.iter().copied().min_by(|a, b| cost(a).total_cmp(&cost(b)));
        let mode = best.unwrap_or(Mode::Driver);
        let is_fused = matches!(mode, Mode::Crew | Mode::Solo);
        let (launches, is_trial) = match self.seconds[mode as usize] {
            Some(each) if is_fused => ((STRETCH_SECONDS / each) as u64, false),
            None if is_fused || modes.len() > 1 => {
                let share = (turns_left.saturating_mul(length) / TRIAL_SHARE).max(TRIAL_SHARE);
                (share.min(TRIAL_LAUNCHES).min((TRIAL_SECONDS / self.fastest()) as u64), true)
            }
            _ => (DRIVER_LAUNCHES, false),
        };
        Piece {
            mode,
            turns: (launches.min(u32::MAX.into()) / length).clamp(1, turns_left),
            is_trial,
        }
    }

    /// Counts a piece that could do without the device's clock, and says whether to time it anyway.
    pub fn is_sample_due(&mut self) -> bool {
        self.unsampled_pieces = (self.unsampled_pieces + 1) % PIECES_PER_SAMPLE;
        self.unsampled_pieces == 0
    }

    /// The best time so far, or 0.
    fn fastest(&self) -> f64 {
        self.seconds.into_iter().flatten().reduce(f64::min).unwrap_or(0.0)
    }

    pub fn record(&mut self, mode: Mode, seconds: f64) {
        self.seconds[mode as usize] = Some(seconds);
    }

    pub fn has_tried(&self, mode: Mode) -> bool {
        self.seconds[mode as usize].is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::Mode::*;
    use super::*;

    #[test]
    fn every_mode_is_tried_and_the_driver_wins_a_near_tie() {
        let (mut tuner, all) = (Tuner::default(), [Overlap, Driver, Crew, Solo]);
        let next = |tuner: &Tuner, modes: &[Mode]| {
            let Piece { mode, is_trial, .. } = tuner.next(modes, 4, 1000);
            (mode, is_trial)
        };
        assert_eq!(next(&tuner, &[Driver]), (Driver, false));
        for (mode, seconds) in [(Overlap, 9.7), (Driver, 10.0), (Crew, 9.5), (Solo, 20.0)] {
            assert_eq!(next(&tuner, &all), (mode, true));
            tuner.record(mode, seconds);
        }
        assert_eq!(next(&tuner, &all), (Driver, false));
        tuner.record(Solo, 2.0);
        assert_eq!(next(&tuner, &all), (Solo, false));
    }

    #[test]
    fn a_trial_takes_a_small_share_of_a_short_loop() {
        let turns = |left| Tuner::default().next(&[Driver, Crew], 4, left).turns;
        assert_eq!([3, 100, 1000, u64::MAX].map(turns), [3, 8, 31, 128]);
    }
}
