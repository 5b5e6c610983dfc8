//! Derives the OpenCL 1.2 form of a kernel: the scheduler, with the kernel's tasks inside it.
//!
//! `Program::lower_as` and `finish` read top to bottom as the pipeline.
//! Lowering is pure Rust and needs no tools.

mod bare;
mod captures;
mod data;
mod effects;
mod emitted;
mod error;
mod escape;
mod facts;
mod flatten;
mod generic;
mod inline;
mod launches;
mod legalize;
mod link;
mod liveness;
mod placement;
mod plan;
mod pressure;
mod promote;
mod read;
mod simplify;
mod site;
mod steps;
mod suspend;
mod target;
mod tasks;
mod traits;
mod words;

use std::sync::{Arc, OnceLock};

use clspawn_cl_sources::layout::{Direct, Launch, TASK_GROUPED, TASK_INDEX_MASK, TASK_RESUMABLE};

pub use self::data::ProgramData;
pub use self::effects::Effects;
pub use self::emitted::{Code, Emitted};
pub use self::error::Error;
use self::facts::Facts;
use self::link::Entry;
pub use self::link::Extra;
pub use self::plan::{DirectLaunch, Plan};
pub use self::steps::{Placement, Steps};
pub use self::target::{Fence, Target};
use self::tasks::{Input, Task};
use crate::emit;
use crate::ir::{Function, Kernel, Module, Parameter};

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
    first_extra: usize,
    pub(crate) contraction_off: bool,
    /// None if any will do.
    pub(crate) group_size: Option<[u32; 3]>,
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

    /// A kernel with the same parameters that runs one launch of a direct task on the device's own
    /// work-items. A root's range there starts at its offset, plus what its part leaves out.
    pub fn lower_direct(
        &self,
        kernel: &str,
        target: &Target,
        launch: DirectLaunch,
    ) -> Result<Lowered, Error> {
        self.lower_as(kernel, target, Some(launch))
    }

    /// What a launch of `kernel` can do.
    pub fn effects(&self, kernel: &str) -> Result<Effects, Error> {
        Ok(Effects::of(&self.module, &tasks::discover(&self.module, self.kernel(kernel)?)?[0]))
    }

    fn kernel(&self, name: &str) -> Result<&Kernel, Error> {
        self.module.kernels.get(name).ok_or_else(|| Error::NoKernel(name.to_owned()))
    }

    fn lower_as(
        &self,
        kernel: &str,
        target: &Target,
        direct: Option<DirectLaunch>,
    ) -> Result<Lowered, Error> {
        let (module, root) = (&*self.module, self.kernel(kernel)?);
        let mut tasks = tasks::discover(module, root)?;
        captures::analyse(module, &mut tasks)?;
        let facts: Vec<_> = tasks.iter().map(|task| Facts::of(module, &task.function)).collect();
        let mut plan = Plan::new(target, &tasks, traits::width(&tasks, &facts, target));
        traits::assign(&mut tasks, &facts, &mut plan, target);
        // The root's range comes with the kernel's arguments.
        tasks[0].inputs.fill(Input::Unused);
        plan.root_word = tasks[0].word;
        if target.limits_registers && direct.is_none() {
            plan.most_registers = traits::most_registers(&tasks, &facts, &plan);
        }
        launches::lay_out_records(&mut tasks, &mut plan);

        let entry = direct.map_or(Entry::Scheduler, |launch| {
            let task = (launch.task & TASK_INDEX_MASK) as usize;
            plan.make_direct(launch, facts[task].collectives);
            Entry::Direct(task)
        });
        let is_child = matches!(entry, Entry::Direct(1..));
        let struct_bytes = if is_child { size_of::<Direct>() } else { size_of::<Launch>() };
        let parameters = link::parameters(&root.parameters, target.pins, struct_bytes);
        self.finish(&mut tasks, entry, parameters, plan, root.contraction_off)
    }

    fn finish(
        &self,
        tasks: &mut [Task],
        entry: Entry,
        mut parameters: Vec<Parameter>,
        mut plan: Plan,
        contraction_off: bool,
    ) -> Result<Lowered, Error> {
        let (module, scheduled) = (&*self.module, plan.direct.is_none());
        for index in (0..tasks.len()).filter(|&index| scheduled || entry == Entry::Direct(index)) {
            let task = &tasks[index];
            let mut lower_task = |function: &Function, resumable: bool| {
                let function = launches::expand(module, tasks, task, function, resumable, &plan)?;
                let function = inline::library(module, &function, resumable, &mut plan)?;
                let function =
                    if plan.width > 1 { flatten::flatten(module, function) } else { function };
                let function = generic::resolve(module, &function)?;
                let (data, plan) = (&self.data, &mut plan);
                let (function, frame) =
                    placement::place(module, &function, resumable, data, &parameters, plan)?;
                suspend::split(module, function, frame, plan)
            };
            let whole = task.whole.as_ref().filter(|_| scheduled);
            let whole = whole.map(|whole| lower_task(whole, false)).transpose()?;
            let resumable = scheduled && task.word & TASK_RESUMABLE != 0;
            (tasks[index].function, tasks[index].whole) =
                (lower_task(&task.function, resumable)?, whole);
        }
        let mut function = link::kernel(module, tasks, entry, &parameters, &mut plan)?;
        if generic::is_used(&function) {
            function = simplify::simplify(module, generic::resolve(module, &function)?)?;
        }
        let first_extra = parameters.len() - Extra::COUNT;
        if let Some(dimensions) = plan.direct.and_then(|launch| launch.bare) {
            function = bare::strip(module, &function, dimensions, &mut parameters)?;
        }
        let function = legalize::legalize(module, &function, &parameters)?;

        let group_size = match plan.direct {
            // A required size would override the limit on registers.
            None if plan.most_registers.is_some() => None,
            Some(launch) => (launch.task & TASK_GROUPED != 0).then_some(launch.group),
            None => Some([plan.width, 1, 1]),
        };
        let module = self.module.clone();
        Ok(Lowered { module, function, parameters, first_extra, contraction_off, group_size, plan })
    }
}

impl Lowered {
    /// Whether a CPU driver should be told not to vectorise across work-items.
    pub(crate) fn has_one_lane(&self) -> bool {
        self.group_size == Some([1; 3])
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
