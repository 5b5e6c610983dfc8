//! Writes a lowered kernel as OpenCL C 1.2, for drivers that take no SPIR-V.
//!
//! The text keeps SPIR-V's meaning where C's differs. Integers are unsigned unless an operation is
//! signed, so they wrap. Every access may alias every other. Layout is in bytes, floats are in bits,
//! and a vector of booleans is a vector of `int` masks. No name from the user's program appears.

mod builtins;
mod detours;
mod expressions;
mod names;

use std::collections::BTreeSet;
use std::fmt::Write;

use rspirv::spirv::BuiltIn;
use rustc_hash::FxHashMap;

use self::names::{image_name, space_name, type_name};
use crate::ir::{
    Access, BlockId, Cfg, Function, Inst, InstId, Machine, Op, Parameter, Scalar, Ty, Value,
};
use crate::lower::{ENTRY_POINT, Fence, Lowered};

struct Writer<'a> {
    lowered: &'a Lowered,
    /// Pragmas and declarations that the code has turned out to need.
    extensions: BTreeSet<&'static str>,
    declarations: BTreeSet<String>,
    body: String,
    /// Whether each instruction is written where its one use is, and if so its text once known.
    nested: Vec<Option<String>>,
    /// How often each instruction's result is used.
    uses: Vec<u32>,
    cfg: &'a Cfg,
    hints: FxHashMap<BlockId, Option<u32>>,
}

pub fn write(lowered: &Lowered) -> String {
    let function = &lowered.function;
    let (cfg, mut uses) = (Cfg::new(function), vec![0; function.insts.len()]);
    let operands = function.iter().flat_map(|(_, inst)| &inst.args);
    operands.filter_map(|arg| arg.inst()).for_each(|used| uses[used] += 1);
    let mut writer = Writer {
        lowered,
        extensions: BTreeSet::new(),
        declarations: BTreeSet::new(),
        body: String::new(),
        nested: nested(function, &uses),
        uses,
        cfg: &cfg,
        hints: super::unroll_hints(function, &cfg),
    };
    let parameters: Vec<_> = lowered
        .parameters
        .iter()
        .enumerate()
        .map(|(index, parameter)| writer.parameter(index, parameter))
        .collect();
    let order = &cfg.order;
    writer.declare_variables(order);
    for (position, &block) in order.iter().enumerate() {
        writer.line(format_args!("b{block}:;"));
        // A hint needs a loop statement, so the back edges go through the end of an empty one.
        if let Some(count) = writer.hints.get(&block) {
            let count = count.map(|count| count.to_string()).unwrap_or_default();
            writer.line(format_args!("#pragma unroll {count}\n  for (;;) {{ goto in{block}; again{block}:; }} in{block}:;"));
        }
        function.blocks[block]
            .iter()
            .for_each(|&id| writer.statement(id, block, order.get(position + 1).copied()));
    }

    let mut lines: Vec<_> = writer
        .extensions
        .iter()
        .map(|name| format!("#pragma OPENCL EXTENSION {name} : enable"))
        .collect();
    lines.extend(lowered.contraction_off.then(|| "#pragma OPENCL FP_CONTRACT OFF".to_owned()));
    lines.extend(writer.declarations);
    // Tells a CPU driver not to spend time on vectorising across work-items when there is only one.
    lines.extend(lowered.has_one_lane().then(|| "__attribute__((vec_type_hint(int4)))".to_owned()));
    lines.extend(
        lowered
            .group_size
            .map(|[x, y, z]| format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))")),
    );
    lines.push(format!(
        "kernel void {ENTRY_POINT}({}) {{\n{}}}\n",
        parameters.join(", "),
        writer.body
    ));
    lines.join("\n")
}

/// Picks the plain computations whose only use is in their own block. Fewer variables make the text
/// quicker to compile, and much quicker to interpret.
fn nested(function: &Function, uses: &[u32]) -> Vec<Option<String>> {
    const MAX_DEPTH: u32 = 6;
    let count = function.insts.len();
    let (mut user_block, mut depth) = (vec![None; count], vec![0; count]);
    let placed =
        || {
            function.blocks.iter().enumerate().flat_map(|(block, ids)| {
                ids.iter().map(move |&id| (block, id, &function.insts[id]))
            })
        };
    for (block, _, inst) in placed() {
        for used in inst.args.iter().filter_map(|arg| arg.inst()) {
            user_block[used] = (!matches!(inst.op, Op::Phi(_) | Op::Image(..))).then_some(block);
        }
    }
    for (block, id, inst) in placed() {
        let plain = matches!(
            inst.op,
            Op::Pure(_)
                | Op::Convert { .. }
                | Op::Extract(_)
                | Op::PtrAdd
                | Op::PtrToInt
                | Op::IntToPtr
        );
        let below = inst
            .args
            .iter()
            .filter_map(|arg| arg.inst())
            .map(|used| depth[used])
            .max()
            .unwrap_or(0);
        if plain && uses[id] == 1 && user_block[id] == Some(block) && below < MAX_DEPTH {
            depth[id] = below + 1;
        }
    }
    depth.into_iter().map(|depth| (depth != 0).then(String::new)).collect()
}

impl Writer<'_> {
    fn line(&mut self, text: std::fmt::Arguments) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.body, "  {text}");
    }

    fn ty(&self, value: Value) -> Ty {
        self.lowered.function.type_of(value)
    }

    /// A type's name, with the extension that it needs enabled.
    fn use_type(&mut self, ty: Ty) -> String {
        self.extensions.extend(match ty.scalar() {
            Scalar::Float(16) => Some("cl_khr_fp16"),
            Scalar::Float(64) => Some("cl_khr_fp64"),
            _ => None,
        });
        type_name(ty)
    }

    fn parameter(&mut self, index: usize, parameter: &Parameter) -> String {
        let ty = match parameter {
            Parameter::Value(ty) => self.use_type(*ty),
            Parameter::Queue => type_name(Ty::U64),
            Parameter::Image(image) => image_name(*image),
            Parameter::Sampler => "sampler_t".to_owned(),
            Parameter::Struct(shape) => {
                let (size, align) =
                    (shape.size.max(1), crate::ir::Shape::align_at(shape.align, shape.size));
                let unit = Ty::int(align.min(8) as u8 * 8);
                let (name, count) = (type_name(unit), size / unit.size());
                self.declarations.insert(format!("typedef struct {{ {name} all[{count}]; }} __attribute__((aligned({align}))) s{index};"));
                format!("s{index}")
            }
        };
        format!("{ty} a{index}")
    }

    fn declare_variables(&mut self, order: &[BlockId]) {
        let Lowered { function, plan, .. } = self.lowered;
        if plan.local_bytes() != 0 {
            self.line(format_args!(
                "local uchar memory[{}] __attribute__((aligned(128)));",
                plan.local_bytes()
            ));
        }
        for (index, shape) in function.vars.iter().enumerate() {
            self.line(format_args!(
                "uchar m{index}[{}] __attribute__((aligned({})));",
                shape.size.max(1),
                shape.align
            ));
        }
        for &id in order.iter().flat_map(|&block| &function.blocks[block]) {
            let Inst { op, ty, .. } = &function.insts[id];
            let name = self.use_type(*ty);
            if *ty != Ty::Void && self.nested[id].is_none() {
                self.line(format_args!("{name} v{id};"));
            }
            // A phi's next value waits here, since another phi may still need its last.
            if let Op::Phi(_) = op {
                self.line(format_args!("{name} n{id};"));
            }
        }
    }

    /// The place that `pointer` points to, as a `ty`.
    fn place(&mut self, pointer: Value, ty: Ty, access: Access) -> String {
        let (name, align) = (self.use_type(ty), access.align.min(ty.size()));
        self.declarations.insert(format!(
            "typedef {name} __attribute__((may_alias, aligned({align}))) {name}_at{align};"
        ));
        let volatile = if access.volatile { "volatile " } else { "" };
        format!(
            "*({volatile}{} {name}_at{align}*){}",
            space_name(self.ty(pointer)),
            self.value(pointer)
        )
    }

    fn statement(&mut self, id: InstId, block: BlockId, next: Option<BlockId>) {
        let function = &self.lowered.function;
        let inst = &function.insts[id];
        for phi in inst.op.successors().into_iter().flat_map(|successor| function.phis(successor)) {
            let value = self.value(function.incoming(phi, block));
            self.line(format_args!("n{phi} = {value};"));
        }
        let goto = |to: &BlockId| match self.hints.contains_key(to)
            && self.cfg.rank[*to] <= self.cfg.rank[block]
        {
            true => format!("goto again{to};"),
            false => format!("goto b{to};"),
        };
        let jump = |to: &BlockId| if Some(*to) == next { String::new() } else { goto(to) };
        let text = match &inst.op {
            Op::Phi(_) => format!("v{id} = n{id};"),
            Op::Unroll(_) => String::new(),
            Op::Jump(to) => jump(to),
            Op::Branch(yes, no) => {
                let (negation, taken, otherwise) = if Some(*yes) == next {
                    ("!", goto(no), jump(yes))
                } else {
                    ("", goto(yes), jump(no))
                };
                format!("if ({negation}{}) {taken} {otherwise}", self.value(inst.args[0]))
            }
            Op::Switch(default, cases) => {
                let cases: String =
                    cases.iter().map(|(case, to)| format!("case {case}u: {} ", goto(to))).collect();
                let default = goto(default);
                format!("switch ({}) {{ {cases}default: {default} }}", self.value(inst.args[0]))
            }
            Op::Return | Op::Unreachable => "return;".to_owned(),
            Op::Store(access) => {
                format!(
                    "{} = {};",
                    self.place(inst.args[0], self.ty(inst.args[1]), *access),
                    self.value(inst.args[1])
                )
            }
            Op::Machine(machine) => self.machine(*machine, id, &inst.args),
            Op::Atomic(opcode)
                if self.uses[id] == 0
                    && let Some(statement) = self.reduction(inst, *opcode) =>
            {
                statement
            }
            _ if self.nested[id].is_some() => {
                self.nested[id] =
                    Some(format!("(({})({}))", type_name(inst.ty), self.expression(inst)));
                return;
            }
            _ if inst.ty == Ty::Void => format!("{};", self.expression(inst)),
            _ => format!("v{id} = {};", self.expression(inst)),
        };
        if !text.is_empty() {
            self.line(format_args!("{text}"));
        }
    }

    fn machine(&mut self, machine: Machine, id: InstId, args: &[Value]) -> String {
        match (machine, self.lowered.plan.fence) {
            (Machine::Id(which, dimension), _) => {
                let function = match which {
                    BuiltIn::WorkgroupId => "get_group_id",
                    BuiltIn::LocalInvocationId => "get_local_id",
                    _ => "get_global_id",
                };
                format!("v{id} = {function}({dimension});")
            }
            (Machine::Acquire, _) => {
                format!(
                    r#"asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(v{id}) : "l"({}) : "memory");"#,
                    self.value(args[0])
                )
            }
            (Machine::LocalMemory, _) => format!("v{id} = memory;"),
            (Machine::Barrier, _) => {
                "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);".to_owned()
            }
            (Machine::GroupFence, _) => Fence::MemFence.opencl_c().to_owned(),
            // The older instruction is the sequentially consistent one.
            (Machine::ProgramFence, Fence::Ptx) => Fence::LegacyPtx.opencl_c().to_owned(),
            (Machine::DeviceFence | Machine::ProgramFence, fence) => fence.opencl_c().to_owned(),
            (Machine::Clock, Fence::Ptx | Fence::LegacyPtx) => {
                format!("asm volatile(\"mov.u64 %0, %%globaltimer;\" : \"=l\"(v{id}));")
            }
            (Machine::Clock, _) => format!("v{id} = 0;"),
        }
    }
}
