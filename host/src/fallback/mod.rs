//! The persistent and batched paths: one scheduler, launched until nothing is left.

mod alarm;
mod build;
mod direct;
mod job;
mod pace;
mod plain;
mod pool;
mod probe;
mod scheduler;
mod slices;
mod steps;
mod target;

use std::sync::Arc;

use clspawn_spirv::cache::Key;
use clspawn_spirv::lower::{self, DirectLaunch, Effects, Emitted, Target};
use parking_lot::Mutex;

use self::direct::DirectKernel;
use self::job::Job;
pub(crate) use self::plain::{PlainLaunch, needs_no_host, plain};
pub(crate) use self::probe::{address, visibility};
use self::scheduler::Scheduler;
pub(crate) use self::steps::{Step, StepRunner};
use crate::cache::Cache;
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
    effects: Cache<String, Effects>,
    has_variables: Cache<(), bool>,
    /// By kernel, target, and whether the driver gets OpenCL C.
    lowered: Cache<(String, Target, bool), Emitted>,
    schedulers: Cache<(String, Target, bool), Mutex<Scheduler>>,
    direct: Cache<(String, Target, bool, DirectLaunch), Mutex<DirectKernel>>,
    /// Filled once the driver has been seen to run a direct kernel.
    trial: Cache<(), ()>,
}

impl Builds {
    fn module(&self, program: &Program) -> Result<Arc<lower::Program>> {
        self.module.get((), || Ok(lower::Program::read(program.bundle().spirv())?))
    }

    fn data(&self, program: &Program) -> Result<Arc<Memory>> {
        self.data.get((), || probe::program_data(program.device(), self.module(program)?.data()))
    }

    fn lowered(
        &self,
        program: &Program,
        request: &Resolved,
        target: Target,
    ) -> Result<Arc<Emitted>> {
        let key = (request.kernel.name.clone(), target, request.opencl_c);
        self.lowered.get(key, || emit(program, request, target, None))
    }
}

/// The key of something on disk that follows from the program's code.
fn disk_key(kind: &str, program: &Program) -> Key {
    Key::new(kind).with(bytemuck::cast_slice(program.bundle().spirv()))
}

/// The request's scheduler, or one of its direct kernels. Only a miss on disk lowers anything.
fn emit(
    program: &Program,
    request: &Resolved,
    target: Target,
    direct: Option<DirectLaunch>,
) -> Result<Emitted> {
    let (name, opencl_c) = (&request.kernel.name, request.opencl_c);
    let key = disk_key("lowered", program).with(format!("{:?}", (name, target, direct, opencl_c)));
    key.remember(|| {
        let module = program.fallback.module(program)?;
        let lowered = match direct {
            Some(launch) => module.lower_direct(name, &target, launch),
            None => module.lower(name, &target),
        };
        Ok(lowered?.emit(opencl_c))
    })
}

/// What a launch of `kernel` can do to memory.
pub(crate) fn effects(program: &Program, kernel: &str) -> Result<Arc<Effects>> {
    let builds = &program.fallback;
    builds.effects.get(kernel.to_owned(), || Ok(builds.module(program)?.effects(kernel)?))
}

/// Whether the program has variables that keep their values from run to run.
pub(crate) fn has_variables(program: &Program) -> Result<bool> {
    let read = || Ok(program.fallback.module(program)?.data().has_variables);
    Ok(*program.fallback.has_variables.get((), || disk_key("variables", program).remember(read))?)
}

fn prepare<'a>(
    program: &'a Program,
    request: &'a Resolved,
    path: Path,
) -> Result<(Job<'a>, Arc<Emitted>)> {
    let target = target::of(program.device().info(), path == Path::Persistent)?;
    let target = Target { pins: request.pins.len() as u32, ..target };
    let lowered = program.fallback.lowered(program, request, target)?;
    let job = Job::new(program, request, path, target, &lowered.plan)?;
    if job.local_bytes > target.local_bytes.into() {
        let (asked, allowed) = (job.local_bytes.into(), target.local_bytes.into());
        return Err(Error::Limit { what: "the kernel's local memory in bytes", asked, allowed });
    }
    Ok((job, lowered))
}

/// Runs `request` and all of its descendants.
pub(crate) fn run(program: &Program, request: &Resolved, path: Path) -> Result<Outcome> {
    let (job, mut lowered) = prepare(program, request, path)?;
    if job.allows_direct()
        && let Some(plain) = PlainLaunch::new(&job, &lowered.plan)?
    {
        return plain.run(&job, &lowered.plan);
    }
    let (builds, name, mut target) = (&program.fallback, &request.kernel.name, job.target);
    // The scheduler needs some local memory itself, so the very largest groups get global memory.
    if job.local_bytes > lowered.plan.arena_bytes.into() {
        target.dedicated_local = false;
        lowered = builds.lowered(program, request, target)?;
    }
    let build = || Scheduler::new(&job, lowered).map(Mutex::new);
    let scheduler = builds.schedulers.get((name.clone(), target, request.opencl_c), build)?;
    slices::run(&scheduler, &job)
}
