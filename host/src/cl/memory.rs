//! Untyped buffers. Offsets and sizes are in bytes, and the driver checks them.

use std::ptr::{null, null_mut};
use std::sync::Arc;

use cl3::memory::{CL_BUFFER_CREATE_TYPE_REGION, CL_MEM_READ_WRITE, release_mem_object};
use cl3::types::CL_BLOCKING;

use super::{Context, Handle};
use crate::Result;

pub(crate) struct Memory {
    pub(super) handle: Handle,
    context: Arc<Context>,
    size: usize,
}

impl Memory {
    /// A buffer with undefined contents. Unlike in OpenCL, `size` may be zero.
    pub fn new(context: &Arc<Context>, size: usize) -> Result<Self> {
        let raw =
            create!(clCreateBuffer(context.raw(), CL_MEM_READ_WRITE, size.max(1), null_mut()))?;
        Ok(Self { handle: context.own(raw, release_mem_object), context: context.clone(), size })
    }

    /// A buffer for `size` bytes of this one. `offset` must have the device's buffer alignment.
    pub fn region(&self, offset: usize, size: usize) -> Result<Self> {
        let (context, region) = (self.context.clone(), [offset, size]);
        let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, region.as_ptr().cast());
        let raw = create!(clCreateSubBuffer(self.handle.raw(), CL_MEM_READ_WRITE, kind, region))?;
        Ok(Self { handle: context.own(raw, release_mem_object), context, size })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// Reads once the commands before it have finished, and waits for that.
    pub fn read(&self, offset: usize, into: &mut [u8]) -> Result<()> {
        if into.is_empty() {
            return Ok(());
        }
        let (queue, raw) = (self.context.queue()?, self.handle.raw());
        let (size, into) = (into.len(), into.as_mut_ptr().cast());
        call!(clEnqueueReadBuffer(
            queue,
            raw,
            CL_BLOCKING,
            offset,
            size,
            into,
            0,
            null(),
            null_mut()
        ))
    }

    /// Writes, and waits until `from` is no longer needed.
    pub fn write(&self, offset: usize, from: &[u8]) -> Result<()> {
        if from.is_empty() {
            return Ok(());
        }
        let (queue, raw) = (self.context.queue()?, self.handle.raw());
        let (size, from) = (from.len(), from.as_ptr().cast());
        call!(clEnqueueWriteBuffer(
            queue,
            raw,
            CL_BLOCKING,
            offset,
            size,
            from,
            0,
            null(),
            null_mut()
        ))
    }

    /// Queues a fill. `pattern`'s length is a power of two up to 128 that divides offset and size.
    pub fn fill(&self, offset: usize, size: usize, pattern: &[u8]) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        let (queue, raw) = (self.context.queue()?, self.handle.raw());
        let (length, pattern) = (pattern.len(), pattern.as_ptr().cast());
        call!(clEnqueueFillBuffer(queue, raw, pattern, length, offset, size, 0, null(), null_mut()))
    }

    /// Queues a copy from `offset` here to `target_offset` in `target`.
    pub fn copy(
        &self,
        offset: usize,
        target: &Self,
        target_offset: usize,
        size: usize,
    ) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        let (queue, from, to) = (self.context.queue()?, self.handle.raw(), target.handle.raw());
        call!(clEnqueueCopyBuffer(
            queue,
            from,
            to,
            offset,
            target_offset,
            size,
            0,
            null(),
            null_mut()
        ))
    }
}
