//! Runs a launch that needs nothing from the scheduler as an ordinary kernel.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use clspawn_cl_sources::layout::{Direct, DirectFlags, Launch, TASK_GROUPED, TASK_INDEX_MASK};
use clspawn_spirv::lower::DirectLaunch;
use parking_lot::Mutex;

use super::job::Job;
use super::scheduler::Extras;
use super::{build, emit};
use crate::cl::{Event, Kernel, Memory, Queue};
use crate::range::NdRange;
use crate::{Error, Result};

/// The groups of a task that cannot tell them apart.
const GROUP_ITEMS: u32 = 256;

/// One task's kernel.
pub(super) struct DirectKernel {
    pub kernel: Kernel,
    pub extras: Extras,
    /// What the driver allows this kernel.
    most_group_items: usize,
    most_group_sides: [usize; 3],
    flags: Memory,
}

impl DirectKernel {
    /// Also makes a driver that compiles on the first launch do so, and checks that the kernel runs,
    /// unless it is bare.
    pub fn of(job: &Job, launch: DirectLaunch, range: &NdRange) -> Result<Arc<Mutex<Self>>> {
        let (builds, name) = (&job.program.fallback, &job.request.kernel.name);
        builds.direct.get((name.clone(), job.target, job.request.opencl_c, launch), || {
            let lowered = emit(job.program, job.request, job.target, Some(launch))?;
            let mut kernel = build::kernel(job.program.device(), &lowered)?;
            let extras = Extras::new(job.program, &lowered)?;
            let flags = Memory::zeros(&job.program.device().context()?, size_of::<DirectFlags>())?;
            job.set_arguments(&mut kernel)?;
            extras.set_buffers(&mut kernel, &[&flags])?;
            match launch.task & TASK_INDEX_MASK {
                0 => extras.set_launch(&mut kernel, &Launch::zeroed())?,
                _ => extras.set_launch(&mut kernel, &Direct::zeroed())?,
            }
            let grouped = launch.task & TASK_GROUPED != 0;
            let most_group_items = if grouped { usize::MAX } else { kernel.max_group_size()? };
            let most_group_sides = job.program.device().info().max_group_sides;
            let direct = Self { kernel, extras, most_group_items, most_group_sides, flags };
            if launch.bare.is_some() {
                return Ok(Mutex::new(direct));
            }
            direct.kernel.enqueue(&direct.fitted(*range))?;
            let ran = direct.flags()?.tried != 0;
            ran.then(|| Mutex::new(direct)).ok_or(Error::KernelDidNotRun)
        })
    }

    pub fn flags(&self) -> Result<DirectFlags> {
        let mut flags = DirectFlags::zeroed();
        self.flags.read(0, bytemuck::bytes_of_mut(&mut flags)).map(|()| flags)
    }

    /// `range` in groups that are small enough, which still divide it.
    pub fn fitted(&self, mut range: NdRange) -> NdRange {
        for (side, most) in range.local.iter_mut().flatten().zip(self.most_group_sides) {
            while *side > most.max(1) {
                *side /= 2;
            }
        }
        while let Some(local) = range.local.as_mut()
            && local.iter().product::<usize>() > self.most_group_items.max(1)
        {
            local.iter_mut().rfind(|side| **side > 1).into_iter().for_each(|side| *side /= 2);
        }
        range
    }
}

/// Groups for a task that cannot tell them apart: as long as they can be in the first dimension.
pub(super) fn any_groups(size: [u32; 3]) -> [u32; 3] {
    let mut room = GROUP_ITEMS;
    size.map(|size| {
        let side = size.next_power_of_two().min(room);
        room /= side;
        side
    })
}

/// Whole groups that cover `size`, and whether they cover more.
pub(super) fn covering(size: [u32; 3], group: [u32; 3], offset: [usize; 3]) -> (NdRange, bool) {
    let local = group.map(|side| side as usize);
    let global = std::array::from_fn(|axis| (size[axis] as usize).next_multiple_of(local[axis]));
    let is_rounded_up = global != size.map(|size| size as usize);
    (NdRange { dimensions: 3, global, local: Some(local), offset }, is_rounded_up)
}

/// Runs the launches that the scheduler has handed over. Returns how long their kernels took to build.
pub(super) fn run_children(job: &Job, children: &[Direct]) -> Result<Duration> {
    let (context, mut building) = (job.program.device().context()?, Duration::ZERO);
    let (queue, mut events) = (Queue::of(&context), Vec::new());
    for child in children {
        let (range, is_rounded_up) = covering(child.size, any_groups(child.size), [0; 3]);
        let shape = DirectLaunch { task: child.record[0], is_rounded_up, ..Default::default() };
        let start = Instant::now();
        let direct = DirectKernel::of(job, shape, &range)?;
        building += start.elapsed();
        let direct = &mut *direct.lock();
        job.set_arguments(&mut direct.kernel)?;
        direct.extras.set_launch(&mut direct.kernel, child)?;
        events.extend(queue.launch(&direct.kernel, &direct.fitted(range), true)?);
    }
    context.finish()?;
    events.iter().try_for_each(Event::check).map(|()| building)
}
