//! The repair of calls to `printf`.

use rspirv::dr::{Builder, Instruction, Module, Operand};
use rspirv::spirv::{Op, OpenclStd100Op, StorageClass, Word};
use rustc_hash::FxHashSet;

use crate::index::{Index, string_operand};

/// The position of the format among the operands of `printf`'s `OpExtInst`.
const FORMAT: usize = 2;

/// Since LLVM 17 the format is a pointer to an array of characters, not to the first of them.
pub(super) fn cast_printf_formats(builder: &mut Builder) {
    let calls = calls_with_array_formats(builder.module_ref());
    if calls.is_empty() {
        return;
    }
    let byte = builder.type_int(8, 0);
    let pointer = Some(builder.type_pointer(None, StorageClass::UniformConstant, byte));
    let mut ids = calls.iter().map(|_| builder.id()).collect::<Vec<_>>().into_iter();
    for block in builder.module_mut().functions.iter_mut().flat_map(|function| &mut function.blocks)
    {
        for mut instruction in std::mem::take(&mut block.instructions) {
            if instruction.result_id.is_some_and(|id| calls.contains(&id))
                && let Some(cast) = ids.next()
            {
                let format =
                    std::mem::replace(&mut instruction.operands[FORMAT], Operand::IdRef(cast));
                block.instructions.push(Instruction::new(
                    Op::Bitcast,
                    pointer,
                    Some(cast),
                    vec![format],
                ));
            }
            block.instructions.push(instruction);
        }
    }
}

fn calls_with_array_formats(module: &Module) -> FxHashSet<Word> {
    let index = Index::new(module);
    let printf = Operand::LiteralExtInstInteger(OpenclStd100Op::printf as u32);
    let calls = module.all_inst_iter().filter(|call| call.operands.get(1) == Some(&printf));
    let with_arrays = calls.filter_map(|call| {
        let set = string_operand(index.operand(call, 0)?, 0)?;
        let pointee = index.operand(index.type_of(index.operand(call, FORMAT)?)?, 1)?;
        call.result_id.filter(|_| set == "OpenCL.std" && pointee.class.opcode == Op::TypeArray)
    });
    with_arrays.collect()
}
