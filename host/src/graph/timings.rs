//! What a graph has learnt from the device's clock. It is kept from run to run.

use super::tuner::{Mode, TRIAL_SECONDS, Tuner};
use crate::Result;
use crate::cl::Event;

/// So many of the first launches of each kind are timed. After those only a sample is.
pub(super) const SURVEY_SAMPLES: u32 = 3;
/// A kind's mean follows about so many of its latest samples, since its arguments may change.
const REMEMBERED_SAMPLES: u32 = 8;

pub(super) struct Timings {
    pub kinds: Vec<Kind>,
    pub tuners: Vec<Tuner>,
    /// The seconds of this run's launches that were timed one by one.
    pub busy: f64,
}

/// What is known of one kind of launch when it goes to the driver.
#[derive(Clone, Default)]
pub(super) struct Kind {
    pub shortest: Option<f64>,
    pub mean: f64,
    samples: u32,
    /// Its timed launches so far, up to [`SURVEY_SAMPLES`].
    pub surveyed: u32,
    /// Its launches in this run.
    pub launches: u64,
}

/// What an event stands for.
pub(super) enum Watched {
    Untimed,
    Launch {
        kind: usize,
    },
    /// A launch of the resident kernel, and how many it ran if those were whole turns of a block.
    Stretch {
        tuner: usize,
        mode: Mode,
        whole_launches: Option<u64>,
    },
}

impl Timings {
    pub fn new(kinds: usize, tuners: usize) -> Self {
        let tuners = (0..tuners).map(|_| Tuner::default()).collect();
        Self { kinds: vec![Kind::default(); kinds], tuners, busy: 0.0 }
    }

    /// Takes in an event that has completed.
    pub fn learn(&mut self, (event, watched): (Event, Watched)) -> Result<()> {
        let seconds = || event.duration().map(|duration| duration.as_secs_f64());
        match watched {
            Watched::Untimed => {}
            Watched::Launch { kind } => {
                let (kind, seconds) = (&mut self.kinds[kind], seconds()?);
                kind.shortest = Some(kind.shortest.map_or(seconds, |known| known.min(seconds)));
                kind.samples = (kind.samples + 1).min(REMEMBERED_SAMPLES);
                kind.mean += (seconds - kind.mean) / f64::from(kind.samples);
            }
            Watched::Stretch { tuner, mode, whole_launches } => {
                let seconds = seconds()?;
                self.busy += seconds;
                // A mode that has become slow, as a crew does on a crowded CPU, is so given up.
                if let Some(launches) = whole_launches.filter(|_| seconds > TRIAL_SECONDS) {
                    self.tuners[tuner].record(mode, seconds / launches as f64);
                }
            }
        }
        Ok(())
    }

    /// The seconds for which kernels have run since this was last asked.
    pub fn take_busy(&mut self) -> f64 {
        let sampled = |kind: &mut Kind| std::mem::take(&mut kind.launches) as f64 * kind.mean;
        std::mem::take(&mut self.busy) + self.kinds.iter_mut().map(sampled).sum::<f64>()
    }
}
