//! Keeps out of the launch records whatever no task reads, and whatever never changes.
//!
//! Most captures are the root's own arguments handed down. Every task can read those directly.

use super::Error;
use super::simplify::simplify;
use super::site::{FIRST_INPUT, RANGE_FIELDS};
use super::tasks::{Input, Task};
use crate::ir::{Builder, Function, Inst, InstId, Module, Op, Rewrite, Space, Value, rewrite};

/// Every `Launch`: its task, its instruction, and the task that it launches.
fn sites(tasks: &[Task]) -> Vec<(usize, InstId, usize)> {
    let of_task = |(parent, task): (usize, &Task)| {
        let launch = move |(id, inst): (InstId, &Inst)| {
            if let Op::Launch(child) = inst.op { Some((parent, id, child)) } else { None }
        };
        task.function.iter().filter_map(launch).collect::<Vec<_>>()
    };
    tasks.iter().enumerate().flat_map(of_task).collect()
}

pub fn analyse(module: &Module, tasks: &mut [Task]) -> Result<(), Error> {
    let sites = sites(tasks);
    find_fixed(tasks, &sites);
    find_unused(tasks, &sites);
    prune(module, tasks)
}

/// Puts the fixed inputs into each task's code, and takes the unused ones out.
pub fn prune(module: &Module, tasks: &mut [Task]) -> Result<(), Error> {
    for index in 0..tasks.len() {
        let function = rewrite(
            module,
            &tasks[index].function,
            &mut Pruner { tasks, inputs: &tasks[index].inputs },
        )?;
        tasks[index].function = simplify(module, function)?;
    }
    Ok(())
}

/// Starts from "no value yet", so that a value which only goes round a recursion stays fixed.
fn find_fixed(tasks: &mut [Task], sites: &[(usize, InstId, usize)]) {
    tasks[1..].iter_mut().for_each(|task| task.inputs.fill(Input::Unused));
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &(parent, id, child) in sites {
            for index in 0..tasks[child].inputs.len() {
                let passed = match tasks[parent].function.insts[id].args[FIRST_INPUT + index] {
                    Value::Undef(_) => Input::Unused,
                    Value::Param(param) => tasks[parent].inputs[param as usize],
                    value if value.is_invariant() => Input::Fixed(value),
                    _ => Input::Stored,
                };
                let input = &mut tasks[child].inputs[index];
                if passed != Input::Unused && passed != *input && *input != Input::Stored {
                    *input = if *input == Input::Unused { passed } else { Input::Stored };
                    changed = true;
                }
            }
        }
    }
}

/// A capture is used if it reaches an effect, in its own task or in one that it is passed on to.
fn find_unused(tasks: &mut [Task], sites: &[(usize, InstId, usize)]) {
    let mut launchers = vec![Vec::new(); tasks.len()];
    sites.iter().for_each(|&(parent, id, child)| launchers[child].push((parent, id)));
    let mut live: Vec<_> =
        tasks.iter().map(|task| vec![false; task.function.insts.len()]).collect();
    let mut used: Vec<_> = tasks.iter().map(|task| vec![false; task.inputs.len()]).collect();
    let mut pending = Vec::new();
    for (index, Task { function, .. }) in tasks.iter().enumerate() {
        pending.extend(
            function
                .iter()
                .filter(|(_, inst)| function.has_effect(inst))
                .map(|(id, _)| (index, Value::Inst(id))),
        );
    }
    while let Some((task, value)) = pending.pop() {
        match value {
            Value::Inst(id) if !std::mem::replace(&mut live[task][id], true) => {
                let inst = &tasks[task].function.insts[id];
                let count = if let Op::Launch(_) = inst.op {
                    FIRST_INPUT + RANGE_FIELDS
                } else {
                    inst.args.len()
                };
                pending.extend(inst.args[..count].iter().map(|&arg| (task, arg)));
            }
            Value::Param(param) if !std::mem::replace(&mut used[task][param as usize], true) => {
                let passed = |&(parent, id): &(usize, InstId)| {
                    (parent, tasks[parent].function.insts[id].args[FIRST_INPUT + param as usize])
                };
                pending.extend(launchers[task].iter().map(passed));
            }
            _ => {}
        }
    }
    for (task, used) in tasks.iter_mut().zip(used) {
        let captures = task.inputs.iter_mut().zip(used).skip(RANGE_FIELDS);
        captures.filter(|(_, used)| !used).for_each(|(input, _)| *input = Input::Unused);
    }
}

/// The space of the launching item's own memory that `pointer` is seen to come from.
fn short_lived(function: &Function, pointer: Value) -> Option<&'static str> {
    let (mut pending, mut seen) = (vec![pointer], Vec::new());
    while let Some(pointer) = pending.pop() {
        let base = function.base_of(pointer).0;
        match (function.type_of(base).space(), function.definition(base)) {
            _ if matches!(base, Value::Const(..) | Value::Undef(_)) || seen.contains(&base) => {}
            (Some(Space::Private), _) => return Some("private"),
            (Some(Space::Local), _) => return Some("local"),
            (Some(Space::Generic), Some(inst)) if matches!(inst.op, Op::Phi(_) | Op::Pure(_)) => {
                pending.extend(&inst.args)
            }
            _ => {}
        }
        seen.push(base);
    }
    None
}

struct Pruner<'a> {
    tasks: &'a [Task],
    inputs: &'a [Input],
}

impl Rewrite for Pruner<'_> {
    fn operand(&mut self, builder: &mut Builder, old: Value) -> Option<Value> {
        let Value::Param(param) = old else { return None };
        match self.inputs[param as usize] {
            Input::Unused => Some(Value::Undef(builder.ty(old))),
            Input::Fixed(value) => Some(value),
            Input::Stored => None,
        }
    }

    fn inst(
        &mut self,
        builder: &mut Builder,
        _: InstId,
        inst: &Inst,
    ) -> Result<Option<Value>, Error> {
        let Op::Launch(child) = inst.op else { return Ok(None) };
        let mut args = inst.args.clone();
        for (arg, &input) in
            args[FIRST_INPUT..].iter_mut().zip(&self.tasks[child].inputs).skip(RANGE_FIELDS)
        {
            if input != Input::Stored {
                *arg = Value::Undef(builder.ty(*arg));
            } else if let Some(space) = short_lived(&builder.function, *arg) {
                return Err(builder.unsupported(format!(
                    "a launch that captures a {space} pointer, which OpenCL leaves undefined,"
                )));
            }
        }
        Ok(Some(builder.append(inst.op.clone(), inst.ty, args)))
    }
}
