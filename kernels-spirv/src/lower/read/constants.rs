//! Module-level constants and variables.

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Decoration, LinkageType, SamplerFilterMode, Word};

use super::Source;
use super::body::Body;
use super::operands::{Operands, malformed, unsupported};
use super::types::Kind;
use crate::ir::{CONSTANT_SAMPLER, Function, Global, Module, Op, Opcode, Space, Ty, Value};
use crate::limits::{INITIALIZER_BYTES, MIB, NESTING};
use crate::lower::Error;

fn sampler_handle(inst: &Instruction) -> Result<u64, Error> {
    let [Operand::SamplerAddressingMode(addressing), _, Operand::SamplerFilterMode(filter)] =
        inst.operands[..]
    else {
        return Err(inst.fault());
    };
    let filter = if filter == SamplerFilterMode::Linear { 0x20 } else { 0x10 };
    Ok(CONSTANT_SAMPLER | (addressing as u64) << 1 | (inst.literal(1)? & 1) | filter)
}

impl<'a> Source<'a> {
    /// Records a type, constant or variable.
    pub(super) fn declare(
        &mut self,
        module: &mut Module,
        inst: &'a Instruction,
    ) -> Result<(), Error> {
        self.check_depth(inst)?;
        if inst.class.opname.starts_with("Type") {
            let length = inst.id(1).ok().and_then(|id| self.definitions.get(&id)?.literal(0).ok());
            let packed =
                inst.result_id.is_some_and(|id| self.decorations.has(id, Decoration::CPacked));
            return self.types.declare(inst, length, packed);
        }
        let (Some(id), Some(ty)) = (inst.result_id, inst.result_type) else { return Ok(()) };
        // Declaration before use rules out cycles.
        if let Some(later) = inst.ids_from(0).find(|used| !self.definitions.contains_key(used))
            && inst.class.opcode != Opcode::ExtInst
        {
            return Err(malformed(format!("%{later} is used before it is declared")));
        }
        self.definitions.insert(id, inst);
        match (inst.class.opcode, &self.types.get(ty)?.kind) {
            (Opcode::ConstantSampler, _) => module.samplers.push(sampler_handle(inst)?),
            (Opcode::Variable, &Kind::Pointer(space, pointee)) if space != Space::Private => {
                let read_only =
                    space == Space::Constant || self.decorations.has(id, Decoration::Constant);
                let shape = self.shape_of(inst, pointee)?;
                self.globals.insert(id, (module.globals.len() as u32, space));
                module.globals.push(Global::zeroed(space, shape, read_only));
            }
            _ => {}
        }
        Ok(())
    }

    /// The walks over types and constants recurse, though not through a pointer or a variable.
    fn check_depth(&mut self, inst: &Instruction) -> Result<(), Error> {
        if !matches!(inst.class.opcode, Opcode::TypePointer | Opcode::Variable) {
            let parts = inst.ids_from(0).filter_map(|part| self.depths.get(&part));
            let depth = parts.max().map_or(0, |deepest| deepest + 1);
            if depth > NESTING {
                return Err(unsupported(format!(
                    "a type or constant of more than {NESTING} levels"
                )));
            }
            self.depths.extend(inst.result_id.map(|id| (id, depth)));
        }
        Ok(())
    }

    /// Gives the variables their first values, and the aggregates that code uses a place in memory.
    pub(super) fn initialize_globals(
        &mut self,
        module: &mut Module,
        spirv: &dr::Module,
    ) -> Result<(), Error> {
        let mut pending = Vec::new();
        for inst in &spirv.types_global_values {
            if let (Some(&(index, _)), Ok(value)) =
                (inst.result_id.and_then(|id| self.globals.get(&id)), inst.id(1))
            {
                pending.push((index as usize, value));
            }
        }
        let code = spirv
            .functions
            .iter()
            .flat_map(|function| &function.blocks)
            .flat_map(|block| &block.instructions);
        for id in code.flat_map(|inst| inst.ids_from(0)) {
            let ty = self.definitions.get(&id).and_then(|inst| inst.result_type);
            if let Some(ty) =
                ty.filter(|&ty| self.types.is_aggregate(ty) && !self.globals.contains_key(&id))
            {
                let (space, shape) = (Space::Constant, self.types.shape(ty)?);
                self.globals.insert(id, (module.globals.len() as u32, space));
                pending.push((module.globals.len(), id));
                module.globals.push(Global::zeroed(space, shape, true));
            }
        }
        let mut room = INITIALIZER_BYTES as usize;
        for (index, value) in pending {
            let mut global = module.globals[index].clone();
            let mut body = Body::new(self, module, Function::new(Vec::new(), Ty::Void));
            body.write_constant(&mut global, value, 0, room)?;
            room -= global.bytes.len();
            module.globals[index] = global;
        }
        Ok(())
    }
}

impl Body<'_> {
    /// Builds a module-level definition as a value of the current function.
    pub(super) fn constant(&mut self, id: Word) -> Result<Value, Error> {
        let source = self.source;
        let inst = *source
            .definitions
            .get(&id)
            .ok_or_else(|| malformed(format!("%{id} is not defined")))?;
        let ty = source.result_type(inst)?;
        if let Some(&(index, space)) = source.globals.get(&id) {
            let global = Value::Global(index, space);
            return match source.decorations.linkage(id) {
                Some((name, LinkageType::Import)) => {
                    Err(unsupported(format!("`{name}`, which is not defined,")))
                }
                _ if inst.class.opcode == Opcode::Variable => Ok(global),
                _ => self.copy_aggregate(inst.type_id()?, global, None),
            };
        }
        Ok(match inst.class.opcode {
            Opcode::Constant | Opcode::SpecConstant => {
                Value::Const(ty, inst.literal(0)? & ty.mask())
            }
            Opcode::ConstantTrue | Opcode::SpecConstantTrue => Value::Const(ty, 1),
            Opcode::ConstantFalse | Opcode::SpecConstantFalse | Opcode::ConstantNull => {
                Value::zero(ty)
            }
            Opcode::Undef => Value::Undef(ty),
            Opcode::ConstantSampler => Value::u64(sampler_handle(inst)?),
            Opcode::ConstantComposite | Opcode::SpecConstantComposite => self.construct(inst)?,
            Opcode::Variable => self.built_in(inst)?,
            Opcode::SpecConstantOp => {
                let Some((&Operand::LiteralSpecConstantOpInteger(opcode), operands)) =
                    inst.operands.split_first()
                else {
                    return Err(inst.fault());
                };
                self.instruction(&Instruction::new(
                    opcode,
                    inst.result_type,
                    inst.result_id,
                    operands.to_vec(),
                ))?
            }
            _ => return Err(unsupported(format!("Op{}", inst.class.opname))),
        })
    }

    /// Writes constant `id` at `offset` in `global`, whose first value may take `room` bytes.
    fn write_constant(
        &mut self,
        global: &mut Global,
        id: Word,
        offset: usize,
        room: usize,
    ) -> Result<(), Error> {
        let types = &self.source.types;
        let inst = self
            .source
            .definitions
            .get(&id)
            .ok_or_else(|| malformed(format!("%{id} is not defined")))?;
        let ty = inst.type_id()?;
        if types.is_aggregate(ty) {
            for (index, part) in (0..).zip(inst.ids_from(0)) {
                let (inner, member) = types.member(ty, index)?;
                let own = self.source.definitions.get(&part).and_then(|part| part.result_type);
                if own.is_some_and(|own| types.size(own) != types.size(member)) {
                    return Err(inst.fault());
                }
                if types.size(member) != 0 {
                    self.write_constant(global, part, offset + inner as usize, room)?;
                }
            }
            return Ok(());
        }
        let value = self.value(id)?;
        let width = usize::from(self.builder.ty(value).bits().div_ceil(8));
        for (lane, value) in self.builder.lanes(value).into_iter().enumerate() {
            let (place, end) = (offset + lane * width, offset + (lane + 1) * width);
            let (target, bits) =
                self.address(value).ok_or_else(|| unsupported("this initialiser"))?;
            if end > global.shape.size as usize {
                return Err(inst.fault());
            }
            if end > room {
                let allowed = INITIALIZER_BYTES / MIB;
                return Err(unsupported(format!(
                    "a program with more than {allowed} MiB of initialised variables"
                )));
            }
            global.pointers.extend(target.map(|target| (place as u32, target)));
            global.bytes.resize(global.bytes.len().max(end), 0);
            global.bytes[place..end].copy_from_slice(&bits.to_le_bytes()[..width]);
        }
        Ok(())
    }

    /// A constant as a number, plus the address of a global if it has one.
    fn address(&self, value: Value) -> Option<(Option<u32>, u64)> {
        match (value, self.builder.function.definition(value)) {
            (Value::Const(_, bits), _) => Some((None, bits)),
            (Value::Undef(_), _) => Some((None, 0)),
            (Value::Global(index, _), _) => Some((Some(index), 0)),
            (_, Some(inst)) if matches!(inst.op, Op::Cast | Op::PtrToInt | Op::IntToPtr) => {
                self.address(inst.args[0])
            }
            (_, Some(inst)) if matches!(inst.op, Op::PtrAdd | Op::Pure(Opcode::IAdd)) => {
                let (target, offset) = self.address(inst.args[0])?;
                Some((target, offset.wrapping_add(inst.args[1].constant()?)))
            }
            _ => None,
        }
    }
}
