//! What each kernel takes.

mod data;
mod notes;
mod read;
mod spirv_type;
mod structs;

use std::fmt;

pub use data::{Data, Scalar};
pub(crate) use notes::{is_signature_note, note_type, user_type_name, user_type_names};
pub(crate) use read::read_signatures;
pub use read::{Qualifiers, qualifiers};
use serde::{Deserialize, Serialize};
pub(crate) use structs::{Field, FieldType, Struct, Structs};

/// A kernel that the host can launch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// The kernel's name.
    pub name: String,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// The group size that `reqd_work_group_size` demands.
    pub required_local_size: Option<[usize; 3]>,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    /// Its name, or `argN` in SPIR-V without names.
    pub name: String,
    /// Its type as the source spells it, without qualifiers: `uint*`, `struct node`.
    pub type_name: String,
    /// What the host must pass.
    pub kind: ParameterKind,
    /// False for SPIR-V that does not record its arguments' types. Integers then read as signed
    /// and accept either sign.
    pub sign_known: bool,
    /// For `global T* global*`, which takes a buffer set: `T`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<Data>,
}

/// What the host must pass for a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    /// A number, vector or struct.
    Value(Data),
    /// A `global` pointer.
    Global {
        /// What it points to.
        element: Data,
        /// Whether it points to `const`.
        read_only: bool,
    },
    /// A `constant` pointer to this.
    Constant(Data),
    /// A `local` pointer to this. The host gives only a size.
    Local(Data),
    /// An image.
    Image(ImageKind),
    /// A `sampler_t`.
    Sampler,
    /// A `queue_t`.
    Queue,
}

/// The shape of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "named after OpenCL C's types")]
pub enum ImageKind {
    Image1d,
    Image1dArray,
    Image1dBuffer,
    Image2d,
    Image2dArray,
    Image3d,
}

impl Parameter {
    /// Whether numbers of type `given` may stand where this parameter has `wanted`.
    pub fn accepts(&self, wanted: Scalar, given: Scalar) -> bool {
        let integers = !given.is_float() && !wanted.is_float();
        given == wanted || (!self.sign_known && integers && given.size() == wanted.size())
    }
}

impl ParameterKind {
    /// The element type, if the host passes a buffer.
    pub fn buffer_element(self) -> Option<Data> {
        match self {
            Self::Global { element, .. } | Self::Constant(element) => Some(element),
            _ => None,
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let qualifier = match self.kind {
            ParameterKind::Global { read_only: true, .. } => "global const ",
            ParameterKind::Global { .. } => "global ",
            ParameterKind::Constant(_) => "constant ",
            ParameterKind::Local(_) => "local ",
            _ => "",
        };
        write!(f, "{qualifier}{} {}", self.type_name, self.name)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<_> = self.parameters.iter().map(Parameter::to_string).collect();
        write!(f, "{}({})", self.name, parameters.join(", "))
    }
}
