//! The threads that run launches: one for each of the program's queues, while it has any.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cl3::layer::*;
use clspawn::Prepared;

use crate::boundary::{Id, In, Out, Result, contain, guard, guard_creation, lock};
use crate::driver::Owned;
use crate::event::Timeline;
use crate::exit::{self, Busy, IS_ENDING};
use crate::launch::failure;
use crate::registry::Registry;
use crate::settings::tell;

/// A driver compiles on the thread that first runs a kernel, and may recurse deeply.
const STACK_BYTES: usize = 16 << 20;
/// How often the launches of an out-of-order queue are looked at while none of them is ready.
const POLL: Duration = Duration::from_micros(200);

pub(crate) struct Job {
    pub kernel: String,
    pub launch: Prepared,
    pub timeline: Arc<Timeline>,
    /// The user event that the program's queue waits for.
    pub done: Owned,
    /// The marker that waits for it. PoCL 3 aborts if one fails that nobody has a reference to.
    pub end: Owned,
    pub queue: Owned,
}

/// By queue. A lane is listed for as long as its thread runs.
static LANES: Mutex<BTreeMap<Id, VecDeque<Job>>> = Mutex::new(BTreeMap::new());
/// The queues with a failed launch that no blocking call has reported yet, and its status.
static FAILURES: Registry<(Owned, i32)> = Registry::new();

pub(crate) fn submit(job: Job, in_order: bool) -> Result {
    exit::watch();
    let (queue, mut lanes) = (job.queue.id, lock(&LANES));
    if !lanes.contains_key(&queue) {
        let thread = std::thread::Builder::new().name("clspawn".to_owned()).stack_size(STACK_BYTES);
        let is_ending = IS_ENDING.load(Ordering::Relaxed);
        if is_ending || thread.spawn(move || drive(queue, in_order)).is_err() {
            drop(lanes);
            return complete(&job.done, Err(CL_OUT_OF_HOST_MEMORY)).and(Err(CL_OUT_OF_HOST_MEMORY));
        }
    }
    lanes.entry(queue).or_default().push_back(job);
    Ok(())
}

fn drive(queue: Id, in_order: bool) {
    // Only this thread removes jobs, so a position stays valid while the lanes are unlocked.
    while let Some((position, timeline)) = next_job(queue, in_order) {
        let ready = contain(|| call!(clWaitForEvents(1, [timeline.ready.id].as_slice())));
        let _busy = Busy::begin();
        drop(timeline);
        let job = lock(&LANES).get_mut(&queue).and_then(|lane| lane.remove(position));
        job.into_iter().for_each(|job| run(job, ready));
    }
}

/// Fails the jobs that have not started, or a destructor of the ending program might wait for them.
pub(crate) fn give_up() {
    let lanes = std::mem::take(&mut *lock(&LANES));
    for job in lanes.into_values().flatten() {
        let _ = complete(&job.done, Err(CL_OUT_OF_RESOURCES));
        // Releasing its queue could wait for a command that will never run.
        std::mem::forget(job);
    }
}

fn run(Job { kernel, launch, timeline, done, end: _end, queue }: Job, ready: Result) {
    let outcome = contain(|| {
        ready?;
        let report = launch.run_unless(&IS_ENDING).map_err(|error| failure(&kernel, error))?;
        tell(format_args!("kernel `{kernel}`: {report}"));
        timeline.nanoseconds.get_or_init(|| (report.seconds * 1e9) as u64);
        Ok(())
    });
    // A program that sees the event complete expects its buffers to be free.
    drop(launch);
    if let Err(status) = outcome
        && FAILURES.get(queue.id).is_none()
    {
        FAILURES.insert(queue.id, (queue, status));
    }
    // Nobody is left to tell if even this fails.
    let _ = complete(&done, outcome);
}

fn complete(done: &Owned, outcome: Result) -> Result {
    call!(clSetUserEventStatus(done.id, outcome.err().unwrap_or(CL_COMPLETE)))
}

/// The first job, or in an out-of-order queue the first that is ready. Ends the lane if it has none.
fn next_job(queue: Id, in_order: bool) -> Option<(usize, Arc<Timeline>)> {
    let is_ready = |timeline: &Arc<Timeline>| {
        let status = query!(clGetEventInfo(timeline.ready.id, CL_EVENT_COMMAND_EXECUTION_STATUS));
        status.unwrap_or(CL_COMPLETE) <= CL_COMPLETE
    };
    let mut position = 0;
    loop {
        let _busy = Busy::begin();
        let mut lanes = lock(&LANES);
        let lane = lanes.get_mut(&queue)?;
        if lane.is_empty() {
            lanes.remove(&queue);
            return None;
        }
        let candidate = lane.get(position).map(|job| job.timeline.clone());
        drop(lanes);
        match candidate {
            Some(timeline) if in_order || is_ready(&timeline) => return Some((position, timeline)),
            Some(_) => position += 1,
            None => {
                position = 0;
                std::thread::sleep(POLL);
            }
        }
    }
}

/// Adds a launch's failure to the outcome of a call that has waited for `queue`. Most programs
/// never look at an event's status, and would go on with half a result.
fn after_waiting(queue: Id, outcome: Result) -> Result {
    FAILURES.release(queue).map_or(outcome, |failure| Err(failure.1))
}

pub(crate) extern "C" fn finish(queue: Id) -> i32 {
    guard(|| after_waiting(queue, call!(clFinish(queue))))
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
        if blocking == CL_FALSE { outcome } else { after_waiting(queue, outcome) }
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
        let failure = if blocking == CL_FALSE { Ok(()) } else { after_waiting(queue, Ok(())) };
        if let (Ok(address), Err(_)) = (mapped, failure) {
            let (none, no_event) = (In::<Id>::NULL, Out::<Id>::NULL);
            call!(clEnqueueUnmapMemObject(queue, buffer, address, 0, none, no_event))?;
        }
        failure.and(mapped)
    })
}
