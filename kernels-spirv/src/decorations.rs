//! A module's decorations by id.

use rspirv::dr::{Module, Operand};
use rspirv::spirv::{Decoration, FunctionParameterAttribute, LinkageType, Op, Word};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Decorations<'m> {
    own: FxHashMap<Word, Vec<&'m [Operand]>>,
    /// The decoration groups that each id is in. A group cannot be in another.
    groups: FxHashMap<Word, Vec<Word>>,
}

impl<'m> Decorations<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut all = Self::default();
        for annotation in &module.annotations {
            match (annotation.class.opcode, annotation.operands.as_slice()) {
                (Op::Decorate, [Operand::IdRef(target), decoration @ ..]) => {
                    all.own.entry(*target).or_default().push(decoration);
                }
                (Op::GroupDecorate, [Operand::IdRef(group), targets @ ..]) => {
                    for target in targets.iter().filter_map(Operand::id_ref_any) {
                        all.groups.entry(target).or_default().push(*group);
                    }
                }
                _ => {}
            }
        }
        all
    }

    /// The operands of each decoration of kind `kind` on `id`.
    pub fn all(&self, id: Word, kind: Decoration) -> impl Iterator<Item = &'m [Operand]> {
        let holders = [id].into_iter().chain(self.groups.get(&id).into_iter().flatten().copied());
        let all = holders.filter_map(|holder| self.own.get(&holder)).flatten();
        all.filter_map(move |operands| operands.strip_prefix(&[Operand::Decoration(kind)]))
    }

    pub fn find(&self, id: Word, kind: Decoration) -> Option<&'m [Operand]> {
        self.all(id, kind).next()
    }

    pub fn has(&self, id: Word, kind: Decoration) -> bool {
        self.find(id, kind).is_some()
    }

    pub fn has_attribute(&self, parameter: Word, attribute: FunctionParameterAttribute) -> bool {
        self.all(parameter, Decoration::FuncParamAttr).any(|other| other == [attribute.into()])
    }

    pub fn alignment(&self, id: Word) -> u32 {
        match self.find(id, Decoration::Alignment) {
            Some([Operand::LiteralBit32(align)]) if align.is_power_of_two() => *align,
            _ => 1,
        }
    }

    pub fn linkage(&self, id: Word) -> Option<(&'m str, LinkageType)> {
        match self.find(id, Decoration::LinkageAttributes)? {
            [Operand::LiteralString(name), Operand::LinkageType(kind)] => Some((name, *kind)),
            _ => None,
        }
    }
}
