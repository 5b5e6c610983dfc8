//! The `OpString`s that say what SPIR-V's types do not: the translator's, which spell each
//! kernel's argument types and qualifiers, and the front end's, which explain the source's own names.

use std::collections::BTreeSet;

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::Op;

use super::Data;
use crate::index::string_operand;

const TYPES: &str = "kernel_arg_type.";
const QUALIFIERS: &str = "kernel_arg_type_qual.";
const USER_TYPE: &str = "clspawn_type.";

pub(crate) fn is_signature_note(text: &str) -> bool {
    [TYPES, QUALIFIERS, USER_TYPE].iter().any(|prefix| text.starts_with(prefix))
}

/// The argument and element types that are not built in.
pub(crate) fn user_type_names(module: &Module) -> BTreeSet<String> {
    let spellings = notes(module, TYPES).flat_map(|(_, list)| list.split_terminator(','));
    let names = spellings.map(user_type_name).filter(|name| Data::built_in(name).is_none());
    names.filter(|&name| name != "void").map(str::to_owned).collect()
}

/// The type that an argument spelled `spelling` has, or points to through one or two pointers.
pub(crate) fn user_type_name(spelling: &str) -> &str {
    member_spelling(spelling).unwrap_or(element_spelling(spelling))
}

/// Records that the source's type `name` is `data`.
pub(crate) fn note_type(module: &mut Module, name: &str, data: Data) {
    let (Some(header), Ok(data)) = (&mut module.header, serde_json::to_string(&data)) else {
        return;
    };
    let text = Operand::LiteralString(format!("{USER_TYPE}{name}.{data}"));
    let note = Instruction::new(Op::String, None, Some(header.bound), vec![text]);
    header.bound += 1;
    module.debug_string_source.insert(0, note);
}

/// How `kernel`'s argument types are spelled; empty if the module does not say.
pub(super) fn spellings<'m>(module: &'m Module, kernel: &str) -> Vec<&'m str> {
    list(module, TYPES, kernel)
}

/// The qualifiers of `kernel`'s arguments; empty if the module does not say.
pub(super) fn qualifiers<'m>(module: &'m Module, kernel: &str) -> Vec<&'m str> {
    list(module, QUALIFIERS, kernel)
}

/// The type that an argument spelled `spelling` has or points to.
pub(super) fn spelled_data(module: &Module, spelling: &str) -> Option<Data> {
    let name = element_spelling(spelling);
    Data::built_in(name)
        .or_else(|| serde_json::from_str(note(module, USER_TYPE, name)?).ok())
        .filter(Data::is_possible)
}

/// The type that an argument spelled `spelling` points to through two pointers.
pub(super) fn member_data(module: &Module, spelling: &str) -> Option<Data> {
    spelled_data(module, member_spelling(spelling).filter(|name| !name.ends_with('*'))?)
}

/// clang spells such an argument like `const __global unsigned int **`.
fn member_spelling(spelling: &str) -> Option<&str> {
    Some(match spelling.strip_suffix("**")?.split_once("__global ")?.1.trim_end() {
        "unsigned char" => "uchar",
        "unsigned short" => "ushort",
        "unsigned int" => "uint",
        "unsigned long" => "ulong",
        "signed char" => "char",
        name => name,
    })
}

fn element_spelling(spelling: &str) -> &str {
    spelling.strip_suffix('*').unwrap_or(spelling).trim_end()
}

fn list<'m>(module: &'m Module, prefix: &'static str, kernel: &str) -> Vec<&'m str> {
    note(module, prefix, kernel).unwrap_or_default().split_terminator(',').collect()
}

fn note<'m>(module: &'m Module, prefix: &'static str, subject: &str) -> Option<&'m str> {
    notes(module, prefix).find(|note| note.0 == subject).map(|note| note.1)
}

/// The subject and text of each note of the form `<prefix><subject>.<text>`.
fn notes<'m>(module: &'m Module, prefix: &'static str) -> impl Iterator<Item = (&'m str, &'m str)> {
    let strings = module.debug_string_source.iter().filter_map(|string| string_operand(string, 0));
    strings.filter_map(move |text| text.strip_prefix(prefix)?.split_once('.'))
}
