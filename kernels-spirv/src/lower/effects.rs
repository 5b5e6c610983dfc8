//! What a kernel does to memory, so that the host can tell which launches depend on which.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::facts::Facts;
use super::tasks::Task;
use crate::ir::{Function, Module, Op, Opcode, Space, StdOp, Ty, Value};

/// What one launch of a kernel can do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// The positions of the buffer arguments that it may read.
    pub reads: BTreeSet<usize>,
    /// The positions of those that it may write.
    pub writes: BTreeSet<usize>,
    /// Whether it may do more: follow pointers in memory, use program-scope variables or images,
    /// print, or launch.
    pub unbounded: bool,
    /// Whether it needs nothing from the scheduler.
    pub plain: bool,
}

impl Effects {
    pub(super) fn of(module: &Module, root: &Task) -> Self {
        let (function, plain) = (&root.function, Facts::of(module, &root.function).is_plain());
        let mut effects = Self { unbounded: !plain, plain, ..Self::default() };
        for (_, inst) in function.iter() {
            let (written, read) = match inst.op {
                Op::Load(_) => (&[][..], &inst.args[..1]),
                Op::Store(_) | Op::Atomic(_) => (&inst.args[..1], &[][..]),
                Op::Copy(_) => inst.args[..2].split_at(1),
                Op::Call(callee) if module.library_name(callee) == Some("group_copy") => {
                    inst.args[..2].split_at(1)
                }
                Op::Image(..) | Op::Std(StdOp::printf, _) => {
                    effects.unbounded = true;
                    continue;
                }
                Op::Std(StdOp::vload_half | StdOp::vload_halfn | StdOp::vloada_halfn, _) => {
                    (&[][..], &inst.args[..])
                }
                Op::Std(..) => (&inst.args[..], &[][..]),
                _ => continue,
            };
            effects.unbounded |= !note_buffers(function, written, &mut effects.writes);
            effects.unbounded |= !note_buffers(function, read, &mut effects.reads);
        }
        effects
    }
}

/// Adds the arguments that the pointers among `values` come from. False if that is not all.
fn note_buffers(function: &Function, values: &[Value], arguments: &mut BTreeSet<usize>) -> bool {
    let (mut pending, mut seen) = (values.to_vec(), FxHashSet::default());
    while let Some(value) = pending.pop() {
        let base = function.base_of(value).0;
        let may_be_buffer = matches!(
            function.type_of(base),
            Ty::Ptr(Space::Global | Space::Constant | Space::Generic)
        );
        match (base, function.definition(base)) {
            _ if !may_be_buffer || !seen.insert(base) => {}
            (Value::Arg(index, _), _) => drop(arguments.insert(index as usize)),
            (Value::Const(..) | Value::Undef(_) | Value::Global(_, Space::Constant), _) => {}
            (_, Some(inst)) if matches!(inst.op, Op::Phi(_) | Op::Pure(Opcode::Select)) => {
                pending.extend(&inst.args)
            }
            _ => return false,
        }
    }
    true
}
