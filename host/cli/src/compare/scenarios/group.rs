//! Uneven, compute-bound work on two devices: a GPU and the CPU, or else the CPU's two halves.
//!
//! Every contender is timed from the host's memory to the host's memory.

use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use clspawn::{Device, DeviceGroup, DeviceKind, Program};
use clspawn_spirv::prebuilt;
use opencl3::types::CL_BLOCKING;

use super::{Contender, Scenario, Trial, check_each, pair};
use crate::compare::measured::Measured;

pub(super) const GROUP: Scenario = Scenario {
    name: "group",
    size_help: "ITEMSxROUNDS: work-items whose loops grow along the range, up to ROUNDS",
    default_size: "65536x20000",
    tiny_size: "16x16",
    takes_size: |size| Work::new(size).is_ok(),
    contenders: &[
        on_two("clspawn", as_a_group),
        on_two("even", in_equal_parts),
        on_two("alone", |trial| alone(trial, &two_devices(trial.device.get()?)?.devices()[0])),
        on_two("summed", at_the_summed_speed),
    ],
};

/// As in `group.cl`.
const BLOCK: usize = 1024;
const FACTOR: u32 = 747_796_405;

const fn on_two(name: &'static str, measure: fn(&Trial) -> Result<Measured>) -> Contender {
    let obstacle = |device: &Device| two_devices(device).err().map(|error| error.to_string());
    Contender { name, measure, obstacle }
}

fn two_devices(device: &Device) -> Result<DeviceGroup> {
    if device.info().kind != DeviceKind::Gpu {
        return Ok(DeviceGroup::new(device.split(2)?)?);
    }
    let is_cpu = |device: &&Device| device.info().kind == DeviceKind::Cpu;
    let chosen = DeviceGroup::all()?.devices().iter().find(is_cpu).map(Device::index);
    let cpu = Device::select(&chosen.context("no CPU runtime has a core to spare")?.to_string())?;
    Ok(DeviceGroup::new([device.clone(), cpu])?)
}

struct Work {
    items: usize,
    /// For each block.
    rounds: Vec<u32>,
}

impl Work {
    fn new(size: &str) -> Result<Self> {
        let sizes =
            pair(size).filter(|&(items, most)| (2..=1 << 28).contains(&items) && most < 1 << 32);
        let (items, most) = sizes.context("the size is not one of `group`")?;
        let blocks = items.div_ceil(BLOCK);
        let rounds = |block| (most as f64 * (block as f64 / blocks as f64).powi(3)) as u32;
        Ok(Self { items, rounds: (1..=blocks).map(rounds).collect() })
    }

    /// Times `run`, which leaves the states in the memory that it gets, and checks them.
    fn measure(&self, trial: &Trial, run: impl Fn(&mut [u32]) -> Result<()>) -> Result<Measured> {
        let mut states = vec![0; self.items];
        // This run builds the kernels.
        run(&mut states)?;
        let measured = Measured::repeated(trial.repeat, |_| {
            states.fill(0);
            let start = Instant::now();
            run(&mut states).map(|()| Measured::since(start))
        })?;
        let blocks = self.rounds.iter().flat_map(|&rounds| [jump(rounds); BLOCK]);
        let expected = (0..self.items as u32).zip(blocks).map(|(id, steps)| apply(steps, id));
        check_each("state", states, expected)?;
        Ok(measured)
    }

    /// Reads the states from `first` on straight into `into`, after an ordinary launch.
    fn run_plainly(&self, program: &Program, first: usize, into: &mut [u32]) -> Result<()> {
        let device = program.device();
        let states = device.zeros::<u32>(first + into.len())?;
        let rounds = device.buffer(&self.rounds)?;
        let launch = program.kernel("advance")?.arg(&states).arg(&rounds).arg(FACTOR);
        launch.offset(first).run(into.len())?;
        let ((_, queue), offset) = (device.to_opencl3()?, first * size_of::<u32>());
        // SAFETY: the call blocks, and the driver checks the length.
        unsafe {
            queue.enqueue_read_buffer(&states.to_opencl3()?, CL_BLOCKING, offset, into, &[])
        }?;
        Ok(())
    }
}

fn apply([factor, sum]: [u32; 2], state: u32) -> u32 {
    state.wrapping_mul(factor).wrapping_add(sum)
}

/// The factor and the sum that do what `rounds` steps do, by repeated squaring.
fn jump(rounds: u32) -> [u32; 2] {
    let then =
        |first: [u32; 2], next: [u32; 2]| [first[0].wrapping_mul(next[0]), apply(next, first[1])];
    (0..u32::BITS).rev().fold([1, 0], |steps, bit| {
        let doubled = then(steps, steps);
        if rounds >> bit & 1 == 1 { then(doubled, [FACTOR, 1]) } else { doubled }
    })
}

fn load(device: &Device) -> Result<Program> {
    Ok(Program::load(device, &prebuilt::program("group")?)?)
}

fn as_a_group(trial: &Trial) -> Result<Measured> {
    let work = Work::new(trial.size)?;
    let program = two_devices(trial.device.get()?)?.load(&prebuilt::program("group")?)?;
    work.measure(trial, |states| {
        let launch = program.kernel("advance")?.sliced(states).shared(&work.rounds);
        let report = launch.arg(FACTOR).run(work.items)?;
        let failure = report.devices.into_iter().find_map(|device| device.failure);
        failure.map_or(Ok(()), |failure| Err(anyhow!("a device dropped out: {failure}")))
    })
}

fn in_equal_parts(trial: &Trial) -> Result<Measured> {
    let (work, group) = (Work::new(trial.size)?, two_devices(trial.device.get()?)?);
    let (first, second) = (load(&group.devices()[0])?, load(&group.devices()[1])?);
    let half = work.items / 2;
    work.measure(trial, |states| {
        let (front, back) = states.split_at_mut(half);
        thread::scope(|scope| {
            let front = scope.spawn(|| work.run_plainly(&second, 0, front));
            work.run_plainly(&first, half, back)?;
            front.join().map_err(|_| anyhow!("a thread panicked"))?
        })
    })
}

fn alone(trial: &Trial, device: &Device) -> Result<Measured> {
    let (work, program) = (Work::new(trial.size)?, load(device)?);
    work.measure(trial, |states| work.run_plainly(&program, 0, states))
}

/// Each device runs all of the work alone. The time is what their speeds would give in sum.
fn at_the_summed_speed(trial: &Trial) -> Result<Measured> {
    let group = two_devices(trial.device.get()?)?;
    let speeds = group.devices().iter().map(|device| Ok(1.0 / alone(trial, device)?.seconds));
    Ok(Measured { seconds: 1.0 / speeds.sum::<Result<f64>>()?, runs: 1, ..Measured::default() })
}
