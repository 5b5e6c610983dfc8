//! Turns each `Launch` into "ask the scheduler for a place, and write a record there".

use clspawn_cl_sources::layout::{DIRECT_RECORD_WORDS, TASK_DIRECT};

use super::plan::QUAD;
use super::site::{FIRST_INPUT, Field, Operand};
use super::tasks::{Input, Task};
use super::words::Packing;
use super::{Error, Plan};
use crate::ir::{Builder, Function, Inst, Module, Op, Opcode, Shape, Ty, Value, rewrite};

/// Words in the runtime's `Header`. The last, the owner, is only stored in programs with events.
const HEADER_WORDS: u32 = 6;

fn stored_header_words(plan: &Plan) -> u32 {
    HEADER_WORDS - u32::from(!plan.events)
}

pub fn lay_out_records(tasks: &mut [Task], plan: &mut Plan) {
    // The root's range comes with the kernel's arguments.
    tasks[0].inputs.fill(Input::Unused);
    for task in tasks.iter_mut() {
        let stored = task
            .inputs
            .iter()
            .zip(&task.function.params)
            .map(|(&input, &ty)| (input == Input::Stored).then_some(ty));
        task.packing = Packing::new(stored_header_words(plan), stored);
        plan.record_quads = plan.record_quads.max(task.packing.quads());
    }
    if plan.record_quads * 4 > DIRECT_RECORD_WORDS {
        tasks[1..].iter_mut().for_each(|task| task.word &= !TASK_DIRECT);
    }
    plan.root_word = tasks[0].word;
}

pub fn expand(
    module: &Module,
    tasks: &[Task],
    function: &Function,
    resumable: bool,
    plan: &Plan,
) -> Result<Function, Error> {
    let resumable = Value::u32(resumable.into());
    rewrite(module, function, &mut |builder: &mut Builder, inst: &Inst| {
        let Op::Launch(child) = inst.op else { return Ok(None) };
        let (child, inputs) = (&tasks[child], &inst.args[FIRST_INPUT..]);
        let (status, header) = (
            builder.var(Shape::array(Ty::U32, 1)),
            builder.var(Shape::array(Ty::U32, HEADER_WORDS)),
        );
        let mut args = vec![status, header, Value::u32(child.word), resumable];
        args.extend(
            [Operand::Queue, Operand::WaitCount, Operand::Waits, Operand::Event]
                .map(|operand| inst.args[operand as usize]),
        );
        args.extend(&inputs[..Field::Offset as usize]);
        let record = builder.call("enqueue", Ty::GLOBAL, args);

        let address = builder.reinterpret(record, Ty::U64);
        let placed = builder.compare(Opcode::INotEqual, address, Value::u64(0));
        let (write, done) = (builder.new_block(), builder.new_block());
        builder.append(Op::Branch(write, done), Ty::Void, vec![placed]);
        builder.block = write;
        let header: Vec<_> = (0..stored_header_words(plan))
            .map(|word| builder.load(Ty::U32, header, 4, word * 4))
            .collect();
        child.packing.store(builder, &header, inputs, record, QUAD);
        builder.jump(done);
        builder.block = done;
        Ok(Some(builder.load(Ty::U32, status, 4, 0)))
    })
}
