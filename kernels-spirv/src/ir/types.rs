//! Types and values.

use super::InstId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Global,
    Local,
    Private,
    Constant,
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Int(u8),
    Float(u8),
}

impl Scalar {
    pub fn bits(self) -> u8 {
        match self {
            Self::Bool => 1,
            Self::Int(bits) | Self::Float(bits) => bits,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    /// A scalar, or a vector of this many lanes.
    Num(Scalar, u8),
    Ptr(Space),
}

impl Ty {
    pub const BOOL: Self = Self::Num(Scalar::Bool, 1);
    pub const U32: Self = Self::int(32);
    pub const U64: Self = Self::int(64);
    pub const GLOBAL: Self = Self::Ptr(Space::Global);
    pub const PRIVATE: Self = Self::Ptr(Space::Private);
    pub const GENERIC: Self = Self::Ptr(Space::Generic);

    pub const fn int(bits: u8) -> Self {
        Self::Num(Scalar::Int(bits), 1)
    }

    /// A pointer counts as the integer that holds it.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Num(scalar, _) => scalar,
            Self::Void | Self::Ptr(_) => Scalar::Int(64),
        }
    }

    pub fn bits(self) -> u8 {
        self.scalar().bits()
    }

    pub fn lanes(self) -> u8 {
        if let Self::Num(_, lanes) = self { lanes } else { 1 }
    }

    pub fn with_lanes(self, lanes: u8) -> Self {
        if let Self::Num(scalar, _) = self { Self::Num(scalar, lanes) } else { self }
    }

    pub fn element(self) -> Self {
        self.with_lanes(1)
    }

    /// The integer type of the same shape.
    pub fn as_int(self) -> Self {
        Self::Num(Scalar::Int(self.bits()), self.lanes())
    }

    pub fn is_float(self) -> bool {
        matches!(self.scalar(), Scalar::Float(_))
    }

    pub fn space(self) -> Option<Space> {
        if let Self::Ptr(space) = self { Some(space) } else { None }
    }

    /// Size in memory, which is also the natural alignment.
    pub fn size(self) -> u32 {
        u32::from(self.bits().div_ceil(8)) * u32::from(self.lanes()).next_power_of_two()
    }

    /// The bits of one lane.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Inst(InstId),
    Param(u32),
    /// The address of one of the function's private variables.
    Var(u32),
    /// The bits of every lane.
    Const(Ty, u64),
    Undef(Ty),
    /// The address of one of the module's variables.
    Global(u32, Space),
    /// An argument of the finished kernel, which every task can see.
    Arg(u32, Ty),
}

impl Value {
    pub const VOID: Self = Self::Undef(Ty::Void);

    pub fn u32(value: u32) -> Self {
        Self::Const(Ty::U32, value.into())
    }

    pub fn u64(value: u64) -> Self {
        Self::Const(Ty::U64, value)
    }

    pub fn zero(ty: Ty) -> Self {
        Self::Const(ty, 0)
    }

    pub fn constant(self) -> Option<u64> {
        if let Self::Const(_, bits) = self { Some(bits) } else { None }
    }

    pub fn inst(self) -> Option<InstId> {
        if let Self::Inst(id) = self { Some(id) } else { None }
    }

    /// Whether it means the same in every function.
    pub fn is_invariant(self) -> bool {
        !matches!(self, Self::Inst(_) | Self::Param(_) | Self::Var(_))
    }
}

/// A scalar, vector or pointer inside a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub offset: u32,
    pub ty: Ty,
}

/// What a variable holds.
#[derive(Clone, Debug)]
pub struct Shape {
    pub size: u32,
    pub align: u32,
    /// Covers every byte, in order. Empty if the variable is too large to be taken apart.
    pub leaves: Vec<Leaf>,
    /// Written leaf by leaf before its first use, and never again.
    pub frozen: bool,
}

impl Shape {
    /// The most leaves that a variable is taken apart into.
    pub const MAX_LEAVES: usize = 2048;

    /// `count` values of one type.
    pub fn array(ty: Ty, count: u32) -> Self {
        let leaves = (0..count).map(|index| Leaf { offset: index * ty.size(), ty }).collect();
        Self { size: count * ty.size(), align: ty.size(), leaves, frozen: false }
    }

    /// The alignment that a place `offset` bytes into something aligned to `align` is sure to have.
    pub fn align_at(align: u32, offset: u32) -> u32 {
        1 << (align | offset).trailing_zeros()
    }
}
