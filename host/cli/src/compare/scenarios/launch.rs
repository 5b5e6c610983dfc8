//! One large child, or none, beside the same work-items launched from the host.
//!
//! Both contenders are timed around their whole call, with the setting of arguments. The first run
//! builds and is checked; the timed ones follow back to back, as refilling would empty the host's caches.

use std::time::Instant;

use anyhow::{Result, bail};
use clspawn::Program;
use clspawn_cl_sources::workloads::{Argument, CHILD, Job};
use clspawn_spirv::prebuilt;
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, ClMem};

use super::bare::Bare;
use super::{Contender, RUNS_PER_REPEAT, Scenario, Trial, header};
use crate::compare::measured::Measured;
use crate::compare::staged::Staged;

pub(super) const LAUNCH: Scenario = Scenario {
    name: "launch",
    size_help: "as for child, beside the same kernel launched from the host",
    default_size: CHILD.default_size,
    tiny_size: CHILD.tiny_size,
    takes_size: |size| CHILD.takes_size(size),
    contenders: &[
        Contender::new("clspawn", from_the_device),
        Contender::new("opencl", from_the_host),
    ],
};

fn from_the_device(trial: &Trial) -> Result<Measured> {
    let job = CHILD.job(trial.size)?;
    let program = Program::load(trial.device.get()?, &prebuilt::workload(&CHILD)?)?;
    let staged = Staged::new(&program, &job)?;
    staged.run(|launch| launch)?;
    staged.results()?;
    Measured::repeated(trial.repeat.saturating_mul(RUNS_PER_REPEAT), |_| {
        let start = Instant::now();
        let report = staged.run(|launch| launch)?;
        let seconds = start.elapsed().as_secs_f64();
        job.check_launches(report.launches)?;
        Ok(Measured { seconds, ..(&report).into() })
    })
}

fn from_the_host(trial: &Trial) -> Result<Measured> {
    let (job, bare) = (CHILD.job(trial.size)?, Bare::open(trial.device.index)?);
    let plain = PlainChild::new(&bare, &job)?;
    plain.run()?;
    job.check(&[plain.words()?])?;
    Measured::repeated(trial.repeat.saturating_mul(RUNS_PER_REPEAT), |_| {
        let start = Instant::now();
        plain.run()?;
        Ok(Measured { submissions: Some(1), ..Measured::since(start) })
    })
}

/// The child of a job of the `child` workload, as an ordinary kernel.
pub(super) struct PlainChild<'a> {
    bare: &'a Bare,
    kernel: Kernel,
    words: Buffer<u32>,
    initial: &'a [u32],
    factor: u32,
    items: u32,
}

impl<'a> PlainChild<'a> {
    pub fn new(bare: &'a Bare, job: &'a Job) -> Result<Self> {
        let [
            (_, Argument::Buffer { initial, .. }),
            (_, Argument::Uint(factor)),
            (_, Argument::Uint(items)),
        ] = job.arguments.as_slice()
        else {
            bail!("the job is not one of the child workload");
        };
        let (header, kind) = (header("child_items.h")?, job.kernel);
        let program = bare.build(&format!(
            "{header}
            kernel void plain(global uint* words, uint factor, uint items) {{
                if (get_global_id(0) < items) {kind}_item(words, factor);
            }}"
        ))?;
        let (kernel, words) = (Kernel::create(&program, "plain")?, bare.buffer(initial)?);
        Ok(Self { bare, kernel, words, initial, factor: *factor, items: *items })
    }

    pub fn run(&self) -> Result<()> {
        // SAFETY: the types are the kernel's, and `words` has a word for each of the items.
        unsafe {
            self.kernel.set_arg(0, &self.words.get())?;
            self.kernel.set_arg(1, &self.factor)?;
            self.kernel.set_arg(2, &self.items)?;
            self.bare.enqueue(&self.kernel, self.items as usize)?;
        }
        Ok(self.bare.queue.finish()?)
    }

    pub fn words(&self) -> Result<Vec<u32>> {
        self.bare.read(&self.words, self.initial.len())
    }
}
