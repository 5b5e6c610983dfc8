//! Arrays on the host, as files and printed output see them.

use clspawn::signature::Scalar;
use serde_json::Value;

use crate::number;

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

/// Changes the number of bytes in each row, by cutting them off or adding zeros.
pub(crate) fn resize_rows(bytes: &[u8], from: usize, to: usize) -> Vec<u8> {
    let rows = bytes.chunks_exact(from);
    rows.flat_map(|row| row.iter().copied().chain(std::iter::repeat(0)).take(to)).collect()
}
