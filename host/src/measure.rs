//! Measured speed, beside the estimate.

use std::fmt;
use std::time::Instant;

use crate::cl::{Kernel, KernelArgument, RawProgram};
use crate::range::NdRange;
use crate::{Device, Result};

/// Work is doubled until it takes this long, which suits a simulator and a large GPU alike.
const LONG_ENOUGH_SECONDS: f64 = 0.02;
/// Far more than any cache, and little enough for any device that has one that large.
const LARGEST_BUFFER: u64 = 512 << 20;
const ELEMENT_BYTES: usize = 16;
const GROUP_ITEMS: usize = 128;
const ROUNDS: u32 = 512;
/// Two units with a latency of four or five cycles need ten, and sixteen registers hold them.
const CHAINS: u32 = 12;

/// What [`Device::measure`] found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// Single-precision multiply-adds, counted as two operations.
    pub gflops: f64,
    /// Bytes read and written in global memory.
    pub gigabytes_per_second: f64,
    /// From submitting a kernel of one work-item to knowing that it has ended.
    pub launch_microseconds: f64,
}

impl Device {
    /// Times three small kernels.
    pub fn measure(&self) -> Result<Measurement> {
        let context = self.context()?;
        let lanes = 1 << self.info().float_vector_width.clamp(1, 16).ilog2();
        let vector = if lanes == 1 { "float".to_owned() } else { format!("float{lanes}") };
        let options = format!("-DCHAINS={CHAINS} -DLANES={lanes} -DVector={vector}");
        let program = RawProgram::from_source(&context, include_str!("measure.cl"), &options)?;
        let most_items = LARGEST_BUFFER.min(self.info().max_allocation) as usize / ELEMENT_BYTES;
        let items_per_second = |kernel: &mut Kernel| {
            let mut items = if self.info().workarounds().is_simulator { 1 } else { GROUP_ITEMS };
            loop {
                let data = self.zeros::<[u8; ELEMENT_BYTES]>(items)?;
                kernel.set(0, KernelArgument::Buffer(&data.memory))?;
                let seconds = self.best_time(kernel, items, 3)?;
                if seconds >= LONG_ENOUGH_SECONDS || 2 * items > most_items {
                    return Result::<f64>::Ok(items as f64 / seconds);
                }
                items *= 2;
            }
        };
        let (mut compute, mut stream) = (program.kernel("compute")?, program.kernel("stream")?);
        compute.set(1, KernelArgument::Bytes(&ROUNDS.to_ne_bytes()))?;
        let operations = items_per_second(&mut compute)? * f64::from(2 * ROUNDS * CHAINS * lanes);
        let bytes = items_per_second(&mut stream)? * (2 * ELEMENT_BYTES) as f64;
        let one = self.zeros::<[u8; ELEMENT_BYTES]>(1)?;
        stream.set(0, KernelArgument::Buffer(&one.memory))?;
        Ok(Measurement {
            gflops: operations / 1e9,
            gigabytes_per_second: bytes / 1e9,
            launch_microseconds: self.best_time(&stream, 1, 100)? * 1e6,
        })
    }

    /// The shortest of several runs, which leaves out the first one's compiling.
    fn best_time(&self, kernel: &Kernel, items: usize, runs: usize) -> Result<f64> {
        let most = kernel.max_group_size()?.min(self.info().max_group_sides[0]);
        // One group size throughout, since some drivers compile anew for each.
        let (context, group) =
            (self.context()?, items.min(GROUP_ITEMS).min(1 << most.max(1).ilog2()));
        (0..runs).try_fold(f64::INFINITY, |best, _| {
            let start = Instant::now();
            kernel.enqueue(&NdRange::linear(items, Some(group)))?;
            context.finish()?;
            Ok(best.min(start.elapsed().as_secs_f64()))
        })
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { gflops, gigabytes_per_second, launch_microseconds } = self;
        write!(
            f,
            "{gflops:.1} GFLOP/s, {gigabytes_per_second:.1} GB/s, {launch_microseconds:.1} us a launch"
        )
    }
}
