//! Constant folding: as much as the passes need in order to see through the scheduler's settings
//! and to follow pointers. Drivers do the rest.

use super::{Builder, Op, Opcode, Scalar, Space, StdOp, Ty, Value};

fn signed(bits: u64, ty: Ty) -> i64 {
    let unused = 64 - ty.bits();
    ((bits << unused) as i64) >> unused
}

fn evaluate(opcode: Opcode, operand_type: Ty, a: u64, b: u64) -> Option<u64> {
    use Opcode::*;
    let (signed_a, signed_b) = (signed(a, operand_type), signed(b, operand_type));
    let shift = (b < operand_type.bits().into()).then_some(b);
    Some(match opcode {
        IAdd => a.wrapping_add(b),
        ISub => a.wrapping_sub(b),
        IMul => a.wrapping_mul(b),
        UDiv => a.checked_div(b)?,
        UMod => a.checked_rem(b)?,
        SDiv => signed_a.checked_div(signed_b)? as u64,
        SRem => signed_a.checked_rem(signed_b)? as u64,
        BitwiseAnd | LogicalAnd => a & b,
        BitwiseOr | LogicalOr => a | b,
        BitwiseXor => a ^ b,
        ShiftLeftLogical => a << shift?,
        ShiftRightLogical => a >> shift?,
        ShiftRightArithmetic => (signed_a >> shift?) as u64,
        IEqual | LogicalEqual => (a == b).into(),
        INotEqual | LogicalNotEqual => (a != b).into(),
        ULessThan => (a < b).into(),
        ULessThanEqual => (a <= b).into(),
        UGreaterThan => (a > b).into(),
        UGreaterThanEqual => (a >= b).into(),
        SLessThan => (signed_a < signed_b).into(),
        SLessThanEqual => (signed_a <= signed_b).into(),
        SGreaterThan => (signed_a > signed_b).into(),
        SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}

impl Builder<'_> {
    /// An existing or simpler value that equals this instruction's result.
    pub(super) fn fold(&mut self, op: &Op, ty: Ty, args: &[Value]) -> Option<Value> {
        let &first = args.first()?;
        let source = self.function.definition(first).map(|inst| (&inst.op, &inst.args[..]));
        match (op, first, source) {
            (Op::Pure(Opcode::CopyObject), ..) => Some(first),
            (Op::Pure(Opcode::Bitcast) | Op::Cast | Op::Convert { saturate: false, .. }, ..)
                if self.ty(first) == ty =>
            {
                Some(first)
            }
            (
                Op::Pure(Opcode::Bitcast)
                | Op::Cast
                | Op::PtrToInt
                | Op::IntToPtr
                | Op::Extract(_)
                | Op::Convert { .. },
                Value::Undef(_),
                _,
            ) => Some(Value::Undef(ty)),
            (Op::Cast | Op::PtrToInt | Op::IntToPtr | Op::Extract(_), Value::Const(_, bits), _) => {
                Some(Value::Const(ty, bits))
            }
            (Op::Pure(Opcode::Bitcast), Value::Const(from, bits), _)
                if bits == 0 || from.lanes() == ty.lanes() =>
            {
                Some(Value::Const(ty, bits))
            }
            (Op::Cast, _, Some((Op::Cast, &[inner])))
            | (Op::IntToPtr, _, Some((Op::PtrToInt, &[inner])))
            | (Op::Pure(Opcode::Bitcast), _, Some((Op::Pure(Opcode::Bitcast), &[inner]))) => {
                (self.ty(inner) == ty).then_some(inner)
            }
            (Op::PtrToInt, _, Some((Op::IntToPtr, &[inner]))) => Some(inner),
            (Op::Extract(lane), _, Some((Op::Construct, lanes))) => {
                lanes.get(*lane as usize).copied()
            }
            (Op::Construct, ..) => self.fold_construct(ty, args),
            (Op::Convert { opcode, saturate: false, .. }, Value::Const(from, bits), _) => {
                match opcode {
                    Opcode::UConvert => Some(Value::Const(ty, bits & ty.mask())),
                    Opcode::SConvert => {
                        Some(Value::Const(ty, signed(bits, from) as u64 & ty.mask()))
                    }
                    _ => None,
                }
            }
            (Op::PtrAdd, ..) if args[1].constant() == Some(0) => Some(first),
            (Op::PtrAdd, _, Some((Op::PtrAdd, &[base, Value::Const(_, earlier)]))) => {
                Some(self.advance(base, Value::u64(earlier.wrapping_add(args[1].constant()?))))
            }
            (Op::Load(access), ..) if !access.volatile => self.fold_load(ty, first),
            (Op::Std(StdOp::clz, _), Value::Const(_, bits), _) => Some(Value::Const(
                ty,
                u64::from(bits.leading_zeros() - (64 - u32::from(ty.bits()))),
            )),
            (Op::Pure(opcode), ..) => self.fold_pure(*opcode, ty, args),
            _ => None,
        }
    }

    fn fold_construct(&self, ty: Ty, lanes: &[Value]) -> Option<Value> {
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return lanes[0].constant().map(|bits| Value::Const(ty, bits));
        }
        // A vector put together from its own lanes, as around every access to a 3-vector.
        let whole = *self.function.definition(lanes[0])?.args.first()?;
        let is_own = |(index, &lane): (usize, &Value)| {
            let source = self.function.definition(lane);
            source.is_some_and(|inst| inst.op == Op::Extract(index as u32) && inst.args[0] == whole)
        };
        (self.ty(whole) == ty && lanes.iter().enumerate().all(is_own)).then_some(whole)
    }

    fn fold_pure(&mut self, opcode: Opcode, ty: Ty, args: &[Value]) -> Option<Value> {
        use Opcode::*;
        use Value::Const;
        match (opcode, args) {
            (Select, &[Const(_, condition), yes, no]) => {
                Some(if condition != 0 { yes } else { no })
            }
            (Select, &[_, yes, no]) if yes == no => Some(yes),
            (Not | LogicalNot, &[Const(_, bits)]) => Some(Const(ty, !bits & ty.mask())),
            (_, &[Const(from, a), Const(_, b)]) => {
                Some(Const(ty, evaluate(opcode, from, a, b)? & ty.mask()))
            }
            (IAdd | BitwiseOr | LogicalOr, &[Const(_, 0), other])
            | (IMul, &[Const(_, 1), other]) => Some(other),
            (IAdd | ISub | BitwiseOr | BitwiseXor | LogicalOr, &[other, Const(_, 0)])
            | (ShiftLeftLogical | ShiftRightLogical, &[other, Const(_, 0)])
            | (IMul | UDiv, &[other, Const(_, 1)]) => Some(other),
            (IMul | BitwiseAnd | LogicalAnd, &[_, Const(_, 0)] | &[Const(_, 0), _]) => {
                Some(Const(ty, 0))
            }
            (IEqual | INotEqual, &[address, Const(_, 0)]) => {
                let inst =
                    self.function.definition(address).filter(|inst| inst.op == Op::PtrToInt)?;
                let is_variable = matches!(
                    self.function.base_of(inst.args[0]).0,
                    Value::Var(_) | Value::Global(..)
                );
                is_variable.then_some(Const(ty, (opcode == INotEqual).into()))
            }
            _ => None,
        }
    }

    fn fold_load(&mut self, ty: Ty, pointer: Value) -> Option<Value> {
        let (Value::Global(index, _), Some(offset)) = self.function.base_of(pointer) else {
            return None;
        };
        let global = self.module.globals.get(index as usize).filter(|global| global.read_only)?;
        let end =
            offset.checked_add(ty.size().into()).filter(|&end| end <= global.shape.size.into())?;
        let width = usize::from(ty.bits() / 8);
        let lane = |index: usize| {
            let bytes = global.bytes.iter().skip(offset as usize + index * width).take(width);
            bytes.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
        };
        let overlaps =
            |&&(place, _): &&(u32, u32)| u64::from(place) < end && offset < u64::from(place) + 8;
        match global.pointers.iter().find(overlaps) {
            Some(&(place, target)) if u64::from(place) == offset => {
                let space = self.module.globals[target as usize].space;
                ty.space().filter(|&loaded| loaded == space || loaded == Space::Generic)?;
                let pointer = self.advance(Value::Global(target, space), Value::u64(lane(0)));
                Some(self.emit(Op::Cast, ty, [pointer]))
            }
            None if ty.scalar() != Scalar::Bool => {
                let lanes =
                    (0..ty.lanes().into()).map(|index| Value::Const(ty.element(), lane(index)));
                Some(self.join_lanes(lanes.collect()))
            }
            _ => None,
        }
    }
}
