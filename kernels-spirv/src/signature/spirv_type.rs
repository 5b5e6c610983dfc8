//! What a SPIR-V type alone says about an argument.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Dim, Op, Word};
use rustc_hash::FxHashMap;

use super::{Data, ImageKind, Scalar};
use crate::index::{Index, literal_operand};
use crate::limits::NESTING;

/// The type as data. Integers read as signed.
pub(super) fn data(index: &Index, ty: &Instruction) -> Option<Data> {
    let data = match ty.class.opcode {
        Op::TypeInt | Op::TypeFloat => Some(Data::Number { scalar: scalar(ty)?, lanes: 1 }),
        Op::TypeVector => Some(Data::Number {
            scalar: scalar(index.operand(ty, 0)?)?,
            lanes: literal_operand(ty, 1)?.try_into().ok()?,
        }),
        Op::TypePointer => Some(Data::Pointer),
        Op::TypeStruct | Op::TypeArray => {
            Some(Data::Struct { size: layout(index, ty, 0, &mut FxHashMap::default())?.0 })
        }
        _ => None,
    };
    data.filter(Data::is_possible)
}

pub(super) fn image_kind(ty: &Instruction) -> Option<ImageKind> {
    match (ty.operands.get(1)?, literal_operand(ty, 3)? == 1) {
        (Operand::Dim(Dim::Dim1D), false) => Some(ImageKind::Image1d),
        (Operand::Dim(Dim::Dim1D), true) => Some(ImageKind::Image1dArray),
        (Operand::Dim(Dim::DimBuffer), false) => Some(ImageKind::Image1dBuffer),
        (Operand::Dim(Dim::Dim2D), false) => Some(ImageKind::Image2d),
        (Operand::Dim(Dim::Dim2D), true) => Some(ImageKind::Image2dArray),
        (Operand::Dim(Dim::Dim3D), false) => Some(ImageKind::Image3d),
        _ => None,
    }
}

fn scalar(ty: &Instruction) -> Option<Scalar> {
    let size = literal_operand(ty, 0)? as usize / 8;
    match ty.class.opcode {
        Op::TypeInt => Scalar::integer(size, true),
        Op::TypeFloat => Scalar::float(size),
        _ => None,
    }
}

/// Size and alignment by OpenCL C's rules. Without `known`, a struct of two structs of two structs
/// would take exponential time.
fn layout(
    index: &Index,
    ty: &Instruction,
    depth: usize,
    known: &mut FxHashMap<Word, (usize, usize)>,
) -> Option<(usize, usize)> {
    let id = ty.result_id?;
    if let Some(&layout) = known.get(&id) {
        return Some(layout);
    }
    let mut part = |position| layout(index, index.operand(ty, position)?, depth + 1, known);
    let layout = match ty.class.opcode {
        _ if depth > NESTING => return None,
        Op::TypeArray => {
            let (size, alignment) = part(0)?;
            (size.checked_mul(index.constant(ty, 1)?.try_into().ok()?)?, alignment)
        }
        Op::TypeStruct => {
            let packed = index.decorations.has(id, Decoration::CPacked);
            let (mut end, mut widest) = (0_usize, 1);
            for position in 0..ty.operands.len() {
                let (size, alignment) = part(position)?;
                let alignment = if packed { 1 } else { alignment };
                end = end.checked_next_multiple_of(alignment)?.checked_add(size)?;
                widest = widest.max(alignment);
            }
            (end.checked_next_multiple_of(widest)?, widest)
        }
        _ => data(index, ty)?.size().map(|size| (size, size))?,
    };
    known.insert(id, layout);
    Some(layout)
}
