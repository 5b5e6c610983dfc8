//! The repair of copies of an empty struct, whose size of zero SPIR-V forbids.

use rspirv::dr::{Instruction, Module};
use rspirv::spirv::Op;
use rustc_hash::FxHashSet;

use crate::index::{Index, id_operand};

const SIZE: usize = 2;

pub(super) fn remove_empty_copies(module: &mut Module) {
    let size = |copy: &Instruction| {
        id_operand(copy, SIZE).filter(|_| copy.class.opcode == Op::CopyMemorySized)
    };
    let index = Index::new(module);
    let empty = module.all_inst_iter().filter(|copy| index.constant(copy, SIZE) == Some(0));
    let zeros: FxHashSet<_> = empty.filter_map(size).collect();
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        block.instructions.retain(|copy| size(copy).is_none_or(|size| !zeros.contains(&size)));
    }
}
