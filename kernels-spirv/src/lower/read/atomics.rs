//! Atomic operations.

use rspirv::dr::Instruction;

use super::body::Body;
use crate::ir::{Op, Opcode, Ty, Value};
use crate::lower::Error;

impl Body<'_> {
    /// Every atomic becomes one of OpenCL 1.2's, on integers, between the fences that its order needs.
    pub(super) fn atomic(&mut self, inst: &Instruction, ty: Ty) -> Result<Option<Value>, Error> {
        use Opcode::*;
        let int = if ty == Ty::BOOL || ty == Ty::Void { Ty::U32 } else { ty.as_int() };
        let (opcode, values) = match inst.class.opcode {
            AtomicLoad => (AtomicOr, vec![Value::zero(int)]),
            AtomicStore => (AtomicExchange, vec![self.arg(inst, 3)?]),
            AtomicFlagTestAndSet => (AtomicExchange, vec![Value::u32(1)]),
            AtomicFlagClear => (AtomicExchange, vec![Value::u32(0)]),
            AtomicIIncrement => (AtomicIAdd, vec![Value::Const(int, 1)]),
            AtomicIDecrement => (AtomicISub, vec![Value::Const(int, 1)]),
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                (AtomicCompareExchange, vec![self.arg(inst, 5)?, self.arg(inst, 4)?])
            }
            opcode @ (AtomicExchange | AtomicIAdd | AtomicISub | AtomicSMin | AtomicUMin
            | AtomicSMax | AtomicUMax | AtomicAnd | AtomicOr | AtomicXor) => {
                (opcode, vec![self.arg(inst, 3)?])
            }
            _ => return Ok(None),
        };
        let [pointer, scope, semantics] = self.args(inst, 0)?;
        let builder = &mut self.builder;
        let int = builder.ty(values[0]).as_int();
        let args: Vec<_> = [pointer]
            .into_iter()
            .chain(values.into_iter().map(|value| builder.reinterpret(value, int)))
            .collect();
        builder.call("before_atomic", Ty::Void, [scope, semantics]);
        let old = builder.emit(Op::Atomic(opcode), int, args);
        builder.call("after_atomic", Ty::Void, [scope, semantics]);
        Ok(Some(match ty {
            Ty::Void => Value::VOID,
            Ty::BOOL => builder.compare(INotEqual, old, Value::u32(0)),
            _ => builder.reinterpret(old, ty),
        }))
    }
}
