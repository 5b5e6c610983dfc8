//! The arguments of a launch on a group, as its caller gives them.

use bytemuck::Pod;

use super::Merge;
use crate::{Argument, Buffer};

/// Anything that [`GroupLaunch::arg`](super::GroupLaunch::arg) takes: host memory with a role, or
/// a number, vector, struct, [`Local`](crate::Local) or [`DefaultQueue`](crate::DefaultQueue).
pub struct GroupArgument<'a>(pub(super) Given<'a>);

pub(super) enum Given<'a> {
    Value(Argument<'static>),
    Memory { role: Role<'a>, element_bytes: usize, as_argument: AsArgument },
}

pub(super) enum Role<'a> {
    Shared(&'a [u8]),
    /// With the elements for each index, if the caller says.
    Sliced(&'a mut [u8], Option<usize>),
    Merged(&'a mut [u8], Merge),
}

/// Gives a device's copy the type that is checked against the kernel's.
pub(super) type AsArgument = fn(&Buffer<u8>) -> Argument<'_>;

impl<'a> GroupArgument<'a> {
    /// Input that every device gets whole, and that the kernel does not change.
    pub fn shared<T: Pod>(data: &'a [T]) -> Self {
        Self::memory::<T>(Role::Shared(bytemuck::cast_slice(data)))
    }

    /// Input or output in equal slices, one for each index of the range's last dimension that is
    /// longer than 1. A work-item and its descendants use only their own slice.
    pub fn sliced<T: Pod>(data: &'a mut [T]) -> Self {
        Self::memory::<T>(Role::Sliced(bytemuck::cast_slice_mut(data), None))
    }

    /// Like [`sliced`](Self::sliced), with so many of the kernel's elements for each global id,
    /// for a range that is rounded up or covers only some of `data`.
    pub fn sliced_by<T: Pod>(data: &'a mut [T], elements: usize) -> Self {
        Self::memory::<T>(Role::Sliced(bytemuck::cast_slice_mut(data), Some(elements)))
    }

    /// Output that any work-item adds to, lowers or raises.
    pub fn merged<T: Pod>(data: &'a mut [T], merge: Merge) -> Self {
        Self::memory::<T>(Role::Merged(bytemuck::cast_slice_mut(data), merge))
    }

    /// Lets the memory stand for a pointer to any type, as [`Argument::untyped`] does.
    pub fn untyped(mut self) -> Self {
        if let Given::Memory { as_argument, .. } = &mut self.0 {
            *as_argument = |buffer| Argument::untyped(buffer);
        }
        self
    }

    fn memory<T: Pod>(role: Role<'a>) -> Self {
        let as_argument: AsArgument = |buffer| Argument::typed_as::<T>(buffer);
        Self(Given::Memory { role, element_bytes: size_of::<T>(), as_argument })
    }
}

impl Given<'_> {
    /// The caller's memory; empty for a value.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Value(_) => &[],
            Self::Memory { role: Role::Shared(bytes), .. } => bytes,
            Self::Memory { role: Role::Sliced(bytes, _) | Role::Merged(bytes, _), .. } => bytes,
        }
    }
}

impl<T: Into<Argument<'static>>> From<T> for GroupArgument<'_> {
    fn from(value: T) -> Self {
        Self(Given::Value(value.into()))
    }
}
