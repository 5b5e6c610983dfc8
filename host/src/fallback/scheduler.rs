//! One kernel's scheduler on a device, with the memory that it keeps from run to run.

use std::collections::HashMap;
use std::mem::offset_of;
use std::sync::Arc;

use bytemuck::Zeroable;
use clspawn_cl_sources::layout::{Control, DIRECT_LAUNCHES, Direct, Launch, Pool, Progress};
use clspawn_spirv::lower::{Extra, Lowered, Target};

use super::job::Job;
use super::pool::PoolMemory;
use super::target;
use crate::cl::{Context, Kernel, KernelArgument, Memory};
use crate::range::NdRange;
use crate::{Device, Error, Result};

pub(super) struct Scheduler {
    pub lowered: Lowered,
    pub target: Target,
    pub extras: Extras,
    /// Each is built when it is first needed; the direct ones are known by their task word.
    kernel: Option<Kernel>,
    pub direct_kernels: HashMap<u32, Kernel>,
    /// Left by the last run, if that ended cleanly.
    pub storage: Option<Storage>,
    /// The launches that the last run on the batched path needed.
    pub launches_needed: u32,
    pub workers: u32,
    counts_residents: bool,
    tried: bool,
    context: Arc<Context>,
}

/// Sets the arguments that follow the root kernel's.
pub(super) struct Extras {
    first: usize,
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
    pub fn set_buffers(&self, kernel: &mut Kernel, storage: Option<&Storage>) -> Result<()> {
        let buffers = [
            (Extra::Controls, storage.map(|storage| &storage.controls)),
            (Extra::Homes, storage.map(|storage| &storage.homes)),
            (Extra::Pages, storage.map(|storage| &storage.pools[Pool::Pages as usize].memory)),
            (Extra::Cells, storage.map(|storage| &storage.pools[Pool::Cells as usize].memory)),
            (Extra::Data, self.data.as_deref()),
        ];
        let null = KernelArgument::Bytes(&[0; size_of::<usize>()]);
        buffers.into_iter().try_for_each(|(extra, buffer)| {
            kernel.set(self.first + extra as usize, buffer.map_or(null, KernelArgument::Buffer))
        })
    }

    pub fn set_controls(&self, kernel: &mut Kernel, controls: &Memory) -> Result<()> {
        kernel.set(self.first + Extra::Controls as usize, KernelArgument::Buffer(controls))
    }

    pub fn set_launch(&self, kernel: &mut Kernel, launch: Launch) -> Result<()> {
        kernel.set(
            self.first + Extra::Launch as usize,
            KernelArgument::Bytes(bytemuck::bytes_of(&launch)),
        )
    }
}

impl Scheduler {
    pub fn new(
        device: &Device,
        lowered: Lowered,
        target: Target,
        data: Option<Arc<Memory>>,
    ) -> Result<Self> {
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
        Ok(Self {
            extras: Extras { first: lowered.first_extra(), data },
            lowered,
            target,
            kernel: None,
            direct_kernels: HashMap::new(),
            storage: None,
            launches_needed: 1,
            workers,
            counts_residents,
            tried: false,
            context: device.context()?,
        })
    }

    fn kernel(&mut self, job: &Job) -> Result<(&mut Kernel, &Extras)> {
        let kernel = match &mut self.kernel {
            Some(kernel) => kernel,
            unbuilt => unbuilt.insert(job.build(&self.lowered)?),
        };
        Ok((kernel, &self.extras))
    }

    /// Does all that a run needs before its first launch, and returns its memory.
    pub fn prepare(&mut self, job: &Job, initial_bytes: u64) -> Result<Storage> {
        job.set_arguments(self.kernel(job)?.0)?;
        // Some drivers only compile on the first launch, which should not count as part of a run.
        if !self.tried {
            let storage = self.allocate(0, 0)?;
            self.enqueue(job, &storage, Launch::zeroed(), 1)?;
            let absent = storage.progress(self.workers)?.absent;
            self.workers -= if self.counts_residents { absent.min(self.workers - 1) } else { 0 };
            self.tried = true;
        }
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
        let controls = Memory::new(context, 2 * size_of::<Control>())?;
        controls.fill(0, controls.size(), &[0; 4])?;
        let homes = Memory::new(context, (plan.home_bytes() * u64::from(workers)) as usize)?;
        let cell_bytes = if plan.events { initial_bytes / 2 } else { 0 };
        let page_bytes = if plan.launches || plan.events { initial_bytes - cell_bytes } else { 0 };
        let pools = [
            PoolMemory::new(context, plan.pool_item_bytes(Pool::Pages), page_bytes)?,
            PoolMemory::new(context, plan.pool_item_bytes(Pool::Cells), cell_bytes)?,
        ];
        context.finish()?;
        Ok(Storage { controls, homes, pools, initial_bytes, parity: 0 })
    }

    /// Queues `count` launches, numbered from that of `launch`.
    pub fn enqueue(
        &mut self,
        job: &Job,
        storage: &Storage,
        launch: Launch,
        count: u32,
    ) -> Result<()> {
        let (workers, width) = (self.workers, self.lowered.plan.width as usize);
        let (parity, pools) = (storage.parity, storage.pools.each_ref().map(|pool| pool.shape));
        let (kernel, extras) = self.kernel(job)?;
        extras.set_buffers(kernel, Some(storage))?;
        (launch.number..launch.number + count).try_for_each(|number| {
            extras.set_launch(kernel, Launch { number, parity, workers, pools, ..launch })?;
            kernel.enqueue(&NdRange::linear(workers as usize * width, Some(width)))
        })
    }
}

impl Storage {
    fn control_offset(&self) -> usize {
        self.parity as usize * size_of::<Control>()
    }

    /// Waits for the queued launches, by the end of which `arrivals` workers must have started.
    pub fn progress(&self, arrivals: u32) -> Result<Progress> {
        let mut progress = Progress::zeroed();
        self.controls.read(self.control_offset(), bytemuck::bytes_of_mut(&mut progress))?;
        if progress.census >> 16 == arrivals & 0xffff {
            Ok(progress)
        } else {
            Err(Error::KernelDidNotRun)
        }
    }

    /// The launches that the scheduler has handed to the host.
    pub fn direct_launches(&self, progress: &Progress) -> Result<Vec<Direct>> {
        let mut launches = vec![Direct::zeroed(); progress.direct.min(DIRECT_LAUNCHES) as usize];
        self.controls.read(
            self.control_offset() + offset_of!(Control, direct),
            bytemuck::cast_slice_mut(&mut launches),
        )?;
        Ok(launches)
    }

    pub fn set_progress(&self, progress: &Progress) -> Result<()> {
        self.controls.write(self.control_offset(), bytemuck::bytes_of(progress))
    }
}
