//! Replaces the cases of a switch that only compute values by selections among those.
//!
//! Such cases are what is left of launch sites once they share one push. A GPU would run those that
//! its lanes take one after another.

use crate::ir::{BlockId, Builder, Cfg, Function, InstId, Module, Op, Opcode, Value};

/// Fewer cases cost little as they are, and longer arms too much if every lane runs them all.
const FEWEST_CASES: usize = 4;
const LONGEST_CASE: usize = 12;

/// Where `block` leads, if any lane can run it without harm.
fn exit_of_arm(function: &Function, cfg: &Cfg, block: BlockId) -> Option<BlockId> {
    use Opcode::{SDiv, SMod, SRem, UDiv, UMod};
    let (&last, body) = function.blocks[block].split_last()?;
    let is_harmless = |&id: &InstId| match function.insts[id].op {
        Op::Pure(opcode) => !matches!(opcode, SDiv | SMod | SRem | UDiv | UMod),
        ref op => matches!(op, Op::Convert { .. } | Op::Construct | Op::Extract(_) | Op::PtrToInt),
    };
    let Op::Jump(exit) = function.insts[last].op else { return None };
    let is_arm = cfg.predecessors[block].len() == 1 && body.len() <= LONGEST_CASE;
    (is_arm && body.iter().all(is_harmless)).then_some(exit)
}

pub fn flatten(module: &Module, function: Function) -> Function {
    let (cfg, mut builder) = (Cfg::new(&function), Builder::new(module, function));
    for &block in &cfg.order {
        let function = &builder.function;
        let Some(&switch) = function.blocks[block].last() else { continue };
        let Op::Switch(default, cases) = &function.insts[switch].op else { continue };
        let exit = |arm| exit_of_arm(function, &cfg, arm).filter(|_| arm != *default);
        let Some(merge) = cases.iter().find_map(|&(_, arm)| exit(arm)) else { continue };
        let arms =
            Vec::from_iter(cases.iter().copied().filter(|&(_, arm)| exit(arm) == Some(merge)));
        if arms.len() >= FEWEST_CASES {
            join_arms(&mut builder, switch, &arms, merge);
        }
    }
    builder.function
}

/// Sends the cases of `arms` to one new block, which runs them all.
fn join_arms(builder: &mut Builder, switch: InstId, arms: &[(u64, BlockId)], merge: BlockId) {
    let (joined, selector) = (builder.new_block(), builder.function.insts[switch].args[0]);
    builder.block = joined;
    for &(_, arm) in arms {
        let blocks = &mut builder.function.blocks;
        let end = blocks[arm].len() - 1;
        let body = Vec::from_iter(blocks[arm].drain(..end));
        blocks[joined].extend(body);
    }
    let is_case = |&(case, _): &(u64, BlockId)| {
        builder.compare(Opcode::IEqual, selector, Value::Const(builder.ty(selector), case))
    };
    let conditions = Vec::from_iter(arms.iter().map(is_case));
    for phi in Vec::from_iter(builder.function.phis(merge)) {
        let first = builder.lanes(builder.function.incoming(phi, arms[0].1));
        let mut lanes = first.clone();
        for (&(_, arm), &condition) in arms.iter().zip(&conditions).skip(1) {
            let values = builder.lanes(builder.function.incoming(phi, arm));
            for (index, value) in
                values.into_iter().enumerate().filter(|&(index, value)| value != first[index])
            {
                lanes[index] = builder.select(condition, value, lanes[index]);
            }
        }
        let value = builder.join_lanes(lanes);
        builder.function.add_incoming(phi, joined, value);
    }
    builder.jump(merge);
    let is_joined = |target| arms.iter().any(|&(_, arm)| arm == target);
    builder.function.insts[switch]
        .op
        .retarget(|target| if is_joined(target) { joined } else { target });
}
