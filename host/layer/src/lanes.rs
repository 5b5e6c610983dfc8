//! The threads that run launches: one for each of the program's queues, while it has any.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use cl3::layer::*;
use clspawn::Prepared;
use parking_lot::Mutex;

use crate::boundary::{Id, Result, contain};
use crate::driver::Owned;
use crate::event::{Gate, Timeline};
use crate::exit::{self, Busy, IS_ENDING};
use crate::settings::tell;
use crate::{failure, interrupt};

/// A driver compiles on the thread that first runs a kernel, and may recurse deeply.
const STACK_BYTES: usize = 16 << 20;
/// How often the launches of an out-of-order queue are looked at while none of them is ready.
const POLL: Duration = Duration::from_micros(200);

/// A launch that has been checked.
pub(crate) struct Request {
    pub kernel: String,
    pub launch: Prepared,
}

pub(crate) struct Job {
    pub request: Request,
    pub ending: Ending,
}

/// How the program learns that a launch has ended.
pub(crate) struct Ending {
    pub timeline: Arc<Timeline>,
    pub done: Gate,
    /// The marker that waits for it. PoCL 3 aborts if one fails that nobody has a reference to.
    pub _end: Owned,
    pub queue: Owned,
    /// If not, the queue goes on after a failure, and only the layer's hooks report it.
    pub can_fail_events: bool,
}

impl Ending {
    fn announce(&mut self, outcome: Result) {
        if let Err(status) = outcome {
            failure::note(&self.queue, status);
            self.timeline.failure.get_or_init(|| status);
        }
        self.done.open(if self.can_fail_events { outcome } else { Ok(()) });
    }
}

/// By queue. A lane is listed for as long as its thread runs.
static LANES: Mutex<BTreeMap<Id, VecDeque<Job>>> = Mutex::new(BTreeMap::new());

pub(crate) fn submit(job: Job, in_order: bool) -> Result {
    exit::watch();
    interrupt::watch();
    let (queue, mut lanes) = (job.ending.queue.id, LANES.lock());
    if !lanes.contains_key(&queue) {
        let thread = std::thread::Builder::new().name("clspawn".to_owned()).stack_size(STACK_BYTES);
        let is_ending = IS_ENDING.load(Ordering::Relaxed);
        if is_ending || thread.spawn(move || drive(queue, in_order)).is_err() {
            return Err(CL_OUT_OF_HOST_MEMORY);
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
        let job = LANES.lock().get_mut(&queue).and_then(|lane| lane.remove(position));
        job.into_iter().for_each(|job| run(job, ready));
    }
}

/// Fails the jobs that have not started, or a destructor of the ending program might wait for them.
pub(crate) fn give_up() {
    let lanes = std::mem::take(&mut *LANES.lock());
    for Job { request, mut ending } in lanes.into_values().flatten() {
        ending.announce(Err(CL_OUT_OF_RESOURCES));
        // Releasing its queue could wait for a command that will never run.
        std::mem::forget((request, ending));
    }
}

fn run(Job { request: Request { kernel, launch }, mut ending }: Job, ready: Result) {
    let outcome = contain(|| {
        ready?;
        let report = launch.run_unless(&interrupt::UNWANTED);
        let report = report.map_err(|error| failure::explain(&kernel, error))?;
        tell(format_args!("kernel `{kernel}`: {report}"));
        ending.timeline.nanoseconds.get_or_init(|| (report.seconds * 1e9) as u64);
        Ok(())
    });
    // A program that sees the event complete expects its buffers to be free.
    drop(launch);
    ending.announce(outcome);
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
        let mut lanes = LANES.lock();
        let lane = lanes.get_mut(&queue)?;
        if lane.is_empty() {
            lanes.remove(&queue);
            return None;
        }
        let candidate = lane.get(position).map(|job| job.ending.timeline.clone());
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
