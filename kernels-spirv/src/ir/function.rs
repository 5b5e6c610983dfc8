//! Functions in SSA form.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{ImageOp, Machine, Op, Shape, Ty, Value};

pub type InstId = usize;
pub type BlockId = usize;
/// A block's neighbours.
pub type Blocks = SmallVec<[BlockId; 2]>;

/// A line of the user's source; line 0 if none is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    pub file: u32,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Ty,
    /// Nearly always few, and copied by every pass, so they are kept off the heap.
    pub args: SmallVec<[Value; 3]>,
    pub at: Location,
}

/// Each block lists its phis first and its terminator last. Instructions in no block are garbage.
#[derive(Clone, Debug)]
pub struct Function {
    pub params: Vec<Ty>,
    pub returns: Ty,
    pub vars: Vec<Arc<Shape>>,
    pub insts: Vec<Inst>,
    pub blocks: Vec<Vec<InstId>>,
    pub entry: BlockId,
}

impl Function {
    pub fn new(params: Vec<Ty>, returns: Ty) -> Self {
        let blocks = vec![Vec::new()];
        Self { params, returns, vars: Vec::new(), insts: Vec::new(), blocks, entry: 0 }
    }

    /// The parameters, as the arguments of a copy that has the same ones.
    pub fn arguments(&self) -> Vec<Value> {
        (0..self.params.len() as u32).map(Value::Param).collect()
    }

    pub fn type_of(&self, value: Value) -> Ty {
        match value {
            Value::Inst(id) => self.insts[id].ty,
            Value::Param(index) => self.params[index as usize],
            Value::Var(_) => Ty::PRIVATE,
            Value::Global(_, space) => Ty::Ptr(space),
            Value::Const(ty, _) | Value::Undef(ty) | Value::Arg(_, ty) => ty,
        }
    }

    pub fn definition(&self, value: Value) -> Option<&Inst> {
        value.inst().map(|id| &self.insts[id])
    }

    /// Every instruction that is in a block.
    pub fn iter(&self) -> impl Iterator<Item = (InstId, &Inst)> {
        self.blocks.iter().flatten().map(|&id| (id, &self.insts[id]))
    }

    pub fn size(&self) -> usize {
        self.blocks.iter().map(Vec::len).sum()
    }

    pub fn successors(&self, block: BlockId) -> Blocks {
        self.blocks[block].last().map(|&id| self.insts[id].op.successors()).unwrap_or_default()
    }

    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        self.blocks[block].iter().copied().take_while(|&id| matches!(self.insts[id].op, Op::Phi(_)))
    }

    /// Points the edges of a terminator that lead to `Unreachable` at one of its other targets. Left
    /// in, they are ways out of the kernel, which keep a GPU's lanes from coming together again.
    pub fn avoid_dead_ends(&self, terminator: &mut Op) {
        let is_dead = |block: BlockId| {
            self.blocks[block].first().is_some_and(|&id| self.insts[id].op == Op::Unreachable)
        };
        if let Some(alive) = terminator.successors().into_iter().rfind(|&block| !is_dead(block)) {
            terminator.retarget(|block| if is_dead(block) { alive } else { block });
        }
    }

    /// What `phi` receives from block `from`.
    pub fn incoming(&self, phi: InstId, from: BlockId) -> Value {
        let inst = &self.insts[phi];
        let Op::Phi(blocks) = &inst.op else { return Value::Undef(inst.ty) };
        let position = blocks.iter().position(|&block| block == from);
        position.map_or(Value::Undef(inst.ty), |position| inst.args[position])
    }

    pub fn add_incoming(&mut self, phi: InstId, from: BlockId, value: Value) {
        let inst = &mut self.insts[phi];
        if let Op::Phi(blocks) = &mut inst.op {
            blocks.push(from);
            inst.args.push(value);
        }
    }

    /// Tells the phis of `new`'s successors that what came from `old` now comes from `new`.
    pub fn move_edges(&mut self, old: BlockId, new: BlockId) {
        let phis =
            Vec::from_iter(self.successors(new).into_iter().flat_map(|next| self.phis(next)));
        for phi in phis {
            if let Op::Phi(blocks) = &mut self.insts[phi].op {
                blocks.iter_mut().filter(|from| **from == old).for_each(|from| *from = new);
            }
        }
    }

    /// The pointer that `pointer` is derived from by offsets and casts, and the offset if constant.
    pub fn base_of(&self, mut pointer: Value) -> (Value, Option<u64>) {
        let mut offset = Some(0u64);
        while let Some(inst) = self.definition(pointer) {
            match inst.op {
                Op::PtrAdd => {
                    offset = offset.zip(inst.args[1].constant()).map(|(a, b)| a.wrapping_add(b));
                }
                Op::Cast => {}
                _ => break,
            }
            pointer = inst.args[0];
        }
        (pointer, offset)
    }

    /// Drops each instruction that has a replacement, and makes its users take that instead.
    pub fn substitute(&mut self, replacements: &[Option<Value>]) {
        for block in &mut self.blocks {
            block.retain(|&id| replacements[id].is_none());
            for &id in block.iter() {
                self.insts[id].args.iter_mut().for_each(|arg| *arg = resolve(*arg, replacements));
            }
        }
    }

    /// Adds an instruction that is in no block yet.
    pub fn add(&mut self, op: Op, ty: Ty, args: impl IntoIterator<Item = Value>) -> InstId {
        self.insts.push(Inst { op, ty, args: args.into_iter().collect(), at: Location::default() });
        self.insts.len() - 1
    }

    /// Whether `inst` must run even if nothing uses its result.
    pub fn has_effect(&self, inst: &Inst) -> bool {
        use Op::*;
        match &inst.op {
            Pure(_) | Convert { .. } | Construct | Extract(_) | Phi(_) | Query(..) => false,
            PtrAdd | Cast | PtrToInt | IntToPtr | SpaceOf => false,
            Std(..) => inst.args.iter().any(|&arg| self.type_of(arg).space().is_some()),
            Load(access) => access.volatile,
            Image(op, _) => *op == ImageOp::Write,
            Machine(machine) => {
                !matches!(machine, self::Machine::Id(..) | self::Machine::LocalMemory)
            }
            _ => true,
        }
    }
}

/// What `value` has been replaced by, through any number of steps.
pub fn resolve(mut value: Value, replacements: &[Option<Value>]) -> Value {
    while let Some(next) = value.inst().and_then(|id| replacements[id]) {
        value = next;
    }
    value
}
