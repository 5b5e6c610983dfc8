//! Builds the kernel: inlines the scheduler, answers its imports and puts the tasks inside it.

use clspawn_cl_sources::layout::{Area, Shared};

use super::inline;
use super::plan::QUAD;
use super::simplify::simplify;
use super::tasks::{Input, Task};
use super::words::{load_quads, store_quads};
use super::{Error, Plan};
use crate::ir::{
    Builder, Function, Inst, InstId, Machine, Module, Op, Opcode, Parameter, Rewrite, Shape, Space,
    Ty, Value, copy_body,
};

/// The parameters that follow the root kernel's.
#[derive(Clone, Copy, PartialEq)]
pub enum Extra {
    /// A `Launch` by value, or for a direct child a `Direct`.
    Launch,
    /// Two control blocks.
    Controls,
    /// A home for each worker.
    Homes,
    /// The pool of pages.
    Pages,
    /// The pool of cells.
    Cells,
    /// The program's variables.
    Data,
}

impl Extra {
    /// How many there are: the struct, and then only buffers.
    pub const COUNT: usize = Self::Data as usize + 1;

    pub(super) fn value(self, parameters: &[Parameter]) -> Value {
        let ty = if self == Self::Launch { Ty::PRIVATE } else { Ty::GLOBAL };
        Value::Arg((parameters.len() - Self::COUNT + self as usize) as u32, ty)
    }
}

/// The function of the runtime library that a kernel is made of.
#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    /// The scheduler, with all tasks.
    Scheduler,
    /// One launch of the task with this number.
    Direct(usize),
    /// A table of launches, with a task for each kernel and no root.
    Steps,
}

/// The lowered kernel's parameters. `struct_bytes` is the size of its [`Extra::Launch`].
pub fn parameters(root: &[Parameter], pins: u32, struct_bytes: usize) -> Vec<Parameter> {
    let lowered = root.iter().map(|parameter| match parameter {
        Parameter::Value(Ty::Ptr(Space::Local)) => Parameter::Value(Ty::U32),
        Parameter::Value(Ty::Ptr(_)) => Parameter::Value(Ty::GLOBAL),
        Parameter::Queue => Parameter::Value(Ty::U64),
        other => other.clone(),
    });
    let launch = Parameter::Struct(Shape::array(Ty::U64, struct_bytes as u32 / 8).into());
    lowered
        .chain(std::iter::repeat_n(Parameter::Value(Ty::GLOBAL), pins as usize))
        .chain([launch])
        .chain(std::iter::repeat_n(Parameter::Value(Ty::GLOBAL), Extra::COUNT - 1))
        .collect()
}

/// A digest of the addresses of all buffers that a record or a frame can point into.
fn address_digest(builder: &mut Builder, parameters: &[Parameter]) -> Value {
    let root = (0..).zip(&parameters[..parameters.len() - Extra::COUNT]);
    let buffers = root.filter(|(_, parameter)| matches!(parameter, Parameter::Value(Ty::GLOBAL)));
    let buffers = buffers.map(|(index, _)| Value::Arg(index, Ty::GLOBAL));
    let digest = buffers
        .chain([Extra::Homes, Extra::Data].map(|extra| extra.value(parameters)))
        .fold(Value::u64(0), |digest, buffer| {
            let address = builder.reinterpret(buffer, Ty::U64);
            let mixed = builder.binary(Opcode::BitwiseXor, digest, address);
            builder.binary(Opcode::IMul, mixed, Value::u64(0x9e37_79b9_7f4a_7c15))
        });
    let high = builder.binary(Opcode::ShiftRightLogical, digest, Value::u64(32));
    builder.resize(high, Ty::U32)
}

/// The sum of the pinned buffers' addresses.
fn pinned_sum(builder: &mut Builder, parameters: &[Parameter], pins: u32) -> Value {
    let end = (parameters.len() - Extra::COUNT) as u32;
    (end - pins..end).fold(Value::u64(0), |sum, index| {
        let address = builder.reinterpret(Value::Arg(index, Ty::GLOBAL), Ty::U64);
        builder.binary(Opcode::IAdd, sum, address)
    })
}

pub fn kernel(
    module: &Module,
    tasks: &[Task],
    entry: Entry,
    parameters: &[Parameter],
    plan: &mut Plan,
) -> Result<Function, Error> {
    let mut builder = Builder::new(module, Function::new(Vec::new(), Ty::Void));
    if plan.home_bytes() > u32::MAX.into() {
        return Err(builder.unsupported(
            "a work-group whose private variables take 4 GiB or more across a barrier",
        ));
    }
    let record = builder.var(Shape::array(Ty::U32, plan.record_bytes() / 4));
    let mut args = [Extra::Launch, Extra::Controls, Extra::Homes, Extra::Pages, Extra::Cells]
        .map(|extra| extra.value(parameters))
        .to_vec();
    let pinned = pinned_sum(&mut builder, parameters, plan.pins);
    args.extend([address_digest(&mut builder, parameters), pinned]);
    let (name, args, task) = match entry {
        Entry::Scheduler => ("schedule", args, 0),
        Entry::Direct(0) => ("run_root", [&args[..2], &[pinned]].concat(), 0),
        Entry::Direct(task) => ("run_child", args[..2].to_vec(), task),
        Entry::Steps => ("run_steps", [&args[..4], &[pinned]].concat(), 0),
    };
    let mut linker = Linker { tasks, task: &tasks[task], plan, state: Value::VOID, record };
    linker.library(&mut builder, name, &args)?;
    simplify(module, builder.finish(Value::VOID))
}

fn local_memory(builder: &mut Builder) -> Value {
    builder.emit(Op::Machine(Machine::LocalMemory), Ty::Ptr(Space::Local), [])
}

struct Linker<'a> {
    tasks: &'a [Task],
    /// The task that `clspawn_run_items` is being copied for.
    task: &'a Task,
    plan: &'a mut Plan,
    state: Value,
    record: Value,
}

impl Linker<'_> {
    fn record_words(&self, builder: &mut Builder, count: u32) -> Vec<Value> {
        (0..count).map(|word| builder.load(Ty::U32, self.record, 4, word * 4)).collect()
    }

    fn inputs(&self, builder: &mut Builder, indices: std::ops::Range<usize>) -> Vec<Value> {
        let (task, words) = (self.task, self.record_words(builder, self.task.packing.words));
        let inputs = indices.map(|index| {
            let ty = self.retype(task.function.params[index]);
            let value = match task.inputs[index] {
                // The task's own code has its fixed inputs already; only the range is read here.
                Input::Fixed(value) if ty.space().is_none() => Some(value),
                _ => task.packing.unpack(builder, index, &words),
            };
            value.map_or(Value::Undef(ty), |value| builder.reinterpret(value, ty))
        });
        inputs.collect()
    }

    fn library(
        &mut self,
        builder: &mut Builder,
        name: &str,
        args: &[Value],
    ) -> Result<Value, Error> {
        inline::call(builder, builder.module.library(name), args, self)
    }

    fn import(&mut self, builder: &mut Builder, name: &str, inst: &Inst) -> Result<Value, Error> {
        let index = || {
            inst.args[0].constant().expect("the library names areas and fields by constants")
                as usize
        };
        Ok(match name {
            "setting" => Value::u32(self.plan.setting(inline::setting(inst))),
            "area" => Value::u32(self.plan.area_offset(Area::ALL[index()]) as u32),
            "root_task" => Value::u32(self.plan.root_word),
            "task" => Value::u32(self.task.word),
            "bind_state" => std::mem::replace(&mut self.state, inst.args[0]),
            "state" => self.state,
            "shared" if self.plan.width > 1 => local_memory(builder),
            "arena_start" if self.plan.direct.is_some() => local_memory(builder),
            "shared" => self.library(builder, "local_at_home", &[])?,
            "arena_start" => {
                let memory = match self.plan.dedicated_local {
                    true => self.import(builder, "shared", inst)?,
                    false => self.library(builder, "local_at_home", &[])?,
                };
                builder.offset(memory, size_of::<Shared>() as u32)
            }
            "record" => self.record,
            "load_record" => {
                let words = load_quads(builder, inst.args[0], self.plan.record_quads, QUAD);
                (0..)
                    .zip(words)
                    .for_each(|(index, word)| builder.store(word, self.record, 4, index * 4));
                Value::VOID
            }
            "copy_record" => {
                builder.copy(self.record, inst.args[0], self.task.packing.words * 4, 4);
                Value::VOID
            }
            "store_record" => {
                let words = self.record_words(builder, self.plan.record_quads * 4);
                store_quads(builder, &words, inst.args[0], QUAD);
                Value::VOID
            }
            "range" => {
                let field = self.inputs(builder, index()..index() + 1)[0];
                builder.resize(field, Ty::U64)
            }
            "has_whole_body" => Value::u32(self.task.whole.is_some().into()),
            "shares_barriers" => Value::u32(self.task.shares_barriers.into()),
            "task_body" | "whole_body" => {
                let mut args = self.inputs(builder, 0..self.task.inputs.len());
                args.push(inst.args.first().copied().unwrap_or(Value::u32(0)));
                let whole = self.task.whole.as_ref().filter(|_| name == "whole_body");
                copy_body(builder, whole.unwrap_or(&self.task.function), &args, self)?
            }
            "dispatch" | "dispatch_child" | "dispatch_step" => {
                let count = self.tasks.len() as u64;
                let (function, cases) = match name {
                    // The case after the last task takes the records that run nothing.
                    "dispatch" => ("run_items", 0..count + 1),
                    "dispatch_child" => ("run_items", 1..count),
                    _ => ("run_step", 0..count),
                };
                builder.choose(
                    inst.args[0],
                    &Vec::from_iter(cases),
                    inst.ty,
                    |builder, index| {
                        let Some(task) = self.tasks.get(index as usize) else {
                            return Ok(Value::u32(0));
                        };
                        self.task = task;
                        self.library(builder, function, &inst.args[1..])
                    },
                )?
            }
            _ => inline::machine(builder, name, inst, self.plan)
                .expect("every import of the library has a definition"),
        })
    }
}

impl Rewrite for Linker<'_> {
    /// The scheduler's own local pointers are all offsets from `shared`, and so follow that.
    fn retype(&self, ty: Ty) -> Ty {
        if ty == Ty::Ptr(Space::Local) && !self.plan.dedicated_local { Ty::GLOBAL } else { ty }
    }

    fn inst(
        &mut self,
        builder: &mut Builder,
        _: InstId,
        inst: &Inst,
    ) -> Result<Option<Value>, Error> {
        let module = builder.module;
        match inst.op {
            Op::Query(query, dimension) => {
                self.library(builder, "query", &[query as u32, dimension].map(Value::u32))
            }
            Op::Call(callee) => match module.library_name(callee) {
                Some(name) if module.functions[callee].body.is_none() => {
                    self.import(builder, name, inst)
                }
                _ => inline::call(builder, callee, &inst.args, self),
            },
            _ => return Ok(None),
        }
        .map(Some)
    }
}
