//! How much the scheduler may do between two looks by the host.
//!
//! OpenCL 1.2 has no clock, so a slice is a number of launches with a budget of rounds each.

use std::time::Duration;

/// The time between two looks at a run: far above a look's cost.
const SLICE: Duration = Duration::from_millis(50);
/// The same where slices must stay short. Rounds can become four times as long within 100 ms.
const BOUNDED_SLICE: Duration = Duration::from_millis(25);
/// A bounded slice that has lasted this long is cut short, on a device that can tell the time.
pub(super) const ALARM: Duration = Duration::from_millis(75);
/// Rounds in each launch of the first slice.
const FIRST_BUDGET: u32 = 256;
/// Rounds in a bounded slice when nothing is known of their length.
const FIRST_ALLOWANCE: u32 = 4;
/// Until a run shows what its launches need, they are not given less to make room for more of them.
const FIRST_LEAST_BUDGET: u32 = 64;
/// A launch that is cut short waits for its slowest round, so it gets this many times its need.
const BUDGET_MARGIN: f64 = 4.0;
/// A few rounds say little about the many that follow.
const MOST_GROWTH: f64 = 16.0;
/// A worker's counts for one launch must fit 32 bits.
const MOST_BUDGET: u32 = 1 << 20;
/// The most launches that the batched path queues without a look.
const MOST_AHEAD: u32 = 128;
/// A look costs about as much as this many launches that find nothing to do.
const FEWEST_AHEAD: u32 = 4;

/// What to queue before the next look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Portion {
    pub launches: u32,
    /// The rounds after which each of them ends.
    pub budget: u32,
}

impl Portion {
    pub fn with_budget(self, budget: u32) -> Self {
        Self { budget: budget.clamp(1, MOST_BUDGET), ..self }
    }
}

/// What became of a [`Portion`].
pub(super) struct Observed {
    pub took: Duration,
    /// The rounds of an average busy worker.
    pub rounds: u64,
    pub ran_out_of_budget: bool,
}

/// How long a kernel's rounds were in a run with bounded slices.
#[derive(Clone, Copy, Default)]
pub(super) struct Experience {
    rounds: u64,
    time: Duration,
    /// Of the slices that were long enough to tell.
    longest_round: Duration,
    /// Enough for the launches that were cut short, in this run or an earlier one.
    ample_budget: u32,
}

pub(super) struct Pace {
    budget: u32,
    /// The most launches to queue before the next look.
    ahead: u32,
    /// The launches that the last run needed; none on the persistent path, which needs no guess.
    expected: Option<u32>,
    bound: Option<Bound>,
}

/// Keeps a slice short even if each of its launches uses its whole budget.
struct Bound {
    /// The rounds of all launches together.
    allowance: u32,
    /// Fewer launches are better than a smaller budget than this.
    least_budget: u32,
    experience: Experience,
    longest_round_before: Duration,
}

impl Pace {
    /// For a run that can neither trip a watchdog nor have to stop.
    pub fn new(expected: Option<u32>) -> Self {
        let ahead = expected.map_or(1, |launches| launches.min(MOST_AHEAD));
        Self { budget: FIRST_BUDGET, ahead, expected, bound: None }
    }

    /// For any other run.
    pub fn bounded(self, last_run: Experience) -> Self {
        let bound = Bound {
            allowance: last_run.allowance().min(FIRST_BUDGET * self.ahead),
            least_budget: last_run.ample_budget.max(FIRST_LEAST_BUDGET),
            experience: Experience { ample_budget: last_run.ample_budget, ..Default::default() },
            longest_round_before: last_run.longest_round,
        };
        Self { bound: Some(bound), ..self }
    }

    /// What a bounded run leaves for the next.
    pub fn experience(&self) -> Option<Experience> {
        self.bound.as_ref().map(|bound| bound.experience)
    }

    /// Aims at the expected end, and beyond it overshoots by no more than it has been out.
    pub fn next(&self, launches_done: u32) -> Portion {
        let off = self.expected.map_or(0, |expected| expected.abs_diff(launches_done));
        let wanted =
            Portion { launches: off.max(FEWEST_AHEAD).min(self.ahead), budget: self.budget };
        self.bound.as_ref().map_or(wanted, |bound| bound.fit(wanted))
    }

    pub fn adapt(&mut self, portion: Portion, observed: &Observed) {
        let target = if self.bound.is_some() { BOUNDED_SLICE } else { SLICE };
        let slack = target.div_duration_f64(observed.took);
        if slack < 0.5 && self.ahead > 1 {
            self.ahead /= 2;
        } else if observed.ran_out_of_budget || slack < 0.5 {
            self.budget = scaled(portion.budget, slack.min(MOST_GROWTH));
        } else if self.expected.is_some() && slack > 2.0 {
            self.ahead = (self.ahead * 2).min(MOST_AHEAD);
        }
        if let Some(bound) = &mut self.bound {
            let rounds = observed.rounds_in_a_row(portion);
            bound.experience.add(rounds, observed.took);
            bound.allowance = scaled(rounds, slack).min(bound.trusted(rounds));
            if observed.ran_out_of_budget {
                bound.least_budget = scaled(portion.budget, BUDGET_MARGIN);
                bound.experience.ample_budget =
                    bound.least_budget.max(bound.experience.ample_budget);
            } else {
                let needed = scaled(rounds / portion.launches, BUDGET_MARGIN);
                bound.least_budget = needed.max(bound.least_budget / 2);
            }
        }
    }
}

fn scaled(rounds: u32, factor: f64) -> u32 {
    ((f64::from(rounds) * factor) as u32).clamp(1, MOST_BUDGET)
}

impl Bound {
    /// The most that the next slice may get, however short the last one's `rounds` were.
    fn trusted(&self, rounds: u32) -> u32 {
        // Rounds that have been long once may be so again.
        let longest = self.experience.longest_round.max(self.longest_round_before);
        let wary = scaled(1, ALARM.div_duration_f64(longest)).max(2 * rounds);
        scaled(rounds, MOST_GROWTH).min(wary).max(self.allowance)
    }

    fn fit(&self, wanted: Portion) -> Portion {
        let share = (self.allowance / wanted.launches).max(self.least_budget);
        let budget = share.min(self.allowance);
        Portion { launches: wanted.launches.min(self.allowance / budget), budget }
    }
}

impl Observed {
    /// An estimate of the rounds that the slice's time was spent on.
    fn rounds_in_a_row(&self, Portion { launches, budget }: Portion) -> u32 {
        // The alarm also counts as the end of a budget.
        let spent = if self.ran_out_of_budget && self.took < ALARM / 2 { budget } else { 0 };
        self.rounds.clamp(launches.max(spent).into(), (launches * budget).into()) as u32
    }
}

impl Experience {
    fn add(&mut self, rounds: u32, took: Duration) {
        self.rounds += u64::from(rounds);
        self.time += took;
        if took > BOUNDED_SLICE / 8 {
            self.longest_round = self.longest_round.max(took / rounds);
        }
    }

    fn allowance(self) -> u32 {
        if self.rounds == 0 {
            return FIRST_ALLOWANCE;
        }
        let round = self.time.div_f64(self.rounds as f64).max(self.longest_round);
        scaled(1, BOUNDED_SLICE.div_duration_f64(round))
    }
}

#[cfg(test)]
mod tests;
