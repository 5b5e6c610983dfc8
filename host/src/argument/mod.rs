//! Kernel arguments, and what converts to one.

mod fit;
mod rust_type;

use std::any::TypeId;
use std::borrow::Cow;
use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::Pod;
use clspawn_spirv::signature::{ParameterKind, Scalar};

use self::rust_type::{RustType, is_made_of};
use crate::cl::{Context, Handle, KernelArgument, Kind, Memory};
use crate::set::Members;
use crate::{Buffer, BufferSet, Device, Image, Sampler};

/// The argument for a `local` pointer: so many bytes for each group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local(pub usize);

/// The argument for a `queue_t`: the queue that `get_default_queue` returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DefaultQueue;

/// Anything that [`Launch::arg`](crate::Launch::arg) takes.
///
/// Numbers, arrays of numbers (for vectors), references to buffers, sets, images and samplers,
/// [`Local`] and [`DefaultQueue`] convert to it.
#[derive(Clone)]
pub struct Argument<'a>(Given<'a>);

#[derive(Clone)]
enum Given<'a> {
    Value(Vec<u8>, Option<RustType>),
    Buffer(Cow<'a, Memory>, Option<RustType>),
    Set(&'a Members, Option<RustType>),
    Local(usize),
    /// An image of this kind, or a sampler, or else any object that the caller vouches for.
    Object(Handle, Arc<Context>, Option<ParameterKind>),
    /// An address in shared virtual memory, or null.
    Address(usize),
    Queue,
}

impl<'a> Argument<'a> {
    /// Any value, such as a `#[repr(C)]` struct.
    pub fn value<T: Pod>(value: &T) -> Self {
        Self(Given::Value(bytemuck::bytes_of(value).to_vec(), Some(RustType::of::<T>())))
    }

    /// A value as bytes. Only its size is checked.
    pub fn bytes(bytes: &[u8]) -> Self {
        Self(Given::Value(bytes.to_vec(), None))
    }

    /// A buffer for a pointer to any type. It must hold a whole number of that type.
    pub fn untyped<T>(buffer: &'a Buffer<T>) -> Self {
        Self(Given::Buffer(Cow::Borrowed(&buffer.memory), None))
    }

    /// A set for a pointer to pointers to any type.
    pub fn untyped_set<T>(set: &'a BufferSet<T>) -> Self {
        Self(Given::Set(&set.members, None))
    }

    /// A `cl_mem` of `device`'s context, unchecked: a buffer for a pointer, or an image. It takes a
    /// reference of its own.
    ///
    /// # Safety
    /// `memory` must be valid: the loader and the driver follow the pointer.
    pub unsafe fn raw_memory(device: &Device, memory: *mut c_void) -> crate::Result<Self> {
        let context = device.context()?;
        Ok(Self(Given::Object(context.share(memory, Kind::Memory)?, context, None)))
    }

    /// A `cl_sampler` of `device`'s context. It takes a reference of its own.
    ///
    /// # Safety
    /// `sampler` must be valid: the loader and the driver follow the pointer.
    pub unsafe fn raw_sampler(device: &Device, sampler: *mut c_void) -> crate::Result<Self> {
        let (context, kind) = (device.context()?, Some(ParameterKind::Sampler));
        Ok(Self(Given::Object(context.share(sampler, Kind::Sampler)?, context, kind)))
    }

    /// A pointer into shared virtual memory, or a null pointer.
    ///
    /// # Safety
    /// The kernel reads and writes through it, so the memory must last until the run has ended.
    pub unsafe fn raw_pointer(pointer: *const c_void) -> Self {
        Self(Given::Address(pointer as usize))
    }

    /// The same argument without its borrow. A set must have been unpacked.
    pub(crate) fn to_static(&self) -> Argument<'static> {
        Argument(match self.0.clone() {
            Given::Value(bytes, ty) => Given::Value(bytes, ty),
            Given::Buffer(memory, ty) => Given::Buffer(Cow::Owned(memory.into_owned()), ty),
            Given::Local(size) => Given::Local(size),
            Given::Object(handle, context, kind) => Given::Object(handle, context, kind),
            Given::Address(address) => Given::Address(address),
            Given::Queue | Given::Set(..) => Given::Queue,
        })
    }

    /// A buffer of bytes that is checked like one of `T`.
    pub(crate) fn typed_as<T: Pod>(buffer: &'a Buffer<u8>) -> Self {
        Self(Given::Buffer(Cow::Borrowed(&buffer.memory), Some(RustType::of::<T>())))
    }

    /// If this is a set, turns it into the buffer of its members' addresses, and returns it.
    pub(crate) fn unpack_set(&mut self) -> crate::Result<Option<&'a Members>> {
        let Given::Set(set, _) = self.0 else { return Ok(None) };
        self.0 = Given::Buffer(Cow::Borrowed(set.table()?), None);
        Ok(Some(set))
    }

    /// What a driver takes for this argument; none for a queue, which is each path's own affair.
    pub(crate) fn for_driver(&self) -> Option<KernelArgument<'_>> {
        Some(match &self.0 {
            Given::Value(bytes, _) => KernelArgument::Bytes(bytes),
            Given::Buffer(memory, _) => KernelArgument::Buffer(memory),
            Given::Local(size) => KernelArgument::Local(*size),
            Given::Object(handle, ..) => KernelArgument::Object(handle),
            Given::Address(0) => KernelArgument::Bytes(&[0; size_of::<usize>()]),
            Given::Address(address) => KernelArgument::Shared(*address),
            Given::Queue | Given::Set(..) => return None,
        })
    }
}

macro_rules! numbers {
    ($($rust:ty => $scalar:ident),*) => {
        fn scalar_of(id: TypeId) -> Option<Scalar> {
            None$(.or(is_made_of::<$rust>(id).then_some(Scalar::$scalar)))*
        }

        $(impl From<$rust> for Argument<'_> {
            fn from(number: $rust) -> Self {
                Self::value(&number)
            }
        })*
    };
}

numbers! {
    i8 => I8, u8 => U8, i16 => I16, u16 => U16, i32 => I32, u32 => U32, i64 => I64, u64 => U64,
    f32 => F32, f64 => F64
}

impl<T: Pod, const N: usize> From<[T; N]> for Argument<'_>
where
    [T; N]: Pod,
{
    fn from(vector: [T; N]) -> Self {
        Self::value(&vector)
    }
}

impl<'a, T: Pod> From<&'a Buffer<T>> for Argument<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self(Given::Buffer(Cow::Borrowed(&buffer.memory), Some(RustType::of::<T>())))
    }
}

impl<'a, T: Pod> From<&'a mut Buffer<T>> for Argument<'a> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self::from(&*buffer)
    }
}

impl<'a, T: Pod> From<&'a BufferSet<T>> for Argument<'a> {
    fn from(set: &'a BufferSet<T>) -> Self {
        Self(Given::Set(&set.members, Some(RustType::of::<T>())))
    }
}

impl<'a> From<&'a Image> for Argument<'a> {
    fn from(image: &'a Image) -> Self {
        let kind = Some(ParameterKind::Image(image.kind));
        Self(Given::Object(image.raw.handle.clone(), image.raw.context.clone(), kind))
    }
}

impl<'a> From<&'a Sampler> for Argument<'a> {
    fn from(sampler: &'a Sampler) -> Self {
        let kind = Some(ParameterKind::Sampler);
        Self(Given::Object(sampler.handle.clone(), sampler.context.clone(), kind))
    }
}

impl From<Local> for Argument<'_> {
    fn from(Local(bytes): Local) -> Self {
        Self(Given::Local(bytes))
    }
}

impl From<DefaultQueue> for Argument<'_> {
    fn from(_: DefaultQueue) -> Self {
        Self(Given::Queue)
    }
}
