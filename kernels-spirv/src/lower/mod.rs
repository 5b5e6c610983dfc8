//! Derives the OpenCL 1.2 form of a kernel: the scheduler, with the kernel's tasks inside it.
//!
//! `Program::lower_as` reads top to bottom as the pipeline. Lowering is pure Rust and needs no tools.

mod captures;
mod data;
mod error;
mod generic;
mod inline;
mod launches;
mod legalize;
mod link;
mod liveness;
mod placement;
mod plan;
mod promote;
mod read;
mod simplify;
mod site;
mod suspend;
mod target;
mod tasks;
mod traits;
mod words;

use std::sync::{Arc, OnceLock};

use clspawn_cl_sources::layout::{TASK_INDEX_MASK, TASK_RESUMABLE};
use rspirv::spirv::AccessQualifier;

pub use self::data::ProgramData;
pub use self::error::Error;
pub use self::link::Extra;
pub use self::plan::Plan;
pub use self::target::{Fence, Target};
use crate::emit;
use crate::ir::{Function, Module, Parameter};

/// The name of the one kernel in a lowered module.
pub const ENTRY_POINT: &str = "clspawn_scheduler";

/// A SPIR-V module, ready to have its kernels lowered.
pub struct Program {
    module: Arc<Module>,
    data: ProgramData,
}

/// A kernel that runs on any OpenCL 1.2 device.
///
/// It takes the root kernel's arguments, with a `uint` offset for each local pointer and a `ulong` 1
/// for each queue. Then come the pinned buffers and the [`Extra`] parameters.
pub struct Lowered {
    pub(crate) module: Arc<Module>,
    pub(crate) function: Function,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) contraction_off: bool,
    /// None for a direct kernel.
    pub(crate) group_size: Option<u32>,
    /// What the host must provide.
    pub plan: Plan,
}

/// Lowers one kernel of a module.
pub fn lower(spirv: &[u32], kernel: &str, target: &Target) -> Result<Lowered, Error> {
    Program::read(spirv)?.lower(kernel, target)
}

fn runtime_library() -> Result<Module, Error> {
    static LIBRARY: OnceLock<Result<Module, Error>> = OnceLock::new();
    let read = || {
        let words = bytemuck::pod_collect_to_vec(include_bytes!("../../prebuilt/runtime.spv"));
        let mut module = Module::default();
        read::read(&mut module, &words, true).map(|()| module)
    };
    LIBRARY.get_or_init(read).clone()
}

impl Program {
    /// Reads valid SPIR-V for OpenCL.
    pub fn read(spirv: &[u32]) -> Result<Self, Error> {
        let mut module = runtime_library()?;
        read::read(&mut module, spirv, false)?;
        Ok(Self { data: ProgramData::new(&module), module: Arc::new(module) })
    }

    /// The buffer that holds the program-scope variables, for all kernels alike.
    pub fn data(&self) -> &ProgramData {
        &self.data
    }

    /// Lowers `kernel` and everything that it can launch.
    pub fn lower(&self, kernel: &str, target: &Target) -> Result<Lowered, Error> {
        self.lower_as(kernel, target, None)
    }

    /// A kernel with the same parameters that runs one launch of a direct task, given by its word,
    /// on the device's own work-items. The range may be rounded up.
    pub fn lower_direct(&self, kernel: &str, target: &Target, task: u32) -> Result<Lowered, Error> {
        self.lower_as(kernel, target, Some((task & TASK_INDEX_MASK) as usize))
    }

    fn lower_as(
        &self,
        kernel: &str,
        target: &Target,
        direct: Option<usize>,
    ) -> Result<Lowered, Error> {
        let module = &*self.module;
        let root = module.kernels.get(kernel).ok_or_else(|| Error::NoKernel(kernel.to_owned()))?;
        let parameters = link::parameters(root, target.pins);

        let mut tasks = tasks::discover(module, root)?;
        captures::analyse(module, &mut tasks)?;
        let facts: Vec<_> =
            tasks.iter().map(|task| traits::Facts::of(module, &task.function)).collect();
        let mut plan = Plan::new(target, &tasks, traits::width(&tasks, &facts, target));
        traits::assign(&mut tasks, &facts, &mut plan, target);
        launches::lay_out_records(&mut tasks, &mut plan);
        for index in (0..tasks.len()).filter(|&index| direct.is_none_or(|only| only == index)) {
            let mut lower_task = |function: &Function, resumable: bool| {
                let function = launches::expand(module, &tasks, function, resumable, &plan)?;
                let function = inline::library(module, &function, resumable, &mut plan)?;
                let function = generic::resolve(module, &function)?;
                let (function, frame) = placement::place(
                    module,
                    &function,
                    resumable,
                    &self.data,
                    &parameters,
                    &mut plan,
                )?;
                suspend::split(module, function, frame, &mut plan)
            };
            let task = &tasks[index];
            let whole = task.whole.as_ref().map(|whole| lower_task(whole, false)).transpose()?;
            (tasks[index].function, tasks[index].whole) =
                (lower_task(&task.function, task.word & TASK_RESUMABLE != 0)?, whole);
        }
        let function = link::kernel(module, &tasks, direct, &parameters, &mut plan)?;
        let function = generic::resolve(module, &function)?;
        let function = legalize::legalize(module, &function, &parameters)?;

        let (contraction_off, group_size) =
            (root.contraction_off, direct.is_none().then_some(plan.width));
        Ok(Lowered {
            module: self.module.clone(),
            function,
            parameters,
            contraction_off,
            group_size,
            plan,
        })
    }
}

impl Lowered {
    /// The position of the first [`Extra`] parameter.
    pub fn first_extra(&self) -> usize {
        self.parameters.len() - Extra::COUNT
    }

    /// The options to build [`Self::opencl_c`] with.
    pub fn build_options(&self) -> &'static str {
        let is_read_write = |parameter: &Parameter| matches!(parameter, Parameter::Image(image) if image.access == AccessQualifier::ReadWrite);
        // Such an image has no other spelling, and a driver that has one knows this option.
        if self.parameters.iter().any(is_read_write) {
            "-w -cl-std=CL3.0"
        } else {
            "-w -cl-std=CL1.2"
        }
    }

    /// SPIR-V 1.0 for the OpenCL 1.2 environment.
    pub fn spirv(&self) -> Vec<u32> {
        emit::spirv::write(self)
    }

    /// OpenCL C 1.2.
    pub fn opencl_c(&self) -> String {
        emit::c::write(self)
    }
}
