//! Spells out what OpenCL 1.2 has no word for. The emitters take nothing else.
//!
//! Copies become loads and stores, pointers in memory become integers, and an image or sampler that
//! is only known at run time becomes a branch over the kernel's arguments.

use super::Error;
use crate::ir::{
    Access, Builder, Function, ImageOp, Inst, Module, Op, Opcode, Parameter, Scalar, Space, StdOp,
    Ty, Value, rewrite,
};

/// A copy of more pieces than this becomes a loop.
const MAX_UNROLLED: u64 = 16;

/// Nothing may simplify the result, since promotion would give pointers their types back.
pub fn legalize(
    module: &Module,
    function: &Function,
    parameters: &[Parameter],
) -> Result<Function, Error> {
    let mut legal = rewrite(module, function, &mut |builder: &mut Builder, inst: &Inst| {
        let args = &inst.args;
        Ok(Some(match inst.op {
            Op::Forget => Value::VOID,
            Op::Copy(access) => copy(builder, args[0], args[1], args[2], access),
            Op::Load(_) if inst.ty.space().is_some() || inst.ty.scalar() == Scalar::Bool => {
                let bits = builder.emit(inst.op.clone(), in_memory(inst.ty), [args[0]]);
                builder.reinterpret(bits, inst.ty)
            }
            Op::Store(_) => {
                let bits = builder.reinterpret(args[1], in_memory(builder.ty(args[1])));
                builder.emit(inst.op.clone(), Ty::Void, [args[0], bits])
            }
            Op::Atomic(_) if builder.ty(args[0]) == Ty::PRIVATE => {
                return Err(builder.unsupported("an atomic operation on private memory"));
            }
            Op::Std(StdOp::printf, _) => {
                let is_literal = |&arg: &Value| matches!(arg, Value::Global(_, Space::Constant));
                if !args.first().is_some_and(is_literal) {
                    return Err(
                        builder.unsupported("a `printf` format that is not a string literal")
                    );
                }
                return Ok(None);
            }
            Op::Image(..) => image(builder, inst, parameters)?,
            _ => return Ok(None),
        }))
    })?;
    forward_shared_cases(&mut legal);
    Ok(legal)
}

/// LLVM 15's translator cannot read a switch with two edges to one block that has phis.
fn forward_shared_cases(function: &mut Function) {
    for block in 0..function.blocks.len() {
        let Some(&last) = function.blocks[block].last() else { continue };
        let Op::Switch(default, cases) = function.insts[last].op.clone() else { continue };
        for target in function.successors(block) {
            let edges = cases.iter().filter(|case| case.1 == target).count();
            if edges + usize::from(default == target) > 1 && function.phis(target).next().is_some()
            {
                let (jump, forward) =
                    (function.add(Op::Jump(target), Ty::Void, Vec::new()), function.blocks.len());
                function.blocks.push(vec![jump]);
                function.insts[last]
                    .op
                    .retarget(|next| if next == target { forward } else { next });
                function.move_edges(block, forward);
            }
        }
    }
}

fn in_memory(ty: Ty) -> Ty {
    match ty {
        Ty::Ptr(_) => Ty::U64,
        Ty::Num(Scalar::Bool, lanes) => Ty::int(8).with_lanes(lanes),
        _ => ty,
    }
}

fn copy(builder: &mut Builder, to: Value, from: Value, size: Value, access: Access) -> Value {
    let piece = size
        .constant()
        .map_or(1, |size| 1 << (size | u64::from(access.align) | 16).trailing_zeros());
    let ty = if piece > 4 { Ty::U32.with_lanes(piece as u8 / 4) } else { Ty::int(piece as u8 * 8) };
    let access = Access { align: piece as u32, ..access };
    let copy_piece = |builder: &mut Builder, offset: Value| {
        let (source, target) = (builder.advance(from, offset), builder.advance(to, offset));
        let value = builder.emit(Op::Load(access), ty, [source]);
        builder.emit(Op::Store(access), Ty::Void, [target, value]);
    };
    if let Some(size) = size.constant().filter(|size| size / piece <= MAX_UNROLLED) {
        (0..size / piece).for_each(|index| copy_piece(builder, Value::u64(index * piece)));
        return Value::VOID;
    }
    let (before, header, body, done) =
        (builder.block, builder.new_block(), builder.new_block(), builder.new_block());
    builder.jump(header);
    builder.block = header;
    let phi = builder.function.insts.len();
    let offset = builder.append(Op::Phi(vec![before]), Ty::U64, vec![Value::u64(0)]);
    let more = builder.compare(Opcode::ULessThan, offset, size);
    builder.append(Op::Branch(body, done), Ty::Void, vec![more]);
    builder.block = body;
    copy_piece(builder, offset);
    let next = builder.binary(Opcode::IAdd, offset, Value::u64(piece));
    builder.function.add_incoming(phi, body, next);
    builder.jump(header);
    builder.block = done;
    Value::VOID
}

fn image(builder: &mut Builder, inst: &Inst, parameters: &[Parameter]) -> Result<Value, Error> {
    let Op::Image(op, image) = inst.op else { return Ok(Value::VOID) };
    let handles = |wanted: &dyn Fn(&Parameter) -> bool| -> Vec<u64> {
        (0..)
            .zip(parameters)
            .filter(|(_, parameter)| wanted(parameter))
            .map(|(index, _)| index)
            .collect()
    };
    let images =
        handles(&|parameter| matches!(parameter, Parameter::Image(other) if *other == image));
    let samplers = [
        handles(&|parameter| matches!(parameter, Parameter::Sampler)),
        builder.module.samplers.clone(),
    ]
    .concat();
    builder.choose(inst.args[0], &images, inst.ty, |builder, image| {
        let mut args = inst.args.clone();
        args[0] = Value::u64(image);
        if op != ImageOp::Sample {
            return Ok(builder.append(inst.op.clone(), inst.ty, args));
        }
        builder.choose(inst.args[1], &samplers, inst.ty, |builder, sampler| {
            args[1] = Value::u64(sampler);
            Ok(builder.append(inst.op.clone(), inst.ty, args.clone()))
        })
    })
}
