//! Repairs of constants and program-scope variables.

use rspirv::dr::{Builder, Instruction, Module, Operand};
use rspirv::spirv::{Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::index::id_operand;

const FUNCTION_CLASS: Operand = Operand::StorageClass(StorageClass::Function);

/// `CLK_NULL_EVENT` comes out as a cast from an integer.
pub(super) fn make_null_handles_constant(module: &mut Module) {
    let globals = module.types_global_values.iter();
    let handles =
        globals.filter(|ty| matches!(ty.class.opcode, Op::TypeDeviceEvent | Op::TypeQueue));
    let handles: Vec<_> = handles.map(|ty| ty.result_id).collect();
    let constants: FxHashSet<_> =
        module.types_global_values.iter().filter_map(|c| c.result_id).collect();
    let is_null = |cast: &mut Instruction| {
        let source = cast.operands.last().and_then(Operand::id_ref_any);
        matches!(cast.class.opcode, Op::Bitcast | Op::ConvertUToPtr | Op::SpecConstantOp)
            && handles.contains(&cast.result_type)
            && source.is_some_and(|source| constants.contains(&source))
    };
    let null = |cast: &Instruction| {
        Instruction::new(Op::ConstantNull, cast.result_type, cast.result_id, vec![])
    };
    for global in &mut module.types_global_values {
        if is_null(global) {
            *global = null(global);
        }
    }
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        let casts = block.instructions.extract_if(.., is_null);
        module.types_global_values.extend(casts.map(|cast| null(&cast)));
    }
}

/// LLVM 15 puts a variable's address in an `OpConstantComposite`, which takes only true constants.
pub(super) fn cast_addresses_in_composites(builder: &mut Builder) {
    let mut variable_types = FxHashMap::default();
    let mut specialised = FxHashSet::default();
    for mut global in std::mem::take(&mut builder.module_mut().types_global_values) {
        if matches!(global.class.opcode, Op::ConstantComposite | Op::SpecConstantComposite) {
            for part in global.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
                if let Some(&ty) = variable_types.get(part) {
                    *part = cast_constant(builder, *part, ty);
                    specialised.insert(*part);
                }
            }
            let mut parts = global.operands.iter().filter_map(Operand::id_ref_any);
            if parts.any(|part| specialised.contains(&part)) {
                let Instruction { result_type, result_id, operands, .. } = global;
                global =
                    Instruction::new(Op::SpecConstantComposite, result_type, result_id, operands);
            }
        }
        match global.class.opcode {
            Op::Variable => variable_types.extend(global.result_id.zip(Some(global.result_type))),
            Op::SpecConstantOp | Op::SpecConstantComposite => specialised.extend(global.result_id),
            _ => {}
        }
        builder.module_mut().types_global_values.push(global);
    }
}

/// LLVM 15 keeps the value of a compound literal in a private variable at program scope.
pub(super) fn move_private_constants_into_functions(builder: &mut Builder) {
    let is_private = |global: &mut Instruction| {
        global.class.opcode == Op::Variable && global.operands.first() == Some(&FUNCTION_CLASS)
    };
    let globals = &mut builder.module_mut().types_global_values;
    for variable in globals.extract_if(.., is_private).collect::<Vec<_>>() {
        let Some(old) = variable.result_id else { continue };
        let module = builder.module_mut();
        module.debug_names.retain(|name| id_operand(name, 0) != Some(old));
        module.annotations.retain(|decoration| id_operand(decoration, 0) != Some(old));
        for entry_point in &mut module.entry_points {
            entry_point.operands.retain(|operand| *operand != Operand::IdRef(old));
        }
        for position in 0..module.functions.len() {
            let new = builder.id();
            let function = &mut builder.module_mut().functions[position];
            let operands = function.all_inst_iter_mut().flat_map(|user| &mut user.operands);
            let uses = operands.filter_map(Operand::id_ref_any_mut).filter(|id| **id == old);
            if uses.map(|id| *id = new).count() > 0 {
                let copy = Instruction { result_id: Some(new), ..variable.clone() };
                function
                    .blocks
                    .iter_mut()
                    .take(1)
                    .for_each(|entry| entry.instructions.insert(0, copy.clone()));
            }
        }
    }
}

/// LLVM 19 writes `&table[1][2]` as a step in bytes from a base that it leaves a pointer to the
/// table, so that the step would be in whole tables.
pub(super) fn cast_bases_of_byte_offsets(builder: &mut Builder) {
    let mut types = FxHashMap::default();
    for mut global in std::mem::take(&mut builder.module_mut().types_global_values) {
        if let [
            Operand::LiteralSpecConstantOpInteger(Op::PtrAccessChain | Op::InBoundsPtrAccessChain),
            Operand::IdRef(base),
            _step,
        ] = global.operands.as_mut_slice()
            && types.get(base) != Some(&global.result_type)
        {
            *base = cast_constant(builder, *base, global.result_type);
        }
        types.extend(global.result_id.zip(Some(global.result_type)));
        builder.module_mut().types_global_values.push(global);
    }
}

fn cast_constant(builder: &mut Builder, constant: Word, ty: Option<Word>) -> Word {
    let operands =
        vec![Operand::LiteralSpecConstantOpInteger(Op::Bitcast), Operand::IdRef(constant)];
    let id = builder.id();
    let cast = Instruction::new(Op::SpecConstantOp, ty, Some(id), operands);
    builder.module_mut().types_global_values.push(cast);
    id
}
