//! From words to rspirv's data representation.

use rspirv::binary::{Consumer, ParseAction, parse_words};
use rspirv::dr::{Instruction, Loader, Module, ModuleHeader, Operand};
use rspirv::spirv::{Op, Word};
use rustc_hash::FxHashSet;

use crate::{Error, words};

/// One of SPIR-V's universal limits. It leaves room for new ids.
const MAX_ID_BOUND: Word = 0x3f_ffff;

/// Parses a module in which no id is defined twice.
///
/// rspirv misreads an `OpSpecConstantOp` whose operation has a variable number of operands, such
/// as an access chain. It is therefore shown the bare operation, which is wrapped again afterwards.
pub fn parse(spirv: &[u32]) -> Result<Module, Error> {
    let (header, instructions) = words::split(spirv)?;
    let mut unwrapped = header.to_vec();
    let mut was_wrapped = Vec::with_capacity(instructions.len());
    for instruction in instructions {
        let wrapped = instruction.opcode() == Some(Op::SpecConstantOp);
        was_wrapped.push(wrapped);
        match *instruction.0 {
            _ if !wrapped => unwrapped.extend(instruction.0),
            [first, result_type, result, operation @ ..=0xffff, ref operands @ ..]
                if operation != Op::SpecConstantOp as u32 =>
            {
                let length = (first >> 16) - 1;
                unwrapped.extend([length << 16 | operation, result_type, result]);
                unwrapped.extend(operands);
            }
            _ => return Err(Error::invalid("an OpSpecConstantOp names no operation")),
        }
    }
    let mut consumer = Rewrapper { loader: Loader::new(), was_wrapped: was_wrapped.into_iter() };
    parse_words(&unwrapped, &mut consumer).map_err(Error::invalid)?;
    let module = consumer.loader.module();
    check_ids(&module).map(|()| module)
}

fn check_ids(module: &Module) -> Result<(), Error> {
    let bound =
        module.header.as_ref().map(|header| header.bound).filter(|&bound| bound <= MAX_ID_BOUND);
    let bound = bound.ok_or_else(|| Error::invalid("it has too many ids"))?;
    let (mut ids, mut seen) =
        (module.all_inst_iter().filter_map(|i| i.result_id), FxHashSet::default());
    match ids.find(|&id| id >= bound || !seen.insert(id)) {
        Some(id) => Err(Error::invalid(format!("%{id} is defined twice, or is past the bound"))),
        None => Ok(()),
    }
}

struct Rewrapper {
    loader: Loader,
    was_wrapped: std::vec::IntoIter<bool>,
}

impl Consumer for Rewrapper {
    fn initialize(&mut self) -> ParseAction {
        self.loader.initialize()
    }

    fn finalize(&mut self) -> ParseAction {
        self.loader.finalize()
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        self.loader.consume_header(header)
    }

    fn consume_instruction(&mut self, mut instruction: Instruction) -> ParseAction {
        if self.was_wrapped.next() == Some(true) {
            let Instruction { class, result_type, result_id, mut operands } = instruction;
            operands.insert(0, Operand::LiteralSpecConstantOpInteger(class.opcode));
            instruction = Instruction::new(Op::SpecConstantOp, result_type, result_id, operands);
        }
        self.loader.consume_instruction(instruction)
    }
}
