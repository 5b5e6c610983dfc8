//! Typed buffers in a device's global memory.

use std::marker::PhantomData;

use bytemuck::Pod;

use crate::cl::Memory;
use crate::{Device, Error, Result};

/// An array of `T` on a device.
pub struct Buffer<T> {
    pub(crate) memory: Memory,
    len: usize,
    element: PhantomData<T>,
}

impl Device {
    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.allocate::<T>(len)?;
        buffer.memory.clear(0..buffer.memory.size()).map(|()| buffer)
    }

    /// A buffer that holds a copy of `contents`.
    pub fn buffer<T: Pod>(&self, contents: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(contents.len())?;
        buffer.write(contents)?;
        Ok(buffer)
    }

    pub(crate) fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let (asked, allowed) = (len as u128 * size_of::<T>() as u128, self.info().max_allocation);
        if asked > allowed.into() {
            return Err(Error::Limit { what: "a buffer's size in bytes", asked, allowed });
        }
        let memory = Memory::new(&self.context()?, asked as usize)?;
        Ok(Buffer { memory, len, element: PhantomData })
    }
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn over(memory: Memory) -> Self {
        Self { len: memory.size() / size_of::<T>().max(1), memory, element: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Copies the contents to the host.
    pub fn read(&self) -> Result<Vec<T>> {
        let mut contents = bytemuck::zeroed_vec(self.len);
        self.memory.read(0, bytemuck::cast_slice_mut(&mut contents))?;
        Ok(contents)
    }

    /// Replaces the contents, with as many elements as there are.
    pub fn write(&mut self, contents: &[T]) -> Result<()> {
        let (given, len) = (contents.len(), self.len);
        if given != len {
            return Err(Error::Size(format!("cannot write {given} elements to a buffer of {len}")));
        }
        self.memory.write(0, bytemuck::cast_slice(contents))
    }
}

impl<T> std::fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Buffer<{}>({})", std::any::type_name::<T>(), self.len)
    }
}
