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
    let needs = capabilities(spirv)?.filter_map(|capability| match capability {
        Capability::Float64 => Some(Need::Double),
        Capability::Float16 => Some(Need::Half),
        Capability::ImageBasic => Some(Need::Images),
        Capability::Int64Atomics => Some(Need::Int64Atomics),
        _ => None,
    });
    Ok(needs.collect())
}

/// Whether the module uses device enqueue.
pub fn launches_kernels(spirv: &[u32]) -> Result<bool, Error> {
    Ok(capabilities(spirv)?.any(|capability| capability == Capability::DeviceEnqueue))
}

fn capabilities(spirv: &[u32]) -> Result<impl Iterator<Item = Capability>, Error> {
    let (_, instructions) = words::split(spirv)?;
    let declarations = instructions.into_iter().filter(|i| i.opcode() == Some(Op::Capability));
    Ok(declarations.filter_map(|declaration| Capability::from_u32(declaration.operand(0)?)))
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
