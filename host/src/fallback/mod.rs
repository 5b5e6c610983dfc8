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

use std::sync::{Arc, Mutex};

use clspawn_spirv::lower::{self, DirectLaunch, Effects, Lowered, Target};

use self::direct::DirectKernel;
use self::job::Job;
pub(crate) use self::plain::{PlainLaunch, plain};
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
    /// By kernel and target.
    lowered: Cache<(String, Target), Lowered>,
    /// By those, and whether the driver gets OpenCL C.
    schedulers: Cache<(String, Target, bool), Mutex<Scheduler>>,
    direct: Cache<(String, Target, bool, DirectLaunch), Mutex<DirectKernel>>,
}

impl Builds {
    fn module(&self, program: &Program) -> Result<Arc<lower::Program>> {
        self.module.get((), || Ok(lower::Program::read(program.bundle().spirv())?))
    }

    fn data(&self, program: &Program) -> Result<Arc<Memory>> {
        self.data.get((), || probe::program_data(program.device(), self.module(program)?.data()))
    }

    fn lowered(&self, program: &Program, kernel: &str, target: Target) -> Result<Arc<Lowered>> {
        let lower = || Ok(self.module(program)?.lower(kernel, &target)?);
        self.lowered.get((kernel.to_owned(), target), lower)
    }
}

/// What a launch of `kernel` can do to memory.
pub(crate) fn effects(program: &Program, kernel: &str) -> Result<Arc<Effects>> {
    let builds = &program.fallback;
    builds.effects.get(kernel.to_owned(), || Ok(builds.module(program)?.effects(kernel)?))
}

/// Whether the program has variables that keep their values from run to run.
pub(crate) fn has_variables(program: &Program) -> Result<bool> {
    Ok(program.fallback.module(program)?.data().has_variables)
}

fn prepare<'a>(
    program: &'a Program,
    request: &'a Resolved,
    path: Path,
) -> Result<(Job<'a>, Arc<Lowered>)> {
    let target = target::of(program.device().info(), path == Path::Persistent)?;
    let target = Target { pins: request.pins.len() as u32, ..target };
    let lowered = program.fallback.lowered(program, &request.kernel.name, target)?;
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
        lowered = builds.lowered(program, name, target)?;
    }
    let build = || Scheduler::new(&job, lowered).map(Mutex::new);
    let scheduler = builds.schedulers.get((name.clone(), target, request.opencl_c), build)?;
    slices::run(&scheduler, &job)
}
