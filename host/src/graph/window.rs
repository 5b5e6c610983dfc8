//! Keeps the launches in flight few enough for any driver, and many enough that it never runs dry.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::cl::{Event, Queue};
use crate::{DeviceKind, Result};

/// Only the last launch of a batch has an event, and no more batches than this are in flight.
const BATCHES: usize = 4;
/// A prime, so that the events fall on every launch of a loop in turn.
const MOST_BATCH_LAUNCHES: u32 = 211;
/// Long launches make shorter batches, so that little is in flight when a run must stop.
const BATCH_TIME: Duration = Duration::from_millis(2);

/// `T` tells the caller's launches apart when their events come back.
pub(super) struct Window<T> {
    pub queue: Queue,
    pub kind: DeviceKind,
    in_flight: VecDeque<(Event, T)>,
    tail: Tail,
    batch: u32,
    unwatched: u32,
    last_batch: Instant,
}

/// The last command in the queue.
enum Tail {
    Ended,
    Unwatched,
    Watched(Event),
}

impl<T> Window<T> {
    pub fn new(queue: Queue, kind: DeviceKind) -> Self {
        Self {
            queue,
            kind,
            in_flight: VecDeque::new(),
            tail: Tail::Ended,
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
        self.tail = event.clone().map_or(Tail::Unwatched, Tail::Watched);
        let Some(event) = event else {
            self.unwatched += 1;
            return Ok(None);
        };
        self.in_flight.push_back((event, tag));
        let launches = std::mem::take(&mut self.unwatched) + 1;
        if self.in_flight.len() <= BATCHES {
            return Ok(None);
        }
        // The other batches keep the device busy.
        self.in_flight[0].0.wait_loosely(self.kind)?;
        let took = std::mem::replace(&mut self.last_batch, Instant::now()).elapsed();
        let fitting = f64::from(launches) * BATCH_TIME.div_duration_f64(took);
        self.batch = (fitting as u32).clamp(1, (2 * self.batch + 1).min(MOST_BATCH_LAUNCHES));
        Ok(self.in_flight.pop_front())
    }

    /// Makes later launches wait for an event of another queue.
    pub fn wait_for(&mut self, event: &Event) -> Result<()> {
        self.tail = Tail::Unwatched;
        self.queue.wait_for(event)
    }

    /// An event for all launches so far, unless they are known to have ended.
    pub fn end(&mut self) -> Result<Option<Event>> {
        if let Tail::Unwatched = self.tail {
            self.tail = Tail::Watched(self.queue.marker()?);
        }
        Ok(if let Tail::Watched(event) = &self.tail { Some(event.clone()) } else { None })
    }

    /// Waits for all launches, and returns the events that were still in flight.
    pub fn drain(&mut self) -> Result<impl Iterator<Item = (Event, T)>> {
        let end = self.end()?;
        for event in end.iter().chain(self.in_flight.iter().map(|(event, _)| event)) {
            event.wait(self.kind)?;
        }
        (self.tail, self.unwatched) = (Tail::Ended, 0);
        Ok(self.in_flight.drain(..))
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
