//! Derives the OpenCL 1.2 form of a kernel: the scheduler, with the kernel's tasks inside it.
//!
//! [`Program::lower`] reads top to bottom as the pipeline. Lowering is pure Rust and needs no tools.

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
/// for each queue. Then come the [`Extra`] parameters.
pub struct Lowered {
    pub(crate) module: Arc<Module>,
    pub(crate) function: Function,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) contraction_off: bool,
    pub(crate) fence: Fence,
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
        let module = &*self.module;
        let root = module.kernels.get(kernel).ok_or_else(|| Error::NoKernel(kernel.to_owned()))?;
        let parameters = link::parameters(root);

        let mut tasks = tasks::discover(module, root)?;
        captures::analyse(module, &mut tasks)?;
        let mut plan = Plan::new(target, &tasks);
        traits::assign(module, &mut tasks, &mut plan, target);
        launches::lay_out_records(&mut tasks, &mut plan);
        for index in 0..tasks.len() {
            let function = launches::expand(module, &tasks, index, &plan)?;
            let function = inline::library(module, &function, &mut plan)?;
            let function = generic::resolve(module, &function)?;
            let (function, frame) = placement::place(
                module,
                &function,
                &tasks[index],
                &self.data,
                &parameters,
                &mut plan,
            )?;
            tasks[index].function = suspend::split(module, function, frame, &mut plan)?;
        }
        let function = link::scheduler(module, &tasks, &parameters, &mut plan)?;
        let function = generic::resolve(module, &function)?;
        let function = legalize::legalize(module, &function, &parameters)?;

        let (contraction_off, fence) = (root.contraction_off, target.fence);
        Ok(Lowered {
            module: self.module.clone(),
            function,
            parameters,
            contraction_off,
            fence,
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
