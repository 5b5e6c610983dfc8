//! One kernel's scheduler on a device, with the memory that it keeps from run to run.

use std::mem::offset_of;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use clspawn_cl_sources::layout::{Control, Launch, Pool, Progress, Status};
use clspawn_spirv::lower::{Emitted, Extra};

use super::job::Job;
use super::pool::PoolMemory;
use super::{build, target};
use crate::cl::{Context, Kernel, KernelArgument, Memory, Staging};
use crate::range::NdRange;
use crate::{Error, Program, Result};

pub(super) struct Scheduler {
    pub lowered: Arc<Emitted>,
    kernel: Kernel,
    extras: Extras,
    staging: Staging<Status>,
    /// Left by the last run, if that ended cleanly.
    pub storage: Option<Storage>,
    /// The launches that the last run on the batched path needed.
    pub launches_needed: u32,
    /// How the last run with bounded slices was paced.
    pub experience: super::pace::Experience,
    pub workers: u32,
    context: Arc<Context>,
}

/// Sets the arguments that follow the root kernel's.
pub(super) struct Extras {
    first: usize,
    /// A bare kernel may have neither.
    takes_launch: bool,
    takes_buffers: bool,
    data: Option<Arc<Memory>>,
}

/// The scheduler's global memory.
pub(super) struct Storage {
    controls: Memory,
    homes: Memory,
    /// By [`Pool`].
    pub pools: [PoolMemory; 2],
    /// The size that the pools were asked to start with.
    pub initial_bytes: u64,
    /// The control block of the current run.
    pub parity: u32,
}

impl Extras {
    pub fn new(program: &Program, lowered: &Emitted) -> Result<Self> {
        let data = lowered.plan.uses_data.then(|| program.fallback.data(program)).transpose()?;
        let [takes_launch, takes_buffers] = [Extra::Launch, Extra::Data].map(|e| lowered.takes(e));
        Ok(Self { first: lowered.first_extra, takes_launch, takes_buffers, data })
    }

    /// `buffers` are those from [`Extra::Controls`] on. Any that are left out become null.
    pub fn set_buffers(&self, kernel: &mut Kernel, buffers: &[&Memory]) -> Result<()> {
        if !self.takes_buffers {
            return Ok(());
        }
        let null = KernelArgument::Bytes(&[0; size_of::<usize>()]);
        (Extra::Controls as usize..Extra::COUNT).enumerate().try_for_each(|(index, extra)| {
            let data = self.data.as_deref().filter(|_| extra == Extra::Data as usize);
            let buffer = buffers.get(index).copied().or(data);
            kernel.set(self.first + extra, buffer.map_or(null, KernelArgument::Buffer))
        })
    }

    pub fn set_launch(&self, kernel: &mut Kernel, launch: &impl Pod) -> Result<()> {
        if !self.takes_launch {
            return Ok(());
        }
        let position = self.first + Extra::Launch as usize;
        kernel.set(position, KernelArgument::Bytes(bytemuck::bytes_of(launch)))
    }
}

impl Scheduler {
    pub fn new(job: &Job, lowered: Arc<Emitted>) -> Result<Self> {
        let device = job.program.device();
        let (info, home_bytes) = (device.info(), lowered.plan.home_bytes());
        if home_bytes > info.max_allocation {
            let what = "the private memory of a suspended group in bytes";
            return Err(Error::Limit {
                what,
                asked: home_bytes.into(),
                allowed: info.max_allocation,
            });
        }
        let (workers, counts_residents) = target::workers(info, &lowered.plan)?;
        let mut scheduler = Self {
            kernel: build::kernel(device, &lowered)?,
            extras: Extras::new(job.program, &lowered)?,
            staging: Staging::new(&device.context()?)?,
            lowered,
            storage: None,
            launches_needed: 1,
            experience: Default::default(),
            workers,
            context: device.context()?,
        };
        // Some drivers only compile on the first launch, which should not count as part of a run.
        job.set_arguments(&mut scheduler.kernel)?;
        let storage = scheduler.allocate(0, 0)?;
        scheduler.enqueue(&storage, Launch::zeroed(), 1)?;
        let absent = scheduler.status(&storage, workers)?.progress.absent;
        scheduler.workers -= if counts_residents { absent.min(workers - 1) } else { 0 };
        Ok(scheduler)
    }

    /// Does all that a run needs before its first launch, and returns its memory.
    pub fn prepare(&mut self, job: &Job, initial_bytes: u64) -> Result<Storage> {
        job.set_arguments(&mut self.kernel)?;
        let Some(mut storage) =
            self.storage.take().filter(|storage| storage.initial_bytes == initial_bytes)
        else {
            return self.allocate(self.workers, initial_bytes);
        };
        storage.parity ^= 1;
        storage.pools.iter_mut().for_each(PoolMemory::reset);
        Ok(storage)
    }

    fn allocate(&self, workers: u32, initial_bytes: u64) -> Result<Storage> {
        let (context, plan) = (&self.context, &self.lowered.plan);
        let controls = Memory::zeros(context, 2 * size_of::<Control>())?;
        let homes = Memory::new(context, (plan.home_bytes() * u64::from(workers)) as usize)?;
        let cell_bytes = if plan.events { initial_bytes / 2 } else { 0 };
        let page_bytes = if plan.launches || plan.events { initial_bytes - cell_bytes } else { 0 };
        let pools = [
            PoolMemory::new(context, plan.pool_item_bytes(Pool::Pages), page_bytes)?,
            PoolMemory::new(context, plan.pool_item_bytes(Pool::Cells), cell_bytes)?,
        ];
        Ok(Storage { controls, homes, pools, initial_bytes, parity: 0 })
    }

    /// Queues `count` launches, numbered from that of `launch`.
    pub fn enqueue(&mut self, storage: &Storage, launch: Launch, count: u32) -> Result<()> {
        let (workers, width) = (self.workers, self.lowered.plan.width as usize);
        let (parity, pools) = (storage.parity, storage.pools.each_ref().map(|pool| pool.shape));
        self.extras.set_buffers(&mut self.kernel, &storage.buffers())?;
        (launch.number..launch.number + count).try_for_each(|number| {
            let launch = Launch { number, parity, workers, pools, ..launch };
            self.extras.set_launch(&mut self.kernel, &launch)?;
            self.kernel.enqueue(&NdRange::linear(workers as usize * width, Some(width)))
        })
    }

    /// Waits for the queued launches, by the end of which `arrivals` workers must have started.
    pub fn status(&mut self, storage: &Storage, arrivals: u32) -> Result<Status> {
        let status: Status = self.staging.read(&storage.controls, storage.progress_offset())?;
        let all_ran = status.progress.census >> 16 == arrivals & 0xffff;
        if all_ran { Ok(status) } else { Err(Error::KernelDidNotRun) }
    }
}

impl Storage {
    /// In the order of [`Extra`].
    fn buffers(&self) -> [&Memory; 4] {
        let [pages, cells] = &self.pools;
        [&self.controls, &self.homes, &pages.memory, &cells.memory]
    }

    fn progress_offset(&self) -> usize {
        self.parity as usize * size_of::<Control>() + offset_of!(Control, status)
    }

    pub fn set_progress(&self, progress: &Progress) -> Result<()> {
        self.controls.write(self.progress_offset(), bytemuck::bytes_of(progress))
    }
}
