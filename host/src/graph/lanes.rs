//! A graph's queues, and the order between them.

use std::ops::Range;
use std::sync::Arc;

use super::window::Window;
use crate::cl::{Context, Event, Queue};
use crate::{DeviceKind, Result};

/// The context's own queue. Its events have no times, which saves NVIDIA's driver 3% a launch.
pub(super) const UNTIMED: usize = 0;
/// The first of the queues whose events have times.
pub(super) const TIMED: usize = 1;

pub(super) struct Lanes<T> {
    context: Arc<Context>,
    windows: Vec<Window<T>>,
    /// The lanes that take launches. Once those have ended, so have all others.
    entered: Range<usize>,
}

impl<T> Lanes<T> {
    pub fn new(context: &Arc<Context>, kind: DeviceKind) -> Result<Self> {
        let windows = vec![Window::new(Queue::of(context), kind)];
        let mut lanes = Self { context: context.clone(), windows, entered: UNTIMED..UNTIMED + 1 };
        lanes.open(TIMED + 1).map(|()| lanes)
    }

    /// Makes sure that there are so many lanes. A driver may set a queue up on its first command.
    pub fn open(&mut self, count: usize) -> Result<()> {
        while self.windows.len() < count {
            let (queue, kind) = (Queue::profiling(&self.context)?, self.windows[UNTIMED].kind);
            queue.marker()?.wait(kind)?;
            self.windows.push(Window::new(queue, kind));
        }
        Ok(())
    }

    /// Makes all later launches in `lanes` wait for all so far. The host does not wait.
    pub fn enter(&mut self, lanes: Range<usize>) -> Result<()> {
        if lanes == self.entered && lanes.len() == 1 {
            return Ok(());
        }
        for (from, end) in self.ends()? {
            for to in lanes.clone().filter(|&to| to != from) {
                self.windows[to].wait_for(&end)?;
            }
        }
        self.entered = lanes;
        Ok(())
    }

    pub fn window(&mut self, lane: usize) -> &mut Window<T> {
        &mut self.windows[lane]
    }

    /// Waits for all launches, and returns the events that were still in flight.
    pub fn drain(&mut self) -> Result<Vec<(Event, T)>> {
        // A driver need not start on a lane before it has an event.
        self.ends()?;
        let mut ended = Vec::new();
        for window in &mut self.windows {
            ended.extend(window.drain()?);
        }
        Ok(ended)
    }

    fn ends(&mut self) -> Result<Vec<(usize, Event)>> {
        let mut ends = Vec::new();
        for lane in self.entered.clone() {
            ends.extend(self.windows[lane].end()?.map(|end| (lane, end)));
        }
        Ok(ends)
    }
}
