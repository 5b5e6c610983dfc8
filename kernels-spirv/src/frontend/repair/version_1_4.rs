//! Repairs of what LLVM 15's translator gets wrong when it may write SPIR-V 1.4.

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashSet;

/// It may say twice that an operation does not wrap.
pub(super) fn remove_repeated_decorations(module: &mut Module) {
    let mut seen = FxHashSet::default();
    module.annotations.retain(|annotation| match annotation.operands[..] {
        [
            Operand::IdRef(id),
            Operand::Decoration(kind @ (Decoration::NoSignedWrap | Decoration::NoUnsignedWrap)),
        ] => seen.insert((id, kind)),
        _ => true,
    });
}

/// The weak form has been withdrawn, and always meant the same.
pub(super) fn make_exchanges_strong(module: &mut Module) {
    let is_weak = |each: &&mut Instruction| each.class.opcode == Op::AtomicCompareExchangeWeak;
    for exchange in module.all_inst_iter_mut().filter(is_weak) {
        let operands = std::mem::take(&mut exchange.operands);
        *exchange = Instruction::new(
            Op::AtomicCompareExchange,
            exchange.result_type,
            exchange.result_id,
            operands,
        );
    }
}
