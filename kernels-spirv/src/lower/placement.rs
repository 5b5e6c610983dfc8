//! Moves to global memory whatever a task may point at for longer than its address would last.
//!
//! Program-scope variables go to the data buffer. So does a constant whose address is passed
//! around, and the root's `constant` arguments become global. In a resumable task, a private
//! variable whose address is passed around goes to the item's frame. What stays is *anchored*: every
//! pointer into it is visibly an offset from its start.

use rustc_hash::{FxHashMap, FxHashSet};

use super::link::Extra;
use super::{Error, Plan, ProgramData};
use crate::ir::{
    Builder, Function, Inst, InstId, Module, Op, Parameter, Rewrite, Shape, Space, Ty, Value,
    rewrite,
};

/// A larger variable is not worth saving and restoring at every barrier.
const MAX_SAVED_BYTES: u32 = 128;

/// All the constant memory that a device must have. A larger table goes to the data buffer.
const MAX_CONSTANT_BYTES: u32 = 64 << 10;

/// The addressable part of an item's frame.
#[derive(Default)]
pub struct FrameMemory {
    pub bytes: u32,
}

impl FrameMemory {
    /// Every slot's part starts on such a boundary.
    pub const ALIGN: u32 = 128;

    pub fn reserve(&mut self, shape: &Shape) -> u32 {
        let offset = self.bytes.next_multiple_of(shape.align);
        self.bytes = offset.saturating_add(shape.size).min(1 << 30);
        offset
    }

    pub fn at(builder: &mut Builder, offset: u32) -> Value {
        let frame = builder.call("frame_memory", Ty::GLOBAL, []);
        builder.offset(frame, offset)
    }
}

/// The variables and globals whose address is used for more than an access.
fn escaping(function: &Function) -> FxHashSet<Value> {
    let passed_on = function.iter().flat_map(|(_, inst)| match inst.op {
        Op::PtrAdd | Op::Load(_) | Op::Copy(_) | Op::Std(..) | Op::Forget => &[],
        Op::Store(_) => &inst.args[1..],
        _ => &inst.args[..],
    });
    passed_on
        .map(|&arg| function.base_of(arg).0)
        .filter(|base| matches!(base, Value::Var(_) | Value::Global(..)))
        .collect()
}

pub fn place(
    module: &Module,
    function: &Function,
    resumable: bool,
    data: &ProgramData,
    parameters: &[Parameter],
    plan: &mut Plan,
) -> Result<(Function, FrameMemory), Error> {
    let escaping = escaping(function);
    let barrier = Op::Call(module.library("rendezvous"));
    let has_barriers = function.iter().any(|(_, inst)| inst.op == barrier);
    let (mut frame, mut in_frame) = (FrameMemory::default(), FxHashMap::default());
    for (var, shape) in (0..).zip(&function.vars).filter(|_| resumable) {
        if escaping.contains(&Value::Var(var)) || (has_barriers && shape.size > MAX_SAVED_BYTES) {
            in_frame.insert(var, frame.reserve(shape));
        }
    }
    let mut mover =
        Mover { data, buffer: Extra::Data.value(parameters), escaping, resumable, in_frame, plan };
    Ok((rewrite(module, function, &mut mover)?, frame))
}

struct Mover<'a> {
    data: &'a ProgramData,
    buffer: Value,
    escaping: FxHashSet<Value>,
    resumable: bool,
    in_frame: FxHashMap<u32, u32>,
    plan: &'a mut Plan,
}

impl Rewrite for Mover<'_> {
    /// An offset from an anchored variable keeps its space all the same: it follows its base.
    fn retype(&self, ty: Ty) -> Ty {
        match ty {
            Ty::Ptr(Space::Constant) => Ty::GLOBAL,
            Ty::PRIVATE if self.resumable => Ty::GLOBAL,
            _ => ty,
        }
    }

    fn operand(&mut self, builder: &mut Builder, old: Value) -> Option<Value> {
        match old {
            Value::Arg(index, Ty::Ptr(Space::Constant)) => Some(Value::Arg(index, Ty::GLOBAL)),
            Value::Var(var) => Some(FrameMemory::at(builder, *self.in_frame.get(&var)?)),
            Value::Global(index, space) => {
                let global = &builder.module.globals[index as usize];
                let can_stay =
                    global.pointers.is_empty() && global.shape.size <= MAX_CONSTANT_BYTES;
                (space != Space::Constant || !can_stay || self.escaping.contains(&old)).then(|| {
                    self.plan.uses_data = true;
                    builder.advance(self.buffer, Value::u64(self.data.offsets[index as usize]))
                })
            }
            _ => None,
        }
    }

    fn inst(
        &mut self,
        builder: &mut Builder,
        _: InstId,
        inst: &Inst,
    ) -> Result<Option<Value>, Error> {
        let is_state = matches!(inst.op, Op::Call(callee) if builder.module.library_name(callee) == Some("state"));
        Ok(is_state.then(|| builder.call("state", Ty::PRIVATE, [])))
    }
}
