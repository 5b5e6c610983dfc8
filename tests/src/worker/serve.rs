//! The worker's side: the only code of the suite that runs kernels.

use std::io::{self, Write};
use std::time::Duration;
use std::{fs, ptr};

use anyhow::{Context, Result};
use clspawn::{
    Argument, Buffer, Bundle, ChannelType, Channels, DefaultQueue, Device, Image, Launch, Local,
    Program, Range, Sampler, Sampling,
};

use super::{Job, Outcome, REPLY_MARK};
use crate::case::Value;
use crate::program::ROOT;
use crate::stress::{Strain, Stress};

/// Answers jobs until the input ends.
pub fn serve() -> Result<()> {
    let mut server = Server { devices: Device::all()?, loaded: None };
    for line in io::stdin().lines() {
        let job = serde_json::from_str(&line?)?;
        let outcome = server.run(&job).unwrap_or_else(|error| Outcome {
            error: Some(format!("before or after the run: {error:#}")),
            ..Outcome::default()
        });
        // SAFETY: a null stream asks C to flush all of its streams, where `printf` output may wait.
        unsafe { libc::fflush(ptr::null_mut()) };
        let reply = format!("\n{REPLY_MARK}{}\n", serde_json::to_string(&outcome)?);
        io::stdout().write_all(reply.as_bytes())?;
    }
    Ok(())
}

struct Server {
    devices: Vec<Device>,
    /// The last job's program, kept to spare the driver's compiler.
    loaded: Option<Program>,
}

impl Server {
    fn run(&mut self, job: &Job) -> Result<Outcome> {
        let device = self.devices.get(job.target.device).context("the device has gone")?;
        let bundle = Bundle::from_bytes(&fs::read(&job.bundle)?)?;
        let is_reusable = |program: &Program| {
            job.input.runs.is_none()
                && program.bundle() == &bundle
                && program.device().index() == device.index()
        };
        let program = match self.loaded.take().filter(is_reusable) {
            Some(program) => program,
            None => Program::load(device, &bundle)?,
        };
        let program = self.loaded.insert(program);

        let arguments = &job.input.arguments;
        let held = arguments.iter().map(|argument| Held::new(device, &argument.value));
        let held = held.collect::<Result<Vec<_>>>()?;
        let launch = held.iter().map(Held::argument).fold(program.kernel(ROOT)?, Launch::arg);
        let launch = with_options(launch, job)?;
        let global = Range::new(job.input.global.as_deref().unwrap_or(&[1]))?;

        let mut outcome = Outcome::default();
        let result = (0..job.input.runs.unwrap_or(1)).try_for_each(|_| {
            let report = launch.run(global)?;
            outcome.launches = report.launches;
            if let Some(stats) = &report.scheduler {
                outcome.rounds = stats.rounds;
                outcome.strain += Strain::of(stats, report.submissions);
            }
            clspawn::Result::<()>::Ok(())
        });
        outcome.error = result.err().map(|error| error.to_string());
        for (argument, held) in arguments.iter().zip(&held) {
            outcome.buffers.extend(held.read()?.map(|bytes| (argument.name.clone(), bytes)));
        }
        Ok(outcome)
    }
}

fn with_options<'a>(launch: Launch<'a>, job: &Job) -> Result<Launch<'a>> {
    let mut launch = launch.path(job.target.path.parse().map_err(anyhow::Error::msg)?);
    if let Some(sizes) = &job.input.local {
        launch = launch.local_size(Range::new(sizes)?);
    }
    if let Some(sizes) = &job.input.offset {
        launch = launch.offset(Range::new(sizes)?);
    }
    if let Some(limit) = job.input.timeout {
        launch = launch.timeout(limit);
    }
    if let Some(bytes) = job.input.queue_limit {
        launch = launch.queue_memory_limit(bytes);
    }
    Ok(match job.stress {
        Stress::None => launch,
        Stress::TinyQueue => launch.initial_queue_memory(0),
        Stress::TinySlices { rounds, can_be_stopped: false } => launch.stress(rounds),
        Stress::TinySlices { rounds, can_be_stopped: true } => {
            launch.stress(rounds).timeout(Duration::MAX)
        }
    })
}

/// An argument, with the device's object if it needs one.
enum Held {
    Plain(Argument<'static>),
    Buffer(Buffer<u8>),
    Image(Image),
    Sampler(Sampler),
}

impl Held {
    fn new(device: &Device, value: &Value) -> Result<Self> {
        Ok(match value {
            Value::Number(number) => Self::Plain(Argument::bytes(&number.bytes)),
            Value::LocalBytes(bytes) => Self::Plain(Local(*bytes).into()),
            Value::Queue => Self::Plain(DefaultQueue.into()),
            Value::Buffer(numbers) => Self::Buffer(device.buffer(&numbers.bytes)?),
            Value::Sampler => Self::Sampler(device.sampler(Sampling::default())?),
            Value::Image { width, height, pixels } => Self::Image(device.image(
                [*width, *height],
                Channels::Rgba,
                ChannelType::F32,
                &pixels.bytes,
            )?),
        })
    }

    fn argument(&self) -> Argument<'_> {
        match self {
            Self::Plain(argument) => argument.clone(),
            Self::Buffer(buffer) => Argument::untyped(buffer),
            Self::Image(image) => image.into(),
            Self::Sampler(sampler) => sampler.into(),
        }
    }

    fn read(&self) -> clspawn::Result<Option<Vec<u8>>> {
        match self {
            Self::Buffer(buffer) => buffer.read().map(Some),
            Self::Image(image) => image.read().map(Some),
            Self::Plain(_) | Self::Sampler(_) => Ok(None),
        }
    }
}
