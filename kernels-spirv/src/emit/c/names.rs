//! What OpenCL C calls types, address spaces and rounding modes.

use rspirv::spirv::{AccessQualifier, Dim, FPRoundingMode};

use crate::ir::{ImageType, Scalar, Space, Ty};

/// The suffix of a vector type or function.
pub fn width(ty: Ty) -> String {
    if ty.lanes() == 1 { String::new() } else { ty.lanes().to_string() }
}

/// The address space of a pointer type.
pub fn space_name(pointer: Ty) -> &'static str {
    match pointer.space() {
        Some(Space::Local) => "local",
        Some(Space::Private) => "private",
        Some(Space::Constant) => "constant",
        _ => "global",
    }
}

/// The name of a number's type if its integers are signed.
pub fn signed_name(ty: Ty) -> String {
    let element = match ty.scalar() {
        Scalar::Bool if ty.lanes() == 1 => "bool",
        Scalar::Int(8) => "char",
        Scalar::Int(16) => "short",
        Scalar::Int(32) | Scalar::Bool => "int",
        Scalar::Int(_) => "long",
        Scalar::Float(16) => "half",
        Scalar::Float(32) => "float",
        Scalar::Float(_) => "double",
    };
    format!("{element}{}", width(ty))
}

pub fn type_name(ty: Ty) -> String {
    match ty {
        Ty::Void => "void".to_owned(),
        Ty::Ptr(_) => format!("{} uchar*", space_name(ty)),
        Ty::Num(Scalar::Int(_), _) => format!("u{}", signed_name(ty)),
        Ty::Num(..) => signed_name(ty),
    }
}

pub fn image_name(image: ImageType) -> String {
    let access = match image.access {
        AccessQualifier::ReadOnly => "read_only",
        AccessQualifier::WriteOnly => "write_only",
        AccessQualifier::ReadWrite => "read_write",
    };
    let shape = match image.dim {
        Dim::Dim1D => "1d",
        Dim::DimBuffer => "1d_buffer",
        Dim::Dim3D => "3d",
        _ => "2d",
    };
    format!(
        "{access} image{shape}{}{}_t",
        if image.arrayed { "_array" } else { "" },
        if image.depth { "_depth" } else { "" }
    )
}

pub fn rounding_suffix(mode: Option<FPRoundingMode>) -> &'static str {
    match mode {
        None => "",
        Some(FPRoundingMode::RTE) => "_rte",
        Some(FPRoundingMode::RTZ) => "_rtz",
        Some(FPRoundingMode::RTP) => "_rtp",
        Some(FPRoundingMode::RTN) => "_rtn",
    }
}
