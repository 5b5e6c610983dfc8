//! Sharing contexts, queues and buffers with other OpenCL code, without copying.

use std::ffi::c_void;

use bytemuck::Pod;
use opencl3::command_queue::CommandQueue;
use opencl3::memory::ClMem;

use crate::cl::{Context, Memory};
use crate::{Buffer, Device, Error, Result};

/// Every OpenCL 1.2 device has at least so many, and opencl3 wants to be told.
const DIMENSIONS: u32 = 3;

impl Device {
    /// The device of an in-order opencl3 queue. clspawn then works in that queue and its context,
    /// so its commands and yours run in the order in which they were given.
    ///
    /// ```
    /// use clspawn::opencl3::{command_queue::CommandQueue, context::Context, device, memory};
    ///
    /// let id = device::get_all_devices(device::CL_DEVICE_TYPE_ALL)?[0];
    /// let context = Context::from_device(&id.into())?;
    /// let queue = CommandQueue::create_default(&context, 0)?;
    /// let flags = memory::CL_MEM_READ_WRITE;
    /// let theirs = unsafe { memory::Buffer::<u32>::create(&context, flags, 2, std::ptr::null_mut())? };
    ///
    /// let device = clspawn::Device::adopt(&queue)?;
    /// device.adopt_buffer(&theirs)?.write(&[4, 2])?;
    ///
    /// let mut seen = [0; 2];
    /// unsafe { queue.enqueue_read_buffer(&theirs, 1, 0, &mut seen, &[])? };
    /// assert_eq!(seen, [4, 2]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn adopt(queue: &CommandQueue) -> Result<Self> {
        // SAFETY: opencl3's queue holds a reference to a valid one.
        unsafe { Self::from_raw_queue(queue.get()) }
    }

    /// Like [`adopt`](Self::adopt), for any other binding. It takes a reference of its own.
    ///
    /// # Safety
    /// `queue` must be a valid `cl_command_queue`: the loader and the driver follow the pointer.
    pub unsafe fn from_raw_queue(queue: *mut c_void) -> Result<Self> {
        Self::in_context(Context::adopt(queue)?)
    }

    /// The same memory as an opencl3 buffer of this device's context.
    pub fn adopt_buffer<T: Pod>(&self, buffer: &opencl3::memory::Buffer<T>) -> Result<Buffer<T>> {
        // SAFETY: opencl3's buffer holds a reference to a valid one.
        unsafe { self.buffer_from_raw(buffer.get()) }
    }

    /// Like [`adopt_buffer`](Self::adopt_buffer), for any other binding. It takes a reference of
    /// its own.
    ///
    /// # Safety
    /// `buffer` must be a valid `cl_mem`: the loader and the driver follow the pointer.
    pub unsafe fn buffer_from_raw<T: Pod>(&self, buffer: *mut c_void) -> Result<Buffer<T>> {
        let memory = Memory::adopt(&self.context()?, buffer)?;
        let (bytes, each) = (memory.size(), size_of::<T>());
        if !bytes.is_multiple_of(each) {
            return Err(Error::Size(format!("cannot use {bytes} bytes as elements of {each}")));
        }
        Ok(Buffer::over(memory))
    }

    /// The context and the in-order queue that clspawn works in.
    pub fn to_opencl3(&self) -> Result<(opencl3::context::Context, CommandQueue)> {
        let (context, queue, device) = self.context()?.hand_out()?;
        let context = opencl3::context::Context::new(context, &[device]);
        Ok((context, CommandQueue::new(queue, DIMENSIONS)))
    }
}

impl<T: Pod> Buffer<T> {
    /// The same memory as an opencl3 buffer. Either may outlive the other.
    pub fn to_opencl3(&self) -> Result<opencl3::memory::Buffer<T>> {
        Ok(opencl3::memory::Buffer::new(self.memory.hand_out()?))
    }
}
