//! One kernel's scheduler on a device, with the memory that it keeps from run to run.

use std::sync::Arc;

use bytemuck::Zeroable;
use clspawn_cl_sources::layout::{Control, Launch, Pool, Progress};
use clspawn_spirv::lower::{ENTRY_POINT, Extra, Lowered, Plan};

use super::pool::PoolMemory;
use super::target;
use crate::cl::{Context, Kernel, KernelArgument, Memory, RawProgram};
use crate::range::NdRange;
use crate::{Device, Error, Result};

pub(super) struct Scheduler {
    pub kernel: Kernel,
    pub plan: Plan,
    /// Left by the last run, if that ended cleanly.
    pub storage: Option<Storage>,
    /// The launches that the last run on the batched path needed.
    pub launches_needed: u32,
    workers: u32,
    must_count_residents: bool,
    first_extra: usize,
    data: Option<Arc<Memory>>,
    context: Arc<Context>,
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

impl Scheduler {
    pub fn new(
        device: &Device,
        lowered: Lowered,
        opencl_c: bool,
        data: Option<Arc<Memory>>,
    ) -> Result<Self> {
        let (context, info) = (device.context()?, device.info());
        let options = format!("{} {}", lowered.build_options(), info.workarounds().build_options);
        let program = match opencl_c {
            true => {
                RawProgram::from_source(&context, &lowered.opencl_c(), &options)?
            }
            false => RawProgram::from_spirv(&context, &lowered.spirv(), "")?,
        };
        let (kernel, first_extra, plan) =
            (program.kernel(ENTRY_POINT)?, lowered.first_extra(), lowered.plan);
        let (workers, must_count_residents) = target::workers(info, &plan)?;
        if plan.home_bytes() > info.max_allocation {
            let (asked, allowed) = (plan.home_bytes().into(), info.max_allocation);
            return Err(Error::Limit {
                what: "the private memory of a suspended group in bytes",
                asked,
                allowed,
            });
        }
        Ok(Self {
            kernel,
            plan,
            storage: None,
            launches_needed: 1,
            workers,
            must_count_residents,
            first_extra,
            data,
            context,
        })
    }

    /// Memory that is ready for a run. The root's arguments must have been set.
    pub fn prepare(&mut self, initial_bytes: u64) -> Result<Storage> {
        if self.must_count_residents {
            let storage = self.allocate(0, 0)?;
            self.bind(&storage)?;
            self.enqueue(&storage, Launch::zeroed())?;
            self.workers -= storage.progress()?.absent.min(self.workers - 1);
            self.must_count_residents = false;
            tracing::debug!(self.workers, self.plan.width, "counted the resident workers");
        }
        let storage =
            match self.storage.take().filter(|storage| storage.initial_bytes == initial_bytes) {
                Some(mut storage) => {
                    storage.parity ^= 1;
                    storage.pools.iter_mut().for_each(PoolMemory::reset);
                    storage
                }
                None => self.allocate(self.workers, initial_bytes)?,
            };
        self.bind(&storage)?;
        Ok(storage)
    }

    fn allocate(&self, workers: u32, initial_bytes: u64) -> Result<Storage> {
        let (context, plan) = (&self.context, &self.plan);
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

    pub fn bind(&mut self, storage: &Storage) -> Result<()> {
        let buffers = [
            (Extra::Controls, &storage.controls),
            (Extra::Homes, &storage.homes),
            (Extra::Pages, &storage.pools[Pool::Pages as usize].memory),
            (Extra::Cells, &storage.pools[Pool::Cells as usize].memory),
            // A kernel that has no use for the data still needs some buffer there.
            (Extra::Data, self.data.as_deref().unwrap_or(&storage.controls)),
        ];
        buffers.into_iter().try_for_each(|(extra, buffer)| {
            self.kernel.set(self.first_extra + extra as usize, KernelArgument::Buffer(buffer))
        })
    }

    /// Queues one launch. `launch` needs only the root's range, its number and its budget.
    pub fn enqueue(&mut self, storage: &Storage, launch: Launch) -> Result<()> {
        let pools = storage.pools.each_ref().map(|pool| pool.shape);
        let launch = Launch { parity: storage.parity, workers: self.workers, pools, ..launch };
        self.kernel.set(
            self.first_extra + Extra::Launch as usize,
            KernelArgument::Bytes(bytemuck::bytes_of(&launch)),
        )?;
        let width = self.plan.width as usize;
        self.kernel.enqueue(&NdRange::linear(self.workers as usize * width, Some(width)))
    }
}

impl Storage {
    fn control_offset(&self) -> usize {
        self.parity as usize * size_of::<Control>()
    }

    /// Waits for the queued launches.
    pub fn progress(&self) -> Result<Progress> {
        let mut progress = Progress::zeroed();
        self.controls.read(self.control_offset(), bytemuck::bytes_of_mut(&mut progress))?;
        Ok(progress)
    }

    pub fn set_progress(&self, progress: &Progress) -> Result<()> {
        self.controls.write(self.control_offset(), bytemuck::bytes_of(progress))
    }
}
