//! The persistent and batched paths: one scheduler, launched until nothing is left.

mod direct;
mod job;
mod pool;
mod probe;
mod scheduler;
mod slices;
mod target;

use std::sync::Mutex;

use clspawn_cl_sources::layout::TASK_DIRECT;
use clspawn_spirv::lower::{self, Target};

use self::job::Job;
pub(crate) use self::probe::{address, visibility};
use self::scheduler::Scheduler;
use crate::cache::{Cache, lock};
use crate::cl::Memory;
use crate::launch::Resolved;
use crate::report::Outcome;
use crate::{Error, Path, Program, Result};

/// What the fallback paths keep for one program.
#[derive(Default)]
pub(crate) struct Builds {
    module: Cache<(), lower::Program>,
    /// The program-scope variables, which both paths and all kernels share.
    data: Cache<(), Memory>,
    /// By kernel, target, and whether the driver gets OpenCL C.
    schedulers: Cache<(String, Target, bool), Mutex<Scheduler>>,
}

/// Runs `request` and all of its descendants.
pub(crate) fn run(program: &Program, request: &Resolved, path: Path) -> Result<Outcome> {
    let (builds, device) = (&program.fallback, program.device());
    let module = builds.module.get((), || Ok(lower::Program::read(program.bundle().spirv())?))?;
    let scheduler_for = |target: Target| {
        let key = (request.kernel.name.clone(), target, request.opencl_c);
        builds.schedulers.get(key, || {
            let lowered = module.lower(&request.kernel.name, &target)?;
            let data = || builds.data.get((), || probe::program_data(device, module.data()));
            let data = lowered.plan.uses_data.then(data).transpose()?;
            Scheduler::new(device, lowered, target, data).map(Mutex::new)
        })
    };

    let target = target::of(device.info(), path == Path::Persistent)?;
    let target = Target { pins: request.pins.len() as u32, ..target };
    let mut scheduler = scheduler_for(target)?;
    let plan = lock(&scheduler).lowered.plan.clone();
    let job = Job::new(device, &module, request, path, &plan)?;
    if job.local_bytes > target.local_bytes.into() {
        let (asked, allowed) = (job.local_bytes.into(), target.local_bytes.into());
        return Err(Error::Limit { what: "the kernel's local memory in bytes", asked, allowed });
    }
    // The scheduler needs some local memory itself, so the very largest groups get global memory.
    if job.local_bytes > plan.arena_bytes.into() {
        scheduler = scheduler_for(Target { dedicated_local: false, ..target })?;
    }

    let mut scheduler = lock(&scheduler);
    if plan.root_word & TASK_DIRECT != 0 && job.allows_direct() {
        return direct::run_root(&mut scheduler, &job);
    }
    slices::run(&mut scheduler, &job)
}
