//! Variables, pointers and aggregates.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{MemoryAccess, Word};

use super::body::Body;
use super::operands::Operands;
use super::types::Kind;
use crate::ir::{Access, Op, Opcode, Space, Ty, Value};
use crate::lower::Error;

/// The memory operands that start at `index`.
fn access(inst: &Instruction, index: usize, natural: u32) -> Access {
    let Some(&Operand::MemoryAccess(flags)) = inst.operands.get(index) else {
        return Access::aligned(natural);
    };
    let stated = inst
        .literal(index + 1)
        .ok()
        .filter(|align| flags.contains(MemoryAccess::ALIGNED) && align.is_power_of_two());
    Access {
        align: stated.map_or(natural, |align| align as u32),
        volatile: flags.contains(MemoryAccess::VOLATILE),
    }
}

impl Body<'_> {
    /// A private copy of the aggregate at `from`.
    pub fn copy_aggregate(
        &mut self,
        ty: Word,
        from: Value,
        access: Option<Access>,
    ) -> Result<Value, Error> {
        let shape = self.source.types.shape(ty)?;
        let (copy, size) = (self.builder.var(shape.clone()), Value::u64(shape.size.into()));
        let access = access.unwrap_or(Access::aligned(shape.align));
        let access = Access { align: access.align.min(shape.align), ..access };
        self.builder.emit(Op::Copy(access), Ty::Void, [copy, from, size]);
        Ok(copy)
    }

    /// `value`, safe from a later execution of the instruction that made it.
    pub fn own_copy(&mut self, ty: Word, value: Value) -> Result<Value, Error> {
        if self.source.types.is_aggregate(ty) {
            self.copy_aggregate(ty, value, None)
        } else {
            Ok(value)
        }
    }

    pub fn load(&mut self, ty: Word, pointer: Value, access: Access) -> Result<Value, Error> {
        if self.source.types.is_aggregate(ty) {
            return self.copy_aggregate(ty, pointer, Some(access));
        }
        Ok(self.builder.emit(Op::Load(access), self.source.types.value(ty)?, [pointer]))
    }

    pub fn store(
        &mut self,
        ty: Word,
        pointer: Value,
        value: Value,
        access: Access,
    ) -> Result<Value, Error> {
        if !self.source.types.is_aggregate(ty) {
            return Ok(self.builder.emit(Op::Store(access), Ty::Void, [pointer, value]));
        }
        let layout = self.source.types.get(ty)?;
        let access = Access { align: access.align.min(layout.align), ..access };
        Ok(self.builder.emit(
            Op::Copy(access),
            Ty::Void,
            [pointer, value, Value::u64(layout.size.into())],
        ))
    }

    pub(super) fn memory(&mut self, inst: &Instruction, ty: Ty) -> Result<Option<Value>, Error> {
        use Opcode::*;
        let types = &self.source.types;
        Ok(Some(match inst.class.opcode {
            Variable => {
                let pointee = types.pointee(inst.type_id()?)?;
                let var = self.builder.var(self.source.shape_of(inst, pointee)?);
                if let Ok(initializer) = inst.id(1) {
                    let value = self.value(initializer)?;
                    self.store(pointee, var, value, Access::aligned(types.get(pointee)?.align))?;
                }
                var
            }
            Undef if types.is_aggregate(inst.type_id()?) => {
                self.builder.var(types.shape(inst.type_id()?)?)
            }
            Undef => Value::Undef(ty),
            LifetimeStart | LifetimeStop => {
                let pointer = self.arg(inst, 0)?;
                self.builder.emit(Op::Forget, Ty::Void, [pointer])
            }
            Load => {
                let (loaded, pointer) = (inst.type_id()?, self.arg(inst, 0)?);
                self.load(loaded, pointer, access(inst, 1, types.get(loaded)?.align))?
            }
            Store => {
                let (stored, [pointer, value]) = (self.arg_type(inst, 1)?, self.args(inst, 0)?);
                self.store(stored, pointer, value, access(inst, 2, types.get(stored)?.align))?
            }
            CopyMemory => {
                let (copied, [to, from]) =
                    (types.get(types.pointee(self.arg_type(inst, 0)?)?)?, self.args(inst, 0)?);
                let size = Value::u64(copied.size.into());
                self.builder.emit(Op::Copy(access(inst, 2, copied.align)), ty, [to, from, size])
            }
            CopyMemorySized => {
                let [to, from, size] = self.args(inst, 0)?;
                let size = self.builder.resize(size, Ty::U64);
                self.builder.emit(Op::Copy(access(inst, 3, 1)), ty, [to, from, size])
            }
            AccessChain | InBoundsAccessChain => self.access_chain(inst, false)?,
            PtrAccessChain | InBoundsPtrAccessChain => self.access_chain(inst, true)?,
            PtrCastToGeneric | GenericCastToPtr => {
                let pointer = self.arg(inst, 0)?;
                self.builder.emit(Op::Cast, ty, [pointer])
            }
            GenericCastToPtrExplicit => {
                let (pointer, space) =
                    (self.arg(inst, 0)?, ty.space().ok_or_else(|| inst.fault())?);
                let (fits, cast) =
                    (self.points_into(pointer, space), self.builder.emit(Op::Cast, ty, [pointer]));
                self.builder.select(fits, cast, Value::zero(ty))
            }
            GenericPtrMemSemantics => {
                let pointer = self.arg(inst, 0)?;
                let is_local = self.points_into(pointer, Space::Local);
                self.builder.select(is_local, Value::Const(ty, 0x100), Value::Const(ty, 0x200))
            }
            ConvertPtrToU => {
                let pointer = self.arg(inst, 0)?;
                let address = self.builder.reinterpret(pointer, Ty::U64);
                self.builder.resize(address, ty)
            }
            ConvertUToPtr => {
                let address = self.arg(inst, 0)?;
                let address = self.builder.resize(address, Ty::U64);
                self.builder.reinterpret(address, ty)
            }
            PtrEqual | PtrNotEqual => {
                let [a, b] =
                    self.args(inst, 0)?.map(|pointer| self.builder.reinterpret(pointer, Ty::U64));
                self.builder.compare(
                    if inst.class.opcode == PtrEqual { IEqual } else { INotEqual },
                    a,
                    b,
                )
            }
            CompositeConstruct if types.is_aggregate(inst.type_id()?) => {
                let whole = self.builder.var(types.shape(inst.type_id()?)?);
                for (index, part) in (0..).zip(self.args_from(inst, 0)?) {
                    let (offset, member) = types.member(inst.type_id()?, index)?;
                    let place = self.builder.offset(whole, offset);
                    self.store(member, place, part, Access::aligned(1))?;
                }
                whole
            }
            CompositeExtract if types.is_aggregate(self.arg_type(inst, 0)?) => {
                let (whole, offset) =
                    (self.arg(inst, 0)?, self.part_offset(inst, self.arg_type(inst, 0)?, 1)?);
                let place = self.builder.offset(whole, offset);
                self.load(inst.type_id()?, place, Access::aligned(1))?
            }
            CompositeInsert if types.is_aggregate(inst.type_id()?) => {
                let ([part, whole], offset) =
                    (self.args(inst, 0)?, self.part_offset(inst, inst.type_id()?, 2)?);
                let whole = self.copy_aggregate(inst.type_id()?, whole, None)?;
                let place = self.builder.offset(whole, offset);
                self.store(self.arg_type(inst, 0)?, place, part, Access::aligned(1))?;
                whole
            }
            _ => return Ok(None),
        }))
    }

    fn points_into(&mut self, pointer: Value, space: Space) -> Value {
        let actual = self.builder.emit(Op::SpaceOf, Ty::U32, [pointer]);
        self.builder.compare(Opcode::IEqual, actual, Value::u32(space as u32))
    }

    /// The offset of the part of a `ty` that the literal indices from operand `first` select.
    fn part_offset(&self, inst: &Instruction, mut ty: Word, first: usize) -> Result<u32, Error> {
        let mut offset = 0;
        for index in first..inst.operands.len() {
            if let Kind::Plain(vector) = self.source.types.get(ty)?.kind {
                return Ok(offset + (inst.literal(index)? % 16) as u32 * vector.element().size());
            }
            let (inner, member) = self.source.types.member(ty, inst.literal(index)?)?;
            (offset, ty) = (offset + inner, member);
        }
        Ok(offset)
    }

    fn access_chain(&mut self, inst: &Instruction, has_element: bool) -> Result<Value, Error> {
        let types = &self.source.types;
        let (mut pointer, indices) = (self.arg(inst, 0)?, self.args_from(inst, 1)?);
        // In a constant, the translator leaves the base its own type although it counts in bytes.
        let counts_results = has_element && indices.len() == 1;
        let mut ty = types.pointee(if counts_results {
            inst.type_id()?
        } else {
            self.arg_type(inst, 0)?
        })?;
        for (position, index) in indices.into_iter().enumerate() {
            let stride = match types.get(ty)?.kind {
                _ if has_element && position == 0 => types.get(ty)?.size,
                Kind::Array(element, _) => {
                    ty = element;
                    types.get(element)?.size
                }
                Kind::Plain(vector) => vector.element().size(),
                _ => {
                    let (offset, member) =
                        types.member(ty, index.constant().ok_or_else(|| inst.fault())?)?;
                    (pointer, ty) = (self.builder.offset(pointer, offset), member);
                    continue;
                }
            };
            let index = self.builder.sign_extend(index);
            let bytes = self.builder.binary(Opcode::IMul, index, Value::u64(stride.into()));
            pointer = self.builder.advance(pointer, bytes);
        }
        Ok(pointer)
    }
}
