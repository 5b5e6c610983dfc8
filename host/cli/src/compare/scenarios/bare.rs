//! The OpenCL driver without clspawn, for the contenders that do things the usual way.

use std::ptr;

use anyhow::{Context as _, Result, anyhow};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

pub(super) struct Bare {
    pub queue: CommandQueue,
    pub context: Context,
    pub device: Device,
}

impl Bare {
    /// Opens the device that has this index in [`clspawn::Device::all`].
    pub fn open(index: usize) -> Result<Self> {
        let platforms = get_platforms()?.into_iter();
        let ids =
            platforms.flat_map(|each| each.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
        let mut devices = ids.map(Device::new).filter(|device| device.available().unwrap_or(false));
        let device = devices.nth(index).context("the driver no longer lists the device")?;
        let context = Context::from_device(&device)?;
        // Its successor needs OpenCL 2.0.
        #[allow(deprecated)]
        let queue = CommandQueue::create_default(&context, 0)?;
        Ok(Self { queue, context, device })
    }

    pub fn build(&self, source: &str) -> Result<Program> {
        Program::create_and_build_from_source(&self.context, source, "-w")
            .map_err(|log| anyhow!("the driver could not build the peer: {log}"))
    }

    /// A buffer that holds a copy of `contents`, which must not be empty.
    pub fn buffer<T: bytemuck::Pod>(&self, contents: &[T]) -> Result<Buffer<T>> {
        // SAFETY: there is no host pointer.
        let mut buffer = unsafe {
            Buffer::create(&self.context, CL_MEM_READ_WRITE, contents.len(), ptr::null_mut())
        }?;
        self.write(&mut buffer, contents)?;
        Ok(buffer)
    }

    pub fn write<T: bytemuck::Pod>(&self, buffer: &mut Buffer<T>, contents: &[T]) -> Result<()> {
        // SAFETY: the call blocks, and the driver checks the length.
        unsafe { self.queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, contents, &[]) }?;
        Ok(())
    }

    pub fn read<T: bytemuck::Pod>(&self, buffer: &Buffer<T>, count: usize) -> Result<Vec<T>> {
        let mut contents = bytemuck::zeroed_vec(count);
        // SAFETY: the call blocks, the driver checks the length, and any bytes are a `T`.
        unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut contents, &[]) }?;
        Ok(contents)
    }

    /// Queues at least `items` work-items, in whole groups of a size that suits every vendor.
    ///
    /// # Safety
    /// With the arguments that are set, the kernel must stay within its buffers.
    pub unsafe fn enqueue(&self, kernel: &Kernel, items: usize) -> Result<()> {
        let group = kernel.get_work_group_size(self.device.id())?.min(256).min(items.max(1));
        let (global, none) = (items.max(1).next_multiple_of(group), ptr::null());
        // SAFETY: both sizes have the one dimension, and the caller answers for the kernel.
        unsafe { self.queue.enqueue_nd_range_kernel(kernel.get(), 1, none, &global, &group, &[]) }?;
        Ok(())
    }
}
