//! The optional device features that a program uses.

use std::fmt;

use rspirv::spirv::{Capability, Op};

use crate::{Error, words};

/// An optional feature that no path can supply in a device's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// `double`.
    Double,
    /// Arithmetic on `half`, beyond loading and storing it.
    Half,
    /// Images and samplers.
    Images,
    /// Atomic functions on 64-bit integers.
    Int64Atomics,
}

/// What the module needs of a device.
pub fn needs(spirv: &[u32]) -> Result<Vec<Need>, Error> {
    let (_, instructions) = words::split(spirv)?;
    let capabilities = instructions.into_iter().filter(|i| i.opcode() == Some(Op::Capability));
    let needs =
        capabilities.filter_map(|declared| match Capability::from_u32(declared.operand(0)?)? {
            Capability::Float64 => Some(Need::Double),
            Capability::Float16 => Some(Need::Half),
            Capability::ImageBasic => Some(Need::Images),
            Capability::Int64Atomics => Some(Need::Int64Atomics),
            _ => None,
        });
    Ok(needs.collect())
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Double => "double precision (cl_khr_fp64)",
            Self::Half => "half-precision arithmetic (cl_khr_fp16)",
            Self::Images => "images",
            Self::Int64Atomics => "64-bit atomics (cl_khr_int64_base_atomics)",
        })
    }
}
