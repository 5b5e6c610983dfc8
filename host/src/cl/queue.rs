//! Events, and a queue whose events tell when their commands ran.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use cl3::event::{
    CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_PROFILING_COMMAND_END,
    CL_PROFILING_COMMAND_START,
};

use super::context::QueueInUse;
use super::{Context, DeviceKind, Handle, Kernel, Kind, check};
use crate::Result;
use crate::range::NdRange;

/// A wait spins this long before it sleeps, and then looks again at least this often.
const LONGEST_SPIN: Duration = Duration::from_micros(200);
const LONGEST_SLEEP: Duration = Duration::from_millis(2);

/// A command that has been sent to the device.
#[derive(Clone)]
pub(crate) struct Event(Handle);

impl Event {
    pub fn is_complete(&self) -> Result<bool> {
        let status =
            query!(clGetEventInfo(self.0.raw(), CL_EVENT_COMMAND_EXECUTION_STATUS) as i32)?;
        check("a queued command", status.min(CL_COMPLETE)).map(|()| status == CL_COMPLETE)
    }

    /// For a command that has ended. A driver may abort one and still let `clFinish` succeed.
    pub fn check(&self) -> Result<()> {
        self.is_complete().map(drop)
    }

    /// Whether the command ended in time. Unlike some drivers' own waits, this frees the core.
    pub fn wait_until(&self, deadline: Option<Instant>) -> Result<bool> {
        // Oversleeps by at most a small share of the time so far.
        self.poll(deadline, LONGEST_SPIN, 32)
    }

    /// Waits with no deadline. A CPU driver does that itself: none spins, and Intel's leaves a core
    /// idle unless the waiting thread works there.
    pub fn wait(&self, device: DeviceKind) -> Result<()> {
        let events = [self.0.raw()];
        match device {
            DeviceKind::Cpu => call!(clWaitForEvents(1, events.as_ptr())),
            _ => self.wait_until(None).map(drop),
        }
    }

    /// The same, but it hardly spins, and may return half as late again.
    pub fn wait_loosely(&self, device: DeviceKind) -> Result<()> {
        match device {
            DeviceKind::Cpu => self.wait(device),
            _ => self.poll(None, LONGEST_SPIN / 8, 2).map(drop),
        }
    }

    fn poll(&self, deadline: Option<Instant>, spin: Duration, share: u32) -> Result<bool> {
        let start = Instant::now();
        while !self.is_complete()? {
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok(false);
            }
            match start.elapsed() {
                waited if waited < spin => std::thread::yield_now(),
                waited => std::thread::sleep((waited / share).min(LONGEST_SLEEP)),
            }
        }
        Ok(true)
    }

    /// How long a completed launch on a [profiling](Queue::profiling) queue ran.
    pub fn duration(&self) -> Result<Duration> {
        let [start, end] = [CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END]
            .map(|moment| query!(clGetEventProfilingInfo(self.0.raw(), moment) as u64));
        Ok(Duration::from_nanos(end?.saturating_sub(start?)))
    }
}

/// An in-order queue: the context's own, or a second one that is not ordered with it.
pub(crate) struct Queue {
    second: Option<Handle>,
    context: Arc<Context>,
}

impl Queue {
    pub fn of(context: &Arc<Context>) -> Self {
        Self { second: None, context: context.clone() }
    }

    /// The context's own queue does not profile, as that slows every read on some drivers.
    pub fn profiling(context: &Arc<Context>) -> Result<Self> {
        let (raw, device) = (context.raw(), context.device.raw());
        let queue = create!(clCreateCommandQueue(raw, device, CL_QUEUE_PROFILING_ENABLE))?;
        Ok(Self { second: Some(context.own(queue, Kind::Queue)), context: context.clone() })
    }

    /// Queues a launch. One with an event is also sent to the device, with all before it.
    pub fn launch(&self, kernel: &Kernel, range: &NdRange, watched: bool) -> Result<Option<Event>> {
        let (queue, mut event) = (self.in_use()?, null_mut());
        kernel.enqueue_on(queue.raw, range, if watched { &raw mut event } else { null_mut() })?;
        watched.then(|| self.context.sent(queue.raw, event)).transpose()
    }

    /// Makes all later commands wait for an event of another queue.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        let events = [event.0.raw()];
        call!(clEnqueueBarrierWithWaitList(self.in_use()?.raw, 1, events.as_ptr(), null_mut()))
    }

    /// An event that completes with everything queued so far.
    pub fn marker(&self) -> Result<Event> {
        self.context.marker_on(self.in_use()?.raw)
    }

    fn in_use(&self) -> Result<QueueInUse> {
        let mut queue = self.context.queue()?;
        queue.raw = self.second.as_ref().map_or(queue.raw, Handle::raw);
        Ok(queue)
    }
}

impl Drop for Queue {
    /// After a failed call no event may stand for the last launches, and nothing else waits for
    /// a second queue.
    fn drop(&mut self) {
        let finish = || call!(clFinish(self.in_use()?.raw));
        if let Some(Err(error)) = self.second.is_some().then(finish) {
            tracing::debug!(%error, "a queue was dropped unfinished");
        }
    }
}

impl Context {
    /// An event that completes with everything in the context's own queue.
    pub fn marker(&self) -> Result<Event> {
        self.marker_on(self.queue()?.raw)
    }

    fn marker_on(&self, queue: *mut c_void) -> Result<Event> {
        let mut event = null_mut();
        call!(clEnqueueMarkerWithWaitList(queue, 0, null(), &raw mut event))?;
        self.sent(queue, event)
    }

    fn sent(&self, queue: *mut c_void, event: *mut c_void) -> Result<Event> {
        let event = Event(self.own(event, Kind::Event));
        call!(clFlush(queue)).map(|()| event)
    }
}
