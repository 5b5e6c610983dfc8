//! The persistent and batched paths: one scheduler, launched until nothing is left.

mod pool;
mod probe;
mod scheduler;
mod slices;
mod target;

use std::sync::Mutex;

use clspawn_spirv::lower::{self, Plan, Target};

pub(crate) use self::probe::visibility;
use self::scheduler::Scheduler;
use crate::cache::{Cache, lock};
use crate::cl::{KernelArgument, Memory};
use crate::launch::Resolved;
use crate::report::Outcome;
use crate::{Error, Path, Program, Result};

/// What the fallback paths keep for one program.
#[derive(Default)]
pub(crate) struct Builds {
    module: Cache<(), lower::Program>,
    /// The program-scope variables, which both paths and all kernels share.
    data: Cache<(), Memory>,
    /// By kernel, target, and whether the driver got OpenCL C.
    schedulers: Cache<(String, Target, bool), Mutex<Scheduler>>,
}

/// Runs `launch` and all of its descendants.
pub(crate) fn run(program: &Program, launch: &Resolved, path: Path) -> Result<Outcome> {
    let (builds, device) = (&program.fallback, program.device());
    let module = builds.module.get((), || Ok(lower::Program::read(program.bundle().spirv())?))?;
    let scheduler_for = |target: Target| {
        let key = (launch.kernel.name.clone(), target, launch.opencl_c);
        builds.schedulers.get(key, || {
            let lowered = module.lower(&launch.kernel.name, &target)?;
            let data = || builds.data.get((), || probe::program_data(device, module.data()));
            let data = lowered.plan.uses_data.then(data).transpose()?;
            Scheduler::new(device, lowered, launch.opencl_c, data).map(Mutex::new)
        })
    };

    let target = target::of(device.info(), path == Path::Persistent)?;
    let mut scheduler = scheduler_for(target)?;
    let (offsets, local_bytes) = local_arguments(launch, &lock(&scheduler).plan);
    if local_bytes > target.local_bytes.into() {
        let (asked, allowed) = (local_bytes.into(), target.local_bytes.into());
        return Err(Error::Limit { what: "the kernel's local memory in bytes", asked, allowed });
    }
    // The scheduler needs some local memory itself, so the very largest groups get global memory.
    if local_bytes > lock(&scheduler).plan.arena_bytes.into() {
        scheduler = scheduler_for(Target { dedicated_local: false, ..target })?;
    }

    let mut scheduler = lock(&scheduler);
    let mut offsets = offsets.iter();
    for (position, argument) in launch.arguments.iter().enumerate() {
        let argument = match argument.for_driver() {
            Some(KernelArgument::Local(_)) => {
                KernelArgument::Bytes(offsets.next().map_or(&[], |offset| offset))
            }
            Some(other) => other,
            None => KernelArgument::Bytes(bytemuck::bytes_of(&1u64)),
        };
        scheduler.kernel.set(position, argument)?;
    }
    slices::run(&mut scheduler, device, launch, path, local_bytes as u32)
}

/// Where each local argument starts in a group's local memory, and how large that is.
fn local_arguments(launch: &Resolved, plan: &Plan) -> (Vec<[u8; 4]>, u64) {
    let (mut offsets, mut end) = (Vec::new(), u64::from(plan.root_local_bytes));
    for argument in &launch.arguments {
        if let Some(KernelArgument::Local(bytes)) = argument.for_driver() {
            let start = Plan::local_argument_offset(end);
            offsets.push((start as u32).to_ne_bytes());
            end = start + (bytes as u64).min(u32::MAX.into());
        }
    }
    (offsets, end)
}
