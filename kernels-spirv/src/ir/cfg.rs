//! The control-flow graph: order, dominators and loops.

use super::function::Blocks;
use super::{BlockId, Function};

const UNREACHED: usize = usize::MAX;

pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<BlockId>,
    /// Each block's place in `order`.
    pub rank: Vec<usize>,
    pub successors: Vec<Blocks>,
    /// Only the reachable ones.
    pub predecessors: Vec<Blocks>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let successors: Vec<_> = (0..count).map(|block| function.successors(block)).collect();
        let (mut order, mut seen) = (Vec::new(), vec![false; count]);
        let mut path = vec![(function.entry, successors[function.entry].iter().rev())];
        seen[function.entry] = true;
        while let Some((block, rest)) = path.last_mut() {
            match rest.find(|&&next| !seen[next]) {
                Some(&next) => {
                    seen[next] = true;
                    path.push((next, successors[next].iter().rev()));
                }
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        let (mut rank, mut predecessors) = (vec![UNREACHED; count], vec![Blocks::new(); count]);
        for (position, &block) in order.iter().enumerate() {
            rank[block] = position;
            successors[block].iter().for_each(|&next| predecessors[next].push(block));
        }
        Self { order, rank, successors, predecessors }
    }

    /// Edges that lead backwards in `order`, as source and target.
    pub fn back_edges(&self) -> impl Iterator<Item = (BlockId, BlockId)> {
        self.order.iter().flat_map(move |&from| {
            let backwards = move |&&to: &&BlockId| self.rank[to] <= self.rank[from];
            self.successors[from].iter().filter(backwards).map(move |&to| (from, to))
        })
    }

    /// Each block's immediate dominator; the entry's is itself.
    pub fn dominators(&self) -> Vec<BlockId> {
        let mut parent = vec![UNREACHED; self.rank.len()];
        parent[self.order[0]] = self.order[0];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let known = self.predecessors[block]
                    .iter()
                    .copied()
                    .filter(|&from| parent[from] != UNREACHED);
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        if self.rank[a] > self.rank[b] { a = parent[a] } else { b = parent[b] }
                    }
                    a
                });
                let common = common.unwrap_or(UNREACHED);
                changed |= std::mem::replace(&mut parent[block], common) != common;
            }
        }
        parent
    }

    /// For each block, whether no path reaches an end of the function without it.
    pub fn on_every_path(&self) -> Vec<bool> {
        // In `order`, a path gets past a block only through it or by an edge that jumps over it.
        let (mut result, mut reach) = (vec![false; self.rank.len()], 0);
        for (position, &block) in self.order.iter().enumerate() {
            result[block] = reach <= position;
            let furthest = self.successors[block].iter().map(|&next| self.rank[next]).max();
            reach = reach.max(furthest.unwrap_or(usize::MAX));
        }
        result
    }

    /// Whether every loop has a single way in.
    pub fn is_reducible(&self) -> bool {
        if self.back_edges().next().is_none() {
            return true;
        }
        let parent = self.dominators();
        self.back_edges().all(|(from, to)| self.dominates(&parent, to, from))
    }

    /// Whether every way to the reachable `block` passes `dominator`. `parent` is [`Self::dominators`].
    pub fn dominates(&self, parent: &[BlockId], dominator: BlockId, mut block: BlockId) -> bool {
        while self.rank[dominator] != 0 && self.rank[block] > self.rank[dominator] {
            block = parent[block];
        }
        self.rank[dominator] == 0 || block == dominator
    }

    /// How many loops each block is in. A loop with several ways in may count blocks before it.
    pub fn loop_depths(&self) -> Vec<u32> {
        let mut edges: Vec<_> = self.back_edges().collect();
        edges.sort_unstable_by_key(|&(_, header)| header);
        let (mut depths, mut counted_for) =
            (vec![0; self.rank.len()], vec![UNREACHED; self.rank.len()]);
        for (latch, header) in edges {
            let mut pending = vec![latch, header];
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut counted_for[block], header) != header {
                    depths[block] += 1;
                    pending.extend(self.predecessors[block].iter().filter(|_| block != header));
                }
            }
        }
        depths
    }
}
