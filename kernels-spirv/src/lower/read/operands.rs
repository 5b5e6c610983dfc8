//! Checked access to the operands of instructions that a user supplied.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Word;

use crate::lower::Error;

pub fn malformed(what: impl Into<String>) -> Error {
    Error::Malformed(what.into())
}

/// A construct that clspawn cannot lower. The function reader adds the line.
pub fn unsupported(what: impl Into<String>) -> Error {
    Error::Unsupported { place: None, what: what.into() }
}

pub trait Operands {
    fn fault(&self) -> Error;
    fn id(&self, index: usize) -> Result<Word, Error>;
    fn ids_from(&self, index: usize) -> impl Iterator<Item = Word>;
    fn literal(&self, index: usize) -> Result<u64, Error>;
    fn string(&self, index: usize) -> Option<&str>;
    fn result(&self) -> Result<Word, Error>;
    fn type_id(&self) -> Result<Word, Error>;
}

impl Operands for Instruction {
    fn fault(&self) -> Error {
        malformed(format!("Op{} has wrong operands", self.class.opname))
    }

    fn id(&self, index: usize) -> Result<Word, Error> {
        self.operands.get(index).and_then(Operand::id_ref_any).ok_or_else(|| self.fault())
    }

    fn ids_from(&self, index: usize) -> impl Iterator<Item = Word> {
        self.operands.iter().skip(index).filter_map(Operand::id_ref_any)
    }

    fn literal(&self, index: usize) -> Result<u64, Error> {
        match self.operands.get(index) {
            Some(&(Operand::LiteralBit32(bits) | Operand::LiteralExtInstInteger(bits))) => {
                Ok(bits.into())
            }
            // The parser takes every operand of an extended instruction for an id.
            Some(&Operand::IdRef(bits)) => Ok(bits.into()),
            Some(&Operand::LiteralBit64(bits)) => Ok(bits),
            _ => Err(self.fault()),
        }
    }

    fn string(&self, index: usize) -> Option<&str> {
        if let Operand::LiteralString(text) = self.operands.get(index)? { Some(text) } else { None }
    }

    fn result(&self) -> Result<Word, Error> {
        self.result_id.ok_or_else(|| self.fault())
    }

    fn type_id(&self) -> Result<Word, Error> {
        self.result_type.ok_or_else(|| self.fault())
    }
}
