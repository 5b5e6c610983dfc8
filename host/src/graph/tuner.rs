//! Finds the fastest way to run a block, by timing each on turns that have to run anyway.

use crate::DeviceKind;

/// The driver keeps a block unless fusing is clearly faster, so that noise cannot cost anything.
const CLEAR_GAIN: f64 = 0.9;

/// A launch that takes longer than this by itself is not worth fusing. On a GPU it would lose more
/// by the resident kernel's few work-items than it gains.
pub(super) fn small_seconds(kind: DeviceKind) -> f64 {
    if kind == DeviceKind::Cpu { 1e-3 } else { 30e-6 }
}

/// How a block's small launches run. The large ones always go to the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    /// Each goes to the driver, and the first few of each kind are timed.
    Survey,
    /// Each goes to the driver.
    Driver,
    /// In one kernel, whose work-groups meet between waves.
    Crew,
    /// In one work-group, where a wave ends with a barrier.
    Solo,
}

/// The seconds for each launch of a block, in each mode that has been tried.
#[derive(Default)]
pub(super) struct Tuner([Option<f64>; 4]);

impl Tuner {
    /// The next of `candidates` to try, or else the fastest with its time.
    pub fn choose(&self, candidates: &[Mode]) -> (Mode, Option<f64>) {
        let cost = |&mode: &Mode| match self.0[mode as usize] {
            Some(seconds) if mode == Mode::Driver => seconds * CLEAR_GAIN,
            seconds => seconds.unwrap_or(-1.0),
        };
        let best = candidates.iter().min_by(|a, b| cost(a).total_cmp(&cost(b)));
        best.map_or((Mode::Driver, Some(0.0)), |&mode| (mode, self.0[mode as usize]))
    }

    /// The best time so far, or 0.
    pub fn fastest(&self) -> f64 {
        self.0.into_iter().flatten().reduce(f64::min).unwrap_or(0.0)
    }

    pub fn record(&mut self, mode: Mode, seconds: f64) {
        self.0[mode as usize] = Some(seconds);
    }

    pub fn has_tried(&self, mode: Mode) -> bool {
        self.0[mode as usize].is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::Mode::*;
    use super::*;

    #[test]
    fn every_mode_is_tried_and_the_driver_wins_a_near_tie() {
        let (mut tuner, all) = (Tuner::default(), [Driver, Crew, Solo]);
        for (mode, seconds) in [(Driver, 10.0), (Crew, 9.5), (Solo, 20.0)] {
            assert_eq!(tuner.choose(&all), (mode, None));
            tuner.record(mode, seconds);
        }
        assert_eq!(tuner.choose(&all), (Driver, Some(10.0)));
        tuner.record(Solo, 2.0);
        assert_eq!(tuner.choose(&all), (Solo, Some(2.0)));
        assert_eq!(tuner.choose(&[]), (Driver, Some(0.0)));
    }
}
