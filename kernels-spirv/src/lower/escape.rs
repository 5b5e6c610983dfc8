//! Finds out whether an event's handle can leave the work-item that made it.
//!
//! If none can, every event that an item sees belongs to a launch that has yet to start, and the
//! scheduler needs neither atomics nor reference counts to link launches to it.

use rustc_hash::FxHashSet;

use super::site::Operand;
use crate::ir::{Function, Inst, Module, Op, Value};

/// The operands of `clspawn_enqueue_marker` that point at handles.
const MARKER_WAITS: usize = 2;
const MARKER_EVENT: usize = 3;

struct Flow<'a> {
    module: &'a Module,
    function: &'a Function,
    /// The variables that may hold a handle, and the values that may be made from one.
    carriers: FxHashSet<Value>,
}

/// Whether `function` makes no user event, and keeps the events of its launches to itself.
pub fn keeps_its_events(module: &Module, function: &Function) -> bool {
    let mut flow = Flow { module, function, carriers: FxHashSet::default() };
    loop {
        let known = flow.carriers.len();
        if !function.iter().all(|(id, inst)| flow.follow(Value::Inst(id), inst)) {
            return false;
        }
        if flow.carriers.len() == known {
            return true;
        }
    }
}

impl Flow<'_> {
    fn is_handle(&self, value: Value) -> bool {
        value.inst().is_some() && self.carriers.contains(&value)
    }

    fn points_at_handles(&self, pointer: Value) -> bool {
        let base = self.function.base_of(pointer).0;
        matches!(base, Value::Var(_)) && self.carriers.contains(&base)
    }

    /// Notes where `inst` puts a handle. False if that may be out of the item's sight.
    fn follow(&mut self, result: Value, inst: &Inst) -> bool {
        let (args, launch) = (&inst.args, [Operand::Waits as usize, Operand::Event as usize]);
        let name = match inst.op {
            Op::Call(callee) => self.module.library_name(callee).unwrap_or_default(),
            _ => "",
        };
        // The operands that may point at handles, those that may be one, and where one is written.
        let (pointers, handles, written): (&[usize], &[usize], _) = match (&inst.op, name) {
            (_, "create_user_event") => return false,
            (_, "enqueue_marker") => (&[MARKER_WAITS, MARKER_EVENT], &[], Some(MARKER_EVENT)),
            (_, "retain_event" | "release_event" | "is_valid_event") => (&[], &[0], None),
            (_, "capture_event_profiling_info") => (&[], &[0], None),
            (Op::Launch(_), _) => (&launch, &[], Some(Operand::Event as usize)),
            (Op::Store(_), _) => (&[0], &[1], self.is_handle(args[1]).then_some(0)),
            (Op::Copy(_), _) => (&[0, 1], &[], self.points_at_handles(args[1]).then_some(0)),
            (Op::PtrAdd | Op::Cast | Op::Forget | Op::Load(_), _) => (&[0], &[], None),
            _ => (&[], &[], None),
        };
        let computes = !self.function.has_effect(inst);
        for (position, &arg) in args.iter().enumerate() {
            let (is_pointer, is_handle) = (self.points_at_handles(arg), self.is_handle(arg));
            if (is_pointer && !pointers.contains(&position))
                || (is_handle && !computes && !handles.contains(&position))
            {
                return false;
            }
            if (is_handle && computes) || (is_pointer && matches!(inst.op, Op::Load(_))) {
                self.carriers.insert(result);
            }
        }
        match written.map(|position| self.function.base_of(args[position]).0) {
            Some(variable @ Value::Var(_)) => {
                self.carriers.insert(variable);
                true
            }
            Some(target) => target.constant() == Some(0),
            None => true,
        }
    }
}
