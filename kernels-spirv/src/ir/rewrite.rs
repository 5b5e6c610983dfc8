//! Copies a function's code through a set of hooks. Most passes are such a copy.
//!
//! Copying folds constants, skips the blocks that a constant branch cuts off and merges
//! straight-line blocks, so every pass cleans up after the one before.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::{BlockId, Builder, Cfg, Function, Inst, InstId, Leaf, Module, Op, Shape, Ty, Value};
use crate::limits::INSTRUCTIONS;
use crate::lower::Error;

pub trait Rewrite {
    /// The new type of everything that had type `ty`.
    fn retype(&self, ty: Ty) -> Ty {
        ty
    }

    /// A replacement for one use of an operand that no instruction defines.
    fn operand(&mut self, _builder: &mut Builder, _old: Value) -> Option<Value> {
        None
    }

    /// Builds what replaces instruction `old`, or returns `None` to keep it. `inst` has the new
    /// operands and type. Phis and terminators do not come here.
    fn inst(
        &mut self,
        _builder: &mut Builder,
        _old: InstId,
        _inst: &Inst,
    ) -> Result<Option<Value>, Error> {
        Ok(None)
    }

    fn phi_type(&self, _old: InstId, ty: Ty) -> Ty {
        self.retype(ty)
    }

    /// Adapts a phi's operand to the phi's new type.
    fn incoming(&mut self, _builder: &mut Builder, value: Value, _ty: Ty) -> Value {
        value
    }
}

impl<F: FnMut(&mut Builder, &Inst) -> Result<Option<Value>, Error>> Rewrite for F {
    fn inst(
        &mut self,
        builder: &mut Builder,
        _old: InstId,
        inst: &Inst,
    ) -> Result<Option<Value>, Error> {
        self(builder, inst)
    }
}

/// A copy of `function` made through `hooks`.
pub fn rewrite(
    module: &Module,
    function: &Function,
    hooks: &mut impl Rewrite,
) -> Result<Function, Error> {
    let params: Vec<_> = function.params.iter().map(|&ty| hooks.retype(ty)).collect();
    let mut builder = Builder::new(module, Function::new(params, hooks.retype(function.returns)));
    let result = copy_body(&mut builder, function, &function.arguments(), hooks)?;
    Ok(builder.finish(result))
}

/// Inlines `function` where `builder` stands, and returns its result.
pub fn copy_body(
    builder: &mut Builder,
    function: &Function,
    args: &[Value],
    hooks: &mut dyn Rewrite,
) -> Result<Value, Error> {
    let cfg = Cfg::new(function);
    let mut targets: Vec<Target> = function.blocks.iter().map(|_| Target::default()).collect();
    if cfg.is_reducible() {
        cfg.back_edges().for_each(|(_, header)| targets[header].open = true);
    } else {
        cfg.order.iter().for_each(|&block| targets[block].open = cfg.predecessors[block].len() > 1);
    }
    let mut copy = Copy {
        function,
        args,
        hooks,
        values: function.insts.iter().map(|inst| Value::Undef(inst.ty)).collect(),
        vars: vec![None; function.vars.len()],
        targets,
        pending: BinaryHeap::new(),
        returns: Vec::new(),
    };
    copy.block(builder, &cfg, function.entry)?;
    while let Some(Reverse(rank)) = copy.pending.pop() {
        copy.enter(builder, cfg.order[rank]);
        copy.block(builder, &cfg, cfg.order[rank])?;
    }
    if let [(block, result)] = copy.returns[..] {
        builder.block = block;
        return Ok(result);
    }
    let exit = builder.new_block();
    for &(block, _) in &copy.returns {
        builder.block = block;
        builder.jump(exit);
    }
    builder.block = exit;
    Ok(builder.phi(copy.hooks.retype(function.returns), copy.returns))
}

/// The copy of one block.
#[derive(Default)]
struct Target {
    block: Option<BlockId>,
    /// More edges may arrive after it has been copied.
    open: bool,
    entered: bool,
    /// The edges so far, each with a value for every phi.
    edges: Vec<(BlockId, Vec<Value>)>,
}

struct Copy<'a> {
    function: &'a Function,
    args: &'a [Value],
    hooks: &'a mut dyn Rewrite,
    values: Vec<Value>,
    vars: Vec<Option<Value>>,
    targets: Vec<Target>,
    pending: BinaryHeap<Reverse<usize>>,
    returns: Vec<(BlockId, Value)>,
}

impl Copy<'_> {
    fn value(&mut self, builder: &mut Builder, old: Value) -> Value {
        if let Value::Inst(id) = old {
            return self.values[id];
        }
        self.hooks.operand(builder, old).unwrap_or_else(|| match old {
            Value::Param(index) => self.args[index as usize],
            Value::Var(index) => *self.vars[index as usize].get_or_insert_with(|| {
                builder.var(retyped(&self.function.vars[index as usize], self.hooks))
            }),
            Value::Const(ty, bits) => Value::Const(self.hooks.retype(ty), bits),
            Value::Undef(ty) => Value::Undef(self.hooks.retype(ty)),
            _ => old,
        })
    }

    /// Moves the builder to the start of the copy of `old`, and gives its phis their values.
    fn enter(&mut self, builder: &mut Builder, old: BlockId) {
        let target = &mut self.targets[old];
        target.entered = true;
        builder.block = target.block.unwrap_or(builder.block);
        if let ([(from, _)], false) = (&target.edges[..], target.open) {
            let function = &mut builder.function;
            if function.blocks[*from]
                .pop_if(|last| matches!(function.insts[*last].op, Op::Jump(_)))
                .is_some()
            {
                builder.block = *from;
            }
        }
        for (index, phi) in self.function.phis(old).enumerate() {
            let ty = self.hooks.phi_type(phi, self.function.insts[phi].ty);
            let incoming = target.edges.iter().map(|(from, values)| (*from, values[index]));
            self.values[phi] = if target.open {
                let (blocks, values): (_, Vec<_>) = incoming.unzip();
                builder.append(Op::Phi(blocks), ty, values)
            } else {
                builder.phi(ty, incoming.collect())
            };
        }
    }

    fn block(&mut self, builder: &mut Builder, cfg: &Cfg, old: BlockId) -> Result<(), Error> {
        for &id in &self.function.blocks[old] {
            let source = &self.function.insts[id];
            if matches!(source.op, Op::Phi(_)) {
                continue;
            }
            if source.at.line != 0 {
                builder.at = source.at;
            }
            // Here, since any pass may turn one instruction into many.
            if builder.function.insts.len() > INSTRUCTIONS {
                let what =
                    format!("a kernel of more than {INSTRUCTIONS} instructions after inlining");
                return Err(builder.unsupported(what));
            }
            let args = source.args.iter().map(|&arg| self.value(builder, arg)).collect();
            let inst = Inst {
                op: source.op.clone(),
                ty: self.hooks.retype(source.ty),
                args,
                at: builder.at,
            };
            if inst.op.is_terminator() {
                self.leave(builder, cfg, old, inst);
            } else {
                let replacement = self.hooks.inst(builder, id, &inst)?;
                self.values[id] =
                    replacement.unwrap_or_else(|| builder.emit(inst.op, inst.ty, inst.args));
            }
        }
        Ok(())
    }

    fn leave(&mut self, builder: &mut Builder, cfg: &Cfg, old: BlockId, inst: Inst) {
        let Inst { mut op, mut args, .. } = inst;
        self.function.avoid_dead_ends(&mut op);
        let taken = match (&op, args.first().and_then(|selector| selector.constant())) {
            (Op::Return, _) => return self.returns.push((builder.block, args[0])),
            (Op::Branch(..) | Op::Switch(..), _) if let [only] = op.successors()[..] => Some(only),
            (Op::Branch(yes, no), Some(condition)) => Some(if condition != 0 { *yes } else { *no }),
            (Op::Switch(default, cases), Some(selector)) => {
                Some(cases.iter().find(|case| case.0 == selector).map_or(*default, |case| case.1))
            }
            _ => None,
        };
        if let Some(to) = taken {
            (op, args) = (Op::Jump(to), Default::default());
        }
        for next in op.successors() {
            let mut values = Vec::new();
            for phi in self.function.phis(next) {
                let value = self.value(builder, self.function.incoming(phi, old));
                let ty = self.hooks.phi_type(phi, self.function.insts[phi].ty);
                values.push(self.hooks.incoming(builder, value, ty));
            }
            let target = &mut self.targets[next];
            if target.entered {
                for (phi, value) in
                    self.function.phis(next).filter_map(|phi| self.values[phi].inst()).zip(values)
                {
                    builder.function.add_incoming(phi, builder.block, value);
                }
                continue;
            }
            target.edges.push((builder.block, values));
            if target.block.is_none() {
                target.block = Some(builder.new_block());
                self.pending.push(Reverse(cfg.rank[next]));
            }
        }
        op.retarget(|next| self.targets[next].block.unwrap_or(next));
        builder.append(op, Ty::Void, args);
    }
}

fn retyped(shape: &Arc<Shape>, hooks: &dyn Rewrite) -> Arc<Shape> {
    if shape.leaves.iter().all(|leaf| hooks.retype(leaf.ty) == leaf.ty) {
        return shape.clone();
    }
    let leaves =
        shape.leaves.iter().map(|leaf| Leaf { ty: hooks.retype(leaf.ty), ..*leaf }).collect();
    Arc::new(Shape { leaves, ..**shape })
}
