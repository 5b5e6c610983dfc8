//! Look-ups in a parsed module.

use rspirv::dr::{Block, Function, Instruction, Module, Operand};
use rspirv::spirv::{Op, Word};
use rustc_hash::FxHashMap;

use crate::decorations::Decorations;

/// A module's definitions, names and decorations by id.
pub(crate) struct Index<'m> {
    pub module: &'m Module,
    definitions: FxHashMap<Word, &'m Instruction>,
    functions: FxHashMap<Word, &'m Function>,
    names: FxHashMap<Word, &'m str>,
    pub decorations: Decorations<'m>,
}

impl<'m> Index<'m> {
    pub fn new(module: &'m Module) -> Self {
        let names = module.debug_names.iter();
        Self {
            module,
            definitions: module.all_inst_iter().filter_map(|i| Some((i.result_id?, i))).collect(),
            functions: module.functions.iter().filter_map(|f| Some((f.def_id()?, f))).collect(),
            names: names.filter_map(|i| Some((id_operand(i, 0)?, string_operand(i, 1)?))).collect(),
            decorations: Decorations::new(module),
        }
    }

    pub fn definition(&self, id: Word) -> Option<&'m Instruction> {
        self.definitions.get(&id).copied()
    }

    /// The definition of the id that is operand `position` of `instruction`.
    pub fn operand(&self, instruction: &Instruction, position: usize) -> Option<&'m Instruction> {
        self.definition(id_operand(instruction, position)?)
    }

    pub fn type_of(&self, value: &Instruction) -> Option<&'m Instruction> {
        self.definition(value.result_type?)
    }

    pub fn function(&self, id: Word) -> Option<&'m Function> {
        self.functions.get(&id).copied()
    }

    pub fn name(&self, id: Word) -> Option<&'m str> {
        self.names.get(&id).copied()
    }

    /// The value of operand `position` of `instruction`, if it is an integer constant.
    pub fn constant(&self, instruction: &Instruction, position: usize) -> Option<u64> {
        let constant = self.operand(instruction, position)?;
        match (constant.class.opcode, constant.operands.first()) {
            (Op::Constant, Some(&Operand::LiteralBit32(value))) => Some(value.into()),
            (Op::Constant, Some(&Operand::LiteralBit64(value))) => Some(value),
            (Op::ConstantNull, _) => Some(0),
            _ => None,
        }
    }

    /// The file and line of a function's first statement. An entry point may only call its body.
    pub fn place(&self, function: &Function) -> Option<(String, u32)> {
        let find = |function: &Function, opcode| {
            function.all_inst_iter().find(|i| i.class.opcode == opcode).cloned()
        };
        let line = find(function, Op::Line).or_else(|| {
            find(self.function(id_operand(&find(function, Op::FunctionCall)?, 0)?)?, Op::Line)
        })?;
        let file = string_operand(self.operand(&line, 0)?, 0)?;
        Some((file.trim_start_matches("./").to_owned(), literal_operand(&line, 1)?))
    }

    /// The name and function of every entry point, those of enqueued blocks included.
    pub fn entry_points(&self) -> impl Iterator<Item = (&'m str, &'m Function)> {
        self.module.entry_points.iter().filter_map(|entry| {
            Some((string_operand(entry, 2)?, self.function(id_operand(entry, 1)?)?))
        })
    }
}

pub(crate) fn id_operand(instruction: &Instruction, position: usize) -> Option<Word> {
    instruction.operands.get(position)?.id_ref_any()
}

pub(crate) fn string_operand(instruction: &Instruction, position: usize) -> Option<&str> {
    match instruction.operands.get(position)? {
        Operand::LiteralString(text) => Some(text),
        _ => None,
    }
}

pub(crate) fn literal_operand(instruction: &Instruction, position: usize) -> Option<u32> {
    match instruction.operands.get(position)? {
        Operand::LiteralBit32(value) => Some(*value),
        _ => None,
    }
}

/// The ids that a block's last instruction names: its successors, and perhaps a condition.
pub(crate) fn successors(block: &Block) -> impl Iterator<Item = Word> {
    block
        .instructions
        .last()
        .into_iter()
        .flat_map(|end| &end.operands)
        .filter_map(Operand::id_ref_any)
}

/// From this version on, an entry point lists every variable that it uses, not only its inputs.
pub(crate) const LISTS_ALL_VARIABLES: (u8, u8) = (1, 4);

/// Adds `variables` to the interface of every entry point.
pub(crate) fn list_in_interfaces(module: &mut Module, variables: &[Word]) {
    for Instruction { operands, .. } in &mut module.entry_points {
        for variable in variables.iter().copied().map(Operand::IdRef) {
            if !operands.contains(&variable) {
                operands.push(variable);
            }
        }
    }
}
