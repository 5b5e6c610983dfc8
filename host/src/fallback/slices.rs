//! Launches the scheduler again and again, and does between launches what it cannot do itself.

use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use clspawn_cl_sources::layout::{Launch, MAX_SLOTS, PoolUse, Progress};

use super::pool::PoolMemory;
use super::scheduler::{Scheduler, Storage};
use crate::launch::Resolved;
use crate::report::Outcome;
use crate::{Device, DeviceKind, Error, Path, Result};

/// The time between two looks at a run: far below any watchdog, and far above a look's cost.
const SLICE: Duration = Duration::from_millis(50);
/// Rounds in the first slice, when nothing is known of their length.
const FIRST_BUDGET: u32 = 256;
/// A worker's counts for one launch must fit 32 bits.
const MOST_BUDGET: u32 = 1 << 20;
/// The most launches that the batched path queues without a look.
const MOST_AHEAD: u32 = 128;
/// What the queues start with, and the most that a program keeps for its next run.
const CPU_QUEUE_BYTES: u64 = 4 << 20;
const GPU_QUEUE_BYTES: u64 = 32 << 20;
const KEPT_QUEUE_BYTES: u64 = 256 << 20;

fn first_launch(launch: &Resolved, max_group: u32, local_bytes: u32) -> Result<Launch> {
    let range = &launch.range;
    let group_items = range.local.map_or(1, |local| local.iter().product());
    for (what, asked, allowed) in [
        ("the number of work-items", range.items(), MAX_SLOTS),
        ("the work-group size", group_items, max_group),
    ] {
        if asked > allowed as usize {
            return Err(Error::Limit { what, asked: asked as u128, allowed: allowed.into() });
        }
    }
    Ok(Launch {
        offset: range.offset.map(|offset| offset as u64),
        size: range.global.map(|size| size as u32),
        group: range.local.unwrap_or([0, 1, 1]).map(|size| size as u32),
        dimensions: range.dimensions as u32,
        local_bytes,
        budget: FIRST_BUDGET,
        ..Launch::zeroed()
    })
}

pub(super) fn run(
    scheduler: &mut Scheduler,
    device: &Device,
    request: &Resolved,
    path: Path,
    local_bytes: u32,
) -> Result<Outcome> {
    let info = device.info();
    let mut launch = first_launch(request, scheduler.plan.max_group, local_bytes)?;
    let limit = request.queue_memory_limit.unwrap_or(info.global_memory / 4);
    let usual = if info.kind == DeviceKind::Gpu { GPU_QUEUE_BYTES } else { CPU_QUEUE_BYTES };
    let mut storage = scheduler.prepare(
        request.initial_queue_memory.unwrap_or(usual).min(limit).min(info.max_allocation),
    )?;

    let start = Instant::now();
    let mut ahead =
        if path == Path::Batched { scheduler.launches_needed.min(MOST_AHEAD) } else { 1 };
    let mut exhausted = 0;
    let progress = loop {
        let slice_start = Instant::now();
        for _ in 0..ahead {
            scheduler.enqueue(&storage, launch)?;
            launch.number += 1;
        }
        let mut progress = storage.progress()?;
        tracing::trace!(launch.number, launch.budget, ?progress);
        if progress.moved != 0 {
            return Err(Error::BuffersMoved);
        }
        if progress.census & 0xffff == 0 {
            break progress;
        }
        if let Some(limit) = request.timeout.filter(|&limit| start.elapsed() >= limit) {
            return Err(Error::Timeout { limit, still_running: false });
        }
        if progress.pools.iter().any(|usage| usage.starved != 0) {
            refill(&mut storage, &mut progress, limit, info.max_allocation)?;
            scheduler.bind(&storage)?;
        }

        let slack = SLICE.div_duration_f64(slice_start.elapsed());
        let out_of_budget =
            std::mem::replace(&mut exhausted, progress.exhausted) != progress.exhausted;
        if slack < 0.5 && ahead > 1 {
            ahead /= 2;
        } else if out_of_budget || slack < 0.5 {
            launch.budget =
                ((f64::from(launch.budget) * slack.min(16.0)) as u32).clamp(1, MOST_BUDGET);
        } else if path == Path::Batched && slack > 2.0 {
            ahead = (ahead * 2).min(MOST_AHEAD);
        }
    };
    let seconds = start.elapsed().as_secs_f64();

    let pools =
        storage.pools.iter().zip(progress.pools).map(|(pool, usage)| pool.touched_bytes(usage));
    let peak = pools.sum::<u64>()
        + u64::from(progress.peak_records) * u64::from(scheduler.plan.record_bytes());
    scheduler.launches_needed = progress.stop + 1;
    let keep =
        storage.pools.iter().map(PoolMemory::bytes).sum::<u64>() <= KEPT_QUEUE_BYTES.min(limit);
    scheduler.storage = keep.then_some(storage);
    check_events(&progress)?;
    Ok(Outcome {
        launches: u64::from(progress.launches[1]) << 32 | u64::from(progress.launches[0]),
        refused: progress.refused.into(),
        refusal_status: progress.refusal as i32,
        submissions: launch.number.into(),
        peak_queue_bytes: Some(peak),
        seconds,
        ..Outcome::default()
    })
}

fn refill(
    storage: &mut Storage,
    progress: &mut Progress,
    limit: u64,
    max_allocation: u64,
) -> Result<()> {
    for (index, usage) in
        progress.pools.iter_mut().enumerate().filter(|(_, usage)| usage.starved != 0)
    {
        let other = storage.pools[1 - index].bytes();
        let room = limit.saturating_sub(other).min(max_allocation);
        storage.pools[index].refill(*usage, room, limit.min(room + other))?;
        *usage = PoolUse::zeroed();
    }
    storage.set_progress(progress)
}

fn check_events(progress: &Progress) -> Result<()> {
    if progress.cancelled != 0 {
        return Err(Error::EventFailed {
            status: progress.failure as i32,
            cancelled: progress.cancelled.into(),
        });
    }
    if progress.waiting != 0 {
        return Err(Error::Deadlock { waiting: progress.waiting.into() });
    }
    Ok(())
}
