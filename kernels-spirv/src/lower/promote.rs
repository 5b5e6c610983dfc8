//! Takes private variables apart into SSA values, one for each leaf.
//!
//! That needs every access to have a constant offset and to match leaves. A frozen variable gives
//! up the loads that do, and stays in memory for the rest.

use std::ops::Range;

use super::Error;
use crate::ir::{
    Access, BlockId, Builder, Cfg, Function, Inst, InstId, Module, Op, Shape, Ty, Value, rewrite,
};

/// Larger variables are left to the driver: every copy of one would be spelled out.
const MAX_LEAVES: usize = 160;

pub fn promote(module: &Module, function: &Function) -> Result<Function, Error> {
    let mut function = rewrite(
        module,
        function,
        &mut Splitter { source: function, whole: promotable(function, true) },
    )?;
    let whole = promotable(&function, false);
    Renamer::new(&function, whole).run(&mut function);
    Ok(function)
}

/// The variable that `pointer` is in, and the leaves that `size` bytes from there cover exactly.
fn covered(function: &Function, pointer: Value, size: u64) -> Option<(usize, Range<usize>)> {
    let (Value::Var(var), Some(offset)) = function.base_of(pointer) else { return None };
    let shape = &function.vars[var as usize];
    let boundary = |offset: u64| match shape
        .leaves
        .binary_search_by_key(&offset, |leaf| u64::from(leaf.offset))
    {
        Err(end) if end > 0 && offset == u64::from(shape.size) => Some(end),
        found => found.ok(),
    };
    Some((var as usize, boundary(offset)?..boundary(offset.checked_add(size)?)?))
}

/// The variable and leaf that a load or store accesses.
fn accessed_leaf(function: &Function, inst: &Inst) -> Option<(usize, usize)> {
    let ty = match inst.op {
        Op::Load(Access { volatile: false, .. }) => inst.ty,
        Op::Store(Access { volatile: false, .. }) => function.type_of(inst.args[1]),
        _ => return None,
    };
    let (var, leaves) = covered(function, inst.args[0], ty.size().into())?;
    (leaves.len() == 1).then_some((var, leaves.start))
}

fn copied_leaves(function: &Function, inst: &Inst, side: usize) -> Option<(usize, Range<usize>)> {
    let Op::Copy(Access { volatile: false, .. }) = inst.op else { return None };
    covered(function, inst.args[side], inst.args[2].constant()?)
}

fn promotable(function: &Function, allow_copies: bool) -> Vec<bool> {
    let mut whole: Vec<_> = function
        .vars
        .iter()
        .map(|shape| shape.frozen || shape.leaves.len() <= MAX_LEAVES)
        .collect();
    for (_, inst) in function.iter() {
        for (position, &arg) in inst.args.iter().enumerate() {
            if let (Value::Var(var), _) = function.base_of(arg) {
                whole[var as usize] &= match inst.op {
                    Op::PtrAdd | Op::Cast | Op::Forget => true,
                    Op::Copy(_) => {
                        allow_copies && copied_leaves(function, inst, position).is_some()
                    }
                    _ => position == 0 && accessed_leaf(function, inst).is_some(),
                };
            }
        }
    }
    whole
}

/// Turns copies into loads and stores, and gives every access its leaf's type.
struct Splitter<'a> {
    source: &'a Function,
    whole: Vec<bool>,
}

impl crate::ir::Rewrite for Splitter<'_> {
    fn inst(
        &mut self,
        builder: &mut Builder,
        old: InstId,
        inst: &Inst,
    ) -> Result<Option<Value>, Error> {
        let (source, old) = (self.source, &self.source.insts[old]);
        let wanted = |var: usize| self.whole[var] || source.vars[var].frozen;
        if let Some((var, leaf)) = accessed_leaf(source, old).filter(|&(var, _)| wanted(var)) {
            let ty = source.vars[var].leaves[leaf].ty;
            return Ok(Some(if let Op::Load(_) = inst.op {
                let value = builder.emit(inst.op.clone(), ty, [inst.args[0]]);
                builder.reinterpret(value, inst.ty)
            } else {
                let value = builder.reinterpret(inst.args[1], ty);
                builder.emit(inst.op.clone(), Ty::Void, [inst.args[0], value])
            }));
        }
        let side = (0..2)
            .filter_map(|side| copied_leaves(source, old, side))
            .find(|(var, _)| wanted(*var));
        let (Some((var, leaves)), Op::Copy(access)) = (side, &inst.op) else { return Ok(None) };
        let leaves = &source.vars[var].leaves[leaves];
        for leaf in leaves {
            let offset = leaf.offset - leaves[0].offset;
            let value = builder.load(leaf.ty, inst.args[1], access.align, offset);
            builder.store(value, inst.args[0], access.align, offset);
        }
        Ok(Some(Value::VOID))
    }
}

/// Builds SSA form with phis on iterated dominance frontiers. A slot is one leaf of one variable.
struct Renamer {
    whole: Vec<bool>,
    slot_types: Vec<Ty>,
    /// The slot that each load or store accesses.
    slots: Vec<Option<usize>>,
    cfg: Cfg,
    dominators: Vec<BlockId>,
}

impl Renamer {
    fn new(function: &Function, whole: Vec<bool>) -> Self {
        let (mut first_slots, mut slot_types) = (Vec::new(), Vec::new());
        for (shape, &whole) in function.vars.iter().zip(&whole) {
            let Shape { leaves, frozen, .. } = &**shape;
            first_slots.push((whole || *frozen).then_some(slot_types.len()));
            slot_types.extend(leaves.iter().filter(|_| whole || *frozen).map(|leaf| leaf.ty));
        }
        let (mut slots, mut whole) = (vec![None; function.insts.len()], whole);
        // An access that a split copy has only just made may not have its leaf's type yet.
        let mut matches = Vec::new();
        for (id, inst) in function.iter() {
            if let Some((var, leaf)) = accessed_leaf(function, inst) {
                let ty = inst.args.get(1).map_or(inst.ty, |&value| function.type_of(value));
                let fits = ty == function.vars[var].leaves[leaf].ty;
                whole[var] &= fits;
                matches
                    .extend(first_slots[var].filter(|_| fits).map(|first| (id, var, first + leaf)));
            }
        }
        for (id, var, slot) in matches {
            slots[id] = (whole[var] || function.vars[var].frozen).then_some(slot);
        }
        let cfg = Cfg::new(function);
        Self { whole, slot_types, slots, dominators: cfg.dominators(), cfg }
    }

    /// For each block, its new phis and their slots.
    fn place_phis(&self, function: &mut Function) -> Vec<Vec<(usize, InstId)>> {
        let mut stores = vec![Vec::new(); self.slot_types.len()];
        let mut crosses_blocks = vec![false; self.slot_types.len()];
        let mut frontiers = vec![Vec::new(); function.blocks.len()];
        for &block in &self.cfg.order {
            for (id, slot) in
                function.blocks[block].iter().filter_map(|&id| Some((id, self.slots[id]?)))
            {
                match function.insts[id].op {
                    _ if stores[slot].last() == Some(&block) => {}
                    Op::Load(_) => crosses_blocks[slot] = true,
                    _ => stores[slot].push(block),
                }
            }
            for mut runner in self.cfg.predecessors[block].iter().copied() {
                while runner != self.dominators[block] && frontiers[runner].last() != Some(&block) {
                    frontiers[runner].push(block);
                    runner = self.dominators[runner];
                }
            }
        }
        let mut phis: Vec<Vec<(usize, InstId)>> = vec![Vec::new(); function.blocks.len()];
        for (slot, mut pending) in
            stores.into_iter().enumerate().filter(|(slot, _)| crosses_blocks[*slot])
        {
            while let Some(block) = pending.pop() {
                for &join in &frontiers[block] {
                    if phis[join].last().is_none_or(|last| last.0 != slot) {
                        phis[join].push((
                            slot,
                            function.add(Op::Phi(Vec::new()), self.slot_types[slot], Vec::new()),
                        ));
                        pending.push(join);
                    }
                }
            }
        }
        phis
    }

    fn run(self, function: &mut Function) {
        let phis = self.place_phis(function);
        let mut children = vec![Vec::new(); function.blocks.len()];
        self.cfg.order[1..].iter().for_each(|&block| children[self.dominators[block]].push(block));
        let mut current: Vec<_> = self.slot_types.iter().map(|&ty| Value::Undef(ty)).collect();
        let mut replacements = vec![None; function.insts.len()];
        let mut history: Vec<(usize, Value)> = Vec::new();
        let mut pending = vec![(function.entry, 0)];
        while let Some((block, depth)) = pending.pop() {
            history.drain(depth..).rev().for_each(|(slot, earlier)| current[slot] = earlier);
            for &(slot, phi) in &phis[block] {
                history.push((slot, std::mem::replace(&mut current[slot], Value::Inst(phi))));
            }
            for &id in &function.blocks[block] {
                let inst = &function.insts[id];
                match (&inst.op, self.slots[id]) {
                    (Op::Load(_), Some(slot)) => replacements[id] = Some(current[slot]),
                    (_, Some(slot)) => {
                        history.push((slot, std::mem::replace(&mut current[slot], inst.args[1])))
                    }
                    _ => {}
                }
                if matches!(inst.op, Op::Store(_) | Op::Forget)
                    && matches!(function.base_of(inst.args[0]).0, Value::Var(var) if self.whole[var as usize])
                {
                    replacements[id] = Some(Value::VOID);
                }
            }
            for &next in &self.cfg.successors[block] {
                phis[next]
                    .iter()
                    .for_each(|&(slot, phi)| function.add_incoming(phi, block, current[slot]));
            }
            pending.extend(children[block].iter().map(|&child| (child, history.len())));
        }
        for (block, phis) in function.blocks.iter_mut().zip(phis) {
            block.splice(..0, phis.into_iter().map(|(_, phi)| phi));
        }
        function.substitute(&replacements);
    }
}
