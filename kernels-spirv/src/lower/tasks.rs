//! Finds the tasks: the root kernel, and every block that it can come to enqueue.
//!
//! A task is one function whose parameters are its inputs: the range, the offsets of its local
//! arguments, and each leaf of its block literal. Its local variables move into the arena.

use std::collections::BTreeSet;
use std::sync::Arc;

use clspawn_cl_sources::layout::TASK_NOTHING;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Error;
use super::inline::UserCode;
use super::plan::LOCAL_ALIGN;
use super::simplify::simplify;
use super::site::{self, DEFAULT_QUEUE, FIRST_INPUT, Field, RANGE_FIELDS};
use super::words::Packing;
use crate::ir::{
    Builder, Function, FunctionId, Inst, InstId, Kernel, Module, Op, Opcode, Parameter, Rewrite,
    Shape, Space, Ty, Value, rewrite,
};

/// A block literal starts with its size, its alignment and its function.
const LITERAL_HEADER: u32 = 16;

/// Where a task gets one of its inputs from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    Unused,
    /// Every launch passes this constant, or this argument of the root.
    Fixed(Value),
    /// From the launch record.
    Stored,
}

/// A task's local memory.
#[derive(Clone, Default)]
pub struct LocalLayout {
    offsets: FxHashMap<u32, u32>,
    /// Bytes of its variables.
    pub bytes: u32,
    pub align: u32,
    pub has_arguments: bool,
}

pub struct Task {
    pub function: Function,
    pub local: LocalLayout,
    pub inputs: Vec<Input>,
    /// Its number and traits, as the scheduler reads them.
    pub word: u32,
    /// Its code with the device's own barriers, for a group that fills a worker exactly.
    pub whole: Option<Function>,
    /// Whether several groups can run that side by side.
    pub shares_barriers: bool,
    /// Whether no work-item makes more than one launch.
    pub launches_once: bool,
    /// Where the stored inputs are in a record.
    pub packing: Packing,
}

impl LocalLayout {
    /// Lays out the local variables of all functions that `start` can call.
    fn new(module: &Module, start: FunctionId, has_arguments: bool) -> Self {
        let (mut variables, mut seen, mut pending) =
            (BTreeSet::new(), FxHashSet::default(), vec![start]);
        while let Some(function) = pending.pop() {
            let Some(Ok(body)) =
                module.functions[function].body.as_ref().filter(|_| seen.insert(function))
            else {
                continue;
            };
            for (_, inst) in body.iter() {
                pending.extend(if let Op::Call(callee) = inst.op { Some(callee) } else { None });
                variables.extend(inst.args.iter().filter_map(|arg| match arg {
                    Value::Global(index, Space::Local) => Some(*index),
                    _ => None,
                }));
            }
        }
        let mut layout = Self {
            has_arguments,
            align: if has_arguments { LOCAL_ALIGN } else { 1 },
            ..Self::default()
        };
        for index in variables {
            let shape = &module.globals[index as usize].shape;
            let offset = layout.bytes.next_multiple_of(shape.align);
            layout.offsets.insert(index, offset);
            (layout.bytes, layout.align) =
                (offset.saturating_add(shape.size).min(1 << 30), layout.align.max(shape.align));
        }
        layout
    }

    pub fn is_used(&self) -> bool {
        self.bytes != 0 || self.has_arguments
    }
}

fn in_arena(builder: &mut Builder, offset: Value) -> Value {
    let (arena, offset) =
        (builder.call("arena", Ty::Ptr(Space::Local), []), builder.resize(offset, Ty::U64));
    builder.advance(arena, offset)
}

/// A block that some site enqueues.
struct Block {
    function: FunctionId,
    literal: Arc<Shape>,
    local_arguments: usize,
    local: LocalLayout,
}

impl Block {
    fn captures(&self) -> impl Iterator<Item = (u32, Ty, Ty)> {
        // Only global memory outlives the launching item, so that is where a generic capture points.
        let passed = |ty| if ty == Ty::GENERIC { Ty::GLOBAL } else { ty };
        let leaves = self.literal.leaves.iter().filter(|leaf| leaf.offset >= LITERAL_HEADER);
        leaves.map(move |leaf| (leaf.offset, leaf.ty, passed(leaf.ty)))
    }

    fn body(&self, module: &Module) -> Result<Function, Error> {
        let offsets = std::iter::repeat_n(Ty::U32, self.local_arguments);
        let params =
            site::range_types().chain(offsets).chain(self.captures().map(|capture| capture.2));
        let mut builder = Builder::new(module, Function::new(params.collect(), Ty::Void));
        let mut params = (RANGE_FIELDS as u32..).map(Value::Param);
        let literal = builder.var(Shape { frozen: true, ..Shape::clone(&self.literal) });
        let mut args = vec![builder.emit(Op::Cast, Ty::GENERIC, [literal])];
        args.extend(
            params.by_ref().take(self.local_arguments).map(|offset| in_arena(&mut builder, offset)),
        );
        for ((offset, ty, passed), param) in self.captures().zip(params) {
            let value = if ty == passed { param } else { builder.emit(Op::Cast, ty, [param]) };
            builder.store(value, literal, self.literal.align, offset);
        }
        UserCode::default().call(&mut builder, self.function, &args)?;
        Ok(builder.finish(Value::VOID))
    }
}

fn root_body(module: &Module, root: &Kernel) -> Result<Function, Error> {
    // A parameter of a type that cannot be lowered is a fault of the function.
    module.functions[root.function].body.clone().transpose()?;
    let mut builder = Builder::new(module, Function::new(site::range_types().collect(), Ty::Void));
    let args = (0..).zip(&root.parameters).map(|(index, parameter)| match parameter {
        Parameter::Value(Ty::Ptr(Space::Local)) => {
            in_arena(&mut builder, Value::Arg(index, Ty::U32))
        }
        Parameter::Value(ty) => Value::Arg(index, *ty),
        Parameter::Struct(_) => Value::Arg(index, Ty::PRIVATE),
        Parameter::Image(_) | Parameter::Sampler => Value::u64(index.into()),
        Parameter::Queue => DEFAULT_QUEUE,
    });
    let args: Vec<_> = args.collect();
    UserCode::default().call(&mut builder, root.function, &args)?;
    Ok(builder.finish(Value::VOID))
}

/// Turns one task's `Enqueue`s into `Launch`es, and notes the blocks that are new.
struct Sites<'a> {
    blocks: &'a mut Vec<Block>,
    numbers: &'a mut FxHashMap<FunctionId, usize>,
    local: &'a LocalLayout,
}

impl Sites<'_> {
    fn literal_shape(builder: &Builder, literal: Value, size: Value) -> Result<Arc<Shape>, Error> {
        let size = size
            .constant()
            .ok_or_else(|| builder.unsupported("a block whose size is not constant"))?;
        let shape = match builder.function.base_of(literal) {
            (Value::Var(var), Some(0)) => builder.function.vars[var as usize].clone(),
            _ => Arc::new(Shape::array(
                Ty::U32,
                size.div_ceil(4).min(Shape::MAX_LEAVES as u64) as u32,
            )),
        };
        if shape.leaves.is_empty() || size > shape.size.into() {
            return Err(builder.unsupported(format!(
                "a block that captures more than {} values",
                Shape::MAX_LEAVES
            )));
        }
        Ok(shape)
    }

    /// The total local memory of a launch, and the offset of each local argument.
    fn local_offsets(
        builder: &mut Builder,
        variables: u32,
        sizes: &[Value],
    ) -> (Value, Vec<Value>) {
        let (mut end, mut any_empty) = (Value::u64(variables.into()), Value::zero(Ty::BOOL));
        let offsets = sizes.iter().map(|&size| {
            let padded = builder.binary(Opcode::IAdd, end, Value::u64((LOCAL_ALIGN - 1).into()));
            let start =
                builder.binary(Opcode::BitwiseAnd, padded, Value::u64(!u64::from(LOCAL_ALIGN - 1)));
            let size = site::saturate(builder, size);
            let empty = builder.compare(Opcode::IEqual, size, Value::u32(0));
            any_empty = builder.binary(Opcode::LogicalOr, any_empty, empty);
            let size = builder.resize(size, Ty::U64);
            end = builder.binary(Opcode::IAdd, start, size);
            builder.resize(start, Ty::U32)
        });
        let offsets = offsets.collect();
        let total = site::saturate(builder, end);
        (builder.select(any_empty, Value::u32(u32::MAX), total), offsets)
    }
}

impl Rewrite for Sites<'_> {
    fn operand(&mut self, builder: &mut Builder, old: Value) -> Option<Value> {
        let Value::Global(index, Space::Local) = old else { return None };
        Some(in_arena(builder, Value::u32(*self.local.offsets.get(&index)?)))
    }

    fn inst(
        &mut self,
        builder: &mut Builder,
        _: InstId,
        inst: &Inst,
    ) -> Result<Option<Value>, Error> {
        let Op::Enqueue(function) = inst.op else { return Ok(None) };
        let (head, rest) = inst.args.split_at(FIRST_INPUT + RANGE_FIELDS);
        let (literal, sizes) = (rest[0], &rest[2..]);
        if !self.numbers.contains_key(&function) {
            if self.blocks.len() + 1 == TASK_NOTHING as usize {
                return Err(
                    builder.unsupported(format!("a kernel with {TASK_NOTHING} different blocks"))
                );
            }
            let local = LocalLayout::new(builder.module, function, !sizes.is_empty());
            let literal = Self::literal_shape(builder, literal, rest[1])?;
            self.blocks.push(Block { function, literal, local_arguments: sizes.len(), local });
            self.numbers.insert(function, self.blocks.len());
        }
        let number = self.numbers[&function];
        let block = &self.blocks[number - 1];
        if block.local_arguments != sizes.len() {
            return Err(Error::Malformed(
                "one block is enqueued with different numbers of local sizes".into(),
            ));
        }
        let (total, offsets) = Self::local_offsets(builder, block.local.bytes, sizes);
        let mut args = [head, &offsets].concat();
        args[FIRST_INPUT + Field::LocalBytes as usize] = total;
        for (offset, ty, passed) in block.captures() {
            let value = builder.load(ty, literal, block.literal.align, offset);
            args.push(if ty == passed { value } else { builder.emit(Op::Cast, passed, [value]) });
        }
        Ok(Some(builder.append(Op::Launch(number), inst.ty, args)))
    }
}

/// The root kernel first.
pub fn discover(module: &Module, root: &Kernel) -> Result<Vec<Task>, Error> {
    let (mut tasks, mut blocks, mut numbers) =
        (Vec::new(), Vec::<Block>::new(), FxHashMap::default());
    while tasks.len() <= blocks.len() {
        let (body, local) = match tasks.len().checked_sub(1) {
            Some(index) => (blocks[index].body(module)?, blocks[index].local.clone()),
            None => {
                let is_local = |parameter: &Parameter| {
                    matches!(parameter, Parameter::Value(Ty::Ptr(Space::Local)))
                };
                (
                    root_body(module, root)?,
                    LocalLayout::new(module, root.function, root.parameters.iter().any(is_local)),
                )
            }
        };
        let mut sites = Sites { blocks: &mut blocks, numbers: &mut numbers, local: &local };
        let function = simplify(module, rewrite(module, &simplify(module, body)?, &mut sites)?)?;
        let inputs = vec![Input::Stored; function.params.len()];
        tasks.push(Task {
            function,
            local,
            inputs,
            word: 0,
            whole: None,
            shares_barriers: false,
            launches_once: false,
            packing: Packing::default(),
        });
    }
    Ok(tasks)
}
