//! Runs a launch that needs nothing from the scheduler as an ordinary kernel.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use clspawn_cl_sources::layout::{
    Direct, DirectFlags, Launch, TASK_DIRECT, TASK_GROUPED, TASK_INDEX_MASK,
};
use clspawn_spirv::lower::{DirectLaunch, Plan};

use super::job::{Binding, Job};
use super::scheduler::Extras;
use crate::cache::lock;
use crate::cl::{Event, Kernel, Memory, Queue};
use crate::range::NdRange;
use crate::report::Outcome;
use crate::set::Slab;
use crate::{Argument, Error, Result};

/// The groups of a task that cannot tell them apart. No GPU allows less depth than this.
const GROUP_ITEMS: u32 = 256;
const GROUP_DEPTH: u32 = 64;
/// Local memory for each item's collectives, and for the driver itself.
const EXCHANGE_BYTES: u64 = 8;
const DRIVER_LOCAL_BYTES: u64 = 1024;

/// One task's kernel.
pub(super) struct DirectKernel {
    kernel: Kernel,
    extras: Extras,
    /// What the driver allows this kernel.
    most_group_items: usize,
    flags: Memory,
}

impl DirectKernel {
    /// Also makes a driver that compiles on the first launch do so, and checks that the kernel runs.
    fn of(job: &Job, launch: DirectLaunch, range: &NdRange) -> Result<Arc<Mutex<Self>>> {
        let (builds, name) = (&job.program.fallback, &job.request.kernel.name);
        builds.direct.get((name.clone(), job.target, job.request.opencl_c, launch), || {
            let lowered = builds.module(job.program)?.lower_direct(name, &job.target, launch)?;
            let (mut kernel, extras) = (job.build(&lowered)?, Extras::new(job.program, &lowered)?);
            let flags = Memory::zeros(&job.program.device().context()?, size_of::<DirectFlags>())?;
            job.set_arguments(&mut kernel)?;
            extras.set_buffers(&mut kernel, &[&flags])?;
            match launch.task & TASK_INDEX_MASK {
                0 => extras.set_launch(&mut kernel, &Launch::zeroed())?,
                _ => extras.set_launch(&mut kernel, &Direct::zeroed())?,
            }
            let grouped = launch.task & TASK_GROUPED != 0;
            let most_group_items = if grouped { usize::MAX } else { kernel.max_group_size()? };
            let direct = Self { kernel, extras, most_group_items, flags };
            direct.kernel.enqueue(&direct.fitted(*range))?;
            let ran = direct.flags()?.tried != 0;
            ran.then(|| Mutex::new(direct)).ok_or(Error::KernelDidNotRun)
        })
    }

    fn flags(&self) -> Result<DirectFlags> {
        let mut flags = DirectFlags::zeroed();
        self.flags.read(0, bytemuck::bytes_of_mut(&mut flags)).map(|()| flags)
    }

    /// `range` in groups that are small enough, which still divide it.
    fn fitted(&self, mut range: NdRange) -> NdRange {
        while let Some(local) = range.local.as_mut()
            && local.iter().product::<usize>() > self.most_group_items.max(1)
        {
            local.iter_mut().rfind(|side| **side > 1).into_iter().for_each(|side| *side /= 2);
        }
        range
    }
}

/// Groups for a task that cannot tell them apart: as long as they can be in the first dimension.
fn any_groups(size: [u32; 3]) -> [u32; 3] {
    let mut room = GROUP_ITEMS;
    let [x, y, z] = size.map(|size| {
        let side = size.next_power_of_two().min(room);
        room /= side;
        side
    });
    [x, y, z.min(GROUP_DEPTH)]
}

/// Whole groups that cover `size`, and whether they cover more.
fn covering(size: [u32; 3], group: [u32; 3], offset: [usize; 3]) -> (NdRange, bool) {
    let local = group.map(|side| side as usize);
    let global = std::array::from_fn(|axis| (size[axis] as usize).next_multiple_of(local[axis]));
    let is_rounded_up = global != size.map(|size| size as usize);
    (NdRange { dimensions: 3, global, local: Some(local), offset }, is_rounded_up)
}

/// Queues a launch that the scheduler has handed over. Returns how long its kernel took to build.
pub(super) fn enqueue_child(job: &Job, child: &Direct) -> Result<Duration> {
    let (range, is_rounded_up) = covering(child.size, any_groups(child.size), [0; 3]);
    let shape = DirectLaunch { task: child.record[0], is_rounded_up, ..Default::default() };
    let start = Instant::now();
    let direct = DirectKernel::of(job, shape, &range)?;
    let (building, direct) = (start.elapsed(), &mut *lock(&direct));
    job.set_arguments(&mut direct.kernel)?;
    direct.extras.set_launch(&mut direct.kernel, child)?;
    direct.kernel.enqueue(&direct.fitted(range)).map(|()| building)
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
