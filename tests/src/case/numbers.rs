//! Lists of numbers, and counts written as arithmetic.

use anyhow::{Context, Result, ensure};
use clspawn_spirv::signature::Scalar;
use serde::{Deserialize, Serialize};

/// Numbers of one type, as the device stores them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Numbers {
    pub scalar: Scalar,
    pub bytes: Vec<u8>,
}

impl Numbers {
    /// Reads words such as `7`, `7x3` (three sevens) and `0..3` (0, 1 and 2).
    pub fn parse(scalar: Scalar, text: &str) -> Result<Self> {
        let mut bytes = Vec::new();
        for word in text.split_whitespace() {
            if let Some((first, end)) = word.split_once("..") {
                for value in first.parse::<i64>()?..end.parse()? {
                    bytes.extend(encode(scalar, &value.to_string())?);
                }
            } else {
                let (value, count) = word.split_once('x').unwrap_or((word, "1"));
                bytes.extend(encode(scalar, value)?.repeat(count.parse()?));
            }
        }
        ensure!(!bytes.is_empty(), "expected at least one number");
        Ok(Self { scalar, bytes })
    }

    pub fn elements(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.bytes.chunks(self.scalar.size())
    }

    /// One element as text.
    pub fn show(&self, element: &[u8]) -> String {
        let mut wide = [0; 8];
        wide[..element.len()].copy_from_slice(element);
        let (bits, spare) = (u64::from_le_bytes(wide), 64 - 8 * element.len());
        match self.scalar {
            Scalar::F32 => f32::from_bits(bits as u32).to_string(),
            Scalar::F64 => f64::from_bits(bits).to_string(),
            scalar if scalar.is_signed() => ((bits as i64) << spare >> spare).to_string(),
            _ => bits.to_string(),
        }
    }
}

fn encode(scalar: Scalar, text: &str) -> Result<Vec<u8>> {
    Ok(match scalar {
        Scalar::F32 => text.parse::<f32>()?.to_le_bytes().into(),
        Scalar::F64 => text.parse::<f64>()?.to_le_bytes().into(),
        _ => text.parse::<i128>()?.to_le_bytes()[..scalar.size()].into(),
    })
}

/// Evaluates integer arithmetic, which lets a file show where a count comes from.
pub fn count(text: &str) -> Result<u64> {
    let value = fasteval::ez_eval(text, &mut fasteval::EmptyNamespace);
    Ok(value.with_context(|| format!("`{text}` is not arithmetic"))? as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_and_ranges_expand() {
        let numbers = Numbers::parse(Scalar::I16, "-7x2 3..5 9").unwrap();
        let shown: Vec<_> = numbers.elements().map(|element| numbers.show(element)).collect();
        assert_eq!(shown, ["-7", "-7", "3", "4", "9"]);
    }
}
