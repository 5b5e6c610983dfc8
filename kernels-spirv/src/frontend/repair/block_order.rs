//! The repair of the order of blocks, which LLVM 15 does not keep when it optimises.

use std::collections::BTreeSet;

use rspirv::dr::Function;
use rustc_hash::FxHashMap;

use crate::index::successors;

/// Moves each block after one that branches to it, and so after its dominators. Blocks that are
/// in such an order already stay in it, except that unreachable ones go last.
pub(super) fn put_dominators_first(function: &mut Function) {
    let labels = function.blocks.iter().map(|block| block.label_id());
    let positions: FxHashMap<_, _> = labels.zip(0..).collect();
    let mut unplaced: Vec<_> = function.blocks.drain(..).map(Some).collect();
    let mut reached = BTreeSet::from([0_usize]);
    while let Some(position) = reached.pop_first() {
        if let Some(block) = unplaced.get_mut(position).and_then(Option::take) {
            reached.extend(successors(&block).filter_map(|label| positions.get(&Some(label))));
            function.blocks.push(block);
        }
    }
    function.blocks.extend(unplaced.into_iter().flatten());
}
