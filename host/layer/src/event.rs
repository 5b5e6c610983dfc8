//! The event of a launch is a marker of the driver's, which these hooks make look like a kernel's.

use std::sync::{Arc, OnceLock};

use cl3::layer::*;
use clspawn::Error;

use crate::boundary::{Answer, Id, In, Out, Result, guard, number};
use crate::driver::Owned;
use crate::registry::Registry;
use crate::settings::say;

const ATTEMPTS: usize = 3;

/// What a launch's event has to say beyond what its marker does.
pub(crate) struct Timeline {
    /// A marker that completes when the launch may start.
    pub ready: Owned,
    /// The length of the run, without compiling. It is set before the event completes.
    pub nanoseconds: OnceLock<u64>,
    /// The status of a failed launch, which not every driver can be told.
    pub failure: OnceLock<i32>,
}

/// The user event that the program's queue waits for. One that is dropped shut opens, or a launch
/// that could not be submitted would block the queue for good.
pub(crate) struct Gate {
    pub event: Owned,
    is_open: bool,
}

impl Gate {
    pub fn new(context: Id) -> Result<Self> {
        Ok(Self { event: Owned::event(create!(clCreateUserEvent(context))?), is_open: false })
    }

    /// Only the first outcome counts.
    pub fn open(&mut self, outcome: Result) {
        if std::mem::replace(&mut self.is_open, true) {
            return;
        }
        let status = outcome.err().unwrap_or(CL_COMPLETE);
        let set = || call!(clSetUserEventStatus(self.event.id, status));
        // The call may run out of resources, and nothing else can end the program's wait.
        if let Some(status) = (0..ATTEMPTS).map_while(|_| set().err()).nth(ATTEMPTS - 1) {
            say(Error::Driver { function: "clSetUserEventStatus", status });
        }
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.open(Ok(()));
    }
}

static EVENTS: Registry<Timeline> = Registry::new();

/// Gives the program `end`, a marker that completes with the launch.
pub(crate) fn hand_out(end: Owned, timeline: Arc<Timeline>) -> Id {
    EVENTS.insert(end.id, timeline);
    end.hand_out()
}

pub(crate) extern "C" fn retain(event: Id) -> i32 {
    guard(|| call!(clRetainEvent(event)).map(|()| EVENTS.retain(event)))
}

pub(crate) extern "C" fn release(event: Id) -> i32 {
    if !EVENTS.is_used() {
        return pass!(clReleaseEvent(event));
    }
    guard(move || {
        EVENTS.release(event);
        call!(clReleaseEvent(event))
    })
}

pub(crate) extern "C" fn get_info(
    event: Id,
    name: u32,
    size: usize,
    value: Out<u8>,
    needed: Out<usize>,
) -> i32 {
    guard(|| {
        let own = EVENTS.get(event).and_then(|timeline| match name {
            CL_EVENT_COMMAND_TYPE => Some(number(CL_COMMAND_NDRANGE_KERNEL)),
            CL_EVENT_COMMAND_EXECUTION_STATUS => timeline.failure.get().copied().map(number),
            _ => None,
        });
        let forward = || call!(clGetEventInfo(event, name, size, value, needed));
        Answer(size, value, needed).give_or(own, forward)
    })
}

pub(crate) extern "C" fn wait(count: u32, events: In<Id>) -> i32 {
    guard(|| {
        call!(clWaitForEvents(count, events))?;
        let has_failed = |&event| EVENTS.get(event).is_some_and(|it| it.failure.get().is_some());
        match events.list(count)?.iter().any(has_failed) {
            true => Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
            false => Ok(()),
        }
    })
}

pub(crate) extern "C" fn get_profiling_info(
    event: Id,
    name: u32,
    size: usize,
    value: Out<u8>,
    needed: Out<usize>,
) -> i32 {
    guard(|| {
        let own = EVENTS.get(event).map(|timeline| time(event, &timeline, name)).transpose()?;
        let forward = || call!(clGetEventProfilingInfo(event, name, size, value, needed));
        Answer(size, value, needed).give_or(own.map(number), forward)
    })
}

/// The scheduler does not time the root apart from its descendants, so `END` is `COMPLETE`.
fn time(end: Id, timeline: &Timeline, name: u32) -> Result<u64> {
    let of = |event: Id, name| -> Result<u64> { query!(clGetEventProfilingInfo(event, name)) };
    let (ready, ended) = (timeline.ready.id, of(end, CL_PROFILING_COMMAND_END)?);
    match name {
        CL_PROFILING_COMMAND_START => {
            let length = timeline.nanoseconds.get().copied().unwrap_or(0);
            Ok(of(ready, CL_PROFILING_COMMAND_END)?.max(ended.saturating_sub(length)).min(ended))
        }
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => Ok(ended),
        _ => of(ready, name),
    }
}
