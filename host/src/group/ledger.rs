//! Who runs which indices. Every index is counted exactly once, whatever fails or is repeated.
//!
//! This knows no device, thread or clock: times are seconds from the start of the run.

use std::ops::Range;

use super::pace::{Capacity, LEADING_SHARE, Pace, Situation};

/// An idle device repeats another's chunk once that has taken this many times what it would need.
const PATIENCE: f64 = 2.0;
/// Chunks are multiples of this, or else powers of two.
const ROUND_SIZE: usize = 256;
/// What a device that has run nothing yet is assumed to need for a small chunk, or to
/// get ready.
const UNKNOWN_SECONDS: f64 = 0.25;

pub(super) struct Ledger {
    total: usize,
    done: usize,
    /// Chunks are cut at multiples of this.
    pub step: usize,
    /// Those that a failed device gave back are last, and are claimed first.
    unclaimed: Vec<Range<usize>>,
    pub accounts: Vec<Account>,
    /// Whether a leader begins with a large chunk, and not with one to be measured on.
    pub skips_trial: bool,
}

pub(super) struct Account {
    /// Its speed by the inventory, and as earlier runs have corrected that.
    estimate: f64,
    pub weight: f64,
    pub standing: Standing,
    /// None until it is ready.
    pub pace: Option<Pace>,
    /// Its chunk and when it was claimed, as long as that is still wanted.
    holding: Option<(Range<usize>, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Working,
    /// Left out as too slow, unless another device fails.
    Reserve,
    Failed,
}

#[derive(Debug, PartialEq)]
pub(super) enum Claim {
    Chunk(Range<usize>),
    /// Nothing until this time, if any, or until something else happens.
    Wait(Option<f64>),
}

/// What became of a chunk that ran to its end.
pub(super) struct Credit {
    pub indices: Range<usize>,
    /// The devices that run it too, now in vain.
    pub overtaken: Vec<usize>,
}

impl Ledger {
    pub fn new(total: usize, estimates: &[f64], weights: &[f64], skips_trial: bool) -> Self {
        let accounts = estimates.iter().zip(weights).map(|(estimate, weight)| Account {
            estimate: estimate.max(f64::MIN_POSITIVE),
            weight: weight.max(f64::MIN_POSITIVE),
            standing: Standing::Working,
            pace: None,
            holding: None,
        });
        let unclaimed = (total > 0).then_some(0..total).into_iter().collect();
        Self { total, done: 0, step: 1, unclaimed, accounts: accounts.collect(), skips_trial }
    }

    pub fn is_done(&self) -> bool {
        self.done == self.total
    }

    /// Lets a device claim chunks. False if cuts have been made that would split its work-groups.
    pub fn join(&mut self, device: usize, capacity: Capacity) -> bool {
        let step = self.step.max(capacity.step);
        let is_whole = |cut: usize| cut.is_multiple_of(step) || cut == self.total;
        let open = || self.unclaimed.iter().chain(self.held().map(|(indices, _)| indices));
        let fits = [self.step, capacity.step].into_iter().all(|each| step.is_multiple_of(each))
            && open().flat_map(|indices| [indices.start, indices.end]).all(is_whole);
        self.step = if fits { step } else { self.step };
        self.accounts[device].pace = fits.then(|| Pace::new(capacity));
        fits
    }

    /// The device that is expected to do most of the work, if there is one.
    pub fn leader(&self) -> Option<usize> {
        (0..self.accounts.len())
            .find(|&device| self.is_working(device) && self.expected_share(device) >= LEADING_SHARE)
    }

    /// Leaves the others out, unless `device` fails.
    pub fn reserve_all_but(&mut self, device: usize) {
        for (other, account) in self.accounts.iter_mut().enumerate() {
            if other != device && account.standing == Standing::Working {
                account.standing = Standing::Reserve;
            }
        }
    }

    pub fn is_working(&self, device: usize) -> bool {
        self.accounts[device].standing == Standing::Working
    }

    pub fn has_reserves(&self) -> bool {
        self.accounts.iter().any(|account| account.standing == Standing::Reserve)
    }

    pub fn claim(&mut self, device: usize, now: f64) -> Claim {
        let Account { standing: Standing::Working, pace: Some(pace), .. } = self.accounts[device]
        else {
            return Claim::Wait(None);
        };
        let size = match self.lone_device(now) {
            Some(lone) if lone == device => self.total,
            Some(_) if !self.unclaimed.is_empty() => {
                return Claim::Wait(Some(now + UNKNOWN_SECONDS));
            }
            _ => self.rounded(pace.next_size(&self.situation(device, now))),
        };
        let indices = match self.unclaimed.pop() {
            Some(Range { start, end }) => {
                let cut = end.min(start.saturating_add(size.next_multiple_of(self.step)));
                self.unclaimed.extend((cut < end).then_some(cut..end));
                start..cut
            }
            None => match self.most_overdue(&pace) {
                Some((indices, due)) if due <= now => indices,
                later => return Claim::Wait(later.map(|(_, due)| due)),
            },
        };
        self.accounts[device].holding = Some((indices.clone(), now));
        Claim::Chunk(indices)
    }

    /// None if the chunk no longer counts: another device was quicker, or this one was given up.
    pub fn finish(&mut self, device: usize, now: f64) -> Option<Credit> {
        let account = &mut self.accounts[device];
        let (indices, since) = account.holding.take()?;
        account.pace.as_mut()?.record(indices.len(), now - since);
        self.done += indices.len();
        let overtaken = self.accounts.iter_mut().enumerate().filter_map(|(other, account)| {
            account.holding.take_if(|(held, _)| *held == indices).map(|_| other)
        });
        Some(Credit { overtaken: overtaken.collect(), indices })
    }

    pub fn fail(&mut self, device: usize) {
        let held = self.accounts[device].holding.take().map(|(indices, _)| indices);
        let orphaned = held.filter(|indices| self.held().all(|(other, _)| other != indices));
        self.unclaimed.extend(orphaned);
        let was = std::mem::replace(&mut self.accounts[device].standing, Standing::Failed);
        for account in &mut self.accounts {
            if (was, account.standing) == (Standing::Working, Standing::Reserve) {
                account.standing = Standing::Working;
            }
        }
    }

    pub fn working(&self) -> impl Iterator<Item = &Account> {
        self.accounts.iter().filter(|account| account.standing == Standing::Working)
    }

    /// A driver that chooses the group size wants one that divides the chunk, and fills its vectors.
    fn rounded(&self, size: f64) -> usize {
        let size = (size as usize).min(self.total).max(1);
        match size >= self.unclaimed_indices() {
            true => size,
            false => size - size % ROUND_SIZE.min(1 << size.ilog2()),
        }
    }

    fn held(&self) -> impl Iterator<Item = &(Range<usize>, f64)> {
        self.accounts.iter().filter_map(|account| account.holding.as_ref())
    }

    fn unclaimed_indices(&self) -> usize {
        self.unclaimed.iter().map(Range::len).sum()
    }

    /// The device's share of the working devices' `measure`; none unless all have one.
    fn share(&self, device: usize, measure: impl Fn(&Account) -> Option<f64>) -> Option<f64> {
        let all: f64 = self.working().map(&measure).sum::<Option<_>>()?;
        Some(measure(&self.accounts[device])? / all)
    }

    /// A few lucky chunks must not make a leader, since the others might never be measured again.
    fn expected_share(&self, device: usize) -> f64 {
        let by_estimate = self.share(device, |account| Some(account.estimate));
        let by_experience = self.share(device, |account| Some(account.weight));
        by_estimate.zip(by_experience).map_or(0.0, |(first, second)| first.min(second))
    }

    /// The only device, or a leader that the range is too small to share with, or may be.
    pub fn lone_device(&self, now: f64) -> Option<usize> {
        self.leader().filter(|&device| {
            self.accounts[device].pace.map_or(now < UNKNOWN_SECONDS, |pace| {
                self.working().count() == 1
                    || !pace.capacity.wants_help(self.total as f64, self.expected_share(device))
            })
        })
    }

    fn situation(&self, device: usize, elapsed: f64) -> Situation {
        let expected_share = self.expected_share(device);
        let measured = |account: &Account| account.pace?.speed();
        // A device that is still on its first chunk cannot be faster than if it ended it now.
        let at_most = |account: &Account| {
            let held = account.holding.as_ref();
            measured(account)
                .or(held.map(|(indices, since)| indices.len() as f64 / (elapsed - since)))
        };
        let least_share = self.share(device, at_most).unwrap_or(0.0);
        Situation {
            total: self.total as f64,
            unclaimed: self.unclaimed_indices() as f64,
            unfinished: (self.total - self.done) as f64,
            elapsed,
            expected_share,
            share: self.share(device, measured).unwrap_or(expected_share.max(least_share)),
            skips_trial: self.skips_trial,
        }
    }

    /// The chunk of another device that one with this pace should repeat first, and when.
    fn most_overdue(&self, pace: &Pace) -> Option<(Range<usize>, f64)> {
        let each = self.held().filter_map(|(indices, _)| {
            let size = indices.len() as f64;
            let needed = match pace.speed() {
                Some(speed) => pace.capacity.overhead + size / speed,
                None if size <= pace.capacity.least().max(self.step as f64) => UNKNOWN_SECONDS,
                None => return None,
            };
            let holders = self.held().filter(|(other, _)| other == indices);
            let latest = holders.fold(0.0, |latest, (_, since)| since.max(latest));
            Some((indices.clone(), latest + PATIENCE * needed))
        });
        each.min_by(|a, b| a.1.total_cmp(&b.1))
    }
}
