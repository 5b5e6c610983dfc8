//! Writes a lowered kernel as SPIR-V 1.0 for the OpenCL 1.2 environment.

mod code;
mod declarations;

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, FunctionParameterAttribute, LoopControl, MemoryModel, StorageClass, Word,
};
use rustc_hash::FxHashMap;

use self::declarations::Declarations;
use crate::ir::{Cfg, Machine, Op, Opcode, Parameter, Space, Ty};
use crate::lower::{ENTRY_POINT, Lowered};

struct Writer<'a> {
    lowered: &'a Lowered,
    out: Declarations,
    standard_set: Word,
    /// The block being written.
    code: Vec<Instruction>,
    /// The id of each instruction's result, of each block, and of the start of each variable.
    results: Vec<Word>,
    labels: Vec<Word>,
    args: Vec<Word>,
    vars: Vec<Word>,
    constants: FxHashMap<u32, Word>,
    local_memory: Word,
    /// The built-in variables in use.
    ids: Vec<(BuiltIn, Word)>,
}

pub fn write(lowered: &Lowered) -> Vec<u32> {
    let (function, mut out) = (&lowered.function, Declarations::default());
    [Capability::Addresses, Capability::Kernel]
        .into_iter()
        .for_each(|capability| out.require(capability));
    let standard_set = out.id();
    let import = Instruction::new(
        Opcode::ExtInstImport,
        None,
        Some(standard_set),
        vec!["OpenCL.std".into()],
    );
    out.module.ext_inst_imports.push(import);
    let model = vec![AddressingModel::Physical64.into(), MemoryModel::OpenCL.into()];
    out.module.memory_model = Some(Instruction::new(Opcode::MemoryModel, None, None, model));
    let mut ids = Vec::new();
    for (_, inst) in function.iter() {
        if let Op::Machine(Machine::Id(which, _)) = inst.op
            && ids.iter().all(|&(known, _)| known != which)
        {
            ids.push((which, out.id_variable(which)));
        }
    }
    let mut writer = Writer {
        lowered,
        standard_set,
        code: Vec::new(),
        results: function.insts.iter().map(|_| out.id()).collect(),
        labels: function.blocks.iter().map(|_| out.id()).collect(),
        args: Vec::new(),
        vars: Vec::new(),
        constants: FxHashMap::default(),
        local_memory: 0,
        ids,
        out,
    };
    let mut kernel = writer.prologue();
    let cfg = Cfg::new(function);
    let (hints, mut merges) = (super::unroll_hints(function, &cfg), Vec::new());
    for block in cfg.order {
        function.blocks[block].iter().for_each(|&id| writer.instruction(id));
        merges.extend(
            hints.get(&block).and_then(|&count| writer.hint_loop(writer.labels[block], count)),
        );
        kernel.blocks.push(writer.end_block(writer.labels[block]));
    }
    for merge in merges {
        writer.effect(Opcode::Unreachable, Vec::new());
        kernel.blocks.push(writer.end_block(merge));
    }
    writer.out.module.functions.push(kernel);
    writer.out.finish().assemble()
}

impl Writer<'_> {
    fn end_block(&mut self, label: Word) -> dr::Block {
        let label = Some(Instruction::new(Opcode::Label, None, Some(label), Vec::new()));
        dr::Block { label, instructions: std::mem::take(&mut self.code) }
    }

    /// Marks the block just written as a loop's header. That takes a merge block, which is returned.
    fn hint_loop(&mut self, header: Word, count: Option<u32>) -> Option<Word> {
        let control = match count {
            None => LoopControl::UNROLL,
            Some(1) => LoopControl::DONT_UNROLL,
            Some(_) => return None,
        };
        let branch = self.code.pop_if(|last| {
            matches!(last.class.opcode, Opcode::Branch | Opcode::BranchConditional)
        })?;
        let merge = self.out.id();
        self.effect(
            Opcode::LoopMerge,
            vec![Operand::IdRef(merge), Operand::IdRef(header), control.into()],
        );
        self.code.push(branch);
        Some(merge)
    }

    /// The kernel with a first block that declares the variables and takes their addresses.
    fn prologue(&mut self) -> dr::Function {
        let (lowered, mut kernel) = (self.lowered, dr::Function::new());
        for parameter in &lowered.parameters {
            let (id, out) = (self.out.id(), &mut self.out);
            let ty = match parameter {
                Parameter::Value(ty) => out.ty(*ty),
                Parameter::Queue => out.ty(Ty::U64),
                Parameter::Image(image) => out.image(*image),
                Parameter::Sampler => out.sampler(),
                Parameter::Struct(shape) => {
                    out.decorate(
                        id,
                        Decoration::FuncParamAttr,
                        FunctionParameterAttribute::ByVal.into(),
                    );
                    out.decorate(id, Decoration::Alignment, Operand::LiteralBit32(shape.align));
                    let contents = out.aligned_struct(shape.size, shape.align);
                    out.pointer(StorageClass::Function, contents)
                }
            };
            kernel.parameters.push(Instruction::new(
                Opcode::FunctionParameter,
                Some(ty),
                Some(id),
                Vec::new(),
            ));
            self.args.push(id);
        }
        for shape in &lowered.function.vars {
            let variable = self.out.bytes_variable(Space::Private, shape.size, shape.align, None);
            self.vars.extend(variable.result_id);
            self.code.push(variable);
        }
        self.vars = std::mem::take(&mut self.vars)
            .into_iter()
            .map(|var| self.bitcast(var, Ty::PRIVATE))
            .collect();
        for (index, parameter) in lowered.parameters.iter().enumerate() {
            if let Parameter::Struct(_) = parameter {
                self.args[index] = self.bitcast(self.args[index], Ty::PRIVATE);
            }
        }
        for index in super::constants(&lowered.function) {
            let global = &lowered.module.globals[index as usize];
            let start = self.global(
                Space::Constant,
                global.shape.size,
                global.shape.align,
                Some(&global.bytes),
            );
            self.constants.insert(index, start);
        }
        if lowered.plan.local_bytes() != 0 {
            self.local_memory = self.global(Space::Local, lowered.plan.local_bytes(), 128, None);
        }
        self.effect(Opcode::Branch, vec![Operand::IdRef(self.labels[lowered.function.entry])]);
        let (label, id) = (self.out.id(), self.out.id());
        kernel.blocks.push(self.end_block(label));

        let void = self.out.ty(Ty::Void);
        let types = [void]
            .into_iter()
            .chain(kernel.parameters.iter().filter_map(|parameter| parameter.result_type));
        let signature =
            self.out.intern(Opcode::TypeFunction, None, types.map(Operand::IdRef).collect());
        let operands = vec![FunctionControl::NONE.into(), Operand::IdRef(signature)];
        kernel.def = Some(Instruction::new(Opcode::Function, Some(void), Some(id), operands));
        kernel.end = Some(Instruction::new(Opcode::FunctionEnd, None, None, Vec::new()));
        self.declare_entry_point(id);
        kernel
    }

    fn global(&mut self, space: Space, size: u32, align: u32, bytes: Option<&[u8]>) -> Word {
        let variable = self.out.bytes_variable(space, size, align, bytes);
        let id = variable.result_id.unwrap_or_default();
        self.out.module.types_global_values.push(variable);
        self.bitcast(id, Ty::Ptr(space))
    }

    fn declare_entry_point(&mut self, kernel: Word) {
        let (kernel, module) = (Operand::IdRef(kernel), &mut self.out.module);
        let mut operands = vec![ExecutionModel::Kernel.into(), kernel.clone(), ENTRY_POINT.into()];
        operands.extend(self.ids.iter().map(|&(_, variable)| Operand::IdRef(variable)));
        module.entry_points.push(Instruction::new(Opcode::EntryPoint, None, None, operands));
        let size = self.lowered.group_size.map(|size| size.map(Operand::LiteralBit32));
        let size = size.as_ref().map(|size| (ExecutionMode::LocalSize, &size[..]));
        let unfused =
            self.lowered.contraction_off.then_some((ExecutionMode::ContractionOff, &[][..]));
        // `int4`: tells a CPU driver not to vectorise across work-items when there is only one.
        let hint = [Operand::LiteralBit32(4 << 16 | 2)];
        let hint = self.lowered.has_one_lane().then_some((ExecutionMode::VecTypeHint, &hint[..]));
        for (mode, values) in size.into_iter().chain(unfused).chain(hint) {
            let operands = [&[kernel.clone(), mode.into()], values].concat();
            module.execution_modes.push(Instruction::new(
                Opcode::ExecutionMode,
                None,
                None,
                operands,
            ));
        }
    }
}
