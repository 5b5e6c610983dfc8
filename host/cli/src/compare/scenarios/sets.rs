//! One kernel over many buffers: as a set, with a launch for each, and as if they were one.
//!
//! Every contender is timed around its whole call, with the setting of arguments.

use std::time::Instant;

use anyhow::{Context, Result};
use clspawn::Program;
use clspawn_spirv::prebuilt;
use opencl3::kernel::Kernel;
use opencl3::memory::ClMem;

use super::bare::Bare;
use super::{Contender, RUNS_PER_REPEAT, Scenario, Trial, check_each, header, pair};
use crate::compare::measured::Measured;

pub(super) const SETS: Scenario = Scenario {
    name: "sets",
    size_help: "[uneven-]BUFFERSxLENGTH: buffers of about LENGTH floats, or of that many on average",
    default_size: "1000x1000",
    tiny_size: "uneven-5x1000",
    takes_size: |size| shape(size).is_some(),
    contenders: &[
        Contender::new("clspawn", as_a_set),
        Contender::new("each", |trial| with_the_driver(trial, &lengths(trial.size)?)),
        Contender::new("flat", |trial| {
            with_the_driver(trial, &[lengths(trial.size)?.iter().sum()])
        }),
    ],
};

/// As in `sets_tile.h`.
const TILE_ITEMS: usize = 256;
const TILE_LENGTH: usize = TILE_ITEMS * 16;

fn shape(size: &str) -> Option<(bool, usize, usize)> {
    let uneven = size.strip_prefix("uneven-");
    let (buffers, length) = pair(uneven.unwrap_or(size))?;
    (buffers <= 1_000_000 && buffers.checked_mul(length)? <= 1 << 30).then_some((
        uneven.is_some(),
        buffers,
        length,
    ))
}

/// Within half of the mean, or uneven: in proportion to 1, 1/4, 1/9 and so on.
fn lengths(size: &str) -> Result<Vec<usize>> {
    let (is_uneven, buffers, mean) = shape(size).context("the size is not one of `sets`")?;
    let weight = |index: usize| match is_uneven {
        true => (index as f64 + 1.0).powi(-2),
        false => 0.5 + (index as f64 * std::f64::consts::SQRT_2).fract(),
    };
    let scale = (buffers * mean) as f64 / (0..buffers).map(weight).sum::<f64>();
    Ok((0..buffers).map(|index| ((weight(index) * scale) as usize).max(1)).collect())
}

fn initial(lengths: &[usize]) -> Vec<Vec<f32>> {
    let member =
        |(index, &length)| (index..).take(length).map(|n: usize| (n % 251) as f32).collect();
    lengths.iter().enumerate().map(member).collect()
}

/// Times `add_one`, and checks what `read` then finds.
fn measure(
    trial: &Trial,
    initial: &[Vec<f32>],
    mut add_one: impl FnMut() -> Result<Measured>,
    read: impl FnOnce() -> Result<Vec<Vec<f32>>>,
) -> Result<Measured> {
    add_one()?;
    let mut runs = 1;
    let measured = Measured::repeated(trial.repeat.saturating_mul(RUNS_PER_REPEAT), |_| {
        let start = Instant::now();
        let measured = add_one()?;
        runs += 1;
        Ok(Measured { seconds: start.elapsed().as_secs_f64(), runs: 1, ..measured })
    })?;
    let expected = initial.iter().flatten().map(|&number| number as u32 + runs);
    check_each("element", read()?.into_iter().flatten().map(|number| number as u32), expected)?;
    Ok(measured)
}

fn as_a_set(trial: &Trial) -> Result<Measured> {
    let (device, initial) = (trial.device.get()?, initial(&lengths(trial.size)?));
    let program = Program::load(device, &prebuilt::program("sets")?)?;
    let set = device.buffer_set(&initial)?;
    let (lengths, tiles) = (set.lengths::<u32>()?, set.tiles(TILE_LENGTH)?);
    let add_one = || {
        let launch = program.kernel("add")?.arg(&set).arg(&lengths).arg(&tiles).arg(1.0_f32);
        Ok((&launch.run([TILE_ITEMS, tiles.len()])?).into())
    };
    measure(trial, &initial, add_one, || Ok(set.read_all()?))
}

fn with_the_driver(trial: &Trial, lengths: &[usize]) -> Result<Measured> {
    let (bare, initial) = (Bare::open(trial.device.index)?, initial(lengths));
    let program = bare.build(&format!(
        "{}
        kernel void add(global float* array, uint length, float by) {{
            add_to_tile(array, length, get_group_id(0), get_local_id(0), by);
        }}",
        header("sets_tile.h")?
    ))?;
    let kernel = Kernel::create(&program, "add")?;
    let buffers =
        initial.iter().map(|contents| bare.buffer(contents)).collect::<Result<Vec<_>>>()?;
    let add_one = || {
        // SAFETY: the types are the kernel's, and it stays below the length that it is given.
        unsafe {
            kernel.set_arg(2, &1.0_f32)?;
            for (buffer, &length) in buffers.iter().zip(lengths) {
                kernel.set_arg(0, &buffer.get())?;
                kernel.set_arg(1, &(length as u32))?;
                bare.enqueue(&kernel, length.div_ceil(TILE_LENGTH) * TILE_ITEMS)?;
            }
        }
        bare.queue.finish()?;
        Ok(Measured { submissions: Some(buffers.len() as u64), ..Measured::default() })
    };
    let read = || buffers.iter().zip(lengths).map(|(buffer, &n)| bare.read(buffer, n)).collect();
    measure(trial, &initial, add_one, read)
}
