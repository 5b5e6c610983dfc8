//! Goes through a plan, and decides how each turn of each block runs.

use super::blocks::Item;
use super::executor::Settings;
use super::lanes::{TIMED, UNTIMED};
use super::plan::{Block, Plan, Slot};
use super::submitter::{Fused, Submitter};
use super::timings::{Kind, SURVEY_SAMPLES, Watched};
use super::tuner::{Mode, Piece, Tuner};
use crate::Result;

/// One turn of a block is cut where its launches, one after another, would take longer than this.
const LONGEST_STRETCH_SECONDS: f64 = 0.1;
/// A block that would keep more workers than this busy is not tried on one.
const MOST_SOLO_WORKERS: u32 = 16;
/// Launches that are shorter than this on average may be waiting for the host to submit them.
const BRIEF_SECONDS: f64 = 20e-6;
/// So many of those in a row save more in the untimed lane than changing lanes costs.
const FEWEST_UNTIMED: u64 = 256;

pub(super) struct Walk<'a> {
    pub plan: &'a Plan,
    pub settings: Settings,
    pub submitter: Submitter<'a>,
}

/// A part of a block, in the modes that fuse.
enum Stretch<'a> {
    Fused(Fused<'a>),
    Unfused(&'a Slot),
}

impl Walk<'_> {
    pub fn items(&mut self, items: &[Item<Block>]) -> Result<()> {
        items.iter().try_for_each(|item| match item {
            Item::Block { repeats, block } => self.block(block, *repeats),
            Item::Loop { count, body } => (0..*count).try_for_each(|_| self.items(body)),
        })
    }

    fn block(&mut self, block: &Block, mut repeats: u64) -> Result<()> {
        let is_told = [self.settings.fuse, self.settings.overlap].contains(&Some(true));
        if !is_told && !self.tuner(block).has_tried(Mode::Survey) {
            let turns = repeats.min(SURVEY_SAMPLES.into());
            self.trial(block, &[], Mode::Survey, turns)?;
            repeats -= turns;
        }
        if repeats == 0 {
            return Ok(());
        }
        let stretches = self.stretches(block)?;
        let modes = self.modes(block, &stretches);
        while repeats != 0 {
            let Piece { mode, turns, is_trial } =
                self.tuner(block).next(&modes, block.slots.len() as u64, repeats);
            match is_trial {
                true => self.trial(block, &stretches, mode, turns)?,
                false => self.turns(block, &stretches, mode, turns)?,
            }
            repeats -= turns;
        }
        Ok(())
    }

    /// The modes that may suit `block` and that the settings allow, in the order to try them in.
    fn modes(&self, block: &Block, stretches: &[Stretch]) -> Vec<Mode> {
        let crews = stretches.iter().filter_map(|stretch| match stretch {
            Stretch::Fused(fused) => Some(fused.workers),
            Stretch::Unfused(_) => None,
        });
        let fusing: &[_] = match crews.max() {
            None => &[],
            Some(1) => &[Mode::Solo],
            Some(..=MOST_SOLO_WORKERS) => &[Mode::Crew, Mode::Solo],
            Some(_) => &[Mode::Crew],
        };
        let is_worth_a_lane = |slot: &&Slot| self.settings.overlap.unwrap_or(self.is_large(slot));
        let mut waves = block.slots.chunk_by(|a, b| a.wave == b.wave);
        let may_overlap = waves.any(|wave| wave.iter().filter(is_worth_a_lane).count() > 1);
        match self.settings {
            Settings { fuse: Some(true), .. } if !fusing.is_empty() => fusing.to_vec(),
            Settings { overlap: Some(true), .. } if may_overlap => vec![Mode::Overlap],
            _ => {
                [may_overlap.then_some(Mode::Overlap).as_slice(), &[Mode::Driver], fusing].concat()
            }
        }
    }

    /// Joins neighbouring launches that one kernel can run, and builds that.
    fn stretches<'b>(&mut self, block: &'b Block) -> Result<Vec<Stretch<'b>>> {
        let mut seconds = 0.0;
        let runs = block.slots.chunk_by(|a, b| {
            seconds += self.kind(a).shortest.unwrap_or(0.0);
            let is_joined = self.table(a).is_some()
                && self.table(a) == self.table(b)
                && seconds < LONGEST_STRETCH_SECONDS;
            seconds = if is_joined { seconds } else { 0.0 };
            is_joined
        });
        let runs = Vec::from_iter(runs);
        let stretch = |slots: &'b [Slot]| match self.table(&slots[0]) {
            Some(table) if slots.len() > 1 || block.slots.len() == 1 => {
                let workers = self.submitter.crew(table, slots)?;
                Ok(Stretch::Fused(Fused { table, slots, workers }))
            }
            _ => Ok(Stretch::Unfused(&slots[0])),
        };
        runs.into_iter().map(stretch).collect()
    }

    fn trial(
        &mut self,
        block: &Block,
        stretches: &[Stretch],
        mode: Mode,
        turns: u64,
    ) -> Result<()> {
        let before = self.submitter.drain()?;
        self.turns(block, stretches, mode, turns)?;
        let took = self.submitter.drain()?.saturating_sub(before);
        let each = took.as_secs_f64() / (turns * block.slots.len() as u64) as f64;
        tracing::debug!(?mode, microseconds = each * 1e6, "timed a block of a graph");
        self.tuner(block).record(mode, each);
        Ok(())
    }

    fn turns(
        &mut self,
        block: &Block,
        stretches: &[Stretch],
        mode: Mode,
        turns: u64,
    ) -> Result<()> {
        match mode {
            Mode::Survey => self.submitter.in_order(block, turns, TIMED),
            Mode::Driver => {
                let lane = self.lane(block, turns);
                self.submitter.in_order(block, turns, lane)
            }
            Mode::Overlap => self.submitter.overlapping(block, turns),
            Mode::Crew | Mode::Solo => {
                // A kernel that has the whole block repeats it by itself.
                let is_whole = matches!(stretches, [Stretch::Fused(_)]);
                let (outer, inner) = if is_whole { (1, turns) } else { (turns, 1) };
                let whole_launches = is_whole.then_some(turns * block.slots.len() as u64);
                (0..outer).flat_map(|_| stretches).try_for_each(|stretch| match stretch {
                    Stretch::Unfused(slot) => self.submitter.unfused(slot),
                    Stretch::Fused(fused) => {
                        let workers = if mode == Mode::Solo { 1 } else { fused.workers };
                        let watched = Watched::Stretch { tuner: block.tuner, mode, whole_launches };
                        self.submitter.fused(&Fused { workers, ..*fused }, inner, watched)
                    }
                })
            }
        }
    }

    /// The lane for turns in which the driver runs one launch after another.
    fn lane(&mut self, block: &Block, turns: u64) -> usize {
        let (length, kinds) = (block.slots.len(), block.slots.iter().map(|slot| self.kind(slot)));
        let seconds = kinds.map(|kind| kind.shortest.map(|_| kind.mean)).sum::<Option<f64>>();
        let is_brief = seconds.is_some_and(|seconds| seconds < BRIEF_SECONDS * length as f64);
        let may_gain = is_brief && turns * length as u64 >= FEWEST_UNTIMED;
        if may_gain && !self.tuner(block).is_sample_due() { UNTIMED } else { TIMED }
    }

    /// The slot's table, if fusing it may pay.
    fn table(&self, slot: &Slot) -> Option<usize> {
        let limit = if slot.can_share { LONGEST_STRETCH_SECONDS } else { self.plan.small_seconds };
        let may_pay = self.kind(slot).shortest.is_some_and(|seconds| seconds < limit);
        slot.record.filter(|_| self.settings.fuse.unwrap_or(may_pay)).map(|(table, _)| table)
    }

    /// Whether it takes much longer than an event does.
    fn is_large(&self, slot: &Slot) -> bool {
        self.kind(slot).shortest.is_some_and(|seconds| seconds >= BRIEF_SECONDS)
    }

    fn kind(&self, slot: &Slot) -> &Kind {
        &self.submitter.device.timings.kinds[self.plan.forms[slot.node].kind]
    }

    fn tuner(&mut self, block: &Block) -> &mut Tuner {
        &mut self.submitter.device.timings.tuners[block.tuner]
    }
}
