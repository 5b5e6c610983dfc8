//! Launching one of the layer's kernels from a queue of the program's.
//!
//! Two markers stand in for the kernel. The first completes when the launch may start. The second
//! waits for a user event, which a [lane](crate::lanes) sets once all descendants have ended.

use std::sync::{Arc, OnceLock};

use cl3::layer::*;
use clspawn::layer_support::can_fail_events;
use clspawn::{Error, Launch, Range};
use parking_lot::Mutex;

use crate::boundary::{Id, In, Out, Result, guard};
use crate::driver::Owned;
use crate::event::{self, Gate, Timeline};
use crate::kernel::Kernel;
use crate::lanes::{self, Ending, Job, Request};
use crate::{failure, queue, settings};

/// The range as the program gives it.
struct Space<'a> {
    global: &'a [usize],
    local: Option<&'a [usize]>,
    offset: Option<&'a [usize]>,
}

pub(crate) extern "C" fn enqueue_range(
    queue: Id,
    kernel: Id,
    dimensions: u32,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    wait_count: u32,
    waits: In<Id>,
    event: Out<Id>,
) -> i32 {
    if !Kernel::is_own(kernel) {
        return pass!(clEnqueueNDRangeKernel(
            queue, kernel, dimensions, offset, global, local, wait_count, waits, event
        ));
    }
    guard(move || {
        let own = Kernel::behind(kernel).ok_or(CL_INVALID_KERNEL)?;
        let length = dimensions as usize;
        if !(1..=3).contains(&length) {
            return Err(CL_INVALID_WORK_DIMENSION);
        }
        let global = global.slice(length).unwrap_or(&[0; 3][..length]);
        let space = Space { global, local: local.slice(length), offset: offset.slice(length) };
        enqueue(queue, prepare(queue, &own, space)?, wait_count, waits, event)
    })
}

pub(crate) extern "C" fn enqueue_task(
    queue: Id,
    kernel: Id,
    wait_count: u32,
    waits: In<Id>,
    event: Out<Id>,
) -> i32 {
    guard(|| {
        let Some(own) = Kernel::behind(kernel) else {
            return call!(clEnqueueTask(queue, kernel, wait_count, waits, event));
        };
        let space = Space { global: &[1], local: Some(&[1]), offset: None };
        enqueue(queue, prepare(queue, &own, space)?, wait_count, waits, event)
    })
}

/// Checks the launch, and takes a copy of the arguments as they are now.
fn prepare(queue: Id, kernel: &Kernel, space: Space) -> Result<Request> {
    let (context, device) = queue::place(queue)?;
    if queue::is_on_device(queue) {
        return Err(CL_INVALID_COMMAND_QUEUE);
    }
    if context != kernel.executable.context {
        return Err(CL_INVALID_CONTEXT);
    }
    let (program, name) = (kernel.executable.on(device)?, &kernel.signature.name);
    let group = space.local.into_iter().flatten().try_fold(1_usize, |all, &n| all.checked_mul(n));
    if group.is_none_or(|items| items > crate::kernel::max_group_size(program.device().info())) {
        return Err(CL_INVALID_WORK_GROUP_SIZE);
    }
    if space.global.iter().try_fold(1_usize, |all, &n| all.checked_mul(n)).is_none() {
        return Err(CL_INVALID_GLOBAL_WORK_SIZE);
    }
    let mut ends = space.offset.into_iter().flatten().zip(space.global);
    if ends.any(|(offset, &size)| offset.checked_add(size).is_none()) {
        return Err(CL_INVALID_GLOBAL_OFFSET);
    }
    let arguments = kernel.arguments(program.device())?;
    let describe = || {
        let mut launch = arguments.into_iter().fold(Launch::new(&program, name), Launch::arg);
        if let Some(local) = space.local {
            launch = launch.local_size(Range::new(local)?);
        }
        if let Some(offset) = space.offset {
            launch = launch.offset(Range::new(offset)?);
        }
        settings::apply(launch)?.prepare(Range::new(space.global)?)
    };
    let request = |launch| Request { kernel: name.clone(), launch };
    describe().map(request).map_err(|error| match error {
        Error::Size(_) => CL_INVALID_WORK_GROUP_SIZE,
        other => failure::explain(name, other),
    })
}

fn enqueue(queue: Id, request: Request, wait_count: u32, waits: In<Id>, event: Out<Id>) -> Result {
    // A lane must get its jobs in the order of their markers, whichever threads enqueue them.
    static ORDER: Mutex<()> = Mutex::new(());
    let waits = waits.list(wait_count).or(Err(CL_INVALID_EVENT_WAIT_LIST))?;
    let flags: u64 = query!(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES))?;
    let in_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
    let (context, _) = queue::place(queue)?;
    // After an error the gate opens first, since releasing the queue may wait for it.
    let owned_queue = Owned::shared_queue(queue)?;
    let done = Gate::new(context)?;
    let marker =
        |waits: &[Id]| if in_order { marker(queue, waits) } else { fill(context, queue, waits) };

    let _order = ORDER.lock();
    let ready = marker(waits)?;
    call!(clFlush(queue))?;
    let timeline =
        Arc::new(Timeline { ready, nanoseconds: OnceLock::new(), failure: OnceLock::new() });
    let end = marker(&[done.event.id])?;
    let theirs = Owned::shared_event(end.id)?;
    let can_fail_events = can_fail_events(&request.launch);
    let ending =
        Ending { timeline: timeline.clone(), done, _end: end, queue: owned_queue, can_fail_events };
    lanes::submit(Job { request, ending }, in_order)?;
    if !event.is_null() {
        event.set(event::hand_out(theirs, timeline));
    }
    Ok(())
}

fn marker(queue: Id, waits: &[Id]) -> Result<Owned> {
    let mut event = Id::NULL;
    call!(clEnqueueMarkerWithWaitList(queue, waits.len() as u32, waits, &mut event))?;
    Ok(Owned::event(event))
}

/// A marker for an out-of-order queue, where a real one may wait for all earlier commands too.
fn fill(context: Id, queue: Id, waits: &[Id]) -> Result<Owned> {
    let scratch = create!(clCreateBuffer(context, CL_MEM_READ_WRITE, 1, Out::<u8>::NULL))?;
    let scratch = Owned::memory(scratch);
    let (mut event, zero, count) = (Id::NULL, c"".as_ptr().cast(), waits.len() as u32);
    call!(clEnqueueFillBuffer(queue, scratch.id, zero, 1, 0, 1, count, waits, &mut event))?;
    Ok(Owned::event(event))
}
