//! Strips a root's direct kernel down to the user's own code and parameters, for long chains.
//!
//! The extra parameters add a tenth to the cost of a launch on NVIDIA's driver, and the branch for
//! the trial launch adds as much to a short kernel on PoCL.

use std::mem::offset_of;

use clspawn_cl_sources::layout::Launch;

use super::simplify::simplify;
use super::{Error, Extra};
use crate::ir::{Builder, Function, Inst, Module, Op, Parameter, Ty, Value, rewrite};

/// The words of a [`Launch`] that are the same for all whole ranges, by their offsets.
fn known_words(dimensions: u32) -> Vec<(usize, u32)> {
    let axes = |field: usize, first: u32| (first as usize..3).map(move |axis| field + 4 * axis);
    let left_out = axes(offset_of!(Launch, before), 0).chain(axes(offset_of!(Launch, after), 0));
    let unused = axes(offset_of!(Launch, size), dimensions);
    let words = left_out.map(|offset| (offset, 0)).chain(unused.map(|offset| (offset, 1)));
    words.chain([(offset_of!(Launch, dimensions), dimensions)]).collect()
}

/// Folds those words into `function`, and drops the `parameters` that it then no longer needs.
pub fn strip(
    module: &Module,
    function: &Function,
    dimensions: u32,
    parameters: &mut Vec<Parameter>,
) -> Result<Function, Error> {
    let (launch, known) = (Extra::Launch.value(parameters), known_words(dimensions));
    let function = rewrite(module, function, &mut |builder: &mut Builder, inst: &Inst| {
        if !matches!(inst.op, Op::Load(_)) || inst.ty != Ty::U32 {
            return Ok(None);
        }
        let place = builder.function.base_of(inst.args[0]);
        let word = known.iter().find(|&&(offset, _)| place == (launch, Some(offset as u64)));
        Ok(word.map(|&(_, value)| Value::u32(value)))
    })?;
    let function = simplify(module, function)?;

    let operands = function.iter().flat_map(|(_, inst)| &inst.args);
    let ends = operands.filter_map(|operand| match operand {
        Value::Arg(index, _) => Some(*index as usize + 1),
        _ => None,
    });
    let first_extra = parameters.len() - Extra::COUNT;
    let needed = ends.fold(first_extra, usize::max);
    if needed <= first_extra + 1 {
        parameters.truncate(needed);
    }
    Ok(function)
}
