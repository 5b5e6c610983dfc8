//! The Rust type of an argument, as far as it can be compared with a kernel's.

use std::any::{TypeId, type_name};

use bytemuck::Pod;
use clspawn_spirv::signature::{Data, Parameter, Scalar};

use super::scalar_of;

/// What can be told about a `Pod` type at run time.
#[derive(Clone, Copy)]
pub(super) struct RustType {
    name: &'static str,
    pub size: usize,
    /// Set for a number, or an array of as many as a vector can have.
    pub scalar: Option<Scalar>,
}

impl RustType {
    pub fn of<T: Pod>() -> Self {
        Self { name: type_name::<T>(), size: size_of::<T>(), scalar: scalar_of(TypeId::of::<T>()) }
    }

    pub fn is_address(self) -> bool {
        matches!(self.scalar, Some(Scalar::U64 | Scalar::I64))
    }

    /// False only if both sides are made of numbers, and those differ.
    pub fn has_numbers_of(self, data: Data, parameter: &Parameter) -> bool {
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

pub(super) fn is_made_of<T: Pod>(id: TypeId) -> bool {
    let vectors = [TypeId::of::<[T; 2]>(), TypeId::of::<[T; 3]>(), TypeId::of::<[T; 4]>()];
    let others = [TypeId::of::<T>(), TypeId::of::<[T; 8]>(), TypeId::of::<[T; 16]>()];
    vectors.contains(&id) || others.contains(&id)
}
