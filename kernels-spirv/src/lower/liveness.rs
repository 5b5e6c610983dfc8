//! What is still needed at the start of chosen blocks.

use rustc_hash::FxHashMap;

use crate::ir::{BlockId, Cfg, Function, InstId, Op, Value};

pub struct Liveness<'a> {
    function: &'a Function,
    cfg: Cfg,
    /// The blocks of interest, each with its place in the results.
    points: FxHashMap<BlockId, usize>,
}

impl<'a> Liveness<'a> {
    pub fn new(function: &'a Function, points: impl Iterator<Item = BlockId>) -> Self {
        Self { function, cfg: Cfg::new(function), points: points.zip(0..).collect() }
    }

    /// For each point, the keys that are live there. `uses[key]` are the blocks that need the key on
    /// entry, and `defines(key, block)` ends the search backwards.
    fn search(
        &self,
        uses: Vec<Vec<BlockId>>,
        defines: impl Fn(usize, BlockId) -> bool,
    ) -> Vec<Vec<usize>> {
        let (mut live, mut seen) =
            (vec![Vec::new(); self.points.len()], vec![usize::MAX; self.function.blocks.len()]);
        for (key, mut pending) in uses.into_iter().enumerate() {
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut seen[block], key) != key {
                    self.points.get(&block).into_iter().for_each(|&point| live[point].push(key));
                    pending.extend(
                        self.cfg.predecessors[block].iter().filter(|&&from| !defines(key, from)),
                    );
                }
            }
        }
        live
    }

    fn placed(&self) -> impl Iterator<Item = (BlockId, InstId)> {
        self.cfg
            .order
            .iter()
            .flat_map(|&block| self.function.blocks[block].iter().map(move |&id| (block, id)))
    }

    /// The instructions whose results are live at each point.
    pub fn values(&self) -> Vec<Vec<InstId>> {
        let insts = &self.function.insts;
        let (mut home, mut uses) = (vec![0; insts.len()], vec![Vec::new(); insts.len()]);
        self.placed().for_each(|(block, id)| home[id] = block);
        for (block, id) in self.placed() {
            for (index, used) in insts[id]
                .args
                .iter()
                .enumerate()
                .filter_map(|(index, arg)| Some((index, arg.inst()?)))
            {
                let block = if let Op::Phi(from) = &insts[id].op { from[index] } else { block };
                uses[used].extend((block != home[used]).then_some(block));
            }
        }
        self.search(uses, |id, block| home[id] == block)
    }

    /// The variables whose contents may be read after each point.
    pub fn variables(&self) -> Vec<Vec<usize>> {
        let count = self.function.vars.len();
        let (mut uses, mut forgotten) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for (block, id) in self.placed() {
            let inst = &self.function.insts[id];
            for (index, &arg) in inst.args.iter().enumerate() {
                let (Value::Var(var), _) = self.function.base_of(arg) else { continue };
                let var = var as usize;
                match inst.op {
                    Op::Forget => forgotten[var].push(block),
                    Op::PtrAdd | Op::Store(_) | Op::Copy(_) if index == 0 => {}
                    _ if forgotten[var].last() == Some(&block) => {}
                    _ => uses[var].push(block),
                }
            }
        }
        self.search(uses, |var, block| forgotten[var].contains(&block))
    }
}
