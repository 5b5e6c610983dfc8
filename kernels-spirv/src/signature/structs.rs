//! The members of the structs that kernels take.

use super::Data;

/// A struct or a union of the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Struct {
    /// Its typedef's name or its tag; made up if it has neither.
    pub name: String,
    pub size: usize,
    /// Empty for a union, whose members overlap.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub name: String,
    pub offset: usize,
    pub ty: FieldType,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum FieldType {
    /// A number, a vector or a pointer.
    Plain(Data),
    /// An index into [`Structs::all`].
    Struct(usize),
    Array(Box<FieldType>, usize),
}

/// The structs that the kernels' parameters reach.
#[derive(Clone, Debug, Default)]
pub(crate) struct Structs {
    /// Each comes after those that it holds.
    pub all: Vec<Struct>,
    /// What each type stands for that a parameter spells by a name of the source's own.
    pub spellings: Vec<(String, FieldType)>,
}

impl Structs {
    pub fn size_of(&self, ty: &FieldType) -> usize {
        match ty {
            FieldType::Plain(data) => data.size().unwrap_or(0),
            FieldType::Struct(index) => self.all[*index].size,
            FieldType::Array(element, length) => self.size_of(element) * length,
        }
    }
}
