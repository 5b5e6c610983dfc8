//! Inlining. A lowered kernel has no calls: each copy of a function resolves its own pointers.

use std::sync::Arc;

use clspawn_cl_sources::layout::Setting;
use rspirv::spirv::BuiltIn;

use super::simplify::simplify;
use super::{Error, Fence, Plan};
use crate::ir::{
    Access, Builder, Function, FunctionId, Inst, InstId, Machine, Module, Op, Rewrite, Ty, Value,
    copy_body, rewrite,
};
use crate::limits::CALL_DEPTH;

/// Library functions whose result stays the same while an item runs.
pub const STABLE: &[&str] =
    &["state", "shared", "setting", "area", "arena", "frame_values", "frame_memory"];

/// Copies `callee`'s code to where `builder` stands.
pub fn call(
    builder: &mut Builder,
    callee: FunctionId,
    args: &[Value],
    hooks: &mut dyn Rewrite,
) -> Result<Value, Error> {
    let callable = &builder.module.functions[callee];
    let undefined =
        || builder.unsupported(format!("a call to `{}`, which is not defined,", callable.name));
    let body = callable.body.as_ref().ok_or_else(undefined)?.clone()?;
    if body.params.len() != args.len() {
        return Err(Error::Malformed(format!(
            "`{}` is called with {} arguments",
            callable.name,
            args.len()
        )));
    }
    if callable.simplified.get().is_none() {
        let simplified = simplify(builder.module, Function::clone(&body))?;
        callable.simplified.get_or_init(|| Arc::new(simplified));
    }
    let at = builder.at;
    let result = copy_body(builder, callable.simplified.get().unwrap_or(&body), args, hooks);
    builder.at = at;
    result
}

/// Inlines the user's functions, and leaves the library's.
#[derive(Default)]
pub struct UserCode {
    callers: Vec<FunctionId>,
}

impl UserCode {
    pub fn call(
        &mut self,
        builder: &mut Builder,
        callee: FunctionId,
        args: &[Value],
    ) -> Result<Value, Error> {
        if let Some(start) = self.callers.iter().position(|&caller| caller == callee) {
            let chain = self.callers[start..].iter().chain([&callee]);
            let names: Vec<_> =
                chain.map(|&function| &*builder.module.functions[function].name).collect();
            return Err(builder.unsupported(format!(
                "recursion ({}), which OpenCL forbids,",
                names.join(" calls ")
            )));
        }
        if self.callers.len() == CALL_DEPTH {
            return Err(builder.unsupported(format!("a chain of more than {CALL_DEPTH} calls")));
        }
        self.callers.push(callee);
        let result = call(builder, callee, args, self);
        self.callers.pop();
        result
    }
}

impl Rewrite for UserCode {
    fn inst(
        &mut self,
        builder: &mut Builder,
        _: InstId,
        inst: &Inst,
    ) -> Result<Option<Value>, Error> {
        match inst.op {
            Op::Call(callee) if !builder.module.functions[callee].in_runtime => {
                self.call(builder, callee, &inst.args).map(Some)
            }
            _ => Ok(None),
        }
    }
}

/// The setting that a call of `clspawn_setting` asks for.
pub fn setting(inst: &Inst) -> Setting {
    Setting::ALL[inst.args[0].constant().expect("the library names settings by constants") as usize]
}

/// Replaces an import that stands for one of the device's own operations.
pub fn machine(builder: &mut Builder, name: &str, inst: &Inst, plan: &mut Plan) -> Option<Value> {
    let machine = match name {
        "own_id" => {
            let [which, dimension] = [inst.args[0].constant()?, inst.args[1].constant()?];
            match BuiltIn::from_u32(which as u32)? {
                BuiltIn::WorkgroupSize => {
                    return Some(Value::u64(plan.direct?.group[dimension as usize].into()));
                }
                which => Machine::Id(which, dimension as u32),
            }
        }
        "acquire" if plan.fence == Fence::Ptx => {
            return Some(builder.emit(Op::Machine(Machine::Acquire), inst.ty, [inst.args[0]]));
        }
        "acquire" => {
            let word = builder.emit(
                Op::Load(Access { align: 4, volatile: true }),
                inst.ty,
                [inst.args[0]],
            );
            builder.emit(Op::Machine(Machine::DeviceFence), Ty::Void, []);
            return Some(word);
        }
        "lane" if plan.width == 1 => return Some(Value::u32(0)),
        "lane" => {
            let id = Op::Machine(Machine::Id(BuiltIn::LocalInvocationId, 0));
            let wide = builder.emit(id, Ty::U64, []);
            return Some(builder.resize(wide, Ty::U32));
        }
        "lane_barrier" => Machine::Barrier,
        "group_fence" => Machine::GroupFence,
        "device_fence" => Machine::DeviceFence,
        "program_fence" => {
            plan.single_worker |= plan.fence == Fence::None;
            Machine::ProgramFence
        }
        "clock" => Machine::Clock,
        _ => return None,
    };
    Some(builder.emit(Op::Machine(machine), inst.ty, []))
}

struct LibraryCode<'a> {
    plan: &'a mut Plan,
    resumable: bool,
}

impl Rewrite for LibraryCode<'_> {
    fn inst(
        &mut self,
        builder: &mut Builder,
        _: InstId,
        inst: &Inst,
    ) -> Result<Option<Value>, Error> {
        let (module, Op::Call(callee)) = (builder.module, &inst.op) else { return Ok(None) };
        match module.library_name(*callee) {
            Some("setting") if !Plan::depends_on_frames(setting(inst)) => {
                Ok(Some(Value::u32(self.plan.setting(setting(inst)))))
            }
            Some("rendezvous") if !self.resumable => {
                Ok(machine(builder, "lane_barrier", inst, self.plan))
            }
            Some(name) if STABLE.contains(&name) => Ok(None),
            Some(name) if module.functions[*callee].body.is_none() => {
                Ok(machine(builder, name, inst, self.plan))
            }
            _ => call(builder, *callee, &inst.args, self).map(Some),
        }
    }
}

/// Inlines the library into a task, which brings in its suspension points.
pub fn library(
    module: &Module,
    function: &Function,
    resumable: bool,
    plan: &mut Plan,
) -> Result<Function, Error> {
    simplify(module, rewrite(module, function, &mut LibraryCode { plan, resumable })?)
}
