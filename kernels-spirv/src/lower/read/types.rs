//! SPIR-V's types and their layout in memory.

use std::cell::OnceCell;
use std::sync::Arc;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{AccessQualifier, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::operands::{Operands, malformed, unsupported};
use crate::ir::{ImageType, Leaf, Opcode, Scalar, Shape, Space, Ty};
use crate::lower::Error;

pub enum Kind {
    Plain(Ty),
    Pointer(Space, Word),
    Array(Word, u32),
    /// Each member's offset and type.
    Struct(Vec<(u32, Word)>),
    Image(ImageType),
    Sampler,
    Queue,
    /// Has no values or no size: functions, sampled images, undefined structs.
    Opaque,
    Unsupported(String),
}

pub struct Type {
    pub kind: Kind,
    pub size: u32,
    pub align: u32,
    shape: OnceCell<Arc<Shape>>,
}

#[derive(Default)]
pub struct Types(FxHashMap<Word, Type>);

fn space(class: Option<&Operand>) -> Option<Space> {
    let Operand::StorageClass(class) = class? else { return None };
    Some(match class {
        // Built-in variables become private ones.
        StorageClass::Function | StorageClass::Input => Space::Private,
        StorageClass::CrossWorkgroup => Space::Global,
        StorageClass::Workgroup => Space::Local,
        StorageClass::UniformConstant => Space::Constant,
        StorageClass::Generic => Space::Generic,
        _ => return None,
    })
}

fn image(inst: &Instruction) -> Result<Kind, Error> {
    let Some(&Operand::Dim(dim)) = inst.operands.get(1) else { return Err(inst.fault()) };
    let access = match inst.operands.get(7) {
        Some(&Operand::AccessQualifier(access)) => access,
        _ => AccessQualifier::ReadOnly,
    };
    Ok(match inst.literal(4)? {
        0 => Kind::Image(ImageType {
            dim,
            depth: inst.literal(2)? == 1,
            arrayed: inst.literal(3)? == 1,
            access,
        }),
        _ => Kind::Unsupported("a multi-sample image".into()),
    })
}

impl Types {
    /// Records a type declaration. `length` is the value of an array's length.
    pub fn declare(
        &mut self,
        inst: &Instruction,
        length: Option<u64>,
        packed: bool,
    ) -> Result<(), Error> {
        let too_large = || unsupported("a type of 4 GiB or more");
        let number = |scalar: fn(u8) -> Scalar| match inst.literal(0)? {
            bits @ (8 | 16 | 32 | 64) => Ok(Kind::Plain(Ty::Num(scalar(bits as u8), 1))),
            bits => Ok::<_, Error>(Kind::Unsupported(format!("a {bits}-bit number"))),
        };
        let pointer = |pointee| match space(
            inst.operands.iter().find(|operand| operand.id_ref_any().is_none()),
        ) {
            Some(space) => Kind::Pointer(space, pointee),
            None => Kind::Unsupported("a pointer to a storage class that OpenCL C lacks".into()),
        };
        let (mut size, mut align) = (8, 8);
        let kind = match inst.class.opcode {
            Opcode::TypeVoid => Kind::Plain(Ty::Void),
            Opcode::TypeBool => Kind::Plain(Ty::BOOL),
            Opcode::TypeInt => number(Scalar::Int)?,
            Opcode::TypeFloat => number(Scalar::Float)?,
            Opcode::TypeVector => match (&self.get(inst.id(0)?)?.kind, inst.literal(1)?) {
                (Kind::Plain(ty), lanes @ (2..=4 | 8 | 16)) => {
                    Kind::Plain(ty.with_lanes(lanes as u8))
                }
                _ => Kind::Unsupported("a vector type that OpenCL C lacks".into()),
            },
            Opcode::TypeEvent | Opcode::TypeDeviceEvent => Kind::Plain(Ty::U64),
            Opcode::TypePointer => pointer(inst.id(1)?),
            Opcode::TypeForwardPointer => pointer(0),
            Opcode::TypeArray => {
                let element = self.get(inst.id(0)?)?;
                let length =
                    u32::try_from(length.ok_or_else(|| inst.fault())?).map_err(|_| too_large())?;
                (size, align) =
                    (element.size.checked_mul(length).ok_or_else(too_large)?, element.align);
                Kind::Array(inst.id(0)?, length)
            }
            Opcode::TypeStruct => {
                (size, align) = (0, 1);
                let mut members = Vec::new();
                for id in inst.ids_from(0) {
                    let member = self.get(id)?;
                    align = align.max(if packed { 1 } else { member.align });
                    let offset =
                        size.checked_next_multiple_of(if packed { 1 } else { member.align });
                    members.push((offset.ok_or_else(too_large)?, id));
                    size = offset
                        .and_then(|offset| offset.checked_add(member.size))
                        .ok_or_else(too_large)?;
                }
                size = size.checked_next_multiple_of(align).ok_or_else(too_large)?;
                Kind::Struct(members)
            }
            Opcode::TypeImage => image(inst)?,
            Opcode::TypeSampler => Kind::Sampler,
            Opcode::TypeQueue => Kind::Queue,
            Opcode::TypeFunction | Opcode::TypeSampledImage | Opcode::TypeOpaque => Kind::Opaque,
            Opcode::TypePipe | Opcode::TypeReserveId | Opcode::TypePipeStorage => {
                Kind::Unsupported("a pipe".into())
            }
            _ => Kind::Unsupported(format!("Op{}", inst.class.opname)),
        };
        if let Kind::Plain(ty) = kind {
            (size, align) = (ty.size(), ty.size());
        }
        let id = inst.result_id.map_or_else(|| inst.id(0), Ok)?;
        let is_pointer = matches!(kind, Kind::Pointer(..) | Kind::Unsupported(_));
        // Only a pointer is declared ahead. Any other type could come to hold itself.
        match self.0.insert(id, Type { kind, size, align, shape: OnceCell::new() }) {
            Some(old) if !is_pointer || old.size != size => {
                Err(malformed(format!("%{id} is declared twice")))
            }
            _ => Ok(()),
        }
    }

    pub fn get(&self, id: Word) -> Result<&Type, Error> {
        self.0.get(&id).ok_or_else(|| malformed(format!("%{id} is not a type")))
    }

    pub fn is_aggregate(&self, id: Word) -> bool {
        self.get(id).is_ok_and(|ty| matches!(ty.kind, Kind::Array(..) | Kind::Struct(_)))
    }

    /// The IR type of a value. That of an aggregate is a pointer to a private copy.
    pub fn value(&self, id: Word) -> Result<Ty, Error> {
        match &self.get(id)?.kind {
            Kind::Plain(ty) => Ok(*ty),
            Kind::Pointer(space, _) => Ok(Ty::Ptr(*space)),
            Kind::Array(..) | Kind::Struct(_) => Ok(Ty::PRIVATE),
            Kind::Image(_) | Kind::Sampler | Kind::Queue | Kind::Opaque => Ok(Ty::U64),
            Kind::Unsupported(what) => Err(unsupported(what)),
        }
    }

    pub fn pointee(&self, pointer: Word) -> Result<Word, Error> {
        self.value(pointer)?;
        match self.get(pointer)?.kind {
            Kind::Pointer(_, pointee) => Ok(pointee),
            _ => Err(malformed(format!("%{pointer} is not a pointer type"))),
        }
    }

    /// The offset and type of part `index` of a struct or array.
    pub fn member(&self, aggregate: Word, index: u64) -> Result<(u32, Word), Error> {
        match &self.get(aggregate)?.kind {
            Kind::Struct(members) if index < members.len() as u64 => Ok(members[index as usize]),
            &Kind::Array(element, length) if index < length.into() => {
                Ok((index as u32 * self.get(element)?.size, element))
            }
            _ => Err(malformed(format!("%{aggregate} has no member {index}"))),
        }
    }

    pub fn shape(&self, id: Word) -> Result<Arc<Shape>, Error> {
        let ty = self.get(id)?;
        let make = || {
            let mut leaves = Vec::new();
            if !(self.collect_leaves(id, 0, &mut leaves) && pad_to(&mut leaves, ty.size)) {
                leaves.clear();
            }
            Arc::new(Shape { size: ty.size, align: ty.align, leaves, frozen: false })
        };
        Ok(ty.shape.get_or_init(make).clone())
    }

    /// False if there are too many.
    fn collect_leaves(&self, id: Word, offset: u32, leaves: &mut Vec<Leaf>) -> bool {
        if !self.is_aggregate(id) {
            let is_padded = pad_to(leaves, offset);
            leaves.push(Leaf { offset, ty: self.value(id).unwrap_or(Ty::U64) });
            return is_padded && leaves.len() <= Shape::MAX_LEAVES;
        }
        let mut members = (0..).map_while(|index| self.member(id, index).ok());
        // Empty structs can nest and repeat without end.
        self.size(id) == 0
            || members.all(|(inner, member)| self.collect_leaves(member, offset + inner, leaves))
    }

    pub fn size(&self, id: Word) -> u32 {
        self.get(id).map_or(0, |ty| ty.size)
    }
}

/// Fills a gap with integers: through a union or a copy, padding can hold data. False if that
/// makes too many leaves.
fn pad_to(leaves: &mut Vec<Leaf>, end: u32) -> bool {
    let mut offset = leaves.last().map_or(0, |leaf| leaf.offset + leaf.ty.size());
    while offset < end && leaves.len() < 2 * Shape::MAX_LEAVES {
        let size = Shape::align_at(4, offset).min(1 << (end - offset).ilog2());
        leaves.push(Leaf { offset, ty: Ty::int(size as u8 * 8) });
        offset += size;
    }
    offset >= end
}
