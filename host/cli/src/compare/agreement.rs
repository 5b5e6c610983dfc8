//! A user's kernel has no known answer, so each cell is checked against the first that finished.

use clspawn::signature::Scalar;

use crate::array::Array;
use crate::number;

#[derive(Default)]
pub(super) struct Agreement {
    first: Option<(String, Vec<(String, Array)>)>,
}

impl Agreement {
    /// How the buffers of the cell called `cell` differ from the first cell's, if they do.
    pub fn check(&mut self, cell: String, buffers: Vec<(String, Array)>) -> Option<String> {
        let Some((first, expected)) = &self.first else {
            self.first = Some((cell, buffers));
            return None;
        };
        buffers.iter().zip(expected).find_map(|((name, found), (_, expected))| {
            let index = first_difference(found, expected)?;
            let (found, expected) = (found.numbers().nth(index)?, expected.numbers().nth(index)?);
            Some(format!("{name}[{index}] is {found}, but {first} gave {expected}"))
        })
    }

    /// The cell that the others were checked against.
    pub fn reference(&self) -> Option<&str> {
        self.first.as_ref().map(|(cell, _)| cell.as_str())
    }
}

/// Devices may round and contract floating-point arithmetic differently, so those numbers may
/// differ by a share of their own size, or of the array's scale where terms cancelled.
fn first_difference(found: &Array, expected: &Array) -> Option<usize> {
    let scalar = expected.scalar;
    let mut pairs = found.bytes.chunks(scalar.size()).zip(expected.bytes.chunks(scalar.size()));
    let tolerance = match scalar {
        Scalar::F16 => 1e-2,
        Scalar::F32 => 1e-4,
        Scalar::F64 => 1e-10,
        _ => return pairs.position(|(found, expected)| found != expected),
    };
    let value = |bytes| number::to_f64(scalar, bytes);
    let sizes = expected.bytes.chunks(scalar.size()).map(|bytes| value(bytes).abs());
    // Capped, since buffers often hold FLT_MAX or infinity for "none".
    let floor = sizes.fold(0.0, f64::max).min(1.0);
    pairs.position(|(found, expected)| {
        let (found, expected) = (value(found), value(expected));
        let allowed = tolerance * expected.abs().max(floor);
        let is_close = expected.is_finite() && (found - expected).abs() <= allowed;
        !(is_close || found == expected || (found.is_nan() && expected.is_nan()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn array<T: bytemuck::Pod>(scalar: Scalar, numbers: &[T]) -> Array {
        Array { scalar, shape: vec![numbers.len()], bytes: bytemuck::cast_slice(numbers).into() }
    }

    #[test]
    fn floats_may_differ_by_rounding_only() {
        let floats = |numbers: [f32; 4]| array(Scalar::F32, &numbers);
        let expected = floats([1.0, f32::MAX, f32::NAN, f32::INFINITY]);
        let differs = |found| first_difference(&floats(found), &expected);
        assert_eq!(differs([1.000_001, f32::MAX, f32::NAN, f32::INFINITY]), None);
        assert_eq!(differs([1.01, f32::MAX, f32::NAN, f32::INFINITY]), Some(0));
        assert_eq!(differs([1.0, f32::MAX, 0.0, f32::INFINITY]), Some(2));
        assert_eq!(differs([1.0, f32::MAX, f32::NAN, 1.0]), Some(3));
    }

    #[test]
    fn a_difference_names_both_cells_values() {
        let buffers = |last| vec![("out".to_owned(), array(Scalar::U64, &[7, last]))];
        let mut agreement = Agreement::default();
        assert_eq!(agreement.check("A".into(), buffers(u64::MAX)), None);
        assert_eq!(agreement.check("B".into(), buffers(u64::MAX)), None);
        let difference = agreement.check("C".into(), buffers(u64::MAX - 1)).unwrap();
        assert_eq!(difference, format!("out[1] is {}, but A gave {}", u64::MAX - 1, u64::MAX));
    }
}
