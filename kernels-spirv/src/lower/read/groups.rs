//! Work-item functions, barriers and what a work-group does together.
//!
//! A task's work-items have no fixed place in the hardware, so each is a sub-group of its own.

use clspawn_cl_sources::layout::{Combine, Number, Query, Scan};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, Scope};

use super::body::Body;
use super::operands::{Operands, unsupported};
use crate::ir::{Op, Opcode, Scalar, Ty, Value};
use crate::lower::Error;

fn identity(combine: Combine, number: Number, ty: Ty) -> u64 {
    let top_bit = 1 << (ty.bits() - 1);
    let infinity = if number == Number::Float {
        f32::INFINITY.to_bits().into()
    } else {
        f64::INFINITY.to_bits()
    };
    match (combine, number) {
        (Combine::Add, _) | (Combine::Max, Number::Unsigned) => 0,
        (Combine::Min, Number::Unsigned) => ty.mask(),
        (Combine::Min, Number::Signed) => top_bit - 1,
        (Combine::Max, Number::Signed) => top_bit,
        (Combine::Min, _) => infinity,
        (Combine::Max, _) => infinity | top_bit,
    }
}

impl Body<'_> {
    /// A private variable that holds what a built-in variable would.
    pub(super) fn built_in(&mut self, inst: &Instruction) -> Result<Value, Error> {
        let Some(&[Operand::BuiltIn(built_in)]) =
            self.source.decorations.find(inst.result()?, Decoration::BuiltIn)
        else {
            return Err(unsupported("a private variable at program scope"));
        };
        let answer = match built_in {
            BuiltIn::WorkDim => Ok(Query::Dimensions),
            BuiltIn::GlobalSize => Ok(Query::GlobalSize),
            BuiltIn::GlobalInvocationId => Ok(Query::GlobalId),
            BuiltIn::GlobalOffset => Ok(Query::GlobalOffset),
            BuiltIn::GlobalLinearId => Ok(Query::GlobalLinearId),
            BuiltIn::WorkgroupSize => Ok(Query::LocalSize),
            BuiltIn::EnqueuedWorkgroupSize => Ok(Query::EnqueuedLocalSize),
            BuiltIn::LocalInvocationId => Ok(Query::LocalId),
            BuiltIn::LocalInvocationIndex | BuiltIn::SubgroupId => Ok(Query::LocalLinearId),
            BuiltIn::NumWorkgroups => Ok(Query::Groups),
            BuiltIn::WorkgroupId => Ok(Query::GroupId),
            BuiltIn::NumSubgroups => Ok(Query::GroupItems),
            BuiltIn::NumEnqueuedSubgroups => Ok(Query::EnqueuedGroupItems),
            BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize => Err(1),
            BuiltIn::SubgroupLocalInvocationId => Err(0),
            _ => return Err(unsupported(format!("the built-in variable {built_in:?}"))),
        };
        let pointee = self.source.types.pointee(inst.type_id()?)?;
        let ty = self.source.types.value(pointee)?;
        let lanes = (0..ty.lanes().into()).map(|dimension| {
            let wide = answer.map_or_else(Value::u64, |query| {
                self.builder.emit(Op::Query(query, dimension), Ty::U64, [])
            });
            self.builder.resize(wide, ty.element())
        });
        let lanes = lanes.collect();
        let (value, var) =
            (self.builder.join_lanes(lanes), self.builder.var(self.source.types.shape(pointee)?));
        self.builder.store(value, var, ty.size(), 0);
        Ok(var)
    }

    fn is_sub_group(&mut self, inst: &Instruction) -> Result<bool, Error> {
        Ok(self.arg(inst, 0)?.constant() == Some(Scope::Subgroup as u64))
    }

    pub(super) fn group(&mut self, inst: &Instruction, ty: Ty) -> Result<Option<Value>, Error> {
        use Opcode::*;
        let float = if ty.bits() == 64 { Number::Double } else { Number::Float };
        let (combine, number) = match inst.class.opcode {
            GroupIAdd => (Combine::Add, Number::Unsigned),
            GroupFAdd => (Combine::Add, float),
            GroupUMin | GroupAll => (Combine::Min, Number::Unsigned),
            GroupSMin => (Combine::Min, Number::Signed),
            GroupFMin => (Combine::Min, float),
            GroupUMax | GroupAny => (Combine::Max, Number::Unsigned),
            GroupSMax => (Combine::Max, Number::Signed),
            GroupFMax => (Combine::Max, float),
            _ => return self.synchronize(inst, ty),
        };
        let (scan, value) = match inst.operands.get(1) {
            Some(&Operand::GroupOperation(scan)) => (scan as u32, self.arg(inst, 2)?),
            _ => (Scan::Reduce as u32, self.arg(inst, 1)?),
        };
        // Halves are combined as floats.
        let carrier = if ty.is_float() && ty.bits() == 16 {
            Ty::Num(Scalar::Float(32), 1)
        } else {
            ty.element()
        };
        let identity = Value::Const(carrier, identity(combine, number, carrier));
        let alone = self.is_sub_group(inst)?;
        let lanes = self.builder.lanes(value).into_iter().map(|lane| {
            let lane = self.builder.emit(Op::convert(FConvert), carrier, [lane]);
            let result = if alone {
                if scan == Scan::Exclusive as u32 { identity } else { lane }
            } else {
                let [lane, identity] =
                    [lane, identity].map(|value| self.widen(value, number == Number::Signed));
                let [scan, combine, number] = [scan, combine as u32, number as u32].map(Value::u32);
                let bits =
                    self.builder.call("collect", Ty::U64, [scan, combine, number, lane, identity]);
                self.narrow(bits, carrier)
            };
            self.builder.emit(Op::convert(FConvert), ty.element(), [result])
        });
        let lanes = lanes.collect();
        Ok(Some(self.builder.join_lanes(lanes)))
    }

    fn widen(&mut self, value: Value, signed: bool) -> Value {
        let bits = self.builder.reinterpret(value, Ty::int(self.builder.ty(value).bits().max(8)));
        if signed { self.builder.sign_extend(bits) } else { self.builder.resize(bits, Ty::U64) }
    }

    fn narrow(&mut self, bits: Value, ty: Ty) -> Value {
        let bits = self.builder.resize(bits, Ty::int(ty.bits().max(8)));
        self.builder.reinterpret(bits, ty)
    }

    fn synchronize(&mut self, inst: &Instruction, ty: Ty) -> Result<Option<Value>, Error> {
        Ok(Some(match inst.class.opcode {
            Opcode::MemoryBarrier => {
                let args = self.args::<2>(inst, 0)?;
                self.builder.call("fence", ty, args)
            }
            Opcode::ControlBarrier => {
                let (function, args) = (
                    if self.is_sub_group(inst)? { "fence" } else { "barrier" },
                    self.args::<2>(inst, 1)?,
                );
                self.builder.call(function, ty, args)
            }
            Opcode::GroupWaitEvents => self.builder.call(
                "barrier",
                ty,
                [Value::u32(Scope::Workgroup as u32), Value::u32(0)],
            ),
            Opcode::GroupBroadcast if self.is_sub_group(inst)? => self.arg(inst, 1)?,
            Opcode::GroupBroadcast => {
                let [value, from] = self.args(inst, 1)?;
                let mut from: Vec<_> = self
                    .builder
                    .lanes(from)
                    .into_iter()
                    .map(|id| self.builder.resize(id, Ty::U32))
                    .collect();
                from.resize(3, Value::u32(0));
                let lanes = self.builder.lanes(value).into_iter().map(|lane| {
                    let args = [&[self.widen(lane, false)], &from[..]].concat();
                    let bits = self.builder.call("broadcast", Ty::U64, args);
                    self.narrow(bits, ty.element())
                });
                let lanes = lanes.collect();
                self.builder.join_lanes(lanes)
            }
            Opcode::GroupAsyncCopy => {
                let [to, from, count, stride, event] = self.args(inst, 1)?;
                let types = &self.source.types;
                let size =
                    Value::u64(types.get(types.pointee(self.arg_type(inst, 1)?)?)?.size.into());
                // The stride is always on the global side.
                let one = Value::u64(1);
                let (to_stride, from_stride) =
                    if self.builder.ty(to) == Ty::GLOBAL { (stride, one) } else { (one, stride) };
                let args =
                    [self.generic(to), self.generic(from), count, to_stride, from_stride, size];
                self.builder.call("group_copy", Ty::Void, args);
                event
            }
            _ => return Ok(None),
        }))
    }
}
