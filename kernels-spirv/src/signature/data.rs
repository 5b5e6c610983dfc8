//! The types of values and of buffer elements.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A number type of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "named after Rust's types")]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl Scalar {
    /// Every number type.
    pub const ALL: [Self; 11] = {
        use Scalar::*;
        [I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64]
    };

    /// The integer type of `size` bytes.
    pub fn integer(size: usize, signed: bool) -> Option<Self> {
        Self::ALL.into_iter().find(|s| !s.is_float() && s.size() == size && s.is_signed() == signed)
    }

    /// The floating-point type of `size` bytes.
    pub fn float(size: usize) -> Option<Self> {
        Self::ALL.into_iter().find(|scalar| scalar.is_float() && scalar.size() == size)
    }

    /// The size in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Whether this is `half`, `float` or `double`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether it has negative values.
    pub fn is_signed(self) -> bool {
        !matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// The name in OpenCL C.
    pub fn name(self) -> &'static str {
        match self {
            Self::I8 => "char",
            Self::U8 => "uchar",
            Self::I16 => "short",
            Self::U16 => "ushort",
            Self::I32 => "int",
            Self::U32 => "uint",
            Self::I64 => "long",
            Self::U64 => "ulong",
            Self::F16 => "half",
            Self::F32 => "float",
            Self::F64 => "double",
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The type of a value, or of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Data {
    /// A number, or a vector of them.
    Number {
        /// The type of each lane.
        scalar: Scalar,
        /// 1 for a plain number.
        lanes: u8,
    },
    /// A struct, a union or an array.
    Struct {
        /// Its `sizeof`.
        size: usize,
    },
    /// A pointer, as in `global float* global*`.
    Pointer,
    /// `void`, or a type that the module does not describe.
    Unknown,
}

impl Data {
    /// The type's `sizeof`. A vector of three takes the room of four.
    pub fn size(self) -> Option<usize> {
        match self {
            Self::Number { scalar, lanes } => {
                Some(scalar.size() * usize::from(lanes).next_power_of_two())
            }
            Self::Struct { size } => Some(size),
            Self::Pointer => Some(8),
            Self::Unknown => None,
        }
    }

    /// Whether a kernel can have such a type. The host computes with its size.
    pub(super) fn is_possible(&self) -> bool {
        match *self {
            Self::Number { lanes, .. } => matches!(lanes, 1..=4 | 8 | 16),
            Self::Struct { size } => u32::try_from(size).is_ok(),
            Self::Pointer | Self::Unknown => true,
        }
    }

    /// The built-in type that clang spells `spelling`.
    pub(super) fn built_in(spelling: &str) -> Option<Self> {
        if spelling.ends_with('*') {
            return Some(Self::Pointer);
        }
        let (name, lanes) = match spelling.split_once(" __attribute__((ext_vector_type(") {
            Some((name, lanes)) => (name, lanes.trim_end_matches(')')),
            None => spelling.split_at(spelling.trim_end_matches(char::is_numeric).len()),
        };
        let name = match name.strip_prefix("atomic_").unwrap_or(name) {
            "size_t" | "uintptr_t" => "ulong",
            "ptrdiff_t" | "intptr_t" => "long",
            name => name,
        };
        let scalar = Scalar::ALL.into_iter().find(|scalar| scalar.name() == name)?;
        match lanes {
            "" => Some(Self::Number { scalar, lanes: 1 }),
            "2" | "3" | "4" | "8" | "16" => {
                Some(Self::Number { scalar, lanes: lanes.parse().ok()? })
            }
            _ => None,
        }
    }
}
