//! Launches that are queued one by one, with no wait between them.

use std::collections::VecDeque;
use std::sync::Arc;

use super::window::Window;
use crate::cl::{Context, Event, KernelArgument, Queue};
use crate::fallback::{self, PlainLaunch};
use crate::launch::Resolved;
use crate::range::NdRange;
use crate::{Argument, Device, DeviceKind, Launch, Program, Range, Result};

/// The most launches that a stream remembers how to queue.
const MOST_KNOWN: usize = 64;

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
    /// Finding a launch's kernel takes a third as long as the driver does to queue it.
    known: VecDeque<Known>,
}

/// How to queue every launch that differs from an earlier one only in its values and buffers.
struct Known {
    program: Program,
    kernel: String,
    range: NdRange,
    opencl_c: bool,
    local_bytes: Vec<usize>,
    plain: Option<PlainLaunch>,
}

/// A point in a [`Stream`].
pub struct Completion(Event, DeviceKind);

impl Stream {
    /// A stream with nothing in flight.
    pub fn new(device: &Device) -> Result<Self> {
        let context = device.context()?;
        let window = Window::new(Queue::of(&context), device.info().kind);
        Ok(Self { window, context, known: VecDeque::new() })
    }

    /// Queues `launch` over `range`. It waits if too many are in flight, and for a launch that needs
    /// the host to follow it, such as one whose kernel enqueues.
    pub fn submit(&mut self, launch: &Launch, range: impl Into<Range>) -> Result<()> {
        super::check_device(&self.context, launch)?;
        let resolved = launch.resolve(range.into())?;
        // A fault with a set shows only afterwards, and by then the caller may have read the result.
        let can_queue = fallback::needs_no_host(launch, &resolved) && resolved.pins.is_empty();
        let known = can_queue.then(|| self.find(launch, &resolved)).transpose()?;
        let Some(plain) = known.and_then(|position| self.known[position].plain.as_ref()) else {
            self.wait()?;
            return launch.run_resolved(&resolved).map(drop);
        };
        let (queue, watched) = (&self.window.queue, self.window.wants_event());
        let event = plain.enqueue(queue, &resolved.arguments, &[], watched)?;
        self.window.note(event, ()).map(drop)
    }

    /// An event for all launches so far. It also makes the driver start on them.
    pub fn completion(&self) -> Result<Completion> {
        self.window.queue.marker().map(|event| Completion(event, self.window.kind))
    }

    /// Waits for all launches so far. It spins for at most 0.2 ms.
    pub fn wait(&mut self) -> Result<()> {
        self.window.drain().map(drop)
    }

    /// The launch's position among the known ones.
    fn find(&mut self, launch: &Launch, request: &Resolved) -> Result<usize> {
        if let Some(position) = self.known.iter().position(|known| known.suits(launch, request)) {
            return Ok(position);
        }
        self.known.truncate(MOST_KNOWN - 1);
        self.known.push_front(Known {
            program: launch.program.clone(),
            kernel: launch.kernel.to_owned(),
            range: request.range,
            opencl_c: request.opencl_c,
            local_bytes: local_bytes(&request.arguments).collect(),
            plain: fallback::plain(launch, request)?,
        });
        Ok(0)
    }
}

impl Known {
    fn suits(&self, launch: &Launch, request: &Resolved) -> bool {
        self.kernel == launch.kernel
            && (self.range, self.opencl_c) == (request.range, request.opencl_c)
            && Arc::ptr_eq(&self.program.fallback, &launch.program.fallback)
            && local_bytes(&request.arguments).eq(self.local_bytes.iter().copied())
    }
}

fn local_bytes(arguments: &[Argument]) -> impl Iterator<Item = usize> {
    arguments.iter().filter_map(|argument| match argument.for_driver() {
        Some(KernelArgument::Local(bytes)) => Some(bytes),
        _ => None,
    })
}

impl Completion {
    /// Whether the launches before this point have ended.
    pub fn is_reached(&self) -> Result<bool> {
        self.0.is_complete()
    }

    /// Waits for them, as [`Stream::wait`] does.
    pub fn wait(&self) -> Result<()> {
        self.0.wait(self.1)
    }
}
