//! The rules of the OpenCL 1.2 SPIR-V environment that spirv-val does not check.

use rspirv::binary::Disassemble;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{MemorySemantics, Op, Scope, StorageClass};

use crate::index::Index;

const ORDERS: MemorySemantics = MemorySemantics::ACQUIRE
    .union(MemorySemantics::RELEASE)
    .union(MemorySemantics::ACQUIRE_RELEASE)
    .union(MemorySemantics::SEQUENTIALLY_CONSISTENT);

pub(super) fn check(index: &Index) -> Result<(), String> {
    for instruction in index.module.all_inst_iter() {
        if let Some(rule) = broken_rule(index, instruction) {
            return Err(format!("in OpenCL 1.2 {rule}: {}", instruction.disassemble()));
        }
    }
    Ok(())
}

fn broken_rule(index: &Index, instruction: &Instruction) -> Option<&'static str> {
    let follows = |scope, order| has_scope_and_order(index, instruction, scope, order);
    match instruction.class.opcode {
        Op::ControlBarrier | Op::MemoryBarrier => {
            (!follows(Scope::Workgroup, MemorySemantics::SEQUENTIALLY_CONSISTENT))
                .then_some("a barrier has Workgroup scope and is SequentiallyConsistent")
        }
        _ if instruction.class.opname.starts_with("Atomic") => {
            (!follows(Scope::Device, MemorySemantics::empty()))
                .then_some("an atomic has Device scope and is Relaxed")
        }
        Op::Variable => instruction
            .operands
            .starts_with(&[Operand::StorageClass(StorageClass::CrossWorkgroup)])
            .then_some("there are no program-scope variables in global memory"),
        _ => None,
    }
}

fn has_scope_and_order(
    index: &Index,
    instruction: &Instruction,
    scope: Scope,
    order: MemorySemantics,
) -> bool {
    instruction.operands.iter().enumerate().all(|(position, operand)| {
        let value = index.constant(instruction, position);
        match operand {
            Operand::IdScope(_) => value == Some(scope as u64),
            Operand::IdMemorySemantics(_) => {
                value.is_some_and(|bits| bits as u32 & ORDERS.bits() == order.bits())
            }
            _ => true,
        }
    })
}
