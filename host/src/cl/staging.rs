//! Host memory that the device can write directly, which saves each small read some microseconds.

use std::marker::PhantomData;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use bytemuck::Pod;
use cl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR};
use cl3::types::{CL_BLOCKING, CL_NON_BLOCKING};

use super::{Context, Handle, Kind, Memory};
use crate::Result;

/// Room for one `T`, mapped for as long as it lives.
pub(crate) struct Staging<T> {
    buffer: Handle,
    address: usize,
    context: Arc<Context>,
    contents: PhantomData<T>,
}

impl<T: Pod> Staging<T> {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let (size, access) = (size_of::<T>(), CL_MAP_READ | CL_MAP_WRITE);
        let raw = create!(clCreateBuffer(context.raw(), CL_MEM_ALLOC_HOST_PTR, size, null_mut()))?;
        let (buffer, queue) = (context.own(raw, Kind::Memory), context.queue()?);
        let mapped = create!(clEnqueueMapBuffer(
            queue.raw,
            raw,
            CL_BLOCKING,
            access,
            0,
            size,
            0,
            null(),
            null_mut()
        ))?;
        Ok(Self {
            buffer,
            address: mapped as usize,
            context: context.clone(),
            contents: PhantomData,
        })
    }

    /// The `T` at `offset` in `memory`, once all queued commands have finished.
    pub fn read(&mut self, memory: &Memory, offset: usize) -> Result<T> {
        let (queue, from, into) =
            (self.context.queue()?, memory.handle.raw(), self.address as *mut T);
        let size = size_of::<T>();
        call!(clEnqueueReadBuffer(
            queue.raw,
            from,
            CL_NON_BLOCKING,
            offset,
            size,
            into.cast(),
            0,
            null(),
            null_mut()
        ))?;
        self.context.finish()?;
        // SAFETY: the mapping has room for a `T`, any bytes are one, and the read has ended.
        Ok(unsafe { into.read_unaligned() })
    }
}

impl<T> Drop for Staging<T> {
    fn drop(&mut self) {
        let (raw, mapped) = (self.buffer.raw(), self.address as *mut _);
        let unmap = || {
            call!(clEnqueueUnmapMemObject(
                self.context.queue()?.raw,
                raw,
                mapped,
                0,
                null(),
                null_mut()
            ))
        };
        // It waits in any case, since a read that failed half-way may still write to the mapping.
        if let Err(error) = unmap().and(self.context.finish()) {
            tracing::debug!(%error, "a staging buffer stays mapped");
        }
    }
}
