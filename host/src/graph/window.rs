//! Keeps the launches in flight few enough for any driver, and many enough that it never runs dry.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::Result;
use crate::cl::{Event, Queue};

/// Only the last launch of a batch has an event, and no more batches than this are in flight.
const BATCHES: usize = 8;
const MOST_BATCH_LAUNCHES: u32 = 127;
/// Long launches make shorter batches, so that little is in flight when a run must stop.
const BATCH_TIME: Duration = Duration::from_millis(2);

/// `T` tells the caller's launches apart when their events come back.
pub(super) struct Window<T> {
    pub queue: Queue,
    in_flight: VecDeque<(Event, T)>,
    batch: u32,
    unwatched: u32,
    last_batch: Instant,
}

impl<T> Window<T> {
    pub fn new(queue: Queue) -> Self {
        Self {
            queue,
            in_flight: VecDeque::new(),
            batch: 1,
            unwatched: 0,
            last_batch: Instant::now(),
        }
    }

    /// Whether the next launch must have an event.
    pub fn wants_event(&self) -> bool {
        self.unwatched + 1 >= self.batch
    }

    /// Notes a launch. If the window is then full, it waits for the oldest event and returns it.
    pub fn note(&mut self, event: Option<Event>, tag: T) -> Result<Option<(Event, T)>> {
        let Some(event) = event else {
            self.unwatched += 1;
            return Ok(None);
        };
        self.in_flight.push_back((event, tag));
        let launches = std::mem::take(&mut self.unwatched) + 1;
        if self.in_flight.len() <= BATCHES {
            return Ok(None);
        }
        let oldest = self.oldest()?;
        let took = std::mem::replace(&mut self.last_batch, Instant::now()).elapsed();
        let fitting = f64::from(launches) * BATCH_TIME.div_duration_f64(took);
        self.batch = (fitting as u32).clamp(1, (2 * self.batch + 1).min(MOST_BATCH_LAUNCHES));
        Ok(oldest)
    }

    /// Waits for the oldest event, if there is one.
    pub fn oldest(&mut self) -> Result<Option<(Event, T)>> {
        let oldest = self.in_flight.pop_front();
        oldest.as_ref().map(|(event, _)| event.wait_until(None)).transpose()?;
        Ok(oldest)
    }

    /// Waits for all launches. Their events are then ready in [`oldest`](Self::oldest).
    pub fn drain(&mut self) -> Result<()> {
        if std::mem::take(&mut self.unwatched) != 0 {
            self.queue.marker()?.wait_until(None)?;
        }
        self.in_flight.back().map(|(event, _)| event.wait_until(None)).transpose().map(drop)
    }
}

impl<T> Drop for Window<T> {
    /// Launches on a second queue would otherwise race with what the caller does next.
    fn drop(&mut self) {
        if let Err(error) = self.drain() {
            tracing::warn!(%error, "a launch that was left in flight failed");
        }
    }
}
