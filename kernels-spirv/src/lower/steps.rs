//! Recorded launches of several kernels, as the tasks of one kernel and the records of its table.

use clspawn_cl_sources::layout::{Launch, Stretch, TASK_DIRECT};
use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::link::{self, Entry};
use super::site::RANGE_FIELDS;
use super::tasks::{self, Input, Task};
use super::words::Packing;
use super::{Error, Lowered, Plan, Program, Target, captures, launches, traits};
use crate::ir::{
    Builder, Function, Kernel, Module, Parameter, Rewrite, Shape, Space, Ty, Value, copy_body,
};

/// One kernel that runs any sequence of the launches that it was made for.
///
/// It takes the pinned buffers and the [`Extra`](super::Extra) parameters: a [`Stretch`], the gates,
/// the homes, the table of records, an unused buffer and the program's data.
pub struct Steps {
    /// The kernel.
    pub lowered: Lowered,
    forms: FxHashMap<String, Form>,
}

/// How one kernel's launches are written.
struct Form {
    word: u32,
    packing: Packing,
    /// For each input after the range: its argument, and where in that argument's bytes it is.
    sources: Vec<(usize, usize)>,
}

/// Where a step stands among its neighbours.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// The worker that takes its first work-items, if there is one with that number.
    pub first_worker: u32,
    /// Whether the next step must wait for this one and those before it.
    pub ends_wave: bool,
}

/// The range's inputs, in the order of [`super::site::Field`].
fn range_fields(launch: &Launch) -> [u64; RANGE_FIELDS] {
    let narrow = [launch.dimensions, launch.local_bytes].into_iter().chain(launch.size);
    let mut all = narrow.chain(launch.group).map(u64::from).chain(launch.offset);
    std::array::from_fn(|_| all.next().unwrap_or_default())
}

struct Substitution(FxHashMap<u32, Value>);

impl Rewrite for Substitution {
    fn operand(&mut self, _: &mut Builder, old: Value) -> Option<Value> {
        let Value::Arg(index, _) = old else { return None };
        self.0.get(&index).copied()
    }
}

/// Makes inputs of the kernel's arguments. Returns each one's source, as in [`Form`].
fn take_arguments(
    module: &Module,
    kernel: &Kernel,
    task: &mut Task,
) -> Result<Vec<(usize, usize)>, Error> {
    let mut builder = Builder::new(module, Function::new(task.function.params.clone(), Ty::Void));
    let (mut sources, mut arguments) = (Vec::new(), Substitution(FxHashMap::default()));
    for (position, parameter) in kernel.parameters.iter().enumerate() {
        let mut input = |builder: &mut Builder, ty, offset| {
            sources.push((position, offset as usize));
            builder.function.params.push(ty);
            Value::Param(builder.function.params.len() as u32 - 1)
        };
        let value = match parameter {
            Parameter::Value(Ty::Ptr(Space::Local)) => input(&mut builder, Ty::U32, 0),
            Parameter::Value(ty) => input(&mut builder, *ty, 0),
            Parameter::Struct(shape) if !shape.leaves.is_empty() => {
                let copy = builder.var(Shape::clone(shape));
                for leaf in &shape.leaves {
                    let value = input(&mut builder, leaf.ty, leaf.offset);
                    builder.store(value, copy, shape.align, leaf.offset);
                }
                copy
            }
            Parameter::Queue => continue,
            _ => return Err(builder.unsupported("this argument in a table of steps")),
        };
        arguments.0.insert(position as u32, value);
    }
    copy_body(&mut builder, &task.function, &task.function.arguments(), &mut arguments)?;
    task.function = builder.finish(Value::VOID);
    task.inputs.resize(task.function.params.len(), Input::Stored);
    Ok(sources)
}

impl Program {
    /// Lowers these launches, of [plain](super::Effects::plain) kernels that take no images or
    /// samplers. What all launches of a kernel have in common is compiled in.
    pub fn lower_steps(&self, steps: &[(&str, Launch)], target: &Target) -> Result<Steps, Error> {
        let module = &*self.module;
        let (mut names, mut tasks, mut sources) = (Vec::new(), Vec::<Task>::new(), Vec::new());
        let mut contraction_off = false;
        for &(name, ref launch) in steps {
            let known = names.iter().position(|&known| known == name);
            if known.is_none() {
                let kernel = self.kernel(name)?;
                let mut task = tasks::discover(module, kernel)?.swap_remove(0);
                sources.push(take_arguments(module, kernel, &mut task)?);
                contraction_off |= kernel.contraction_off;
                names.push(name);
                tasks.push(task);
            }
            let Task { inputs, function, .. } = &mut tasks[known.unwrap_or(names.len() - 1)];
            for (field, value) in range_fields(launch).into_iter().enumerate() {
                let fixed = Input::Fixed(Value::Const(function.params[field], value));
                let agrees = known.is_none() || inputs[field] == fixed;
                inputs[field] = if agrees { fixed } else { Input::Stored };
            }
        }
        captures::prune(module, &mut tasks)?;

        let facts: Vec<_> = tasks.iter().map(|task| Facts::of(module, &task.function)).collect();
        let mut plan = Plan::new(target, &tasks, traits::step_width(&tasks, &facts, target));
        traits::assign(&mut tasks, &facts, &mut plan, target);
        tasks.iter_mut().for_each(|task| task.word &= !TASK_DIRECT);
        plan.launches = false;
        launches::lay_out_records(&mut tasks, &mut plan);
        let parameters = link::parameters(&[], target.pins, size_of::<Stretch>());
        let lowered = self.finish(&mut tasks, Entry::Steps, parameters, plan, contraction_off)?;

        let forms = tasks
            .into_iter()
            .zip(sources)
            .map(|(Task { word, packing, .. }, sources)| Form { word, packing, sources });
        Ok(Steps { lowered, forms: names.into_iter().map(str::to_owned).zip(forms).collect() })
    }
}

impl Steps {
    /// Appends the record of one of the launches to `table`. Each argument is its bytes, a buffer's
    /// address, or the 32-bit offset of local memory.
    pub fn write_record(
        &self,
        table: &mut Vec<u8>,
        (kernel, launch): (&str, &Launch),
        arguments: &[Vec<u8>],
        placement: Placement,
    ) {
        let (form, start) = (&self.forms[kernel], table.len());
        table.resize(start + self.lowered.plan.record_bytes() as usize, 0);
        let record = &mut table[start..];
        let header = [form.word, placement.first_worker, placement.ends_wave.into()];
        record[..size_of_val(&header)].copy_from_slice(bytemuck::bytes_of(&header));
        let fields = range_fields(launch).map(u64::to_le_bytes);
        let given = form.sources.iter().map(|&(position, offset)| &arguments[position][offset..]);
        for (index, bytes) in fields.iter().map(|field| &field[..]).chain(given).enumerate() {
            if let Some(place) = form.packing.bytes_of(index) {
                record[place.clone()].copy_from_slice(&bytes[..place.len()]);
            }
        }
    }
}
