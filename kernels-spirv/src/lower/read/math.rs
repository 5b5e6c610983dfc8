//! Arithmetic, vectors and the OpenCL.std set.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, FPRoundingMode};

use super::body::Body;
use super::operands::{Operands, unsupported};
use crate::ir::{Access, Op, Opcode, StdOp, Ty, Value};
use crate::lower::Error;

impl Body<'_> {
    /// A vector from scalars and shorter vectors.
    pub fn construct(&mut self, inst: &Instruction) -> Result<Value, Error> {
        let parts = self.args_from(inst, 0)?;
        let lanes = parts.into_iter().flat_map(|part| self.builder.lanes(part)).collect();
        self.vector(inst, lanes)
    }

    fn vector(&mut self, inst: &Instruction, lanes: Vec<Value>) -> Result<Value, Error> {
        if lanes.len() != usize::from(self.source.result_type(inst)?.lanes()) {
            return Err(inst.fault());
        }
        Ok(self.builder.join_lanes(lanes))
    }

    fn is_lane(&mut self, index: Value, lane: u64) -> Value {
        self.builder.compare(Opcode::IEqual, index, Value::Const(self.builder.ty(index), lane))
    }

    pub(super) fn math(&mut self, inst: &Instruction, ty: Ty) -> Result<Option<Value>, Error> {
        use Opcode::*;
        let opcode = inst.class.opcode;
        let args = match opcode {
            IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | FAdd | FSub | FMul | FDiv | Dot => {
                self.args::<2>(inst, 0)?.into()
            }
            BitwiseAnd | BitwiseOr | BitwiseXor | LogicalAnd | LogicalOr | LogicalEqual
            | LogicalNotEqual => self.args::<2>(inst, 0)?.into(),
            IEqual
            | INotEqual
            | ULessThan
            | ULessThanEqual
            | UGreaterThan
            | UGreaterThanEqual
            | SLessThan
            | SLessThanEqual
            | SGreaterThan
            | SGreaterThanEqual
            | FOrdEqual
            | FOrdNotEqual
            | FOrdLessThan
            | FOrdLessThanEqual
            | FOrdGreaterThan
            | FOrdGreaterThanEqual
            | FUnordEqual
            | FUnordNotEqual
            | FUnordLessThan
            | FUnordLessThanEqual
            | FUnordGreaterThan
            | FUnordGreaterThanEqual
            | LessOrGreater
            | Ordered
            | Unordered => self.args::<2>(inst, 0)?.into(),
            SNegate | FNegate | Not | LogicalNot | BitCount | Any | All | IsNan | IsInf
            | IsFinite | IsNormal | SignBitSet => vec![self.arg(inst, 0)?],
            ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => {
                let [value, count] = self.args(inst, 0)?;
                vec![value, self.builder.resize(count, ty)]
            }
            _ => return self.derived_math(inst, ty),
        };
        Ok(Some(self.builder.emit(Op::Pure(opcode), ty, args)))
    }

    /// Instructions that the IR expresses in other terms.
    fn derived_math(&mut self, inst: &Instruction, ty: Ty) -> Result<Option<Value>, Error> {
        use Opcode::*;
        Ok(Some(match inst.class.opcode {
            CopyObject => {
                let value = self.arg(inst, 0)?;
                self.own_copy(inst.type_id()?, value)?
            }
            Select => {
                let [condition, yes, no] = self.args(inst, 0)?;
                let chosen = self.builder.select(condition, yes, no);
                self.own_copy(inst.type_id()?, chosen)?
            }
            Bitcast => {
                let value = self.arg(inst, 0)?;
                self.builder.reinterpret(value, ty)
            }
            FRem => {
                let args = self.args::<2>(inst, 0)?;
                self.builder.emit(Op::Std(StdOp::fmod, None), ty, args)
            }
            VectorTimesScalar => {
                let [vector, scalar] = self.args(inst, 0)?;
                let factor = self.builder.join_lanes(vec![scalar; ty.lanes().into()]);
                self.builder.binary(FMul, vector, factor)
            }
            opcode @ (ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert
            | SConvert | FConvert | SatConvertSToU | SatConvertUToS) => {
                let (decorations, id, value) =
                    (&self.source.decorations, inst.result()?, self.arg(inst, 0)?);
                let rounding = match decorations.find(id, Decoration::FPRoundingMode) {
                    Some(&[Operand::FPRoundingMode(mode)]) => Some(mode),
                    _ => None,
                };
                let saturate = matches!(opcode, SatConvertSToU | SatConvertUToS)
                    || decorations.find(id, Decoration::SaturatedConversion).is_some();
                self.builder.emit(Op::Convert { opcode, rounding, saturate }, ty, [value])
            }
            CompositeConstruct => self.construct(inst)?,
            CompositeExtract => {
                let vector = self.arg(inst, 0)?;
                self.builder.extract(vector, inst.literal(1)? as u32)
            }
            CompositeInsert => {
                let [value, vector] = self.args(inst, 0)?;
                let mut lanes = self.builder.lanes(vector);
                *lanes.get_mut(inst.literal(2)? as usize).ok_or_else(|| inst.fault())? = value;
                self.vector(inst, lanes)?
            }
            VectorShuffle => {
                let from =
                    self.args::<2>(inst, 0)?.map(|vector| self.builder.lanes(vector)).concat();
                let pick = |index| {
                    Ok(from
                        .get(inst.literal(index)? as usize)
                        .copied()
                        .unwrap_or(Value::Undef(ty.element())))
                };
                let lanes: Result<_, Error> = (2..inst.operands.len()).map(pick).collect();
                self.vector(inst, lanes?)?
            }
            VectorExtractDynamic => {
                let [vector, index] = self.args(inst, 0)?;
                let lanes = self.builder.lanes(vector);
                (1..).zip(&lanes[1..]).fold(lanes[0], |earlier, (lane, &value)| {
                    let chosen = self.is_lane(index, lane);
                    self.builder.select(chosen, value, earlier)
                })
            }
            VectorInsertDynamic => {
                let [vector, value, index] = self.args(inst, 0)?;
                let lanes = (0..).zip(self.builder.lanes(vector)).map(|(lane, old)| {
                    let chosen = self.is_lane(index, lane);
                    self.builder.select(chosen, value, old)
                });
                let lanes = lanes.collect();
                self.vector(inst, lanes)?
            }
            ExtInst => self.extended(inst, ty)?,
            _ => return Ok(None),
        }))
    }

    fn extended(&mut self, inst: &Instruction, ty: Ty) -> Result<Value, Error> {
        use StdOp::*;
        let op = StdOp::from_u32(inst.literal(1)? as u32)
            .filter(|_| inst.id(0).ok() == self.source.standard_set);
        let op = op.ok_or_else(|| unsupported("an extended instruction outside OpenCL.std"))?;
        let (rounding, args) = match op {
            prefetch => return Ok(Value::VOID),
            vloadn => {
                let [index, base] = self.args(inst, 2)?;
                let places = self.vector_places(base, index, ty);
                let access = Op::Load(Access::aligned(ty.element().size()));
                let parts = places
                    .into_iter()
                    .map(|(place, ty)| self.builder.emit(access.clone(), ty, [place]))
                    .collect();
                return Ok(self.builder.join_lanes(parts));
            }
            vstoren => {
                let [value, index, base] = self.args(inst, 2)?;
                let ty = self.builder.ty(value);
                let parts = if ty.lanes() == 3 { self.builder.lanes(value) } else { vec![value] };
                for ((place, _), part) in self.vector_places(base, index, ty).into_iter().zip(parts)
                {
                    self.builder.store(part, place, ty.element().size(), 0);
                }
                return Ok(Value::VOID);
            }
            // OpenCL 1.2 has no `ctz`.
            ctz => {
                let (value, builder) = (self.arg(inst, 2)?, &mut self.builder);
                let below = builder.binary(Opcode::ISub, value, Value::Const(ty, 1));
                let clear = builder.emit(Op::Pure(Opcode::Not), ty, [value]);
                let trailing = builder.binary(Opcode::BitwiseAnd, below, clear);
                return Ok(builder.emit(Op::Std(popcount, None), ty, [trailing]));
            }
            vload_halfn | vloada_halfn => (None, self.args::<2>(inst, 2)?.into()),
            vstore_half_r | vstore_halfn_r | vstorea_halfn_r => {
                let mode = match inst.operands.get(5) {
                    Some(&Operand::FPRoundingMode(mode)) => Some(mode),
                    _ => FPRoundingMode::from_u32(inst.literal(5)? as u32),
                };
                (Some(mode.ok_or_else(|| inst.fault())?), self.args::<3>(inst, 2)?.into())
            }
            _ => (None, self.args_from(inst, 2)?),
        };
        Ok(self.builder.emit(Op::Std(op, rounding), ty, args))
    }

    /// What `vloadn` and `vstoren` touch. Three lanes are packed here, so they go one by one.
    fn vector_places(&mut self, base: Value, index: Value, ty: Ty) -> Vec<(Value, Ty)> {
        let lane_size = ty.element().size();
        let index = self.builder.resize(index, Ty::U64);
        let bytes = self.builder.binary(
            Opcode::IMul,
            index,
            Value::u64(u64::from(lane_size * u32::from(ty.lanes()))),
        );
        let start = self.builder.advance(base, bytes);
        match ty.lanes() {
            3 => (0..3)
                .map(|lane| (self.builder.offset(start, lane * lane_size), ty.element()))
                .collect(),
            _ => vec![(start, ty)],
        }
    }
}
