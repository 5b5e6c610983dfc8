//! The two forms of a lowered kernel.

pub mod c;
pub mod spirv;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::ir::{BlockId, Cfg, Function, Op, Space, StdOp, Ty, Value};

/// The constant variables that `function` refers to.
fn constants(function: &Function) -> BTreeSet<u32> {
    let args = function.iter().flat_map(|(_, inst)| &inst.args);
    args.filter_map(|arg| {
        if let Value::Global(index, Space::Constant) = arg { Some(*index) } else { None }
    })
    .collect()
}

/// The loop headers that say how to unroll their loops.
fn unroll_hints(function: &Function, cfg: &Cfg) -> FxHashMap<BlockId, Option<u32>> {
    let hint = |&id: &usize| {
        if let Op::Unroll(count) = function.insts[id].op { Some(count) } else { None }
    };
    cfg.back_edges()
        .filter_map(|(_, header)| Some((header, function.blocks[header].iter().find_map(hint)?)))
        .collect()
}

/// What the pointer operand of an OpenCL.std instruction with this result type points to.
fn std_pointee(op: StdOp, result: Ty) -> Ty {
    use StdOp::*;
    match op {
        fract | modf | sincos => result,
        frexp | lgamma_r | remquo => Ty::U32.with_lanes(result.lanes()),
        printf => Ty::int(8),
        _ => Ty::Num(crate::ir::Scalar::Float(16), 1),
    }
}
