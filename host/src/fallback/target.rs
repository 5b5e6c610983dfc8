//! How the scheduler is sized for a device.

use clspawn_cl_sources::layout::{MAX_WIDTH, MAX_WORKERS};
use clspawn_spirv::lower::{Plan, Target};

use crate::range::LARGEST_GROUP;
use crate::{DeviceInfo, DeviceKind, Result, environment};

/// Children may have groups of this size even where the device's own are smaller.
const LEAST_MAX_GROUP: usize = 1024;
/// No GPU keeps more work-items than this on a compute unit; a count finds the real number.
const GPU_ITEMS_PER_UNIT: u32 = 2048;
/// Enough for a simulator to exercise every kind of hand-over, and little enough to be quick.
const SIMULATOR_WIDTH: u32 = 8;
const SIMULATOR_WORKERS: u32 = 3;
/// Kernels with very large frames get fewer workers rather than more memory than this.
const MOST_HOME_BYTES: u64 = 512 << 20;

pub(super) fn of(info: &DeviceInfo, persistent: bool) -> Result<Target> {
    let width = environment::worker_width()?.unwrap_or(match info.kind {
        DeviceKind::Cpu => 1,
        DeviceKind::Gpu => MAX_WIDTH,
        DeviceKind::Other => SIMULATOR_WIDTH,
    });
    let widest = info.max_group_size.min(info.max_group_sides[0]);
    let width = 1 << (width as usize).min(widest).clamp(1, MAX_WIDTH as usize).ilog2();
    Ok(Target {
        persistent,
        fence: info.workarounds().fence,
        width,
        max_group: info.max_group_size.clamp(LEAST_MAX_GROUP, LARGEST_GROUP) as u32,
        local_bytes: info.local_memory.min(1 << 30) as u32,
        dedicated_local: info.kind != DeviceKind::Cpu,
        limits_registers: info.workarounds().register_option.is_some(),
        pins: 0,
    })
}

/// The most workers worth launching, and whether to count how many of them are resident at once.
pub(super) fn workers(info: &DeviceInfo, plan: &Plan) -> Result<(u32, bool)> {
    let asked = environment::workers()?;
    let wanted = asked.unwrap_or(match info.kind {
        DeviceKind::Cpu => info.compute_units,
        DeviceKind::Gpu => info.compute_units * (GPU_ITEMS_PER_UNIT / plan.width),
        DeviceKind::Other => info.compute_units.max(SIMULATOR_WORKERS),
    });
    let affordable = MOST_HOME_BYTES.min(info.max_allocation) / plan.home_bytes();
    let most = if plan.single_worker { 1 } else { affordable.clamp(1, MAX_WORKERS.into()) as u32 };
    Ok((wanted.clamp(1, most), asked.is_none() && info.kind == DeviceKind::Gpu))
}
