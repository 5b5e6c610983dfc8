//! Turns each `Launch` into "ask the scheduler for a place, and write a record there".

use clspawn_cl_sources::layout::{DIRECT_RECORD_WORDS, TASK_DIRECT};

use super::plan::QUAD;
use super::site::{FIRST_INPUT, Field, Operand};
use super::tasks::{Input, Task};
use super::words::{Packing, QUAD_TYPE, load_quads, store_quads};
use super::{Error, Plan};
use crate::ir::{Builder, Function, Inst, Module, Op, Opcode, Shape, Ty, Value, copy_body};

/// Words in the runtime's `Header`. The last, the owner, is only stored in programs with events.
const HEADER_WORDS: u32 = 6;
/// The word that holds `Header::end`, which is never 0 in an accepted launch.
const END_WORD: usize = 2;

fn stored_header_words(plan: &Plan) -> u32 {
    HEADER_WORDS - u32::from(!plan.events)
}

pub fn lay_out_records(tasks: &mut [Task], plan: &mut Plan) {
    for task in tasks.iter_mut() {
        let stored = task
            .inputs
            .iter()
            .zip(&task.function.params)
            .map(|(&input, &ty)| (input == Input::Stored).then_some(ty));
        task.packing = Packing::new(stored_header_words(plan), stored);
        if task.packing.words > DIRECT_RECORD_WORDS {
            task.word &= !TASK_DIRECT;
        }
        plan.record_quads = plan.record_quads.max(task.packing.quads());
    }
}

/// Builds code that runs only if `word` is not 0.
fn unless_zero(builder: &mut Builder, word: Value, code: impl FnOnce(&mut Builder)) {
    let (then, done) = (builder.new_block(), builder.new_block());
    let condition = builder.compare(Opcode::INotEqual, word, Value::u32(0));
    builder.append(Op::Branch(then, done), Ty::Void, vec![condition]);
    builder.block = then;
    code(builder);
    builder.jump(done);
    builder.block = done;
}

/// `function` is `task`'s code, in its resumable form or not.
pub fn expand(
    module: &Module,
    tasks: &[Task],
    task: &Task,
    function: &Function,
    resumable: bool,
    plan: &Plan,
) -> Result<Function, Error> {
    let mut builder = Builder::new(module, Function::new(function.params.clone(), Ty::Void));
    let sizes = function.iter().filter_map(|(_, inst)| match inst.op {
        Op::Launch(child) => Some(tasks[child].packing.quads()),
        _ => None,
    });
    let (sites, quads) = sizes.fold((0, 0), |(sites, most), quads| (sites + 1, quads.max(most)));
    // Sites of which an item takes only one share one push at its end, where the lanes are together.
    let pending = (task.launches_once && !resumable && sites > 1)
        .then(|| builder.var(Shape::array(QUAD_TYPE, quads)));
    pending.inspect(|&pending| builder.store(Value::zero(QUAD_TYPE), pending, QUAD, 0));

    let (args, resumable) = (function.arguments(), Value::u32(resumable.into()));
    let new_header = |builder: &mut Builder| builder.var(Shape::array(Ty::U32, HEADER_WORDS));
    copy_body(&mut builder, function, &args, &mut |builder: &mut Builder, inst: &Inst| {
        let Op::Launch(child) = inst.op else { return Ok(None) };
        let (child, inputs) = (&tasks[child], &inst.args[FIRST_INPUT..]);
        let (status, header) = (builder.var(Shape::array(Ty::U32, 1)), new_header(builder));
        let events = &inst.args[Operand::WaitCount as usize..FIRST_INPUT];
        let start = [status, header, Value::u32(child.word), inst.args[Operand::Queue as usize]];
        let args = [&start, events, &inputs[..Field::Offset as usize]].concat();
        let accepted = builder.call("accept", Ty::U32, args);
        unless_zero(builder, accepted, |builder| {
            let record = pending.unwrap_or_else(|| {
                builder.call("place", Ty::GLOBAL, [&[header, resumable], events].concat())
            });
            let header: Vec<_> = (0..stored_header_words(plan))
                .map(|word| builder.load(Ty::U32, header, 4, word * 4))
                .collect();
            child.packing.store(builder, &header, inputs, record, QUAD);
        });
        Ok(Some(builder.load(Ty::U32, status, 4, 0)))
    })?;

    if let Some(pending) = pending {
        let mut words = load_quads(&mut builder, pending, quads, QUAD);
        unless_zero(&mut builder, words[END_WORD], |builder| {
            let (header, null) = (new_header(builder), Value::zero(Ty::GENERIC));
            let stored = &mut words[..stored_header_words(plan) as usize];
            (0..).zip(&*stored).for_each(|(at, &word)| builder.store(word, header, 4, at * 4));
            let record =
                builder.call("place", Ty::GLOBAL, [header, resumable, Value::u32(0), null, null]);
            (0..)
                .zip(stored)
                .for_each(|(at, word)| *word = builder.load(Ty::U32, header, 4, at * 4));
            store_quads(builder, &words, record, QUAD);
        });
    }
    Ok(builder.finish(Value::VOID))
}
