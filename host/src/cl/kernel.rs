//! Kernels, their arguments and their launches.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use cl3::kernel::{CL_KERNEL_FUNCTION_NAME, CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE};

use super::{Context, Handle, Kind, Memory};
use crate::Result;
use crate::range::NdRange;

/// What `clSetKernelArg` takes.
#[derive(Clone, Copy)]
pub(crate) enum KernelArgument<'a> {
    /// A number, vector or struct.
    Bytes(&'a [u8]),
    Buffer(&'a Memory),
    /// So many bytes of local memory.
    Local(usize),
    /// An image, a sampler or a queue.
    Object(&'a Handle),
    /// An address in shared virtual memory.
    Shared(usize),
}

pub(crate) struct Kernel {
    handle: Handle,
    program: Handle,
    context: Arc<Context>,
}

impl Kernel {
    pub(super) fn new(context: &Arc<Context>, program: &Handle, raw: *mut c_void) -> Self {
        let handle = context.own(raw, Kind::Kernel);
        Self { handle, program: program.clone(), context: context.clone() }
    }

    /// The same function, with arguments of its own that have yet to be set.
    pub fn twin(&self) -> Result<Self> {
        let name = query_bytes!(clGetKernelInfo(self.handle.raw(), CL_KERNEL_FUNCTION_NAME))?;
        let raw = create!(clCreateKernel(self.program.raw(), name.as_ptr().cast()))?;
        Ok(Self::new(&self.context, &self.program, raw))
    }

    /// The largest group that this kernel can run with.
    pub fn max_group_size(&self) -> Result<usize> {
        self.query(CL_KERNEL_WORK_GROUP_SIZE).map(|size| size as usize)
    }

    /// The bytes of local memory that a group uses, with the local arguments set so far.
    pub fn local_memory(&self) -> Result<u64> {
        self.query(CL_KERNEL_LOCAL_MEM_SIZE)
    }

    /// Sets an argument. OpenCL does not retain it: keep it alive until the last `enqueue`.
    pub fn set(&mut self, position: usize, argument: KernelArgument) -> Result<()> {
        let object;
        let (size, value): (usize, *const c_void) = match argument {
            KernelArgument::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            KernelArgument::Shared(address) => {
                let (kernel, address) = (self.handle.raw(), address as *const c_void);
                return call!(clSetKernelArgSVMPointer(kernel, position as u32, address));
            }
            KernelArgument::Local(size) => (size, null()),
            KernelArgument::Buffer(Memory { handle, .. }) | KernelArgument::Object(handle) => {
                object = handle.raw();
                (size_of_val(&object), (&raw const object).cast())
            }
        };
        call!(clSetKernelArg(self.handle.raw(), position as u32, size, value))
    }

    /// Queues a launch, with no event.
    pub fn enqueue(&self, range: &NdRange) -> Result<()> {
        self.enqueue_on(self.context.queue()?.raw, range, null_mut())
    }

    pub(super) fn enqueue_on(
        &self,
        queue: *mut c_void,
        range: &NdRange,
        event: *mut *mut c_void,
    ) -> Result<()> {
        call!(clEnqueueNDRangeKernel(
            queue,
            self.handle.raw(),
            range.dimensions as u32,
            range.offset.as_ptr(),
            range.global.as_ptr(),
            range.local.as_ref().map_or(null(), |local| local.as_ptr()),
            0,
            null(),
            event,
        ))
    }

    fn query(&self, name: u32) -> Result<u64> {
        query!(clGetKernelWorkGroupInfo(self.handle.raw(), self.context.device.raw(), name) as u64)
    }
}
