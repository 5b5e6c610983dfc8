//! The kernel's instructions.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{
    Capability, Decoration, ImageOperands, MemoryAccess, MemorySemantics, Scope, Word,
};

use super::Writer;
use crate::emit::std_pointee;
use crate::ir::{
    Access, CONSTANT_SAMPLER, ImageOp, ImageType, Inst, InstId, Machine, Op, Opcode, Scalar, Space,
    StdOp, Ty, Value,
};

fn memory_operands(access: Access) -> [Operand; 2] {
    let volatile = if access.volatile { MemoryAccess::VOLATILE } else { MemoryAccess::NONE };
    [(MemoryAccess::ALIGNED | volatile).into(), Operand::LiteralBit32(access.align)]
}

impl Writer<'_> {
    pub(super) fn effect(&mut self, opcode: Opcode, operands: Vec<Operand>) {
        self.code.push(Instruction::new(opcode, None, None, operands));
    }

    fn temporary(&mut self, opcode: Opcode, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.out.id();
        self.code.push(Instruction::new(opcode, Some(ty), Some(id), operands));
        id
    }

    pub(super) fn bitcast(&mut self, id: Word, to: Ty) -> Word {
        let to = self.out.ty(to);
        self.temporary(Opcode::Bitcast, to, vec![Operand::IdRef(id)])
    }

    fn value(&mut self, value: Value) -> Operand {
        Operand::IdRef(match value {
            Value::Inst(id) => self.results[id],
            Value::Var(index) => self.vars[index as usize],
            Value::Arg(index, _) | Value::Param(index) => self.args[index as usize],
            Value::Global(index, _) => self.constants[&index],
            Value::Const(ty, bits) => self.out.constant(ty, bits),
            // A driver may take any use of an undefined value as leave to drop the code around it.
            Value::Undef(ty) => self.out.constant(ty, 0),
        })
    }

    fn values(&mut self, values: &[Value]) -> Vec<Operand> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn space(&self, pointer: Value) -> Space {
        self.lowered.function.type_of(pointer).space().unwrap_or(Space::Global)
    }

    fn pointer(&mut self, pointer: Value, pointee: Ty) -> Operand {
        let bytes = self.value(pointer);
        if pointee == Ty::int(8) {
            return bytes;
        }
        let ty = self.out.pointer_to(self.space(pointer), pointee);
        Operand::IdRef(self.temporary(Opcode::Bitcast, ty, vec![bytes]))
    }

    fn word(&mut self, value: u32) -> Operand {
        self.value(Value::u32(value))
    }

    pub(super) fn instruction(&mut self, id: InstId) {
        let function = &self.lowered.function;
        let inst @ Inst { args, ty, .. } = &function.insts[id];
        let label = |writer: &Self, block: usize| Operand::IdRef(writer.labels[block]);
        let (opcode, operands) = match &inst.op {
            Op::Pure(opcode) => (*opcode, self.pure_operands(inst, *opcode)),
            Op::Convert { opcode, rounding, saturate } => {
                rounding.iter().for_each(|&mode| {
                    self.out.decorate(self.results[id], Decoration::FPRoundingMode, mode.into())
                });
                if *saturate && !matches!(opcode, Opcode::SatConvertSToU | Opcode::SatConvertUToS) {
                    self.out.decorate_with(
                        self.results[id],
                        vec![Decoration::SaturatedConversion.into()],
                    );
                }
                (*opcode, self.values(args))
            }
            Op::Std(op, _) => (Opcode::ExtInst, self.std_operands(inst, *op)),
            Op::Construct => {
                let lanes = self.values(args);
                (Opcode::CompositeInsert, self.insert_lanes(*ty, lanes))
            }
            Op::Extract(lane) => {
                (Opcode::CompositeExtract, vec![self.value(args[0]), Operand::LiteralBit32(*lane)])
            }
            Op::PtrAdd => (Opcode::PtrAccessChain, self.values(args)),
            Op::PtrToInt => (Opcode::ConvertPtrToU, self.values(args)),
            Op::IntToPtr => (Opcode::ConvertUToPtr, self.values(args)),
            Op::Load(access) => (
                Opcode::Load,
                [&[self.pointer(args[0], *ty)], &memory_operands(*access)[..]].concat(),
            ),
            Op::Store(access) => {
                let operands =
                    [self.pointer(args[0], function.type_of(args[1])), self.value(args[1])];
                (Opcode::Store, [operands, memory_operands(*access)].concat())
            }
            Op::Atomic(opcode) => (*opcode, self.atomic_operands(inst)),
            Op::Image(op, image) => self.image(inst, *op, *image),
            Op::Unroll(_) => return,
            Op::Machine(machine) => self.machine(*machine),
            Op::Phi(blocks) => (
                Opcode::Phi,
                args.iter()
                    .zip(blocks)
                    .flat_map(|(&arg, &block)| [self.value(arg), label(self, block)])
                    .collect(),
            ),
            Op::Jump(to) => (Opcode::Branch, vec![label(self, *to)]),
            Op::Branch(yes, no) if yes == no => (Opcode::Branch, vec![label(self, *yes)]),
            Op::Branch(yes, no) => (
                Opcode::BranchConditional,
                vec![self.value(args[0]), label(self, *yes), label(self, *no)],
            ),
            Op::Switch(default, cases) => {
                let wide = function.type_of(args[0]).bits() == 64;
                let literal = |case| {
                    if wide {
                        Operand::LiteralBit64(case)
                    } else {
                        Operand::LiteralBit32(case as u32)
                    }
                };
                let mut operands = vec![self.value(args[0]), label(self, *default)];
                operands.extend(
                    cases.iter().flat_map(|&(case, block)| [literal(case), label(self, block)]),
                );
                (Opcode::Switch, operands)
            }
            Op::Return | Op::Unreachable => (Opcode::Return, Vec::new()),
            op => unreachable!("{op:?} is gone once a kernel is legal"),
        };
        if *ty == Ty::Void && opcode != Opcode::ExtInst {
            return self.effect(opcode, operands);
        }
        if ty.scalar() == Scalar::Float(16) {
            self.out.require(Capability::Float16);
        }
        let ty = self.out.ty(*ty);
        self.code.push(Instruction::new(opcode, Some(ty), Some(self.results[id]), operands));
    }

    /// Builds a vector up to its last `OpCompositeInsert`, and returns that one's operands. Older
    /// translators crash on an `OpCompositeConstruct` of anything but constants.
    fn insert_lanes(&mut self, ty: Ty, lanes: Vec<Operand>) -> Vec<Operand> {
        let (id, mut operands) = (self.out.ty(ty), Vec::new());
        for (lane, value) in (0..).zip(lanes) {
            let before = match lane {
                0 => self.out.constant(ty, 0),
                _ => self.temporary(Opcode::CompositeInsert, id, operands),
            };
            operands = vec![value, Operand::IdRef(before), Operand::LiteralBit32(lane)];
        }
        operands
    }

    fn pure_operands(&mut self, inst: &Inst, opcode: Opcode) -> Vec<Operand> {
        let mut operands = self.values(&inst.args);
        // SPIR-V 1.0 wants a condition for each lane.
        if opcode == Opcode::Select
            && self.lowered.function.type_of(inst.args[0]).lanes() != inst.ty.lanes()
        {
            let mask = Ty::BOOL.with_lanes(inst.ty.lanes());
            let last = self.insert_lanes(mask, vec![operands[0].clone(); mask.lanes().into()]);
            let mask = self.out.ty(mask);
            operands[0] = Operand::IdRef(self.temporary(Opcode::CompositeInsert, mask, last));
        }
        operands
    }

    fn std_operands(&mut self, inst: &Inst, op: StdOp) -> Vec<Operand> {
        let mut operands =
            vec![Operand::IdRef(self.standard_set), Operand::LiteralExtInstInteger(op as u32)];
        for &arg in &inst.args {
            let is_pointer = self.lowered.function.type_of(arg).space().is_some();
            operands.push(if is_pointer {
                self.pointer(arg, std_pointee(op, inst.ty))
            } else {
                self.value(arg)
            });
        }
        match inst.op {
            Op::Std(StdOp::vload_halfn | StdOp::vloada_halfn, _) => {
                operands.push(Operand::LiteralBit32(inst.ty.lanes().into()))
            }
            Op::Std(_, rounding) => operands.extend(rounding.map(Operand::FPRoundingMode)),
            _ => {}
        }
        operands
    }

    fn atomic_operands(&mut self, inst: &Inst) -> Vec<Operand> {
        if inst.ty.bits() == 64 {
            self.out.require(Capability::Int64Atomics);
        }
        let mut operands =
            vec![self.pointer(inst.args[0], inst.ty), self.word(Scope::Device as u32)];
        // One relaxed order for each value; a compare-exchange has the new value first here.
        operands.extend(inst.args[1..].iter().map(|_| self.word(0)));
        operands.extend(inst.args[1..].iter().rev().map(|&arg| self.value(arg)));
        operands
    }

    fn image(&mut self, inst: &Inst, op: ImageOp, ty: ImageType) -> (Opcode, Vec<Operand>) {
        let handle = |index: usize| inst.args[index].constant().unwrap_or_default();
        let image = Operand::IdRef(self.args[handle(0) as usize]);
        let with_rest =
            |writer: &mut Self| [vec![image.clone()], writer.values(&inst.args[1..])].concat();
        match op {
            ImageOp::Sample => {
                let sampler = match handle(1) {
                    bits if bits & CONSTANT_SAMPLER != 0 => self.out.constant_sampler(bits as u32),
                    index => self.args[index as usize],
                };
                let image_type = Operand::IdRef(self.out.image(ty));
                let pair_type = self.out.intern(Opcode::TypeSampledImage, None, vec![image_type]);
                let pair = self.temporary(
                    Opcode::SampledImage,
                    pair_type,
                    vec![image, Operand::IdRef(sampler)],
                );
                let level = self.value(Value::zero(Ty::Num(Scalar::Float(32), 1)));
                (
                    Opcode::ImageSampleExplicitLod,
                    vec![
                        Operand::IdRef(pair),
                        self.value(inst.args[2]),
                        ImageOperands::LOD.into(),
                        level,
                    ],
                )
            }
            ImageOp::Read => (Opcode::ImageRead, with_rest(self)),
            ImageOp::Write => (Opcode::ImageWrite, with_rest(self)),
            ImageOp::Size if ty.dim == rspirv::spirv::Dim::DimBuffer => {
                (Opcode::ImageQuerySize, vec![image])
            }
            ImageOp::Size => (Opcode::ImageQuerySizeLod, vec![image, self.word(0)]),
            ImageOp::Format => (Opcode::ImageQueryFormat, vec![image]),
            ImageOp::Order => (Opcode::ImageQueryOrder, vec![image]),
        }
    }

    fn machine(&mut self, machine: Machine) -> (Opcode, Vec<Operand>) {
        let memory = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
        let (group, order) = (
            self.word(Scope::Workgroup as u32),
            self.word((MemorySemantics::SEQUENTIALLY_CONSISTENT | memory).bits()),
        );
        match machine {
            Machine::Acquire => unreachable!("only PTX has it, and that is written as OpenCL C"),
            Machine::Id(which, dimension) => {
                let variable = self.ids.iter().find(|&&(known, _)| known == which);
                let variable = Operand::IdRef(variable.map_or(0, |&(_, variable)| variable));
                let ids = self.out.ty(Ty::U64.with_lanes(3));
                let ids = self.temporary(Opcode::Load, ids, vec![variable]);
                (
                    Opcode::CompositeExtract,
                    vec![Operand::IdRef(ids), Operand::LiteralBit32(dimension)],
                )
            }
            Machine::LocalMemory => (Opcode::CopyObject, vec![Operand::IdRef(self.local_memory)]),
            Machine::Clock => (Opcode::CopyObject, vec![self.value(Value::u64(0))]),
            Machine::Barrier => (Opcode::ControlBarrier, vec![group.clone(), group, order]),
            Machine::GroupFence | Machine::DeviceFence | Machine::ProgramFence => {
                (Opcode::MemoryBarrier, vec![group, order])
            }
        }
    }
}
