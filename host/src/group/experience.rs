//! What earlier runs of a kernel say about the next one.

use super::ledger::{Account, Ledger};
use super::pace::{Capacity, LEADING_SHARE};
use crate::Path;
use crate::range::NdRange;

/// A run that takes fewer overheads than this may be quicker with no sharing at all.
const SHORT_RUN_OVERHEADS: f64 = 200.0;
/// A run that differs from the last like it by this factor does other work.
const OTHER_WORK: f64 = 2.0;
/// Runs together that count before the leader tries alone; the first includes warming up.
const RUNS_BEFORE_TRYING: u32 = 2;

/// Runs that agree in this have the same work-groups on every device.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Setting {
    pub range: NdRange,
    pub path: Option<Path>,
    pub must_be_stoppable: bool,
}

impl Setting {
    fn indices(&self) -> usize {
        if self.range.items() == 0 { 0 } else { self.range.global[self.range.axis()] }
    }
}

pub(super) struct Experience {
    setting: Setting,
    /// Each device's speed by the inventory, and as measured since in the same unit.
    estimates: Vec<f64>,
    weights: Vec<f64>,
    is_measured: bool,
    capacities: Vec<Option<Capacity>>,
    /// The best times, and the runs that the first is from.
    together: f64,
    alone: Option<f64>,
    runs_together: u32,
}

impl Experience {
    pub fn new(setting: Setting, estimates: Vec<f64>) -> Self {
        Self {
            setting,
            capacities: vec![None; estimates.len()],
            weights: estimates.clone(),
            estimates,
            is_measured: false,
            together: f64::INFINITY,
            alone: None,
            runs_together: 0,
        }
    }

    pub fn has_run(&self) -> bool {
        self.is_measured
    }

    /// The ledger for a run, and what each device need not find out again.
    pub fn plan(&mut self, setting: Setting) -> (Ledger, Vec<Option<Capacity>>) {
        if setting != self.setting {
            let (weights, is_measured) = (self.weights.clone(), self.is_measured);
            *self = Self { weights, is_measured, ..Self::new(setting, self.estimates.clone()) };
        }
        let (range, total) = (setting.range, setting.indices());
        let mut ledger = Ledger::new(total, &self.estimates, &self.weights, self.is_measured);
        let steps = self.capacities.iter().flatten().map(|capacity| capacity.step);
        ledger.step = steps.fold(range.local.map_or(1, |local| local[range.axis()]), usize::max);
        if let Some(leader) = self.lone_leader() {
            ledger.reserve_all_but(leader);
        }
        (ledger, self.capacities.clone())
    }

    pub fn learn(&mut self, setting: Setting, ledger: &Ledger, seconds: f64) {
        if setting != self.setting {
            return;
        }
        for (known, account) in self.capacities.iter_mut().zip(&ledger.accounts) {
            *known = account.pace.map(|pace| pace.capacity).or(*known);
        }
        let was_alone = ledger.has_reserves();
        let best = if was_alone { self.alone.unwrap_or(seconds) } else { self.together };
        if best.max(seconds) > OTHER_WORK * best.min(seconds) {
            (self.together, self.alone, self.runs_together) = (f64::INFINITY, None, 0);
        } else if was_alone {
            self.alone = Some(best.min(seconds));
        }
        if !was_alone {
            self.together = self.together.min(seconds);
            self.runs_together += 1;
            self.weigh(&ledger.accounts);
        }
    }

    /// The devices that were measured share their former weight anew; the others keep theirs.
    fn weigh(&mut self, accounts: &[Account]) {
        let measured = || {
            let speeds = accounts.iter().map(|account| account.pace?.speed());
            speeds.enumerate().filter_map(|(device, speed)| Some((device, speed?)))
        };
        let weight: f64 = measured().map(|(device, _)| accounts[device].weight).sum();
        let speed: f64 = measured().map(|(_, speed)| speed).sum();
        measured().for_each(|(device, own)| self.weights[device] = weight * own / speed);
        self.is_measured = true;
    }

    /// The device that should run the next launch by itself, because help has not paid or may not.
    fn lone_leader(&self) -> Option<usize> {
        let (leader, weight) = self.weights.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
        let (share, capacity) =
            (weight / self.weights.iter().sum::<f64>(), self.capacities[leader]?);
        let help_is_doubtful =
            share >= LEADING_SHARE || self.together < SHORT_RUN_OVERHEADS * capacity.overhead;
        let help_is_vain = share >= LEADING_SHARE
            && self.capacities.iter().all(Option::is_some)
            && !capacity.gains_by_leaving(self.setting.indices() as f64 * (1.0 - share));
        let goes_alone = match self.alone {
            Some(alone) => alone <= self.together,
            None if help_is_vain => self.runs_together > 0,
            None => help_is_doubtful && self.runs_together >= RUNS_BEFORE_TRYING,
        };
        goes_alone.then_some(leader)
    }
}
