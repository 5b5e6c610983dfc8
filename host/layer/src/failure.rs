//! Telling the program that a launch has failed.
//!
//! Most programs never look at an event's status, and would go on with half a result. So the next
//! call that waits for the queue fails too.

use std::sync::atomic::Ordering;

use cl3::layer::*;
use clspawn::Error;

use crate::boundary::{Id, In, Out, Result, guard, guard_creation};
use crate::driver::Owned;
use crate::exit::IS_ENDING;
use crate::registry::Registry;
use crate::{queue, settings};

/// The queues with a failed launch that no blocking call has reported yet, and its status.
static UNREPORTED: Registry<i32> = Registry::new();

/// Names the cause on standard error, and gives the nearest of OpenCL's codes.
pub(crate) fn explain(kernel: &str, error: Error) -> i32 {
    if !IS_ENDING.load(Ordering::Relaxed) {
        settings::say(format_args!("kernel `{kernel}` failed: {error}"));
    }
    match error {
        Error::Driver { status, .. } if status < 0 => status,
        Error::Environment { .. } => CL_INVALID_VALUE,
        _ => CL_OUT_OF_RESOURCES,
    }
}

/// Keeps the first failure for the next call that waits for `queue`.
pub(crate) fn note(queue: &Owned, status: i32) {
    if UNREPORTED.get(queue.id).is_none() {
        UNREPORTED.insert(queue.id, status);
    }
    // Checked afterwards, since the program may be releasing the queue right now.
    if !queue::is_held(queue.id) {
        forget(queue.id);
    }
}

/// The program has released `queue`, whose handle a new one may get.
pub(crate) fn forget(queue: Id) {
    UNREPORTED.release(queue);
}

fn take(queue: Id, blocking: u32) -> Result {
    let status = (blocking != CL_FALSE).then(|| UNREPORTED.release(queue)).flatten();
    status.map_or(Ok(()), |status| Err(*status))
}

/// A program that is told of a failure releases no event.
fn withdraw(event: Out<Id>) {
    drop(event.replace(Id::NULL).map(Owned::event));
}

pub(crate) extern "C" fn finish(queue: Id) -> i32 {
    guard(|| {
        let outcome = call!(clFinish(queue));
        take(queue, CL_TRUE).and(outcome)
    })
}

pub(crate) extern "C" fn read_buffer(
    queue: Id,
    buffer: Id,
    blocking: u32,
    offset: usize,
    size: usize,
    into: Out<u8>,
    wait_count: u32,
    waits: In<Id>,
    event: Out<Id>,
) -> i32 {
    guard(|| {
        let outcome = call!(clEnqueueReadBuffer(
            queue, buffer, blocking, offset, size, into, wait_count, waits, event
        ));
        let failure = take(queue, blocking);
        if outcome.is_ok() && failure.is_err() {
            withdraw(event);
        }
        failure.and(outcome)
    })
}

pub(crate) extern "C" fn map_buffer(
    queue: Id,
    buffer: Id,
    blocking: u32,
    flags: u64,
    offset: usize,
    size: usize,
    wait_count: u32,
    waits: In<Id>,
    event: Out<Id>,
    status: Out<i32>,
) -> Id {
    guard_creation(status, || {
        let mapped = create!(clEnqueueMapBuffer(
            queue, buffer, blocking, flags, offset, size, wait_count, waits, event
        ));
        let failure = take(queue, blocking);
        if let (Ok(address), Err(_)) = (mapped, failure) {
            withdraw(event);
            let (none, no_event) = (In::<Id>::NULL, Out::<Id>::NULL);
            call!(clEnqueueUnmapMemObject(queue, buffer, address, 0, none, no_event))?;
        }
        failure.and(mapped)
    })
}
