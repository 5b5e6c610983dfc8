//! Hands one run's launches to the device, and keeps its clock and its report.

use std::time::{Duration, Instant};

use super::GraphReport;
use super::lanes::{Lanes, TIMED, UNTIMED};
use super::node::Node;
use super::plan::{Block, Plan, Slot};
use super::timings::{SURVEY_SAMPLES, Timings, Watched};
use crate::cl::Event;
use crate::fallback::StepRunner;
use crate::{Error, Result};

pub(super) struct DeviceState {
    pub lanes: Lanes<Watched>,
    pub timings: Timings,
    /// By table. Each is built when its launches are first fused.
    pub runners: Vec<Option<StepRunner>>,
    /// By code: whether it has yet to be launched.
    pub is_cold: Vec<bool>,
}

/// Neighbouring launches of a block that one resident kernel runs.
pub(super) struct Fused<'a> {
    pub table: usize,
    pub slots: &'a [Slot],
    pub workers: u32,
}

pub(super) struct Submitter<'a> {
    plan: &'a Plan,
    nodes: &'a [Node],
    pub device: &'a mut DeviceState,
    /// Moves on by the time that compiling and setting up take.
    start: Instant,
    timeout: Option<Duration>,
    report: GraphReport,
}

impl<'a> Submitter<'a> {
    pub fn new(
        plan: &'a Plan,
        nodes: &'a [Node],
        device: &'a mut DeviceState,
        timeout: Option<Duration>,
    ) -> Self {
        Self { plan, nodes, device, start: Instant::now(), timeout, report: GraphReport::default() }
    }

    /// Runs turns of `block` on the driver, one launch after another.
    pub fn in_order(&mut self, block: &Block, turns: u64, lane: usize) -> Result<()> {
        self.device.lanes.enter(lane..lane + 1)?;
        let mut turn = |_| block.slots.iter().try_for_each(|slot| self.in_lane(slot.node, lane));
        (0..turns).try_for_each(&mut turn)
    }

    /// Runs turns of `block` on the driver, with independent launches in different lanes.
    pub fn overlapping(&mut self, block: &Block, turns: u64) -> Result<()> {
        let (preparing, routes) = (Instant::now(), block.routes(self.nodes));
        let lanes = routes.iter().map(|route| route.lane + 1).max().unwrap_or(1);
        self.device.lanes.open(TIMED + lanes)?;
        self.start += preparing.elapsed();
        self.device.lanes.enter(TIMED..TIMED + lanes)?;
        let mut events = vec![None; routes.len()];
        for (position, route) in (0..turns).flat_map(|_| routes.iter().enumerate()) {
            let window = self.device.lanes.window(TIMED + route.lane);
            let mut awaited = route.waits.iter().filter_map(|&other| events[other].as_ref());
            awaited.try_for_each(|event| window.wait_for(event))?;
            let node = block.slots[position].node;
            events[position] = self.launch(node, TIMED + route.lane, route.is_awaited)?;
            self.report.overlapped += u64::from(route.lane != 0);
        }
        Ok(())
    }

    /// Runs a launch that cannot be fused between ones that are.
    pub fn unfused(&mut self, slot: &Slot) -> Result<()> {
        self.device.lanes.enter(TIMED..TIMED + 1)?;
        self.in_lane(slot.node, TIMED)
    }

    pub fn fused(&mut self, fused: &Fused, turns: u64, watched: Watched) -> Result<()> {
        let DeviceState { lanes, runners, .. } = &mut *self.device;
        let (Some(runner), Some((_, first))) = (&mut runners[fused.table], fused.slots[0].record)
        else {
            unreachable!("`crew` has built the runner of these slots");
        };
        lanes.enter(TIMED..TIMED + 1)?;
        let (queue, records) = (&lanes.window(TIMED).queue, first..first + fused.slots.len());
        let event = runner.enqueue(queue, records, turns as u32, fused.workers, true)?;
        let launches = turns * fused.slots.len() as u64;
        self.report.launches += launches;
        self.report.fused += launches;
        self.note(TIMED, event, watched)
    }

    /// The workers that these launches of a table can keep busy. Builds its runner if need be.
    pub fn crew(&mut self, table: usize, slots: &[Slot]) -> Result<u32> {
        let runner = match &mut self.device.runners[table] {
            Some(runner) => runner,
            unbuilt => {
                let building = Instant::now();
                let (steps, table) = (self.plan.steps(table, self.nodes), &self.plan.tables[table]);
                let runner = StepRunner::new(&table.program, &steps, table.opencl_c)?;
                self.start += building.elapsed();
                unbuilt.insert(runner)
            }
        };
        Ok(runner.widest_wave(slots.iter().filter_map(|slot| Some(slot.record?.1))))
    }

    /// Waits for all launches, and returns the run's time so far.
    pub fn drain(&mut self) -> Result<Duration> {
        let DeviceState { lanes, timings, .. } = &mut *self.device;
        lanes.drain()?.into_iter().try_for_each(|ended| timings.learn(ended))?;
        Ok(self.start.elapsed())
    }

    pub fn finish(mut self) -> Result<GraphReport> {
        let seconds = self.drain()?.as_secs_f64();
        if self.report.fused != 0 {
            self.device.runners.iter().flatten().try_for_each(StepRunner::check)?;
        }
        self.plan.check_sets()?;
        let busy = (self.device.timings.take_busy() / seconds).min(1.0);
        Ok(GraphReport { busy, seconds, ..self.report })
    }

    /// Some drivers compile on a kernel's first launch, which must not count as the run's time.
    fn in_lane(&mut self, node: usize, lane: usize) -> Result<()> {
        let code = self.plan.forms[node].code;
        if lane == UNTIMED || !std::mem::take(&mut self.device.is_cold[code]) {
            return self.launch(node, lane, false).map(drop);
        }
        let before = self.drain()?;
        let Some(event) = self.launch(node, lane, true)? else { return Ok(()) };
        let took = self.drain()? - before;
        self.start += took.saturating_sub(event.duration()?);
        Ok(())
    }

    /// The launch's event, if it has one. One that the host has followed to its end has none.
    fn launch(&mut self, node: usize, lane: usize, needs_event: bool) -> Result<Option<Event>> {
        let (form, launch) = (&self.plan.forms[node], &self.nodes[node].launch);
        self.report.launches += 1;
        let Some(plain) = &form.plain else { return self.follow(node).map(|()| None) };
        let kind = &mut self.device.timings.kinds[form.kind];
        let is_surveyed = lane != UNTIMED && kind.surveyed < SURVEY_SAMPLES;
        kind.surveyed += u32::from(is_surveyed);
        kind.launches += 1;
        let window = self.device.lanes.window(lane);
        let (pins, watched) =
            (Vec::from_iter(&launch.pins), needs_event || is_surveyed || window.wants_event());
        let event = plain.enqueue(&window.queue, &launch.arguments, &pins, watched)?;
        let tag =
            if lane == UNTIMED { Watched::Untimed } else { Watched::Launch { kind: form.kind } };
        self.note(lane, event.clone(), tag).map(|()| event)
    }

    /// Runs a launch that needs the host, in the time that is left.
    fn follow(&mut self, node: usize) -> Result<()> {
        let before = self.drain()?;
        self.check_deadline()?;
        let (launch, mut resolved) = self.nodes[node].launch.resolved()?;
        let left = self.timeout.map(|limit| limit.saturating_sub(before));
        resolved.timeout = resolved.timeout.into_iter().chain(left).min();
        let (report, _) =
            launch.run_resolved(&resolved).map_err(|error| match (error, self.timeout) {
                (Error::Timeout { limit, still_running }, Some(whole)) if Some(limit) == left => {
                    Error::Timeout { limit: whole, still_running }
                }
                (error, _) => error,
            })?;
        let took = self.start.elapsed() - before;
        self.start += took.saturating_sub(Duration::from_secs_f64(report.seconds));
        self.device.timings.busy += report.seconds;
        self.report.device_launches += report.launches;
        self.report.submissions += report.submissions;
        Ok(())
    }

    fn note(&mut self, lane: usize, event: Option<Event>, watched: Watched) -> Result<()> {
        self.report.submissions += 1;
        let Some(oldest) = self.device.lanes.window(lane).note(event, watched)? else {
            return Ok(());
        };
        self.device.timings.learn(oldest)?;
        self.check_deadline()
    }

    fn check_deadline(&self) -> Result<()> {
        match self.timeout.filter(|&limit| self.start.elapsed() >= limit) {
            Some(limit) => Err(Error::Timeout { limit, still_running: false }),
            None => Ok(()),
        }
    }
}
