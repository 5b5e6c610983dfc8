//! Runs a launch that needs nothing from the scheduler as an ordinary kernel.

use std::collections::hash_map::Entry;
use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use clspawn_cl_sources::layout::Launch;

use super::job::Job;
use super::scheduler::{Extras, Scheduler, Storage};
use crate::cl::{Kernel, Memory};
use crate::range::NdRange;
use crate::report::Outcome;
use crate::{Error, Result};

const GROUP_ITEMS: usize = 256;

/// Groups that are as long as they can be in the first dimension, and a range of whole groups.
fn whole_groups(size: [u32; 3], most_items: usize) -> NdRange {
    let mut room = 1 << most_items.clamp(1, GROUP_ITEMS).ilog2();
    let local = size.map(|size| {
        let side = (size as usize).next_power_of_two().min(room);
        room /= side;
        side
    });
    let global = std::array::from_fn(|axis| (size[axis] as usize).next_multiple_of(local[axis]));
    NdRange { dimensions: 3, global, local: Some(local), offset: [0; 3] }
}

/// Makes a driver that compiles on the first launch do so, and checks that the kernel then runs.
fn try_out(kernel: &mut Kernel, job: &Job, extras: &Extras, size: [u32; 3]) -> Result<()> {
    let (census, mut word) = (Memory::new(&job.device.context()?, 4)?, [0; 4]);
    census.write(0, &word)?;
    job.set_arguments(kernel)?;
    extras.set_buffers(kernel, None)?;
    extras.set_controls(kernel, &census)?;
    extras.set_launch(kernel, Launch::zeroed())?;
    kernel.enqueue(&whole_groups(size, kernel.max_group_size()?))?;
    census.read(0, &mut word)?;
    if word == [0; 4] { Err(Error::KernelDidNotRun) } else { Ok(()) }
}

/// Queues the task with this word over `size`. Returns how long it took to build its kernel.
pub(super) fn enqueue(
    scheduler: &mut Scheduler,
    job: &Job,
    storage: Option<&Storage>,
    launch: Launch,
    task: u32,
    size: [u32; 3],
) -> Result<Duration> {
    let start = Instant::now();
    let (kernel, building) = match scheduler.direct_kernels.entry(task) {
        Entry::Occupied(built) => (built.into_mut(), Duration::ZERO),
        Entry::Vacant(place) => {
            let lowered =
                job.module.lower_direct(&job.request.kernel.name, &scheduler.target, task)?;
            let mut kernel = job.build(&lowered)?;
            try_out(&mut kernel, job, &scheduler.extras, size)?;
            (place.insert(kernel), start.elapsed())
        }
    };
    job.set_arguments(kernel)?;
    scheduler.extras.set_buffers(kernel, storage)?;
    scheduler.extras.set_launch(
        kernel,
        Launch { parity: storage.map_or(0, |storage| storage.parity), ..launch },
    )?;
    kernel.enqueue(&whole_groups(size, kernel.max_group_size()?))?;
    Ok(building)
}

/// Runs a root kernel that launches nothing.
pub(super) fn run_root(scheduler: &mut Scheduler, job: &Job) -> Result<Outcome> {
    let (start, task) = (Instant::now(), scheduler.lowered.plan.root_word);
    let Launch { size, before, after, .. } = job.launch;
    // A driver takes no empty range; the kernel itself leaves out what is beyond the part.
    let size = std::array::from_fn(|axis| (size[axis] - before[axis] - after[axis]).max(1));
    let building = enqueue(scheduler, job, None, job.launch, task, size)?;
    job.device.context()?.finish()?;
    let seconds = (start.elapsed() - building).as_secs_f64();
    Ok(Outcome { submissions: 1, peak_queue_bytes: Some(0), seconds, ..Outcome::default() })
}
