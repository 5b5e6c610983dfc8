//! Runs a graph's plan, and keeps what it learns for the next run.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::GraphReport;
use super::blocks::{Entry, Item};
use super::node::Node;
use super::plan::{Block, Plan, Slot};
use super::tuner::{Mode, Tuner, small_seconds};
use super::window::Window;
use crate::cl::{Context, Event, Queue};
use crate::fallback::StepRunner;
use crate::{Error, Result};

/// A mode is timed over this many launches, or as many as the best so far runs in this time.
const TRIAL_LAUNCHES: u64 = 512;
const TRIAL_SECONDS: f64 = 0.003;
/// The launches of each kind that a survey times.
const SURVEY_SAMPLES: u32 = 3;
/// The length of one launch of the resident kernel: far below any watchdog, far above its cost.
const STRETCH_SECONDS: f64 = 0.01;
/// One turn of a block is cut where its launches, one after another, would take longer than this.
const LONGEST_STRETCH_SECONDS: f64 = 0.1;
/// A block that would keep more workers than this busy is not tried on one.
const MOST_SOLO_WORKERS: u32 = 16;

#[derive(Clone, Copy, Default)]
pub(super) struct Settings {
    pub timeout: Option<Duration>,
    /// None leaves it to measurement.
    pub fuse: Option<bool>,
}

pub(super) struct Executor {
    plan: Plan,
    device: DeviceState,
}

/// What is known of one kind of launch when it goes to the driver.
#[derive(Clone, Default)]
struct Kind {
    shortest: Option<f64>,
    samples: u32,
    sampled_seconds: f64,
    /// Launches with an event so far, and all launches in this run.
    watched: u32,
    launches: u64,
}

/// What an event stands for.
enum Watched {
    Launch { kind: usize },
    Stretch { tuner: usize, mode: Mode, whole_launches: Option<u64> },
}

/// Launches of a block, with their table and their crew if they are fused.
type Stretch<'a> = (Option<(usize, u32)>, &'a [Slot]);

struct DeviceState {
    context: Arc<Context>,
    window: Window<Watched>,
    kinds: Vec<Kind>,
    tuners: Vec<Tuner>,
    /// By table. Each is built when its launches are first fused.
    runners: Vec<Option<StepRunner>>,
    has_new_values: bool,
}

/// One run.
struct Walk<'a> {
    plan: &'a Plan,
    nodes: &'a [Node],
    device: &'a mut DeviceState,
    /// Moves on by the time that compiling takes.
    start: Instant,
    settings: Settings,
    /// Until the end, `busy` is in seconds.
    report: GraphReport,
}

impl Executor {
    pub fn new(context: &Arc<Context>, nodes: &[Node], entries: &[Entry]) -> Result<Self> {
        let plan = Plan::new(nodes, entries)?;
        let device = DeviceState {
            context: context.clone(),
            window: Window::new(Queue::profiling(context)?),
            kinds: vec![Kind::default(); plan.kinds],
            tuners: (0..plan.tuners).map(|_| Tuner::default()).collect(),
            runners: plan.tables.iter().map(|_| None).collect(),
            has_new_values: false,
        };
        Ok(Self { plan, device })
    }

    pub fn values_changed(&mut self) {
        self.device.has_new_values = true;
    }

    pub fn run(&mut self, nodes: &[Node], settings: Settings) -> Result<GraphReport> {
        let (Self { plan, device }, start) = (self, Instant::now());
        for (table, runner) in device.runners.iter().enumerate().filter(|_| device.has_new_values) {
            runner.as_ref().map(|runner| runner.write(&plan.steps(table, nodes))).transpose()?;
        }
        device.has_new_values = false;
        // The graph's queue is not ordered with the one that fills and writes buffers.
        device.context.finish()?;
        let mut walk =
            Walk { plan, nodes, device, start, settings, report: GraphReport::default() };
        walk.items(&plan.items)?;
        walk.drain()?;

        let (mut report, seconds) = (walk.report, walk.start.elapsed().as_secs_f64());
        for kind in &mut device.kinds {
            let launches = std::mem::take(&mut kind.launches) as f64;
            report.busy += launches * kind.sampled_seconds / f64::from(kind.samples.max(1));
        }
        if report.fused != 0 {
            device.runners.iter().flatten().try_for_each(StepRunner::check)?;
        }
        Ok(GraphReport { busy: (report.busy / seconds).min(1.0), seconds, ..report })
    }
}

impl Walk<'_> {
    fn items(&mut self, items: &[Item<Block>]) -> Result<()> {
        items.iter().try_for_each(|item| match item {
            Item::Block { repeats, block } => self.block(block, *repeats),
            Item::Loop { count, body } => (0..*count).try_for_each(|_| self.items(body)),
        })
    }

    /// What the slot's launch takes on the driver, if that is known.
    fn seconds(&self, slot: &Slot) -> Option<f64> {
        self.device.kinds[self.plan.forms[slot.node].kind].shortest
    }

    /// The slot's table, if fusing it may pay.
    fn table(&self, slot: &Slot) -> Option<usize> {
        let kind = self.nodes[slot.node].launch.program.device().info().kind;
        let limit = if slot.can_overlap { LONGEST_STRETCH_SECONDS } else { small_seconds(kind) };
        let may_pay = self.seconds(slot).is_some_and(|seconds| seconds < limit);
        slot.record.filter(|_| self.settings.fuse.unwrap_or(may_pay)).map(|(table, _)| table)
    }

    /// The workers that these launches can keep busy. Builds their runner if need be.
    fn crew(&mut self, table: usize, slots: &[Slot]) -> Result<u32> {
        let (plan, building) = (self.plan, Instant::now());
        let runner = match &mut self.device.runners[table] {
            Some(runner) => runner,
            unbuilt => {
                let (steps, table) = (plan.steps(table, self.nodes), &plan.tables[table]);
                let runner = StepRunner::new(&table.program, &steps, table.opencl_c)?;
                self.start += building.elapsed();
                unbuilt.insert(runner)
            }
        };
        Ok(runner.widest_wave(slots.iter().filter_map(|slot| Some(slot.record?.1))))
    }

    /// Neighbouring launches that one kernel can run, with their table, and single ones without.
    fn stretches<'b>(&self, block: &'b Block) -> Vec<(Option<usize>, &'b [Slot])> {
        let mut seconds = 0.0;
        let runs = block.slots.chunk_by(move |a, b| {
            seconds += self.seconds(a).unwrap_or(0.0);
            let is_joined = self.table(a).is_some()
                && self.table(a) == self.table(b)
                && seconds < LONGEST_STRETCH_SECONDS;
            seconds = if is_joined { seconds } else { 0.0 };
            is_joined
        });
        let whole = |run: &[Slot]| run.len() == block.slots.len();
        runs.map(|run| (self.table(&run[0]).filter(|_| run.len() > 1 || whole(run)), run)).collect()
    }

    fn block(&mut self, block: &Block, mut repeats: u64) -> Result<()> {
        let length = block.slots.len() as u64;
        if self.settings.fuse.is_none() && !self.device.tuners[block.tuner].has_tried(Mode::Survey)
        {
            let turns = repeats.min(SURVEY_SAMPLES.into());
            self.trial(block, &[], Mode::Survey, turns)?;
            repeats -= turns;
        }
        if repeats == 0 {
            return Ok(());
        }
        let mut stretches = Vec::new();
        for (table, slots) in self.stretches(block) {
            let fused = table.map(|table| self.crew(table, slots).map(|crew| (table, crew)));
            stretches.push((fused.transpose()?, slots));
        }
        let modes: &[_] = match stretches.iter().filter_map(|(fused, _)| Some((*fused)?.1)).max() {
            None => &[],
            Some(1) => &[Mode::Driver, Mode::Solo],
            Some(..=MOST_SOLO_WORKERS) => &[Mode::Driver, Mode::Crew, Mode::Solo],
            Some(_) => &[Mode::Driver, Mode::Crew],
        };
        let modes = modes.get(usize::from(self.settings.fuse.is_some())..).unwrap_or_default();
        while repeats != 0 {
            let tuner = &self.device.tuners[block.tuner];
            let (mode, seconds) = tuner.choose(modes);
            let launches = match seconds {
                Some(each) => (STRETCH_SECONDS / each) as u64,
                None => TRIAL_LAUNCHES.min((TRIAL_SECONDS / tuner.fastest()) as u64),
            };
            let turns = (launches.min(u32::MAX.into()) / length).clamp(1, repeats);
            match seconds {
                Some(_) => self.turns(block, &stretches, mode, turns)?,
                None => self.trial(block, &stretches, mode, turns)?,
            }
            repeats -= turns;
        }
        Ok(())
    }

    fn trial(
        &mut self,
        block: &Block,
        stretches: &[Stretch],
        mode: Mode,
        turns: u64,
    ) -> Result<()> {
        self.drain()?;
        let start = Instant::now();
        self.turns(block, stretches, mode, turns)?;
        self.drain()?;
        let each = start.elapsed().as_secs_f64() / (turns * block.slots.len() as u64) as f64;
        tracing::debug!(?mode, microseconds = each * 1e6, "timed a block of a graph");
        self.device.tuners[block.tuner].record(mode, each);
        Ok(())
    }

    fn turns(
        &mut self,
        block: &Block,
        stretches: &[Stretch],
        mode: Mode,
        turns: u64,
    ) -> Result<()> {
        if matches!(mode, Mode::Survey | Mode::Driver) {
            let mut turn = |_| block.slots.iter().try_for_each(|slot| self.launch(slot.node));
            return (0..turns).try_for_each(&mut turn);
        }
        let (outer, inner) = if stretches.len() == 1 { (1, turns) } else { (turns, 1) };
        for &(fused, slots) in (0..outer).flat_map(|_| stretches) {
            let (Some((table, crew)), Some((_, first))) = (fused, slots[0].record) else {
                self.launch(slots[0].node)?;
                continue;
            };
            let (records, launches) = (first..first + slots.len(), inner * slots.len() as u64);
            let workers = if mode == Mode::Solo { 1 } else { crew };
            let DeviceState { runners, window, .. } = &mut *self.device;
            let Some(runner) = &mut runners[table] else { continue };
            let event = runner.enqueue(&window.queue, records, inner as u32, workers, true)?;
            self.report.launches += launches;
            self.report.fused += launches;
            let whole_launches = (stretches.len() == 1).then_some(launches);
            self.note(event, Watched::Stretch { tuner: block.tuner, mode, whole_launches })?;
        }
        Ok(())
    }

    fn launch(&mut self, node: usize) -> Result<()> {
        let (form, launch) = (&self.plan.forms[node], &self.nodes[node].launch);
        self.report.launches += 1;
        let Some(plain) = &form.plain else { return self.follow(node) };
        let DeviceState { window, kinds, .. } = &mut *self.device;
        let kind = &mut kinds[form.kind];
        let watched = kind.watched < SURVEY_SAMPLES || window.wants_event();
        let event = plain.enqueue(&window.queue, &launch.arguments, watched)?;
        kind.watched = kind.watched.saturating_add(watched.into());
        kind.launches += 1;
        self.note(event, Watched::Launch { kind: form.kind })
    }

    /// Runs a launch that needs the host, in the time that is left.
    fn follow(&mut self, node: usize) -> Result<()> {
        self.drain()?;
        self.check_deadline()?;
        let (launch, mut resolved) = self.nodes[node].launch.resolved()?;
        let left = self.settings.timeout.map(|limit| limit.saturating_sub(self.start.elapsed()));
        resolved.timeout = resolved.timeout.into_iter().chain(left).min();
        let start = Instant::now();
        let (report, _) = launch.run_resolved(&resolved).map_err(|error| {
            match (error, self.settings.timeout) {
                (Error::Timeout { limit, still_running }, Some(whole)) if Some(limit) == left => {
                    Error::Timeout { limit: whole, still_running }
                }
                (error, _) => error,
            }
        })?;
        self.start += start.elapsed().saturating_sub(Duration::from_secs_f64(report.seconds));
        self.report.busy += report.seconds;
        self.report.device_launches += report.launches;
        self.report.submissions += report.submissions;
        Ok(())
    }

    fn note(&mut self, event: Option<Event>, watched: Watched) -> Result<()> {
        self.report.submissions += 1;
        let Some(oldest) = self.device.window.note(event, watched)? else { return Ok(()) };
        self.learn(oldest)?;
        self.check_deadline()
    }

    fn check_deadline(&self) -> Result<()> {
        match self.settings.timeout.filter(|&limit| self.start.elapsed() >= limit) {
            Some(limit) => Err(Error::Timeout { limit, still_running: false }),
            None => Ok(()),
        }
    }

    fn drain(&mut self) -> Result<()> {
        self.device.window.drain()?;
        while let Some(oldest) = self.device.window.oldest()? {
            self.learn(oldest)?;
        }
        Ok(())
    }

    fn learn(&mut self, (event, watched): (Event, Watched)) -> Result<()> {
        let seconds = event.duration()?.as_secs_f64();
        match watched {
            Watched::Launch { kind } => {
                let kind = &mut self.device.kinds[kind];
                kind.shortest = Some(kind.shortest.map_or(seconds, |known| known.min(seconds)));
                (kind.samples, kind.sampled_seconds) =
                    (kind.samples + 1, kind.sampled_seconds + seconds);
            }
            Watched::Stretch { tuner, mode, whole_launches } => {
                self.report.busy += seconds;
                // A mode that has become slow, as a crew does on a crowded CPU, is so given up.
                if let Some(launches) = whole_launches.filter(|_| seconds > TRIAL_SECONDS) {
                    self.device.tuners[tuner].record(mode, seconds / launches as f64);
                }
            }
        }
        Ok(())
    }
}
