//! Makes a task resumable: a state machine that returns at each barrier and each yield.
//!
//! The task gets one more parameter, the point to resume at, and returns the point that it stopped
//! at, or 0 at its end. Odd points are barriers. What is live at a point is saved in the item's frame,
//! unless it is cheaper to compute again.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::inline::STABLE;
use super::liveness::Liveness;
use super::placement::FrameMemory;
use super::simplify::simplify;
use super::words::{Packing, load_quads};
use super::{Error, Plan};
use crate::ir::{
    Access, BlockId, Builder, Function, InstId, Module, Op, Opcode, Shape, Space, Ty, Value,
};

/// How many instructions deep a value may be and still be computed again.
const MAX_RECOMPUTED_DEPTH: u32 = 4;

struct Point {
    /// Ends with a jump to `resume`.
    stop: BlockId,
    resume: BlockId,
    is_barrier: bool,
}

pub fn split(
    module: &Module,
    mut function: Function,
    mut frame: FrameMemory,
    plan: &mut Plan,
) -> Result<Function, Error> {
    let points = cut(module, &mut function);
    let resumes = || points.iter().map(|point| point.resume);
    // Recomputing a value makes its operands live instead, which may be recomputed in turn.
    let live = loop {
        let live = Liveness::new(&function, resumes()).values();
        let cheap: FxHashSet<_> = live
            .iter()
            .flatten()
            .copied()
            .filter(|&id| should_recompute(module, &function, id))
            .collect();
        if cheap.is_empty() {
            break live;
        }
        replace_uses(&mut function, |function, id| {
            cheap
                .contains(&id)
                .then(|| function.insts[id].clone())
                .map(|inst| (inst.op, inst.args.into_vec()))
        });
    };
    let variables = Liveness::new(&function, resumes()).variables();
    let homes = demote(&mut function, live.iter().flatten().copied());

    function.returns = Ty::U32;
    function.params.push(Ty::U32);
    function
        .insts
        .iter_mut()
        .filter(|inst| inst.op == Op::Return)
        .for_each(|inst| inst.args = smallvec![Value::u32(0)]);
    let (mut builder, mut cases, mut saved_at) =
        (Builder::new(module, function), Vec::new(), FxHashMap::default());
    for (index, point) in points.iter().enumerate() {
        let number = (index as u32 + 1) << 1 | u32::from(point.is_barrier);
        let values: Vec<_> =
            live[index].iter().map(|id| (builder.function.insts[*id].ty, homes[id])).collect();
        let memory = variables[index].iter().map(|&var| {
            let shape = builder.function.vars[var].clone();
            (
                Value::Var(var as u32),
                *saved_at.entry(var).or_insert_with(|| frame.reserve(&shape)),
                shape,
            )
        });
        let memory: Vec<_> = memory.collect();
        let packing = Packing::new(0, values.iter().map(|value| Some(value.0)));
        plan.frame_quads = plan.frame_quads.max(packing.quads());
        let stride = plan.frame_strides().1;

        builder.block = point.stop;
        builder.function.blocks[point.stop].pop();
        let current: Vec<_> =
            values.iter().map(|&(ty, home)| builder.load(ty, home, ty.size(), 0)).collect();
        let place = builder.call("frame_values", Ty::GLOBAL, []);
        packing.store(&mut builder, &[], &current, place, stride);
        for (var, offset, shape) in &memory {
            let saved = FrameMemory::at(&mut builder, *offset);
            builder.copy(saved, *var, shape.size, shape.align);
        }
        builder.append(Op::Return, Ty::Void, vec![Value::u32(number)]);

        builder.block = builder.new_block();
        cases.push((number.into(), builder.block));
        let place = builder.call("frame_values", Ty::GLOBAL, []);
        let words = load_quads(&mut builder, place, packing.quads(), stride);
        for (position, &(ty, home)) in values.iter().enumerate() {
            let value = packing.unpack(&mut builder, position, &words).unwrap_or(Value::Undef(ty));
            builder.store(value, home, ty.size(), 0);
        }
        for (var, offset, shape) in &memory {
            let saved = FrameMemory::at(&mut builder, *offset);
            builder.copy(*var, saved, shape.size, shape.align);
        }
        builder.jump(point.resume);
    }
    plan.frame_memory_bytes =
        plan.frame_memory_bytes.max(frame.bytes.next_multiple_of(FrameMemory::ALIGN));

    builder.block = builder.new_block();
    let start = std::mem::replace(&mut builder.function.entry, builder.block);
    let resume_at = Value::Param(builder.function.params.len() as u32 - 1);
    builder.append(Op::Switch(start, cases), Ty::Void, vec![resume_at]);
    simplify(module, builder.function)
}

/// Ends a block at each suspension point.
fn cut(module: &Module, function: &mut Function) -> Vec<Point> {
    let (barrier, yielding) =
        (Op::Call(module.library("rendezvous")), Op::Call(module.library("yield")));
    let (mut points, mut stop) = (Vec::new(), 0);
    while stop < function.blocks.len() {
        let is_point =
            |&id: &InstId| function.insts[id].op == barrier || function.insts[id].op == yielding;
        if let Some(position) = function.blocks[stop].iter().position(is_point) {
            let (resume, rest) =
                (function.blocks.len(), function.blocks[stop].split_off(position + 1));
            function.blocks.push(rest);
            let call = std::mem::replace(
                &mut function.insts[function.blocks[stop][position]].op,
                Op::Jump(resume),
            );
            function.move_edges(stop, resume);
            points.push(Point { stop, resume, is_barrier: call == barrier });
        }
        stop += 1;
    }
    points
}

fn should_recompute(module: &Module, function: &Function, id: InstId) -> bool {
    fn is_cheap(module: &Module, function: &Function, value: Value, depth: u32) -> bool {
        use Opcode::*;
        let Some(inst) = function.definition(value) else { return true };
        let simple = match inst.op {
            Op::Call(callee) => {
                module.library_name(callee).is_some_and(|name| STABLE.contains(&name))
            }
            Op::Convert { opcode, .. } => matches!(opcode, UConvert | SConvert),
            Op::Pure(opcode) => matches!(
                opcode,
                IAdd | ISub | IMul | BitwiseAnd | ShiftLeftLogical | IEqual | INotEqual
            ),
            Op::Query(..) | Op::PtrAdd => true,
            _ => false,
        };
        simple
            && depth > 0
            && inst.args.iter().all(|&arg| is_cheap(module, function, arg, depth - 1))
    }
    // An anchored pointer has no address that would last; its offset is saved instead.
    let anchored = matches!(function.insts[id].ty.space(), Some(Space::Private | Space::Constant));
    (anchored && function.insts[id].op == Op::PtrAdd)
        || is_cheap(module, function, Value::Inst(id), MAX_RECOMPUTED_DEPTH)
}

/// Where `source` gives an operation for a value, puts that before each use of the value, in its stead.
fn replace_uses(
    function: &mut Function,
    source: impl Fn(&Function, InstId) -> Option<(Op, Vec<Value>)>,
) {
    let mut before: FxHashMap<InstId, Vec<InstId>> = FxHashMap::default();
    for user in function.blocks.concat() {
        for index in 0..function.insts[user].args.len() {
            let Some(used) = function.insts[user].args[index].inst() else { continue };
            let Some((op, args)) = source(function, used) else { continue };
            let copy = function.add(op, function.insts[used].ty, args);
            function.insts[user].args[index] = Value::Inst(copy);
            let place = match &function.insts[user].op {
                Op::Phi(from) => function.blocks[from[index]].last().copied().unwrap_or(user),
                _ => user,
            };
            before.entry(place).or_default().push(copy);
        }
    }
    for block in &mut function.blocks {
        *block = block
            .iter()
            .flat_map(|id| before.remove(id).into_iter().flatten().chain([*id]))
            .collect();
    }
}

/// Gives each value a variable that carries it to its uses. `simplify` makes SSA of them again.
fn demote(
    function: &mut Function,
    values: impl Iterator<Item = InstId>,
) -> FxHashMap<InstId, Value> {
    let mut homes = FxHashMap::default();
    for id in values {
        homes.entry(id).or_insert_with(|| {
            function.vars.push(Shape::array(function.insts[id].ty, 1).into());
            Value::Var(function.vars.len() as u32 - 1)
        });
    }
    replace_uses(function, |_, id| Some((Op::Load(Access::aligned(1)), vec![*homes.get(&id)?])));
    for block in 0..function.blocks.len() {
        let phi_count = function.phis(block).count();
        let (mut rebuilt, mut stores) = (Vec::new(), Vec::new());
        for (position, id) in std::mem::take(&mut function.blocks[block]).into_iter().enumerate() {
            if position >= phi_count {
                rebuilt.append(&mut stores);
            }
            rebuilt.push(id);
            stores.extend(homes.get(&id).map(|&home| {
                function.add(Op::Store(Access::aligned(1)), Ty::Void, vec![home, Value::Inst(id)])
            }));
        }
        function.blocks[block] = rebuilt;
    }
    homes
}
