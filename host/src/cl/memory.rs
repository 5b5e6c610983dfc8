//! Untyped buffers. Offsets and sizes are in bytes, and the driver checks them.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use cl3::memory::{
    CL_BUFFER_CREATE_TYPE_REGION, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_CONTEXT,
    CL_MEM_OBJECT_BUFFER, CL_MEM_OFFSET, CL_MEM_READ_WRITE, CL_MEM_SIZE, CL_MEM_TYPE,
};
use cl3::types::CL_BLOCKING;

use super::{Context, Handle, Kind};
use crate::{Error, Result};

/// Clones are the same buffer.
#[derive(Clone)]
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
        Ok(Self { handle: context.own(raw, Kind::Memory), context: context.clone(), size })
    }

    /// A buffer whose bytes are all zero.
    pub fn zeros(context: &Arc<Context>, size: usize) -> Result<Self> {
        let memory = Self::new(context, size)?;
        memory.clear(0..size).map(|()| memory)
    }

    /// Sets these bytes to zero. It waits, or the next run's time would include that.
    pub fn clear(&self, bytes: std::ops::Range<usize>) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        // Drivers fill faster with a longer pattern.
        let pattern = &[0_u8; 16][..1 << (bytes.start | bytes.end).trailing_zeros().min(4)];
        let (queue, raw) = (self.context.queue()?, self.handle.raw());
        let (length, pattern, size) = (pattern.len(), pattern.as_ptr().cast(), bytes.len());
        call!(clEnqueueFillBuffer(
            queue.raw,
            raw,
            pattern,
            length,
            bytes.start,
            size,
            0,
            null(),
            null_mut()
        ))?;
        self.context.finish()
    }

    /// The same for all clones, and for no other buffer while one of them lives.
    pub fn identity(&self) -> usize {
        self.handle.raw() as usize
    }

    /// The identity of the buffer that this is a region of, or its own, and its bytes in that.
    pub fn extent(&self) -> Result<(usize, std::ops::Range<usize>)> {
        let raw = self.handle.raw();
        let parent = query!(clGetMemObjectInfo(raw, CL_MEM_ASSOCIATED_MEMOBJECT) as usize)?;
        let offset = query!(clGetMemObjectInfo(raw, CL_MEM_OFFSET) as usize)?;
        Ok((if parent == 0 { self.identity() } else { parent }, offset..offset + self.size()))
    }

    /// A buffer for `size` bytes of this one. `offset` must have the device's buffer alignment.
    pub fn region(&self, offset: usize, size: usize) -> Result<Self> {
        let (context, region) = (self.context.clone(), [offset, size]);
        let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, region.as_ptr().cast());
        let raw = create!(clCreateSubBuffer(self.handle.raw(), CL_MEM_READ_WRITE, kind, region))?;
        Ok(Self { handle: context.own(raw, Kind::Memory), context, size })
    }

    /// Shares somebody else's buffer.
    pub fn adopt(context: &Arc<Context>, raw: *mut c_void) -> Result<Self> {
        if query!(clGetMemObjectInfo(raw, CL_MEM_CONTEXT) as *mut c_void)? != context.raw() {
            return Err(Error::Foreign("the buffer belongs to another context"));
        }
        if query!(clGetMemObjectInfo(raw, CL_MEM_TYPE) as u32)? != CL_MEM_OBJECT_BUFFER {
            return Err(Error::Foreign("it is an image or a pipe, not a buffer"));
        }
        let size = query!(clGetMemObjectInfo(raw, CL_MEM_SIZE) as usize)?;
        Ok(Self { handle: context.share(raw, Kind::Memory)?, context: context.clone(), size })
    }

    /// A new reference, which the caller must release.
    pub fn hand_out(&self) -> Result<*mut c_void> {
        self.handle.hand_out()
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
            queue.raw,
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
            queue.raw,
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
            queue.raw,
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
