//! `#[repr(C)]` types for a program's structs, with checks of their layout.

use super::bindings::{identifiers, plain_type};
use crate::signature::{Data, FieldType, Struct, Structs};

/// Types that the generated module uses itself.
const TAKEN: &str = "Kernels u8 i8 u16 i16 u32 i32 u64 i64 f32 f64 usize";

/// The program's structs under their Rust names.
pub(super) struct Types<'a> {
    structs: &'a Structs,
    names: Vec<String>,
    /// That of each Rust type.
    alignments: Vec<usize>,
}

impl<'a> Types<'a> {
    pub fn new(structs: &'a Structs) -> Self {
        let taken: Vec<_> = TAKEN.split(' ').collect();
        let names = identifiers(structs.all.iter().map(|each| each.name.as_str()), &taken);
        let mut types = Self { structs, names, alignments: Vec::new() };
        // A struct comes after those that it holds.
        for each in &structs.all {
            let widest = each.fields.iter().map(|field| types.alignment(&field.ty)).max();
            types.alignments.push(widest.filter(|_| !types.is_packed(each)).unwrap_or(1));
        }
        types
    }

    /// The Rust type for what a parameter spells `spelling`, if that is a struct or an array.
    pub fn spelled(&self, spelling: &str) -> Option<String> {
        let (_, ty) = self.structs.spellings.iter().find(|(name, _)| name == spelling)?;
        Some(self.rust_type(ty))
    }

    pub fn definitions(&self) -> String {
        self.structs
            .all
            .iter()
            .zip(&self.names)
            .map(|(each, name)| self.define(each, name))
            .collect()
    }

    fn define(&self, definition: &Struct, name: &str) -> String {
        let (mut fields, mut checks, mut end) = (String::new(), String::new(), 0);
        let count = definition.fields.len();
        let filler = if count == 0 { "bytes" } else { "_padding" };
        let own = definition.fields.iter().map(|field| field.name.as_str());
        let mut names = identifiers(own.chain(std::iter::repeat_n(filler, count + 1)), &[]);
        let mut fillers = names.split_off(count).into_iter();
        let mut pad = |from: usize, to: usize| match to > from {
            true => {
                format!("    pub {}: [u8; {}],\n", fillers.next().unwrap_or_default(), to - from)
            }
            false => String::new(),
        };
        for (field, field_name) in definition.fields.iter().zip(names) {
            let offset = field.offset;
            fields += &pad(end, offset);
            fields += &format!("    pub {field_name}: {},\n", self.rust_type(&field.ty));
            checks += &format!(
                "    assert!(::core::mem::offset_of!({name}, {field_name}) == {offset});\n"
            );
            end = offset + self.structs.size_of(&field.ty);
        }
        fields += &pad(end, definition.size);
        format!(
            "
#[doc = {doc:?}]
#[derive(Clone, Copy, Debug, PartialEq, ::clspawn::bytemuck::Pod, ::clspawn::bytemuck::Zeroable)]
#[bytemuck(crate = \"::clspawn::bytemuck\")]
#[repr(C{packed})]
pub struct {name} {{
{fields}}}

impl ::core::default::Default for {name} {{
    fn default() -> Self {{
        ::clspawn::bytemuck::Zeroable::zeroed()
    }}
}}

const _: () = {{
    assert!(::core::mem::size_of::<{name}>() == {size});
{checks}}};
",
            doc = format!("The kernels' `{}`. `Default` fills it with zeros.", definition.name),
            packed = if self.is_packed(definition) { ", packed" } else { "" },
            size = definition.size,
        )
    }

    fn rust_type(&self, ty: &FieldType) -> String {
        match ty {
            FieldType::Plain(data) => plain_type(*data),
            FieldType::Struct(index) => self.names[*index].clone(),
            FieldType::Array(element, length) => format!("[{}; {length}]", self.rust_type(element)),
        }
    }

    /// Whether Rust would put a field elsewhere, or add padding at the end.
    fn is_packed(&self, definition: &Struct) -> bool {
        definition.fields.iter().any(|field| {
            let alignment = self.alignment(&field.ty);
            field.offset % alignment != 0 || !definition.size.is_multiple_of(alignment)
        })
    }

    /// That of the Rust type, where a vector is an array.
    fn alignment(&self, ty: &FieldType) -> usize {
        match ty {
            FieldType::Plain(Data::Number { scalar, .. }) => scalar.size(),
            FieldType::Plain(_) => size_of::<u64>(),
            FieldType::Array(element, _) => self.alignment(element),
            FieldType::Struct(index) => self.alignments[*index],
        }
    }
}
