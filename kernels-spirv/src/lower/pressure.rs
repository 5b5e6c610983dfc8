//! A guess at the registers that a task needs.

use rustc_hash::FxHashSet;

use super::liveness::Liveness;
use crate::ir::{Function, Op, Value};

/// The most 32-bit words that are live at once, counting all of the private variables.
pub fn live_words(function: &Function) -> u32 {
    let live_in = Liveness::new(function, 0..function.blocks.len()).values();
    let words = |value| function.type_of(value).size().div_ceil(4);
    let mut most = 0;
    for (block, ids) in function.blocks.iter().enumerate() {
        let mut live = FxHashSet::default();
        for next in function.successors(block) {
            live.extend(live_in[next].iter().map(|&id| Value::Inst(id)));
            live.extend(function.phis(next).map(|phi| function.incoming(phi, block)));
        }
        live.retain(|value| !value.is_invariant());
        let mut now: u32 = live.iter().copied().map(words).sum();
        for &id in ids.iter().rev().filter(|&&id| !matches!(function.insts[id].op, Op::Phi(_))) {
            now -= if live.remove(&Value::Inst(id)) { words(Value::Inst(id)) } else { 0 };
            for &arg in function.insts[id].args.iter().filter(|arg| !arg.is_invariant()) {
                now += if live.insert(arg) { words(arg) } else { 0 };
            }
            most = most.max(now);
        }
    }
    function.vars.iter().fold(most, |sum, shape| sum.saturating_add(shape.size / 4))
}
