//! The clean-up between passes: promote variables, fold, and drop what is not needed.

use super::{Error, promote};
use crate::ir::{Builder, Function, Inst, Module, Op, Value, resolve, rewrite};

/// Each round can uncover work for the next, such as a variable whose address was in another.
const MAX_ROUNDS: usize = 12;

pub fn simplify(module: &Module, mut function: Function) -> Result<Function, Error> {
    for _ in 0..MAX_ROUNDS {
        let before = (function.size(), function.vars.len());
        function = promote::promote(module, &function)?;
        remove_trivial_phis(&mut function);
        remove_dead_code(&mut function);
        if (function.size(), function.vars.len()) == before {
            break;
        }
    }
    rewrite(module, &function, &mut |_: &mut Builder, _: &Inst| Ok(None))
}

fn remove_trivial_phis(function: &mut Function) {
    let mut replacements = vec![None; function.insts.len()];
    let phis: Vec<_> = function.iter().filter(|(_, inst)| matches!(inst.op, Op::Phi(_))).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &(id, phi) in &phis {
            let mut others = phi
                .args
                .iter()
                .map(|&arg| resolve(arg, &replacements))
                .filter(|&arg| arg != Value::Inst(id));
            let only = others.next().unwrap_or(Value::Undef(phi.ty));
            if replacements[id].is_none() && others.all(|other| other == only) {
                replacements[id] = Some(only);
                changed = true;
            }
        }
    }
    function.substitute(&replacements);
}

fn remove_dead_code(function: &mut Function) {
    let mut live = vec![false; function.insts.len()];
    let mut pending: Vec<_> =
        function.iter().filter(|(_, inst)| function.has_effect(inst)).map(|(id, _)| id).collect();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut live[id], true) {
            pending.extend(function.insts[id].args.iter().filter_map(|arg| arg.inst()));
        }
    }
    function.blocks.iter_mut().for_each(|block| block.retain(|&id| live[id]));
}
