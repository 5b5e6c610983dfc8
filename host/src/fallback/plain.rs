//! A launch from the host whose kernel needs no scheduler.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use clspawn_cl_sources::layout::{Launch, TASK_DIRECT, TASK_GROUPED};
use clspawn_spirv::lower::{DirectLaunch, Plan};

use super::direct::{DirectKernel, GROUP_DEPTH, any_groups, covering};
use super::job::{Binding, Job};
use super::prepare;
use crate::cache::lock;
use crate::cl::{Event, Queue};
use crate::launch::Resolved;
use crate::range::NdRange;
use crate::report::Outcome;
use crate::set::Slab;
use crate::{Argument, Error, Path, Result};

/// Local memory for each item's collectives, and for the driver itself.
const EXCHANGE_BYTES: u64 = 8;
const DRIVER_LOCAL_BYTES: u64 = 1024;

/// `request` as an ordinary kernel, if it needs no scheduler and nothing else from the host.
pub(crate) fn plain(launch: &crate::Launch, request: &Resolved) -> Result<Option<PlainLaunch>> {
    let is_native = request.untouched || launch.options.path == Some(Path::Native);
    if is_native
        || request.must_be_stoppable()
        || !request.pins.is_empty()
        || request.range.items() == 0
    {
        return Ok(None);
    }
    crate::parameters::check(launch.program.device().info(), request, Path::Batched)?;
    let (job, lowered) = prepare(launch.program, request, Path::Batched)?;
    PlainLaunch::new(&job, &lowered.plan)
}

/// A launch from the host that needs no scheduler, ready to be queued any number of times.
#[derive(Clone)]
pub(crate) struct PlainLaunch {
    direct: Arc<Mutex<DirectKernel>>,
    pub(super) binding: Binding,
    range: NdRange,
}

impl PlainLaunch {
    /// None unless the root launches nothing and the device can run its groups as they are.
    pub(super) fn new(job: &Job, plan: &Plan) -> Result<Option<Self>> {
        let Launch { size, group, local_bytes, before, after, .. } = job.binding.launch;
        let mut shape = DirectLaunch { task: plan.root_word, ..Default::default() };
        if shape.task & TASK_DIRECT == 0 || plan.single_worker {
            return Ok(None);
        }
        if shape.task & TASK_GROUPED != 0 {
            let (info, items) = (job.program.device().info(), group.iter().product::<u32>());
            let memory = u64::from(local_bytes) + u64::from(items) * EXCHANGE_BYTES;
            let fits = (1..=info.max_group_size).contains(&(items as usize))
                && group[2] <= GROUP_DEPTH
                && memory + DRIVER_LOCAL_BYTES <= info.local_memory;
            if !fits || (0..3).any(|axis| size[axis] % group[axis] != 0) {
                return Ok(None);
            }
            (shape.group, shape.local_bytes) = (group, local_bytes);
        }
        // Some drivers compile anew for each shape, so all parts of a range get the same.
        let group = if shape.task & TASK_GROUPED != 0 { group } else { any_groups(size) };
        let (whole, is_rounded_up) = covering(size, group, job.request.range.offset);
        shape.is_rounded_up = is_rounded_up || (job.request.part.is_some() && shape.group != group);
        let direct = DirectKernel::of(job, shape, &whole)?;
        let part = std::array::from_fn(|axis| size[axis] - before[axis] - after[axis]);
        let first = std::array::from_fn(|axis| whole.offset[axis] + before[axis] as usize);
        let range = lock(&direct).fitted(covering(part, group, first).0);
        Ok(Some(Self { direct, binding: job.binding.clone(), range }))
    }

    /// `arguments` are those that it was made for, but their values may have changed.
    pub fn enqueue(
        &self,
        queue: &Queue,
        arguments: &[Argument],
        watched: bool,
    ) -> Result<Option<Event>> {
        self.enqueue_pinned(queue, arguments, &[], watched)
    }

    fn enqueue_pinned(
        &self,
        queue: &Queue,
        arguments: &[Argument],
        pins: &[&Slab],
        watched: bool,
    ) -> Result<Option<Event>> {
        let direct = &mut *lock(&self.direct);
        self.binding.set_arguments(&mut direct.kernel, arguments, pins)?;
        direct.extras.set_launch(&mut direct.kernel, &self.binding.launch)?;
        queue.launch(&direct.kernel, &self.range, watched)
    }

    pub(super) fn run(&self, job: &Job, plan: &Plan) -> Result<Outcome> {
        let (start, context) = (Instant::now(), job.program.device().context()?);
        let (arguments, pins) = (&job.request.arguments, &job.request.pins);
        let submissions = u64::from(self.range.items() != 0);
        if submissions != 0 {
            self.enqueue_pinned(&Queue::of(&context), arguments, pins, false)?;
        }
        if pins.is_empty() {
            context.finish()?;
        } else if lock(&self.direct).flags()?.moved != 0 {
            return Err(Error::BuffersMoved);
        }
        Ok(Outcome {
            submissions,
            peak_queue_bytes: Some(0),
            seconds: start.elapsed().as_secs_f64(),
            root_group: self.range.local.filter(|_| plan.root_word & TASK_GROUPED != 0),
            ..Outcome::default()
        })
    }
}
