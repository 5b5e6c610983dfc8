//! What an instruction does.

use clspawn_cl_sources::layout::Query;
use rspirv::spirv::{AccessQualifier, BuiltIn, Dim, FPRoundingMode};
use smallvec::smallvec;

use super::function::Blocks;
use super::{BlockId, FunctionId, Opcode, StdOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub align: u32,
    pub volatile: bool,
}

impl Access {
    pub fn aligned(align: u32) -> Self {
        Self { align, volatile: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    pub dim: Dim,
    pub depth: bool,
    pub arrayed: bool,
    pub access: AccessQualifier,
}

/// An image handle is the number of a kernel argument. So is a sampler's, unless it has this bit:
/// then the rest is the sampler's value in OpenCL C.
pub const CONSTANT_SAMPLER: u64 = 1 << 32;

/// Each takes the image first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageOp {
    /// Sampler, coordinate.
    Sample,
    /// Coordinate.
    Read,
    /// Coordinate, texel.
    Write,
    Size,
    Format,
    Order,
}

/// What the hardware itself does, as opposed to what a task is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    /// The local, group or global id in this dimension.
    Id(BuiltIn, u32),
    /// The address of the kernel's local memory.
    LocalMemory,
    Barrier,
    GroupFence,
    /// Acquire and release for the whole device.
    DeviceFence,
    /// The same, and sequentially consistent.
    ProgramFence,
    /// Loads a word that another group has released.
    Acquire,
    Clock,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// Arithmetic, logic and comparison, with SPIR-V's operands and meaning.
    Pure(Opcode),
    Convert {
        opcode: Opcode,
        rounding: Option<FPRoundingMode>,
        saturate: bool,
    },
    /// An instruction of OpenCL.std.
    Std(StdOp, Option<FPRoundingMode>),
    /// A vector from scalars.
    Construct,
    Extract(u32),

    /// Pointer, 64-bit byte offset.
    PtrAdd,
    /// To or from the generic space.
    Cast,
    PtrToInt,
    IntToPtr,
    /// The number of the [`super::Space`] that a generic pointer points into.
    SpaceOf,
    Load(Access),
    /// Pointer, value.
    Store(Access),
    /// To, from, 64-bit size.
    Copy(Access),
    /// The variable's contents no longer matter.
    Forget,
    /// Pointer and values; always relaxed.
    Atomic(Opcode),
    Image(ImageOp, ImageType),

    /// A work-item function and its dimension.
    Query(Query, u32),
    Machine(Machine),
    Call(FunctionId),
    /// `enqueue_kernel` of this block function, before its task is known.
    Enqueue(FunctionId),
    /// A launch of the task with this number.
    Launch(usize),

    /// In a loop's header: how far to unroll it, if not fully.
    Unroll(Option<u32>),
    /// One argument for each of these predecessors.
    Phi(Vec<BlockId>),
    Jump(BlockId),
    Branch(BlockId, BlockId),
    /// Default, cases.
    Switch(BlockId, Vec<(u64, BlockId)>),
    Return,
    Unreachable,
}

impl Op {
    /// A plain conversion.
    pub fn convert(opcode: Opcode) -> Self {
        Self::Convert { opcode, rounding: None, saturate: false }
    }

    /// Each successor once.
    pub fn successors(&self) -> Blocks {
        match self {
            Self::Jump(to) => smallvec![*to],
            Self::Branch(yes, no) if yes == no => smallvec![*yes],
            Self::Branch(yes, no) => smallvec![*yes, *no],
            Self::Switch(default, cases) => {
                let mut all: Blocks = cases.iter().map(|case| case.1).chain([*default]).collect();
                all.sort_unstable();
                all.dedup();
                all
            }
            _ => Blocks::new(),
        }
    }

    pub fn retarget(&mut self, mut map: impl FnMut(BlockId) -> BlockId) {
        match self {
            Self::Jump(to) => *to = map(*to),
            Self::Branch(yes, no) => (*yes, *no) = (map(*yes), map(*no)),
            Self::Switch(default, cases) => {
                *default = map(*default);
                cases.iter_mut().for_each(|case| case.1 = map(case.1));
            }
            _ => {}
        }
    }

    pub fn is_terminator(&self) -> bool {
        use Op::*;
        matches!(self, Jump(_) | Branch(..) | Switch(..) | Return | Unreachable)
    }
}
