//! SPIR-V as plain words, for the jobs that come before a module can be parsed.

use rspirv::spirv::{MAGIC_NUMBER, Op};

use crate::Error;

/// The number of words before the first instruction.
pub(crate) const HEADER_WORDS: usize = 5;

/// Whether `bytes` start like SPIR-V of either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// Reads the words of a SPIR-V file of either byte order.
pub fn from_bytes(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    let (words, rest) = bytes.as_chunks::<4>();
    if !is_spirv(bytes) {
        return Err(Error::invalid("it does not start with SPIR-V's magic number"));
    }
    if !rest.is_empty() {
        return Err(Error::invalid("its length is not a whole number of words"));
    }
    let little_endian = bytes.starts_with(&MAGIC_NUMBER.to_le_bytes());
    let decode = if little_endian { u32::from_le_bytes } else { u32::from_be_bytes };
    Ok(words.iter().copied().map(decode).collect())
}

/// The contents of a little-endian SPIR-V file.
pub fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// One instruction: its first word and its operands.
#[derive(Clone, Copy)]
pub(crate) struct RawInstruction<'a>(pub &'a [u32]);

impl RawInstruction<'_> {
    pub fn opcode(self) -> Option<Op> {
        Op::from_u32(self.0[0] & 0xffff)
    }

    /// The operand word at `index`, counting result type and result id.
    pub fn operand(self, index: usize) -> Option<u32> {
        self.0.get(1 + index).copied()
    }

    /// The string that starts at operand word `index`.
    pub fn string(self, index: usize) -> String {
        let bytes = to_bytes(self.0.get(1 + index..).unwrap_or_default());
        let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        String::from_utf8_lossy(text).into_owned()
    }
}

/// Splits a module into its header and its instructions.
pub(crate) fn split(module: &[u32]) -> Result<(&[u32], Vec<RawInstruction<'_>>), Error> {
    let cut_short = || Error::invalid("it is cut short");
    let (header, mut rest) = module.split_at_checked(HEADER_WORDS).ok_or_else(cut_short)?;
    let mut instructions = Vec::new();
    while let Some(first) = rest.first() {
        let length = (first >> 16) as usize;
        if length == 0 {
            return Err(Error::invalid("an instruction has no length"));
        }
        let (instruction, tail) = rest.split_at_checked(length).ok_or_else(cut_short)?;
        instructions.push(RawInstruction(instruction));
        rest = tail;
    }
    Ok((header, instructions))
}
