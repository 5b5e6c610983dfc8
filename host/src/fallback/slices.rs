//! Launches the scheduler again and again, and does between launches what it cannot do itself.

use std::time::{Duration, Instant};

use clspawn_cl_sources::layout::{Launch, Progress, Status};

use super::direct;
use super::job::Job;
use super::pool::{Growth, PoolMemory};
use super::scheduler::Scheduler;
use crate::report::Outcome;
use crate::{DeviceKind, Error, Path, Result, SchedulerStats, Slice};

/// The time between two looks at a run: far below any watchdog, and far above a look's cost.
const SLICE: Duration = Duration::from_millis(50);
/// Rounds in the first slice, when nothing is known of their length.
const FIRST_BUDGET: u32 = 256;
/// A worker's counts for one launch must fit 32 bits.
const MOST_BUDGET: u32 = 1 << 20;
/// The most launches that the batched path queues without a look.
const MOST_AHEAD: u32 = 128;
/// A look costs about as much as this many launches that find nothing to do.
const FEWEST_AHEAD: u32 = 4;
/// What the queues start with, and the most that a program keeps for its next run.
const CPU_QUEUE_BYTES: u64 = 4 << 20;
const GPU_QUEUE_BYTES: u64 = 32 << 20;
const KEPT_QUEUE_BYTES: u64 = 256 << 20;

/// A report lists no more slices than this; the last one takes in the rest.
const MOST_SLICES: usize = 1 << 16;

fn wide([low, high]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// How much the next slice may do.
struct Pace {
    budget: u32,
    /// Launches to queue before the next look.
    ahead: u32,
    /// The launches that the last run needed.
    expected: u32,
    exhausted: u32,
}

impl Pace {
    /// Aims at the expected end, and beyond it overshoots by no more than it has been out.
    fn launches_after(&self, done: u32) -> u32 {
        self.expected.abs_diff(done).max(FEWEST_AHEAD).min(self.ahead)
    }

    fn adapt(&mut self, path: Path, took: Duration, progress: &Progress) {
        let slack = SLICE.div_duration_f64(took);
        let out_of_budget =
            std::mem::replace(&mut self.exhausted, progress.exhausted) != progress.exhausted;
        if slack < 0.5 && self.ahead > 1 {
            self.ahead /= 2;
        } else if out_of_budget || slack < 0.5 {
            self.budget = ((f64::from(self.budget) * slack.min(16.0)) as u32).clamp(1, MOST_BUDGET);
        } else if path == Path::Batched && slack > 2.0 {
            self.ahead = (self.ahead * 2).min(MOST_AHEAD);
        }
    }
}

pub(super) fn run(scheduler: &mut Scheduler, job: &Job) -> Result<Outcome> {
    let (info, request, mut launch) =
        (job.program.device().info(), job.request, job.binding.launch);
    let limit = request.queue_memory_limit.unwrap_or(info.global_memory / 4);
    let usual = if info.kind == DeviceKind::Gpu { GPU_QUEUE_BYTES } else { CPU_QUEUE_BYTES };
    let initial = request.initial_queue_memory.unwrap_or(usual).min(limit).min(info.max_allocation);
    let mut storage = scheduler.prepare(job, initial)?;
    let (width, record_bytes) =
        (scheduler.lowered.plan.width, scheduler.lowered.plan.record_bytes());
    let mut stats = SchedulerStats { workers: scheduler.workers, width, ..Default::default() };
    let expected = if job.path == Path::Batched { scheduler.launches_needed } else { 1 };
    let ahead = expected.min(MOST_AHEAD);
    let mut pace = Pace { budget: FIRST_BUDGET, ahead, expected, exhausted: 0 };

    let mut start = Instant::now();
    let (progress, queue_bytes) = loop {
        let began = start.elapsed();
        let count = pace.launches_after(launch.number);
        let budget = request.stress.unwrap_or(pace.budget);
        scheduler.enqueue(&storage, Launch { budget, ..launch }, count)?;
        launch.number += count;
        let Status { mut progress, direct } =
            scheduler.status(&storage, launch.number.wrapping_mul(scheduler.workers))?;
        let took = start.elapsed() - began;
        tracing::trace!(launch.number, pace.budget, ?progress);
        if progress.moved != 0 {
            return Err(Error::BuffersMoved);
        }
        let handed_over = &direct[..direct.len().min(progress.direct as usize)];
        for child in handed_over {
            start += direct::enqueue_child(job, child)?;
        }
        if !handed_over.is_empty() {
            job.program.device().context()?.finish()?;
        }

        let pools =
            storage.pools.iter().zip(progress.pools).map(|(pool, usage)| pool.touched_bytes(usage));
        let queue_bytes =
            pools.sum::<u64>() + u64::from(progress.peak_records) * u64::from(record_bytes);
        let (busy_workers, submissions) =
            (progress.census & 0xffff, count + handed_over.len() as u32);
        let (from, earlier) =
            match (stats.slices.len() == MOST_SLICES).then(|| stats.slices.pop()).flatten() {
                Some(last) => (last.start, last.submissions),
                None => (began.as_secs_f64(), 0),
            };
        stats.direct_launches += handed_over.len() as u64;
        stats.slices.push(Slice {
            start: from,
            seconds: start.elapsed().as_secs_f64() - from,
            submissions: earlier.saturating_add(submissions),
            launches: wide(progress.launches),
            busy_workers,
            queue_bytes,
        });
        if busy_workers == 0 {
            break (progress, queue_bytes);
        }
        let (launches, seconds) = (wide(progress.launches), start.elapsed().as_secs_f64());
        request.watch.look(crate::Progress { launches, seconds, queue_bytes })?;
        if let Some(limit) = request.timeout.filter(|&limit| start.elapsed() >= limit) {
            return Err(Error::Timeout { limit, still_running: false });
        }
        if progress.direct != 0 || progress.pools.iter().any(|usage| usage.starved != 0) {
            let growth = Growth {
                limit,
                max_allocation: info.max_allocation,
                is_slow: request.stress.is_some(),
            };
            stats.growths += growth.refill(&mut storage.pools, &mut progress.pools)?;
            storage.set_progress(&Progress { direct: 0, ..progress })?;
        }
        pace.adapt(job.path, took, &progress);
    };
    let seconds = start.elapsed().as_secs_f64();

    scheduler.launches_needed = progress.stop + 1;
    let keep = request.stress.is_none()
        && storage.pools.iter().map(PoolMemory::bytes).sum::<u64>() <= KEPT_QUEUE_BYTES.min(limit);
    scheduler.storage = keep.then_some(storage);
    check_events(&progress)?;
    stats.rounds = wide(progress.rounds);
    stats.lane_use =
        wide(progress.active_lanes) as f64 / (stats.rounds.max(1) as f64 * f64::from(width));
    stats.shares = progress.shares.into();
    stats.parkings = progress.exhausted.into();
    stats.idle_launches = launch.number.saturating_sub(scheduler.launches_needed).into();
    Ok(Outcome {
        launches: wide(progress.launches),
        refused: progress.refused.into(),
        refusal_status: progress.refusal as i32,
        submissions: u64::from(launch.number) + stats.direct_launches,
        peak_queue_bytes: Some(queue_bytes),
        seconds,
        scheduler: Some(stats),
        root_group: Some(progress.root_group.map(|size| size as usize)),
        ..Outcome::default()
    })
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
