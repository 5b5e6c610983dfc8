//! A long chain of small BLAS steps: as a graph, as a stream, and in the driver's own ways.

use std::ffi::c_void;
use std::ptr::null;
use std::time::Instant;

use anyhow::{Result, bail};
use clspawn::{Argument, Buffer, Graph, Launch, Program, Stream};
use clspawn_cl_sources::workloads::cg::{self, GROUP, Operand, Step, Vector};
use clspawn_cl_sources::workloads::{self, Job};
use clspawn_spirv::prebuilt;
use opencl3::event::Event;
use opencl3::kernel::Kernel;
use opencl3::memory::ClMem;

use super::bare::Bare;
use super::command_buffer::CommandBuffer;
use super::{Contender, Scenario, Trial, header};
use crate::compare::measured::Measured;

pub(super) const CG: Scenario = Scenario {
    name: "cg",
    size_help: cg::CG.size_help,
    default_size: cg::CG.default_size,
    tiny_size: cg::CG.tiny_size,
    takes_size: |size| cg::CG.takes_size(size),
    contenders: &[
        Contender::new("clspawn", as_graph),
        Contender::new("stream", as_stream),
        Contender::new("events", |trial| on_queue(trial, true)),
        Contender::new("queue", |trial| on_queue(trial, false)),
        Contender {
            obstacle: |device| {
                let is_offered = device.info().has_extension(CommandBuffer::EXTENSION);
                (!is_offered).then(|| format!("the driver has no {}", CommandBuffer::EXTENSION))
            },
            ..Contender::new("command-buffer", as_command_buffer)
        },
    ],
};

/// The naive queue waits this often, or some drivers would keep every command in memory.
const SOLVES_PER_WAIT: u32 = 250;
/// Enough steps in a command buffer to hide the cost of submitting it.
const SOLVES_PER_BUFFER: u32 = 25;

struct Task {
    job: Job,
    steps: Vec<Step>,
    solves: u32,
}

impl Task {
    fn new(trial: &Trial) -> Result<Self> {
        let job = cg::CG.job(trial.size)?;
        let Some(&(_, workloads::Argument::Uint(solves))) = job.arguments.last() else {
            bail!("the job is not one of the cg workload");
        };
        Ok(Self { steps: cg::solve_steps(job.items), solves, job })
    }

    /// A buffer for each [`Vector`].
    fn buffers<B>(&self, make: impl Fn(&[u32]) -> Result<B>) -> Result<Vec<B>> {
        let zeros = vec![0; self.job.items];
        let contents = |index| match self.job.arguments.get(index) {
            Some((_, workloads::Argument::Unchecked(words))) => words,
            _ => &zeros,
        };
        (0..Vector::COUNT).map(|index| make(contents(index))).collect()
    }

    /// Times `run`, and checks what it adds to the `hits`.
    fn measure(
        &self,
        trial: &Trial,
        mut run: impl FnMut() -> Result<Measured>,
        hits: impl Fn() -> Result<Vec<u32>>,
    ) -> Result<Measured> {
        Measured::repeated(trial.repeat, |_| {
            let (before, measured) = (hits()?, run()?);
            let added =
                hits()?.into_iter().zip(before).map(|(now, before)| now.wrapping_sub(before));
            self.job.check(&[added.collect()])?;
            Ok(measured)
        })
    }

    fn submitted_since(&self, start: Instant) -> Measured {
        let submissions = Some(u64::from(self.solves) * self.steps.len() as u64);
        Measured { submissions, ..Measured::since(start) }
    }
}

/// The task on clspawn's side.
struct Ours {
    task: Task,
    program: Program,
    buffers: Vec<Buffer<u32>>,
}

impl Ours {
    fn new(trial: &Trial) -> Result<Self> {
        let (task, device) = (Task::new(trial)?, trial.device.get()?);
        let buffers = task.buffers(|words| Ok(device.buffer(words)?))?;
        Ok(Self { task, buffers, program: Program::load(device, &prebuilt::program(CG.name)?)? })
    }

    fn launch(&self, step: &Step) -> Launch<'_> {
        let arguments = step.operands.iter().map(|&operand| match operand {
            Operand::Buffer(vector) => Argument::untyped(&self.buffers[vector as usize]),
            Operand::Uint(number) => number.into(),
        });
        arguments.fold(Launch::new(&self.program, step.kernel), Launch::arg).local_size(GROUP)
    }

    fn measure(&self, trial: &Trial, run: impl FnMut() -> Result<Measured>) -> Result<Measured> {
        self.task.measure(trial, run, || Ok(self.buffers[Vector::Hits as usize].read()?))
    }
}

fn as_graph(trial: &Trial) -> Result<Measured> {
    let (ours, mut graph) = (Ours::new(trial)?, Graph::new(trial.device.get()?)?);
    graph.repeat(ours.task.solves.into(), |graph| {
        let mut steps = ours.task.steps.iter();
        steps.try_for_each(|step| graph.add(&ours.launch(step), step.items).map(drop))
    })?;
    ours.measure(trial, || {
        let report = graph.run()?;
        let (seconds, submissions) = (report.seconds, Some(report.submissions));
        Ok(Measured {
            seconds,
            submissions,
            busy: Some(report.busy),
            runs: 1,
            ..Measured::default()
        })
    })
}

fn as_stream(trial: &Trial) -> Result<Measured> {
    let (ours, mut stream) = (Ours::new(trial)?, Stream::new(trial.device.get()?)?);
    let launches =
        Vec::from_iter(ours.task.steps.iter().map(|step| (ours.launch(step), step.items)));
    let mut solve = |solves| {
        for (launch, items) in (0..solves).flat_map(|_| &launches) {
            stream.submit(launch, *items)?;
        }
        stream.wait()
    };
    // This one compiles.
    solve(1)?;
    ours.measure(trial, || {
        let start = Instant::now();
        solve(ours.task.solves)?;
        Ok(ours.task.submitted_since(start))
    })
}

/// The task on the bare driver, with a kernel object for each step, whose arguments are set once.
struct Theirs {
    task: Task,
    kernels: Vec<(Kernel, usize)>,
    buffers: Vec<opencl3::memory::Buffer<u32>>,
    bare: Bare,
}

impl Theirs {
    fn new(trial: &Trial) -> Result<Self> {
        let (task, bare) = (Task::new(trial)?, Bare::open(trial.device.index)?);
        let program = bare.build(header("cg_steps.h")?)?;
        let (buffers, mut kernels) = (task.buffers(|words| bare.buffer(words))?, Vec::new());
        for step in &task.steps {
            let kernel = Kernel::create(&program, step.kernel)?;
            for (position, operand) in (0..).zip(&step.operands) {
                // SAFETY: `solve_steps` gives each kernel the operands that it declares.
                unsafe {
                    match operand {
                        Operand::Buffer(vector) => {
                            kernel.set_arg(position, &buffers[*vector as usize].get())
                        }
                        Operand::Uint(number) => kernel.set_arg(position, number),
                    }
                }?;
            }
            kernels.push((kernel, step.items));
        }
        let theirs = Self { task, kernels, buffers, bare };
        // Some drivers only compile on a kernel's first launch.
        theirs.enqueue(1, false)?;
        Ok(theirs)
    }

    /// With `chained`, each launch has an event and waits for that of the one before.
    fn enqueue(&self, solves: u32, chained: bool) -> Result<()> {
        let (queue, mut last) = (&self.bare.queue, None::<Event>);
        for solve in 1..=solves {
            for (kernel, items) in &self.kernels {
                let waits = last.as_ref().map(Event::get);
                let mut event: *mut c_void = std::ptr::null_mut();
                let wanted = if chained { &raw mut event } else { std::ptr::null_mut() };
                let status = cl3::load_library().as_ref().ok().and_then(|driver| {
                    let (count, list) = waits.as_ref().map_or((0, null()), |event| (1, event as _));
                    driver.clEnqueueNDRangeKernel(
                        queue.get(),
                        kernel.get(),
                        1,
                        null(),
                        items,
                        &GROUP,
                        count,
                        list,
                        wanted,
                    )
                });
                anyhow::ensure!(status == Some(0), "clEnqueueNDRangeKernel gave {status:?}");
                last = chained.then(|| Event::new(event));
            }
            if solve % SOLVES_PER_WAIT == 0 {
                queue.finish()?;
            }
        }
        Ok(queue.finish()?)
    }

    fn measure(&self, trial: &Trial, run: impl FnMut() -> Result<Measured>) -> Result<Measured> {
        let hits = &self.buffers[Vector::Hits as usize];
        self.task.measure(trial, run, || self.bare.read(hits, self.task.job.items))
    }
}

fn on_queue(trial: &Trial, chained: bool) -> Result<Measured> {
    let theirs = Theirs::new(trial)?;
    theirs.measure(trial, || {
        let start = Instant::now();
        theirs.enqueue(theirs.task.solves, chained)?;
        Ok(theirs.task.submitted_since(start))
    })
}

fn as_command_buffer(trial: &Trial) -> Result<Measured> {
    let theirs = Theirs::new(trial)?;
    let record = |solves| {
        CommandBuffer::record(&theirs.bare, (0..solves).flat_map(|_| &theirs.kernels), GROUP)
    };
    let (solves, many, one) = (theirs.task.solves, record(SOLVES_PER_BUFFER)?, record(1)?);
    theirs.measure(trial, || {
        let (start, counts) =
            (Instant::now(), [solves / SOLVES_PER_BUFFER, solves % SOLVES_PER_BUFFER]);
        for (buffer, count) in [&many, &one].into_iter().zip(counts) {
            (0..count).try_for_each(|_| buffer.run(&theirs.bare))?;
        }
        Ok(Measured {
            submissions: Some(counts.iter().sum::<u32>().into()),
            ..Measured::since(start)
        })
    })
}
