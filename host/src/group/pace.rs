//! How large a device's next chunk is. Sizes are in indices of the axis that is cut.

/// A device with this share of the group's speed leads: what cutting up its work costs would soon
/// exceed all that the others can add, so it takes a few large chunks.
pub(super) const LEADING_SHARE: f64 = 0.75;
/// With this much help, and waves to spare, even a leader shares like an equal.
const LEAST_HELP: f64 = 0.1;
/// The last wave of a chunk leaves much of a device idle, so a chunk should have several.
const LEAST_WAVES: f64 = 4.0;
/// The part of the range on which a leader is first measured.
const TRIAL: f64 = 1.0 / 8.0;
/// The others get only this much of their due, so that the leader need not come back for scraps.
const LEFT_TO_OTHERS: f64 = 0.8;
/// The part of its time that a leader risks even for little help.
const AFFORDABLE: f64 = 1.0 / 32.0;
/// No speed so far says what the next indices cost, so a device's share is at least so many chunks.
const LEAST_CHUNKS: f64 = 32.0;
/// Fewer will do where their overheads would add up to more seconds than this.
const OVERHEAD_BUDGET: f64 = 0.03;
const GROWTH: f64 = 4.0;
/// A chunk should take this much of the time so far, which bounds the wait for the last one.
const SHARE_OF_TIME: f64 = 1.0 / 8.0;
/// And it should take this many times its overhead.
const LEAST_OVERHEADS: f64 = 16.0;

/// What a device finds out before its first chunk.
#[derive(Clone, Copy, Debug)]
pub(super) struct Capacity {
    /// Its chunks must start and end at multiples of this.
    pub step: usize,
    /// The indices that it runs at once.
    pub wave: f64,
    /// The seconds that an empty chunk takes.
    pub overhead: f64,
}

impl Capacity {
    /// The smallest chunk that keeps the device busy.
    pub fn least(&self) -> f64 {
        LEAST_WAVES * self.wave
    }

    /// Whether a leader gains by leaving so many indices to others. It may have to come back twice,
    /// for their scraps and for a chunk that they are slow with, and each time takes as long as a
    /// wave of the slowest work-items.
    pub fn gains_by_leaving(&self, indices: f64) -> bool {
        indices >= 2.0 * self.least()
    }

    /// Whether a leader with this `share` of the speed should risk leaving any of `total` to others.
    pub fn wants_help(&self, total: f64, share: f64) -> bool {
        self.gains_by_leaving(total * (1.0 - share).max(AFFORDABLE))
    }
}

/// One device's progress in one run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pace {
    pub capacity: Capacity,
    seconds: f64,
    /// The logarithms of its chunks' speeds, each times the chunk's seconds.
    weighted_logarithms: f64,
    /// The size and the speed of its last chunk.
    last: Option<(f64, f64)>,
}

/// The state of the run, and a device's place in it.
pub(super) struct Situation {
    pub total: f64,
    pub unclaimed: f64,
    pub unfinished: f64,
    pub elapsed: f64,
    /// The device's share of the group's speed, as expected before the run.
    pub expected_share: f64,
    /// The same as far as this run has shown it.
    pub share: f64,
    /// Whether a leader is to trust that expectation.
    pub skips_trial: bool,
}

impl Pace {
    pub fn new(capacity: Capacity) -> Self {
        Self { capacity, seconds: 0.0, weighted_logarithms: 0.0, last: None }
    }

    pub fn record(&mut self, indices: usize, seconds: f64) {
        let (indices, seconds) = (indices as f64, seconds.max(1e-9));
        self.weighted_logarithms += seconds * (indices / seconds).ln();
        self.seconds += seconds;
        self.last = Some((indices, indices / seconds));
    }

    /// Indices a second, as a geometric mean over time. Counting indices instead would favour
    /// whichever device happened to get the cheap ones.
    pub fn speed(&self) -> Option<f64> {
        self.last.map(|_| (self.weighted_logarithms / self.seconds).exp())
    }

    pub fn next_size(&self, now: &Situation) -> f64 {
        // This goes by the expectation, since cheap indices make any device look fast for a while.
        let help = 1.0 - now.expected_share;
        let is_worth_cutting =
            help >= LEAST_HELP && help * now.total >= LEAST_CHUNKS * self.capacity.wave;
        match now.expected_share >= LEADING_SHARE && !is_worth_cutting {
            true => self.size_for_leader(now),
            false => self.size_for_peer(now),
        }
    }

    fn size_for_leader(&self, now: &Situation) -> f64 {
        let left = now.unclaimed * LEFT_TO_OTHERS * (1.0 - now.share);
        let cautious = match self.last {
            Some((_, speed)) if left / speed < LEAST_OVERHEADS * self.capacity.overhead => {
                return now.unclaimed;
            }
            Some(_) if now.unclaimed <= self.capacity.least() => return now.unclaimed,
            None if !now.skips_trial => now.total * TRIAL,
            _ => now.unclaimed * now.share * now.share,
        };
        let due = now.unclaimed - left;
        if cautious.min(due - cautious) >= self.capacity.least() { cautious } else { due }
    }

    fn size_for_peer(&self, now: &Situation) -> f64 {
        // Small chunks make a distant device look slow, which must not keep its chunks small.
        let due = now.total * now.share.max(now.expected_share);
        let chunks =
            (OVERHEAD_BUDGET / self.capacity.overhead).clamp(LEAST_CHUNKS / 4.0, LEAST_CHUNKS);
        let least = self.capacity.least().min(due / LEAST_WAVES);
        let Some((size, speed)) = self.last else { return least };
        let wanted = (speed * now.elapsed * SHARE_OF_TIME).min(now.unfinished * now.share / 2.0);
        let worthwhile = speed * LEAST_OVERHEADS * self.capacity.overhead;
        wanted.max(worthwhile).min(size * GROWTH).min(due / chunks).max(least)
    }
}
