//! The kernel that runs a table of recorded launches, and its memory.

use std::collections::HashMap;
use std::ops::Range;

use bytemuck::Zeroable;
use clspawn_cl_sources::layout::{Gates, Launch, MAX_WORKERS, Stretch};
use clspawn_spirv::lower::{Placement, Steps, Target};

use super::plain::PlainLaunch;
use super::scheduler::Extras;
use super::{build, probe, target};
use crate::cl::{Event, Kernel, KernelArgument, Memory, Queue};
use crate::range::NdRange;
use crate::{Argument, DeviceKind, Error, Path, Program, Result};

/// A GPU's meetings slow down with every member, so a crew has no more than this on a unit.
const GPU_WORKERS_PER_UNIT: u32 = 2;

/// A launch with more bytes of arguments than this would make every record of a table long.
const MOST_ARGUMENT_BYTES: usize = 256;

/// A recorded launch.
pub(crate) struct Step<'a> {
    pub kernel: &'a str,
    pub plain: &'a PlainLaunch,
    pub arguments: &'a [Argument<'a>],
    pub ends_wave: bool,
}

impl Step<'_> {
    /// Whether these are only a few values, buffers and pieces of local memory.
    pub fn can_take(arguments: &[Argument]) -> bool {
        let bytes = arguments.iter().map(|argument| match argument.for_driver() {
            Some(KernelArgument::Bytes(bytes)) => Some(bytes.len()),
            Some(KernelArgument::Buffer(_) | KernelArgument::Local(_)) | None => Some(8),
            Some(KernelArgument::Object(_) | KernelArgument::Shared(_)) => None,
        });
        bytes.sum::<Option<usize>>().is_some_and(|bytes| bytes <= MOST_ARGUMENT_BYTES)
    }

    /// The workers of this width that it can keep busy.
    fn shares(&self, width: u32) -> u32 {
        let Launch { size, group, .. } = self.plain.binding.launch;
        size.iter().product::<u32>().div_ceil(width.max(group.iter().product()))
    }
}

pub(crate) struct StepRunner {
    steps: Steps,
    kernel: Kernel,
    extras: Extras,
    /// Every buffer that a step uses, and its address, by its identity.
    buffers: HashMap<usize, (Memory, u64)>,
    gates: Memory,
    homes: Memory,
    table: Memory,
    /// The largest crew that the device can have.
    most_workers: u32,
    /// For each record, the workers that the steps before it in its wave can keep busy, and with it.
    seats: Vec<Range<u32>>,
    parity: u32,
    stretches: u32,
}

impl StepRunner {
    /// A runner with a table of `steps`, in that order.
    pub fn new(program: &Program, steps: &[Step], opencl_c: bool) -> Result<Self> {
        let (device, context) = (program.device(), program.device().context()?);
        let mut buffers = HashMap::new();
        for argument in steps.iter().flat_map(|step| step.arguments) {
            if let Some(KernelArgument::Buffer(memory)) = argument.for_driver()
                && !buffers.contains_key(&memory.identity())
            {
                buffers
                    .insert(memory.identity(), (memory.clone(), probe::address(device, memory)?));
            }
        }
        let (info, can_meet) = (device.info(), device.eligibility(Path::Persistent).is_eligible());
        let target = Target { pins: buffers.len() as u32, ..target::of(info, can_meet)? };
        let shapes = steps.iter().map(|step| (step.kernel, step.plain.binding.launch));
        let lowered =
            program.fallback.module(program)?.lower_steps(&Vec::from_iter(shapes), &target)?;
        let plan = &lowered.lowered.plan;
        let per_unit = if info.kind == DeviceKind::Gpu { GPU_WORKERS_PER_UNIT } else { 1 };
        let most_workers = match can_meet {
            true => {
                target::workers(info, plan)?.0.min(info.compute_units * per_unit).min(MAX_WORKERS)
            }
            false => 1,
        };
        let waves = steps.split_inclusive(|step| step.ends_wave);
        let seats = waves.flat_map(|wave| {
            wave.iter().scan(0_u32, |taken, step| {
                let first = *taken;
                *taken = first.saturating_add(step.shares(plan.width));
                Some(first..*taken)
            })
        });
        let emitted = lowered.lowered.emit(opencl_c);
        let mut runner = Self {
            seats: seats.collect(),
            kernel: build::kernel(device, &emitted)?,
            extras: Extras::new(program, &emitted)?,
            gates: Memory::zeros(&context, size_of::<Gates>())?,
            homes: Memory::new(&context, (plan.home_bytes() * u64::from(most_workers)) as usize)?,
            table: Memory::new(&context, steps.len() * plan.record_bytes() as usize)?,
            steps: lowered,
            buffers,
            most_workers,
            parity: 0,
            stretches: 0,
        };
        for (position, (memory, _)) in runner.buffers.values().enumerate() {
            runner.kernel.set(position, KernelArgument::Buffer(memory))?;
        }
        let memory = [&runner.gates, &runner.homes, &runner.table];
        runner.extras.set_buffers(&mut runner.kernel, &memory)?;
        runner.write(steps)?;
        // Some drivers only compile on the first launch of each size.
        for workers in [1, most_workers] {
            runner.enqueue(&Queue::of(&context), 0..1, 0, workers, false)?;
        }
        runner.check().map(|()| runner)
    }

    /// The workers that the widest wave among these records can keep busy.
    pub fn widest_wave(&self, records: impl Iterator<Item = usize>) -> u32 {
        records.map(|record| self.seats[record].end).fold(1, u32::max).min(self.most_workers)
    }

    /// Writes the table again, for the same steps with other values. No stretch may be running.
    pub fn write(&self, steps: &[Step]) -> Result<()> {
        let mut table = Vec::new();
        for (step, seats) in steps.iter().zip(&self.seats) {
            let binding = &step.plain.binding;
            let arguments = binding.lowered(step.arguments).map(|argument| match argument {
                KernelArgument::Bytes(bytes) => bytes.to_vec(),
                KernelArgument::Buffer(memory) => {
                    self.buffers[&memory.identity()].1.to_le_bytes().to_vec()
                }
                _ => unreachable!("a step has only values, buffers and local memory"),
            });
            let first_worker = seats.start % self.most_workers;
            let placement = Placement { first_worker, ends_wave: step.ends_wave };
            let (shape, arguments) = ((step.kernel, &binding.launch), Vec::from_iter(arguments));
            self.steps.write_record(&mut table, shape, &arguments, placement);
        }
        self.table.write(0, &table)
    }

    /// Queues `repeats` runs of these records of the table.
    pub fn enqueue(
        &mut self,
        queue: &Queue,
        records: Range<usize>,
        repeats: u32,
        workers: u32,
        watched: bool,
    ) -> Result<Option<Event>> {
        let addresses = self.buffers.values().map(|&(_, address)| address);
        let stretch = Stretch {
            pinned: addresses.fold(0, u64::wrapping_add),
            first: records.start as u32,
            period: records.len() as u32,
            steps: records.len() as u32 * repeats,
            workers,
            parity: self.parity,
            padding: 0,
        };
        self.extras.set_launch(&mut self.kernel, &stretch)?;
        let width = self.steps.lowered.plan.width as usize;
        let range = NdRange::linear(workers as usize * width, Some(width));
        let event = queue.launch(&self.kernel, &range, watched)?;
        self.parity ^= u32::from(workers > 1);
        self.stretches = self.stretches.wrapping_add(1);
        Ok(event)
    }

    /// Once the stretches have ended: whether all of them ran as they should.
    pub fn check(&self) -> Result<()> {
        let mut gates = Gates::zeroed();
        self.gates.read(0, bytemuck::bytes_of_mut(&mut gates))?;
        match gates {
            Gates { moved: 1.., .. } => Err(Error::BuffersMoved),
            Gates { stalled: 1.., .. } => Err(Error::Stalled),
            Gates { stretches, .. } if stretches != self.stretches => Err(Error::KernelDidNotRun),
            _ => Ok(()),
        }
    }
}
