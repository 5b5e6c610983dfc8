//! Runs with tiny queues and slices, and the evidence that they strained the scheduler.

use std::fmt;
use std::ops::AddAssign;

use anyhow::{Result, ensure};
use clspawn::SchedulerStats;
use serde::{Deserialize, Serialize};

use crate::target::Target;

/// The rounds in a slice, for one stressed run after another.
const BUDGETS: [u32; 8] = [1, 2, 3, 5, 8, 13, 34, 89];
/// A long program gets larger budgets, so that it takes about this many slices at most.
const MOST_SLICES: u64 = 500;
/// What the whole corpus must reach on each runtime and path.
const LEAST: Strain = Strain { runs: 40, growths: 300, parkings: 2000, resumptions: 2000 };
/// A slice takes a simulator a thousand times as long, so it does this much less of all that.
const SIMULATOR_DISCOUNT: u64 = 25;

fn discount(target: &Target) -> u64 {
    if target.is_simulator() { SIMULATOR_DISCOUNT } else { 1 }
}

/// How a run is made hard for a fallback path.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum Stress {
    #[default]
    None,
    /// The queues start as small as they can, and run dry in the middle of ordinary slices.
    TinyQueue,
    /// See `Launch::stress`. A run that can be stopped leaves no launch to a direct kernel.
    TinySlices { rounds: u32, can_be_stopped: bool },
}

impl Stress {
    /// What follows an ordinary run of so many `rounds`: a tiny queue, then `count` with tiny slices.
    pub fn series(target: &Target, count: usize, rounds: u64) -> impl Iterator<Item = Self> {
        let least = (rounds * discount(target) / MOST_SLICES) as u32;
        let tiny_queue = (count == 0 || !target.is_simulator()).then_some(Self::TinyQueue);
        let each = BUDGETS.into_iter().cycle().take(count).enumerate();
        tiny_queue.into_iter().chain(each.map(move |(turn, budget)| Self::TinySlices {
            rounds: least + budget,
            can_be_stopped: turn % 3 == 2,
        }))
    }
}

impl fmt::Display for Stress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => write!(f, "with default settings"),
            Self::TinyQueue => write!(f, "with a tiny queue"),
            Self::TinySlices { rounds, can_be_stopped } => {
                let direct = if *can_be_stopped { ", and no direct kernels" } else { "" };
                write!(f, "with a tiny queue and slices of {rounds} rounds{direct}")
            }
        }
    }
}

/// What stressed runs put the scheduler through.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Strain {
    runs: u64,
    growths: u64,
    parkings: u64,
    /// Launches of the scheduler that went on from a parked state.
    resumptions: u64,
}

impl Strain {
    pub fn of(stats: &SchedulerStats, submissions: u64) -> Self {
        let resumptions = submissions - stats.direct_launches - stats.idle_launches - 1;
        Self { runs: 1, growths: stats.growths, parkings: stats.parkings, resumptions }
    }

    /// Fails unless this is enough for the whole corpus.
    pub fn require_plenty(self, target: &Target) -> Result<()> {
        let counts = |of: Self| [of.runs, of.growths, of.parkings, of.resumptions];
        let is_plenty = counts(self)
            .into_iter()
            .zip(counts(LEAST))
            .all(|(is, least)| is * discount(target) >= least);
        ensure!(is_plenty, "the stress on {target} was too mild: {self}");
        Ok(())
    }
}

impl AddAssign for Strain {
    fn add_assign(&mut self, other: Self) {
        self.runs += other.runs;
        self.growths += other.growths;
        self.parkings += other.parkings;
        self.resumptions += other.resumptions;
    }
}

impl fmt::Display for Strain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { runs, growths, parkings, resumptions } = self;
        write!(
            f,
            "{runs} stressed runs with {growths} growths, {parkings} parkings and {resumptions} resumptions"
        )
    }
}
