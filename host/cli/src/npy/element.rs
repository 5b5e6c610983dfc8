//! NumPy's element types.

use anyhow::{Context, Result};
use clspawn::signature::Scalar;
use npyz::{DType, Endianness, TypeChar, TypeStr};

/// NumPy's name for a type.
pub(crate) fn type_name(scalar: Scalar) -> String {
    let family = match (scalar.is_float(), scalar.is_signed()) {
        (true, _) => "float",
        (false, true) => "int",
        (false, false) => "uint",
    };
    format!("{family}{}", scalar.size() * 8)
}

/// The type of the numbers; none for records.
pub(super) fn scalar(dtype: &DType) -> Result<Option<Scalar>> {
    let plain = match dtype {
        DType::Plain(plain) if plain.type_char() != TypeChar::RawData => plain,
        _ => return Ok(None),
    };
    let size = plain.size_field() as usize;
    let scalar = match plain.type_char() {
        TypeChar::Int => Scalar::integer(size, true),
        TypeChar::Uint | TypeChar::Bool => Scalar::integer(size, false),
        TypeChar::Float => Scalar::float(size),
        _ => None,
    };
    scalar
        .map(Some)
        .with_context(|| format!("it holds {}, which OpenCL lacks", foreign_name(plain)))
}

fn foreign_name(plain: &TypeStr) -> String {
    let bits = plain.size_field().saturating_mul(8);
    let name = match plain.type_char() {
        TypeChar::Complex => &format!("complex{bits}"),
        TypeChar::Float => &format!("float{bits}"),
        TypeChar::ByteStr | TypeChar::UnicodeStr => "strings",
        TypeChar::DateTime | TypeChar::TimeDelta => "times",
        TypeChar::Object => "Python objects",
        _ => "a type",
    };
    format!("{name} ({plain})")
}

/// Puts each number in some elements of type `dtype` into the host's byte order.
pub(super) fn to_host_order(dtype: &DType, elements: &mut [u8]) {
    let size = |dtype: &DType| dtype.num_bytes().unwrap_or(0);
    match dtype {
        _ if size(dtype) == 0 => {}
        DType::Plain(plain) => {
            let width = match plain.type_char() {
                TypeChar::Complex => size(dtype).div_ceil(2),
                TypeChar::UnicodeStr => 4,
                TypeChar::ByteStr | TypeChar::RawData => 1,
                _ => size(dtype),
            };
            if ![Endianness::of_machine(), Endianness::Irrelevant].contains(&plain.endianness()) {
                elements.chunks_exact_mut(width).for_each(<[u8]>::reverse);
            }
        }
        DType::Array(_, inner) => to_host_order(inner, elements),
        DType::Record(fields) => {
            for mut record in elements.chunks_exact_mut(size(dtype)) {
                for field in fields {
                    let bytes = record.split_off_mut(..size(&field.dtype));
                    to_host_order(&field.dtype, bytes.unwrap_or_default());
                }
            }
        }
    }
}
