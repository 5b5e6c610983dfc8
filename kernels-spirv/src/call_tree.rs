//! Refuses a kernel that inlining would blow up, before anything is inlined.
//!
//! Sixty functions that each call the one before twice are 2^60 copies. Lowering would only find
//! that by making millions of them, and a driver on the native path never.

use std::collections::hash_map::Entry;

use rspirv::dr::{Function, Instruction};
use rspirv::spirv::{Op, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::index::{Index, id_operand};
use crate::limits::CALL_TREE_INSTRUCTIONS;
use crate::lower::Error;
use crate::native::enqueue::INVOKE;

pub(crate) fn check(index: &Index) -> Result<(), Error> {
    let code = index.module.all_inst_iter();
    let blocks: FxHashSet<_> = code.filter_map(launched).collect();
    let (sizes, successors) = (inlined_sizes(index), successors(index));
    for (name, kernel) in index.entry_points() {
        let Some(root) = kernel.def_id().filter(|id| !blocks.contains(id)) else { continue };
        let tasks = reachable(&successors, root)
            .into_iter()
            .filter(|id| *id == root || blocks.contains(id));
        if tasks.filter_map(|id| sizes.get(&id).copied()).fold(0, u64::saturating_add)
            > CALL_TREE_INSTRUCTIONS
        {
            let what = format!(
                "kernel `{name}`, whose calls expand to more than {CALL_TREE_INSTRUCTIONS} instructions,"
            );
            return Err(Error::Unsupported { place: index.place(kernel), what });
        }
    }
    Ok(())
}

fn called(instruction: &Instruction) -> Option<Word> {
    id_operand(instruction, 0).filter(|_| instruction.class.opcode == Op::FunctionCall)
}

fn launched(instruction: &Instruction) -> Option<Word> {
    id_operand(instruction, INVOKE).filter(|_| instruction.class.opcode == Op::EnqueueKernel)
}

fn code<'m>(index: &Index<'m>, function: Word) -> impl Iterator<Item = &'m Instruction> {
    let all = index.function(function).into_iter().flat_map(Function::all_inst_iter);
    all.filter(|instruction| instruction.class.opcode != Op::Line)
}

/// Each function's size with its calls inlined. Recursion, which lowering refuses, counts once.
fn inlined_sizes(index: &Index) -> FxHashMap<Word, u64> {
    let functions = index.module.functions.iter().filter_map(Function::def_id);
    let mut pending: Vec<_> = functions.map(|id| (id, false)).collect();
    let mut sizes = FxHashMap::default();
    while let Some((id, has_callees)) = pending.pop() {
        if has_callees {
            let size = |instruction| called(instruction).map_or(1, |callee| sizes[&callee]);
            sizes.insert(id, code(index, id).map(size).fold(0, u64::saturating_add));
        } else if let Entry::Vacant(size) = sizes.entry(id) {
            size.insert(1);
            pending.push((id, true));
            pending.extend(code(index, id).filter_map(called).map(|callee| (callee, false)));
        }
    }
    sizes
}

/// What each function calls or launches. Every block has an entry point, so this is asked often.
fn successors(index: &Index) -> FxHashMap<Word, Vec<Word>> {
    let of = |id| code(index, id).filter_map(|each| called(each).or(launched(each))).collect();
    index.module.functions.iter().filter_map(Function::def_id).map(|id| (id, of(id))).collect()
}

fn reachable(successors: &FxHashMap<Word, Vec<Word>>, root: Word) -> FxHashSet<Word> {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![root]);
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            pending.extend(successors.get(&id).into_iter().flatten());
        }
    }
    seen
}
