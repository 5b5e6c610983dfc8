//! Functions: blocks, calls, and which reader takes which instruction.

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{FunctionParameterAttribute, LoopControl, Word};
use rustc_hash::FxHashMap;

use super::Source;
use super::operands::{Operands, malformed, unsupported};
use crate::ir::{BlockId, Builder, Function, InstId, Location, Module, Op, Opcode, Ty, Value};
use crate::lower::Error;

pub struct Body<'a> {
    pub source: &'a Source<'a>,
    pub builder: Builder<'a>,
    values: FxHashMap<Word, Value>,
    /// The instruction behind each id in this function.
    definitions: FxHashMap<Word, &'a Instruction>,
    labels: FxHashMap<Word, BlockId>,
}

pub(super) fn read<'a>(
    source: &'a Source,
    module: &'a Module,
    spirv: &'a dr::Function,
) -> Result<Function, Error> {
    let mut body = Body::new(source, module, Function::new(Vec::new(), Ty::Void));
    let first_line = spirv.all_inst_iter().find_map(|inst| body.line(inst));
    body.builder.at = first_line.unwrap_or_default();
    match body.function(spirv) {
        Ok(()) => Ok(body.builder.function),
        Err(Error::Unsupported { what, .. }) => Err(body.builder.unsupported(what)),
        Err(error) => Err(error),
    }
}

impl<'a> Body<'a> {
    pub(super) fn new(source: &'a Source, module: &'a Module, function: Function) -> Self {
        let (values, definitions, labels) = Default::default();
        Self { source, builder: Builder::new(module, function), values, definitions, labels }
    }

    pub fn value(&mut self, id: Word) -> Result<Value, Error> {
        if let Some(&value) = self.values.get(&id) {
            return Ok(value);
        }
        // Constants are built in the entry block, which holds nothing else.
        let block = std::mem::replace(&mut self.builder.block, self.builder.function.entry);
        let at = std::mem::take(&mut self.builder.at);
        let value = self.constant(id);
        (self.builder.block, self.builder.at) = (block, at);
        self.values.insert(id, value.clone()?);
        value
    }

    pub fn arg(&mut self, inst: &Instruction, index: usize) -> Result<Value, Error> {
        self.value(inst.id(index)?)
    }

    pub fn args_from(&mut self, inst: &Instruction, index: usize) -> Result<Vec<Value>, Error> {
        inst.ids_from(index).map(|id| self.value(id)).collect()
    }

    pub fn args<const N: usize>(
        &mut self,
        inst: &Instruction,
        from: usize,
    ) -> Result<[Value; N], Error> {
        let values: Result<Vec<_>, _> =
            (from..from + N).map(|index| self.arg(inst, index)).collect();
        values?.try_into().map_err(|_| inst.fault())
    }

    /// The instruction that defines operand `index`.
    pub fn definition(&self, inst: &Instruction, index: usize) -> Result<&'a Instruction, Error> {
        let id = inst.id(index)?;
        self.definitions
            .get(&id)
            .or(self.source.definitions.get(&id))
            .copied()
            .ok_or_else(|| inst.fault())
    }

    /// The SPIR-V type of operand `index`.
    pub fn arg_type(&self, inst: &Instruction, index: usize) -> Result<Word, Error> {
        self.definition(inst, index)?.type_id()
    }

    fn line(&self, inst: &Instruction) -> Option<Location> {
        let file = *self
            .source
            .files
            .get(&inst.id(0).ok().filter(|_| inst.class.opcode == Opcode::Line)?)?;
        Some(Location { file, line: inst.literal(1).ok().filter(|&line| line != 0)? as u32 })
    }

    fn label(&self, inst: &Instruction, index: usize) -> Result<BlockId, Error> {
        self.labels.get(&inst.id(index)?).copied().ok_or_else(|| inst.fault())
    }

    fn function(&mut self, spirv: &'a dr::Function) -> Result<(), Error> {
        let source = self.source;
        self.definitions
            .extend(spirv.all_inst_iter().filter_map(|inst| Some((inst.result_id?, inst))));
        self.builder.function.returns =
            spirv.def.as_ref().map_or(Ok(Ty::Void), |def| source.result_type(def))?;
        for (index, parameter) in (0..).zip(&spirv.parameters) {
            self.builder.function.params.push(source.result_type(parameter)?);
            let mut value = Value::Param(index);
            if source
                .decorations
                .has_attribute(parameter.result()?, FunctionParameterAttribute::ByVal)
            {
                let shape =
                    source.shape_of(parameter, source.types.pointee(parameter.type_id()?)?)?;
                let copy = self.builder.var(shape.clone());
                self.builder.copy(copy, value, shape.size, shape.align);
                value = self.builder.emit(Op::Cast, self.builder.ty(value), [copy]);
            }
            self.values.insert(parameter.result()?, value);
        }
        let blocks: Vec<_> = spirv.blocks.iter().map(|_| self.builder.new_block()).collect();
        self.labels.extend(
            spirv
                .blocks
                .iter()
                .zip(&blocks)
                .filter_map(|(block, &id)| Some((block.label_id()?, id))),
        );

        let mut phis = Vec::new();
        for (block, &id) in spirv.blocks.iter().zip(&blocks) {
            self.builder.block = id;
            let is_phi = |inst: &&Instruction| inst.class.opcode == Opcode::Phi;
            let first = phis.len();
            for inst in block.instructions.iter().filter(is_phi) {
                let phi =
                    self.builder.append(Op::Phi(Vec::new()), source.result_type(inst)?, Vec::new());
                self.values.insert(inst.result()?, phi);
                phis.extend(phi.inst().map(|phi| (phi, inst)));
            }
            // Aggregates are copied twice, since one phi may take what another is about to overwrite.
            for &(_, inst) in phis[first..].iter().chain(&phis[first..]) {
                if source.types.is_aggregate(inst.type_id()?) {
                    let copy =
                        self.copy_aggregate(inst.type_id()?, self.values[&inst.result()?], None)?;
                    self.values.insert(inst.result()?, copy);
                }
            }
            for inst in block.instructions.iter().filter(|inst| !is_phi(inst)) {
                self.builder.at = self.line(inst).unwrap_or(self.builder.at);
                let value = self.instruction(inst)?;
                self.values.extend(inst.result_id.map(|id| (id, value)));
            }
        }
        phis.into_iter().try_for_each(|(phi, inst)| self.fill_phi(phi, inst))?;
        self.builder.block = self.builder.function.entry;
        self.builder.jump(*blocks.first().ok_or_else(|| malformed("a function has no blocks"))?);
        Ok(())
    }

    fn fill_phi(&mut self, phi: InstId, inst: &Instruction) -> Result<(), Error> {
        for index in (0..inst.operands.len()).step_by(2) {
            let (value, from) = (self.arg(inst, index)?, self.label(inst, index + 1)?);
            self.builder.function.add_incoming(phi, from, value);
        }
        Ok(())
    }

    pub fn instruction(&mut self, inst: &Instruction) -> Result<Value, Error> {
        let ty = self.source.result_type(inst)?;
        let readers = [
            Self::control,
            Self::memory,
            Self::math,
            Self::atomic,
            Self::device,
            Self::image,
            Self::group,
        ];
        for reader in readers {
            if let Some(value) = reader(self, inst, ty)? {
                return Ok(value);
            }
        }
        Err(unsupported(format!("Op{}", inst.class.opname)))
    }

    fn control(&mut self, inst: &Instruction, ty: Ty) -> Result<Option<Value>, Error> {
        let (op, args) = match inst.class.opcode {
            Opcode::Line | Opcode::NoLine | Opcode::Nop | Opcode::SelectionMerge => {
                return Ok(Some(Value::VOID));
            }
            Opcode::LoopMerge => match inst.operands.get(2) {
                Some(&Operand::LoopControl(LoopControl::UNROLL)) => (Op::Unroll(None), Vec::new()),
                Some(Operand::LoopControl(control))
                    if control.contains(LoopControl::DONT_UNROLL) =>
                {
                    (Op::Unroll(Some(1)), Vec::new())
                }
                Some(Operand::LoopControl(control))
                    if control.contains(LoopControl::PARTIAL_COUNT) =>
                {
                    (
                        Op::Unroll(Some(
                            inst.literal(inst.operands.len() - 1)?.clamp(1, 1024) as u32
                        )),
                        Vec::new(),
                    )
                }
                _ => return Ok(Some(Value::VOID)),
            },
            Opcode::Branch => (Op::Jump(self.label(inst, 0)?), Vec::new()),
            Opcode::BranchConditional => {
                (Op::Branch(self.label(inst, 1)?, self.label(inst, 2)?), vec![self.arg(inst, 0)?])
            }
            Opcode::Switch => {
                let selector = self.arg(inst, 0)?;
                let mask = self.builder.ty(selector).mask();
                let case = |index| Ok((inst.literal(index)? & mask, self.label(inst, index + 1)?));
                let cases: Result<_, Error> =
                    (2..inst.operands.len()).step_by(2).map(case).collect();
                (Op::Switch(self.label(inst, 1)?, cases?), vec![selector])
            }
            Opcode::Return => (Op::Return, vec![Value::VOID]),
            Opcode::ReturnValue => (Op::Return, vec![self.arg(inst, 0)?]),
            Opcode::Unreachable => (Op::Unreachable, Vec::new()),
            Opcode::FunctionCall => {
                let callee =
                    *self.source.functions.get(&inst.id(0)?).ok_or_else(|| inst.fault())?;
                let args = self.args_from(inst, 1)?;
                let result = self.builder.append(Op::Call(callee), ty, args);
                return self.own_copy(inst.type_id()?, result).map(Some);
            }
            _ => return Ok(None),
        };
        Ok(Some(self.builder.append(op, Ty::Void, args)))
    }
}
