//! Launches that are queued one by one, with no wait between them.

use std::sync::Arc;

use super::window::Window;
use crate::cl::{Context, Event, Queue};
use crate::{Device, Launch, Range, Result, fallback};

/// Launches that run in the order of their submission, while the caller goes on.
///
/// About a thousand are in flight at most, so memory stays flat however many there are. Reads and
/// writes of buffers wait for the launches before them. Dropping the stream waits for all.
///
/// ```
/// # use clspawn::{Device, Program, Stream};
/// let device = Device::best()?;
/// let source = "kernel void add(global uint* sums, uint term) { sums[get_global_id(0)] += term; }";
/// let program = Program::compile(&device, source)?;
/// let sums = device.zeros::<u32>(256)?;
///
/// let mut stream = Stream::new(&device)?;
/// for term in 1..=1000_u32 {
///     stream.submit(&program.kernel("add")?.arg(&sums).arg(term), 256)?;
/// }
/// stream.wait()?;
/// assert_eq!(sums.read()?[0], 500_500);
/// # Ok::<(), clspawn::Error>(())
/// ```
pub struct Stream {
    window: Window<()>,
    context: Arc<Context>,
}

/// A point in a [`Stream`].
pub struct Completion(Event);

impl Stream {
    /// A stream with nothing in flight.
    pub fn new(device: &Device) -> Result<Self> {
        let context = device.context()?;
        Ok(Self { window: Window::new(Queue::of(&context)), context })
    }

    /// Queues `launch` over `range`. It waits if too many are in flight, and for a launch that needs
    /// the host to follow it, such as one whose kernel enqueues.
    pub fn submit(&mut self, launch: &Launch, range: impl Into<Range>) -> Result<()> {
        super::check_device(&self.context, launch)?;
        let resolved = launch.resolve(range.into())?;
        let Some(plain) = fallback::plain(launch, &resolved)? else {
            self.window.drain()?;
            return launch.run_resolved(&resolved).map(drop);
        };
        let event =
            plain.enqueue(&self.window.queue, &resolved.arguments, self.window.wants_event())?;
        self.window.note(event, ()).map(drop)
    }

    /// An event for all launches so far. It also makes the driver start on them.
    pub fn completion(&self) -> Result<Completion> {
        self.window.queue.marker().map(Completion)
    }

    /// Waits for all launches so far. After 0.2 ms it sleeps rather than spins.
    pub fn wait(&mut self) -> Result<()> {
        self.window.drain()
    }
}

impl Completion {
    /// Whether the launches before this point have ended.
    pub fn is_reached(&self) -> Result<bool> {
        self.0.is_complete()
    }

    /// Waits for them, as [`Stream::wait`] does.
    pub fn wait(&self) -> Result<()> {
        self.0.wait_until(None).map(drop)
    }
}
