//! Launches the scheduler again and again, and does between launches what it cannot do itself.

use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use clspawn_cl_sources::layout::{Progress, Status};
use parking_lot::Mutex;

use super::alarm::Alarm;
use super::direct;
use super::job::Job;
use super::pace::{Observed, Pace, Portion};
use super::pool::{Growth, PoolMemory};
use super::scheduler::Scheduler;
use crate::report::Outcome;
use crate::{Error, Path, Result, SchedulerStats, Slice};

/// The most that a program keeps for its next run.
const KEPT_QUEUE_BYTES: u64 = 256 << 20;

fn wide([low, high]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The workers that have work, and on the batched path the records that wait for one.
fn busy(progress: &Progress) -> u32 {
    progress.census & 0xffff
}

fn observed(took: Duration, before: &Progress, after: &Progress, workers: u32) -> Observed {
    let workers = busy(before).max(busy(after)).clamp(1, workers);
    let rounds = (wide(after.rounds) - wide(before.rounds)) / u64::from(workers);
    Observed { took, rounds, ran_out_of_budget: after.exhausted != before.exhausted }
}

pub(super) fn run(scheduler: &Mutex<Scheduler>, job: &Job) -> Result<Outcome> {
    let (mut turn, waited) = job.request.take_turn(scheduler)?;
    let scheduler = &mut *turn;
    let (info, request, mut launch) =
        (job.program.device().info(), job.request, job.binding.launch);
    let growth = Growth::new(info, request);
    // A stressed run must grow its own pools.
    scheduler.storage.take_if(|_| request.stress.is_some());
    let mut storage = scheduler.prepare(job, growth.initial)?;
    let (width, record_bytes) =
        (scheduler.lowered.plan.width, scheduler.lowered.plan.record_bytes());
    let mut stats = SchedulerStats { workers: scheduler.workers, width, ..Default::default() };
    let mut pace = Pace::new((job.path == Path::Batched).then_some(scheduler.launches_needed));
    let mut alarm = None;
    // A simulator has no watchdog, and would spend such short slices on parking.
    let is_exempt = info.workarounds().is_simulator && !request.must_be_stoppable();
    if request.needs_short_launches(info) && !is_exempt {
        pace = pace.bounded(scheduler.experience);
        alarm = Some(Alarm::new(job.program.device())?);
    }

    let mut earlier = Progress::zeroed();
    let mut start = Instant::now();
    let (progress, queue_bytes) = loop {
        let began = start.elapsed();
        let portion =
            request.stress.into_iter().fold(pace.next(launch.number), Portion::with_budget);
        launch = alarm.as_ref().map_or(launch, |alarm| alarm.set(launch));
        launch.budget = portion.budget;
        scheduler.enqueue(&storage, launch, portion.launches)?;
        launch.number += portion.launches;
        let Status { mut progress, direct } =
            scheduler.status(&storage, launch.number.wrapping_mul(scheduler.workers))?;
        tracing::trace!(launch.number, portion.budget, ?progress);
        pace.adapt(
            portion,
            &observed(start.elapsed() - began, &earlier, &progress, scheduler.workers),
        );
        earlier = progress;
        if progress.moved != 0 {
            return Err(Error::BuffersMoved);
        }
        let handed_over = &direct[..direct.len().min(progress.direct as usize)];
        if !handed_over.is_empty() {
            start += direct::run_children(job, handed_over)?;
        }

        let pools =
            storage.pools.iter().zip(progress.pools).map(|(pool, usage)| pool.touched_bytes(usage));
        let queue_bytes =
            pools.sum::<u64>() + u64::from(progress.peak_records) * u64::from(record_bytes);
        let (launches, seconds) = (wide(progress.launches), start.elapsed().as_secs_f64());
        stats.direct_launches += handed_over.len() as u64;
        stats.record(Slice {
            start: began.as_secs_f64(),
            seconds: seconds - began.as_secs_f64(),
            submissions: portion.launches + handed_over.len() as u32,
            launches,
            busy_workers: busy(&progress).min(scheduler.workers),
            queue_bytes,
        });
        if busy(&progress) == 0 {
            break (progress, queue_bytes);
        }
        request.watch.report(crate::Progress { path: job.path, launches, seconds, queue_bytes });
        let may_go_on = || request.may_go_on(waited + start.elapsed());
        may_go_on()?;
        if progress.direct != 0 || progress.pools.iter().any(|usage| usage.starved != 0) {
            stats.growths += growth.refill(&mut storage.pools, &mut progress.pools, &may_go_on)?;
            storage.set_progress(&Progress { direct: 0, ..progress })?;
        }
    };
    let seconds = start.elapsed().as_secs_f64();

    scheduler.launches_needed = progress.stop + 1;
    scheduler.experience = pace.experience().unwrap_or(scheduler.experience);
    let bytes = storage.pools.iter().map(PoolMemory::bytes).sum::<u64>();
    scheduler.storage = (bytes <= KEPT_QUEUE_BYTES.min(growth.limit)).then_some(storage);
    check_events(&progress)?;
    stats.idle_launches = launch.number.saturating_sub(scheduler.launches_needed).into();
    Ok(Outcome {
        submissions: u64::from(launch.number) + stats.direct_launches,
        peak_queue_bytes: Some(queue_bytes),
        seconds,
        ..counted(&progress, stats)
    })
}

/// The part of an outcome that the workers have counted.
fn counted(progress: &Progress, stats: SchedulerStats) -> Outcome {
    let rounds = wide(progress.rounds);
    let lanes = rounds.max(1) as f64 * f64::from(stats.width);
    Outcome {
        launches: wide(progress.launches),
        refused: progress.refused.into(),
        refusal_status: progress.refusal as i32,
        root_group: Some(progress.root_group.map(|size| size as usize)),
        scheduler: Some(SchedulerStats {
            rounds,
            lane_use: wide(progress.active_lanes) as f64 / lanes,
            shares: progress.shares.into(),
            parkings: progress.exhausted.into(),
            ..stats
        }),
        ..Outcome::default()
    }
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
