//! The header of a .npy file, which is a Python literal.

use std::collections::HashMap;

use npyz::NpyHeader;

/// Brackets in brackets. The parser's time doubles with each.
const MAX_NESTING: usize = 12;
/// More than NumPy writes for a record of a thousand fields.
const MAX_BYTES: usize = 1 << 16;

/// Headers by their bytes. Parsing one takes far longer than reading a small array, and the many
/// arrays of an archive have few different ones.
#[derive(Default)]
pub(crate) struct Headers(HashMap<Vec<u8>, NpyHeader>);

impl Headers {
    /// Takes the header off the front of `file`.
    pub(super) fn take(&mut self, file: &mut &[u8]) -> Option<&NpyHeader> {
        let (start, length) = match *file.get(6..)? {
            [1, _, a, b, ..] => (10, usize::from(u16::from_le_bytes([a, b]))),
            [_, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
            _ => return None,
        };
        let bytes = file.split_off(..start + length).filter(|_| length <= MAX_BYTES)?;
        if !self.0.contains_key(bytes) {
            let header = [&bytes[..start], tamed(&bytes[start..])?.as_bytes()].concat();
            self.0.insert(bytes.to_vec(), NpyHeader::from_reader(&header[..]).ok()?);
        }
        self.0.get(bytes)
    }
}

/// The literal without what NumPy writes and npyz cannot read: Latin-1 in the names of fields, and
/// Python 2's `3L`. None if npyz would hang on it, or overflow.
fn tamed(literal: &[u8]) -> Option<String> {
    let (mut text, mut quote, mut escapes, mut depth) = (String::new(), None, false, 0_usize);
    for &byte in literal {
        let is_escaped = std::mem::replace(&mut escapes, false);
        match (quote, byte) {
            (None, b'\'' | b'"') => quote = Some(byte),
            _ if is_escaped => {}
            (Some(_), b'\\') => escapes = true,
            (Some(open), _) if open == byte => quote = None,
            (None, b'(' | b'[' | b'{') => depth = Some(depth + 1).filter(|&n| n <= MAX_NESTING)?,
            (None, b')' | b']' | b'}') => depth = depth.checked_sub(1)?,
            _ => {}
        }
        let is_dropped = !byte.is_ascii() || (quote.is_none() && byte == b'L');
        text.push(if is_dropped { ' ' } else { byte.into() });
    }
    let shape = text.rsplit_once("shape")?.1.split(')').next()?;
    let mut lengths = shape.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok());
    lengths.try_fold(1_u64, |count, length: u64| count.checked_mul(length.max(1)))?;
    Some(text)
}
