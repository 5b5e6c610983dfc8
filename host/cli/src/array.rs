//! Arrays on the host, as files and printed output see them.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use clspawn::signature::Scalar;
use serde_json::Value;

use crate::{npy, npz, number};

/// Numbers in row-major order and the host's byte order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Array {
    pub scalar: Scalar,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

impl Array {
    /// Every number as text.
    pub fn numbers(&self) -> impl Iterator<Item = String> {
        self.bytes.chunks_exact(self.scalar.size()).map(|bytes| number::to_text(self.scalar, bytes))
    }

    /// A flat list. JSON has no infinity or NaN, so those are strings.
    pub fn to_json(&self) -> Value {
        self.numbers().map(|text| text.parse().map_or(Value::String(text), Value::Number)).collect()
    }
}

impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}]", self.numbers().collect::<Vec<_>>().join(", "))
    }
}

/// What a buffer or a set holds.
pub(crate) enum Contents {
    Buffer(Array),
    Set(npz::Arrays),
}

impl Contents {
    pub fn save(&self, file: &Path) -> Result<()> {
        match self {
            Self::Buffer(array) => npy::write(file, array),
            Self::Set(arrays) => npz::write(file, arrays),
        }
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::Buffer(array) => array.to_json(),
            Self::Set(arrays) => arrays.iter().map(|(_, array)| array.to_json()).collect(),
        }
    }

    /// A set's members follow each other in one row.
    pub fn into_array(self) -> Array {
        let arrays = match self {
            Self::Buffer(array) => return array,
            Self::Set(arrays) => arrays,
        };
        let mut scalars = arrays.iter().map(|(_, array)| array.scalar);
        let scalar = scalars.next().filter(|&first| scalars.all(|other| other == first));
        let scalar = scalar.unwrap_or(Scalar::U8);
        let bytes: Vec<_> = arrays.into_iter().flat_map(|(_, array)| array.bytes).collect();
        Array { scalar, shape: vec![bytes.len() / scalar.size()], bytes }
    }
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Buffer(array) => array.fmt(f),
            Self::Set(arrays) => {
                let each: Vec<_> = arrays.iter().map(|(_, array)| array.to_string()).collect();
                write!(f, "[{}]", each.join(", "))
            }
        }
    }
}

/// Changes the number of bytes in each row, by cutting them off or adding zeros.
pub(crate) fn resize_rows(bytes: &[u8], from: usize, to: usize) -> Vec<u8> {
    let rows = bytes.chunks_exact(from);
    rows.flat_map(|row| row.iter().copied().chain(std::iter::repeat(0)).take(to)).collect()
}
