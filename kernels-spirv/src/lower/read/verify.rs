//! Checks the types and the order of a user's code, which every pass relies on.
//!
//! spirv-val is not there when a bundle runs, and says little about device enqueue when it is.

use std::sync::Arc;

use super::operands::malformed;
use crate::ir::{
    BlockId, Cfg, Function, FunctionId, ImageOp, Inst, Module, Op, Opcode, Scalar, Space, Ty, Value,
};
use crate::lower::site::{FIRST_INPUT, RANGE_FIELDS};

/// Puts an error in the place of each body that is wrong.
pub fn user_functions(module: &mut Module) {
    for id in 0..module.functions.len() {
        let callable = &module.functions[id];
        if let (Some(Ok(body)), false) = (&callable.body, callable.in_runtime)
            && let Some(fault) = fault(module, body)
        {
            let error = malformed(format!("in `{}`, {fault}", callable.name));
            module.functions[id].body = Some(Err(error));
        }
    }
}

fn fault(module: &Module, function: &Function) -> Option<String> {
    let has_one_end = |block: &Vec<usize>| {
        block.iter().position(|&id| function.insts[id].op.is_terminator()).map(|at| at + 1)
            == Some(block.len())
    };
    if !function.blocks.iter().all(has_one_end) || function.params.contains(&Ty::Void) {
        return Some("a block has no end, or a parameter no type".to_owned());
    }
    if let Some((_, inst)) =
        function.iter().find(|(_, inst)| !is_well_typed(module, function, inst))
    {
        return Some(format!("{:?} has the wrong operands or type", inst.op));
    }
    (!is_in_order(function)).then(|| "a value is used where it may not be defined".to_owned())
}

/// Whether each definition dominates its uses. Within a block, the reader has seen to that.
fn is_in_order(function: &Function) -> bool {
    let (cfg, mut homes) = (Cfg::new(function), vec![0; function.insts.len()]);
    for (block, ids) in function.blocks.iter().enumerate() {
        ids.iter().for_each(|&id| homes[id] = block);
    }
    let parents = cfg.dominators();
    let is_known = |value: Value, at: BlockId| {
        value.inst().is_none_or(|id| cfg.dominates(&parents, homes[id], at))
    };
    cfg.order.iter().all(|&block| {
        function.blocks[block].iter().all(|&id| match &function.insts[id] {
            Inst { op: Op::Phi(from), .. } => cfg.predecessors[block].iter().all(|&before| {
                from.contains(&before) && is_known(function.incoming(id, before), before)
            }),
            inst => inst.args.iter().all(|&arg| is_known(arg, block)),
        })
    })
}

fn is_number(ty: Ty) -> bool {
    matches!(ty, Ty::Num(Scalar::Int(_) | Scalar::Float(_), _))
}

fn is_well_typed(module: &Module, function: &Function, inst: &Inst) -> bool {
    use Ty::{Num, Ptr};
    let (ty, args) = (inst.ty, Vec::from_iter(inst.args.iter().map(|&arg| function.type_of(arg))));
    let fits = |arg: &Value| !matches!(*arg, Value::Const(ty, bits) if bits > ty.mask());
    let body = |id: FunctionId| module.functions[id].body.clone().and_then(Result::ok);
    let all_are = |types: &[Ty], wanted: Ty| types.iter().all(|&each| each == wanted);
    inst.args.iter().all(fits)
        && match (&inst.op, &args[..]) {
            (Op::Return, &[result]) => result == function.returns,
            _ if args.contains(&Ty::Void) => false,
            (Op::Pure(opcode), _) => is_pure_well_typed(*opcode, ty, &args),
            (Op::Convert { .. }, &[from]) => {
                is_number(from) && is_number(ty) && from.lanes() == ty.lanes()
            }
            (Op::Std(..), [_, ..]) => ty == Ty::Void || is_number(ty),
            (Op::Construct, _) => args.len() == ty.lanes() as usize && all_are(&args, ty.element()),
            (Op::Extract(lane), &[from @ Num(_, lanes @ 2..)]) => {
                *lane < lanes.into() && ty == from.element()
            }
            (Op::PtrAdd, [Ptr(_), Ty::U64]) | (Op::Copy(_), [Ptr(_), Ptr(_), Ty::U64]) => true,
            (Op::Cast, &[from @ Ptr(_)]) => {
                ty.space().is_some() && [from, ty].contains(&Ty::GENERIC)
            }
            (Op::PtrToInt, [Ptr(_)]) | (Op::IntToPtr, [Ty::U64]) | (Op::SpaceOf, [Ty::GENERIC]) => {
                true
            }
            (Op::Load(_), [Ptr(_)]) => ty != Ty::Void,
            (Op::Store(_), [Ptr(_), _]) | (Op::Forget, [Ptr(_)]) => true,
            (Op::Atomic(_), [Ptr(_), values @ ..]) => {
                matches!(ty, Ty::U32 | Ty::U64) && all_are(values, ty)
            }
            (Op::Image(op, _), [Ty::U64, rest @ ..]) => {
                rest.iter().copied().all(is_number) && (*op == ImageOp::Write || is_number(ty))
            }
            (Op::Call(callee), _) => {
                body(*callee).is_none_or(|callee| callee.params == args && callee.returns == ty)
            }
            (Op::Enqueue(block), [Ty::U64, Ty::U32, Ty::U32, Ty::GENERIC, Ty::GENERIC, ..]) => {
                let [Ptr(_), _, sizes @ ..] = &args[FIRST_INPUT + RANGE_FIELDS..] else {
                    return false;
                };
                let takes_them = |block: Arc<Function>| matches!(&block.params[..], [Ty::GENERIC, locals @ ..] if locals.len() == sizes.len() && all_are(locals, Ptr(Space::Local)));
                all_are(sizes, Ty::U64) && body(*block).is_none_or(takes_them)
            }
            (Op::Phi(_), _) => ty != Ty::Void && all_are(&args, ty),
            (Op::Branch(..), [Ty::BOOL]) | (Op::Switch(..), [Num(Scalar::Int(_), 1)]) => true,
            (Op::Query(..) | Op::Unroll(_) | Op::Jump(_) | Op::Unreachable, []) => true,
            _ => false,
        }
}

fn is_pure_well_typed(opcode: Opcode, ty: Ty, args: &[Ty]) -> bool {
    use Opcode::*;
    let mask = |of: Ty| Ty::BOOL.with_lanes(of.lanes());
    match (opcode, args) {
        (Select, &[condition, yes, no]) => [Ty::BOOL, mask(ty)].contains(&condition) && yes == no,
        _ if args.iter().chain([&ty]).any(|ty| !matches!(ty, Ty::Num(..))) => false,
        (Bitcast, &[from]) => is_number(from) && is_number(ty) && from.size() == ty.size(),
        (Any | All, &[from]) => from == mask(from) && ty == Ty::BOOL,
        (Dot, &[a, b]) => a == b && ty == a.element(),
        (BitCount, &[from]) => from.lanes() == ty.lanes(),
        // Arithmetic, or else a comparison.
        (_, &[a] | &[a, _]) => args.last() == Some(&a) && [a, mask(a)].contains(&ty),
        _ => false,
    }
}
