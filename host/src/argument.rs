//! Kernel arguments, and their check against a signature.

use std::any::{TypeId, type_name};
use std::borrow::Cow;
use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::Pod;
use clspawn_spirv::signature::{Data, Parameter, ParameterKind, Scalar};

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

    /// Checks that this fits `parameter`, and pads a vector of three to four. The error ends
    /// the sentence "argument X of kernel K ...".
    pub(crate) fn fit(
        &mut self,
        parameter: &Parameter,
        context: &Arc<Context>,
    ) -> Result<(), String> {
        if self.context().is_some_and(|owner| !Arc::ptr_eq(owner, context)) {
            return Err("was made by another `Device`".to_owned());
        }
        let fits = match (&mut self.0, parameter.kind) {
            (Given::Value(bytes, ty), ParameterKind::Value(data)) => {
                let fits = ty.is_none_or(|ty| ty.has_numbers_of(data, parameter));
                if let Data::Number { scalar, lanes: 3 } = data
                    && fits
                    && bytes.len() == 3 * scalar.size()
                {
                    bytes.resize(4 * scalar.size(), 0);
                }
                fits && data.size() == Some(bytes.len())
            }
            (Given::Buffer(memory, ty), kind) if let Some(element) = kind.buffer_element() => {
                let size = element.size().filter(|&size| size > 0);
                let fits = ty.is_none_or(|ty| {
                    ty.has_numbers_of(element, parameter)
                        && (element != Data::Pointer || ty.is_address())
                        && (ty.scalar.is_some() || size.is_none_or(|size| size == ty.size))
                });
                if let Some(size) = size.filter(|size| fits && memory.size() % size != 0) {
                    let bytes = memory.size();
                    return Err(format!(
                        "has elements of {size} bytes, but the buffer has {bytes}"
                    ));
                }
                fits
            }
            // The lengths count the set's own elements, so those must be the kernel's.
            (Given::Set(_, ty), ParameterKind::Global { element, .. }) => {
                let member = parameter.member.or((element == Data::Unknown).then_some(element));
                member.is_some_and(|member| {
                    ty.is_none_or(|ty| {
                        ty.has_numbers_of(member, parameter)
                            && member.size().is_none_or(|size| size == ty.size)
                    })
                })
            }
            (Given::Local(0), ParameterKind::Local(_)) => {
                return Err("needs at least 1 byte".to_owned());
            }
            (Given::Object(_, _, Some(given)), wanted) => *given == wanted,
            (Given::Object(..), ParameterKind::Image(_)) => true,
            (Given::Object(..) | Given::Address(_), kind) => kind.buffer_element().is_some(),
            (Given::Local(_), ParameterKind::Local(_)) | (Given::Queue, ParameterKind::Queue) => {
                true
            }
            _ => false,
        };
        let size = match parameter.kind {
            ParameterKind::Value(Data::Struct { size })
            | ParameterKind::Global { element: Data::Struct { size }, .. }
            | ParameterKind::Constant(Data::Struct { size }) => {
                format!("; the struct has {size} bytes")
            }
            ParameterKind::Global { element: Data::Pointer, .. } => {
                "; it takes a buffer set".to_owned()
            }
            _ => String::new(),
        };
        if fits { Ok(()) } else { Err(format!("cannot take {}{size}", self.description())) }
    }

    fn context(&self) -> Option<&Arc<Context>> {
        match &self.0 {
            Given::Buffer(memory, _) => Some(memory.context()),
            Given::Set(set, _) => Some(&set.context),
            Given::Object(_, context, _) => Some(context),
            _ => None,
        }
    }

    fn description(&self) -> String {
        match &self.0 {
            Given::Value(_, Some(ty)) => format!("a value of type {ty}"),
            Given::Value(bytes, None) => format!("a value of {} bytes", bytes.len()),
            Given::Buffer(_, Some(ty)) => format!("a buffer of {ty}"),
            Given::Buffer(_, None) => "a buffer".to_owned(),
            Given::Set(_, Some(ty)) => format!("a buffer set of {ty}"),
            Given::Set(_, None) => "a buffer set".to_owned(),
            Given::Local(_) => "local memory".to_owned(),
            Given::Object(_, _, Some(ParameterKind::Image(kind))) => format!("an {kind:?}"),
            Given::Object(_, _, Some(_)) => "a sampler".to_owned(),
            Given::Object(..) => "a memory object".to_owned(),
            Given::Address(_) => "a pointer".to_owned(),
            Given::Queue => "a queue".to_owned(),
        }
    }
}

/// What can be told about a `Pod` type at run time.
#[derive(Clone, Copy)]
struct RustType {
    name: &'static str,
    size: usize,
    /// Set for a number, or an array of as many as a vector can have.
    scalar: Option<Scalar>,
}

impl RustType {
    fn of<T: Pod>() -> Self {
        Self { name: type_name::<T>(), size: size_of::<T>(), scalar: scalar_of(TypeId::of::<T>()) }
    }

    fn is_address(self) -> bool {
        matches!(self.scalar, Some(Scalar::U64 | Scalar::I64))
    }

    /// False only if both sides are made of numbers, and those differ.
    fn has_numbers_of(self, data: Data, parameter: &Parameter) -> bool {
        let (Some(given), Data::Number { scalar: wanted, .. }) = (self.scalar, data) else {
            return true;
        };
        // Rust has no `half`, so its bits stand for it.
        parameter.accepts(wanted, given) || (given, wanted) == (Scalar::U16, Scalar::F16)
    }
}

impl std::fmt::Display for RustType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.scalar {
            Some(_) => f.write_str(self.name),
            None => write!(f, "{} ({} bytes)", self.name, self.size),
        }
    }
}

fn is_made_of<T: Pod>(id: TypeId) -> bool {
    let vectors = [TypeId::of::<[T; 2]>(), TypeId::of::<[T; 3]>(), TypeId::of::<[T; 4]>()];
    let others = [TypeId::of::<T>(), TypeId::of::<[T; 8]>(), TypeId::of::<[T; 16]>()];
    vectors.contains(&id) || others.contains(&id)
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
