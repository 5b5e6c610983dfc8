//! The caller's part in a run: calling the devices, and putting their results together.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::experience::Setting;
use super::input::Original;
use super::leader::Leader;
use super::run::{News, Run};
use super::{Contribution, GroupArgument, GroupProgram, GroupReport};
use crate::watch::Watch;
use crate::{Error, Path, Progress, Result};

/// How often the devices are asked whether they are still there, and the caller is told of progress.
const ROLL_CALL: Duration = Duration::from_millis(50);
/// Copying this much takes longer than starting a thread for it.
const SLOW_COPY_BYTES: usize = 256 << 10;
/// The leader's first chunk cannot end before the copy, so beside this much it must be a long one.
const LONG_COPY_BYTES: usize = 16 << 20;

pub(super) struct Gathering<'a, 'b> {
    helpers: Helpers<'a>,
    setting: Setting,
    watch: Watch<'a>,
    arguments: &'a mut [GroupArgument<'b>],
    report: GroupReport,
    first_error: Option<Error>,
}

/// The devices that work on threads of their own.
struct Helpers<'a> {
    program: &'a GroupProgram,
    run: &'a Arc<Run>,
    /// Those that have not been given the run, and so have cost nothing yet.
    uncalled: Vec<usize>,
}

impl<'a, 'b> Gathering<'a, 'b> {
    pub fn new(
        program: &'a GroupProgram,
        run: &'a Arc<Run>,
        setting: Setting,
        watch: Watch<'a>,
        arguments: &'a mut [GroupArgument<'b>],
    ) -> Self {
        let helpers = Helpers { program, run, uncalled: (0..program.devices.len()).collect() };
        helpers.roll_call();
        let devices = program.devices.iter().map(Contribution::new).collect();
        let mut report = GroupReport { devices, seconds: 0.0 };
        for (position, worker) in program.workers.iter().enumerate() {
            if let Err(reason) = worker {
                report.devices[position].failure = Some(reason.clone());
                run.leave_out(position);
            }
        }
        Self { helpers, setting, watch, arguments, report, first_error: None }
    }

    pub fn finish(mut self, mut progress: impl FnMut(&GroupReport)) -> Result<GroupReport> {
        let Helpers { program, run, .. } = self.helpers;
        let (options, mut last_roll_call) = (run.request.options, Instant::now());
        let leader = Leader::start(program, run, self.watch, self.arguments)?;
        self.helpers.uncalled.retain(|&device| leader.as_ref().is_none_or(|l| l.device != device));
        loop {
            let patience = match &leader {
                Some(leader) => self.lead(leader)?.min(ROLL_CALL),
                None => ROLL_CALL,
            };
            self.helpers.call(self.arguments);

            let mut state = run.await_news(patience);
            let (news, elapsed) = (std::mem::take(&mut state.news), state.elapsed());
            let is_done = elapsed.is_some() && state.ledger.is_done();
            let is_hopeless = state.ledger.working().next().is_none();
            self.report.seconds = elapsed.unwrap_or_default().as_secs_f64();
            if is_done && let Some(known) = program.experience.lock().get_mut(&run.request.kernel) {
                known.learn(self.setting, &state.ledger, self.report.seconds);
            }
            drop(state);

            news.into_iter().for_each(|news| self.hear(news, &mut progress));
            if is_done {
                return Ok(self.report);
            }
            if is_hopeless {
                return Err(self.first_error.unwrap_or(Error::NoDevice));
            }
            if let Some(limit) = options.timeout.filter(|&limit| elapsed >= Some(limit)) {
                let still_running = options.path == Some(Path::Native);
                return Err(Error::Timeout { limit, still_running });
            }
            if last_roll_call.elapsed() >= ROLL_CALL {
                self.watch.look(self.so_far())?;
                self.helpers.roll_call();
                last_roll_call = Instant::now();
            }
        }
    }

    /// Runs the leader's next chunk. Returns how long the leader has nothing to do.
    fn lead(&mut self, leader: &Leader) -> Result<Duration> {
        let (run, so_far) = (self.helpers.run, self.so_far());
        let copied = self.helpers.to_keep().map(|(_, original)| original.size).sum::<usize>();
        run.state().ledger.skips_trial |= copied >= LONG_COPY_BYTES;
        let indices = match run.claim(&mut run.state(), leader.device) {
            Ok(indices) => indices,
            Err(idle) => return Ok(idle),
        };
        let (helpers, arguments) = (&mut self.helpers, &*self.arguments);
        if copied < SLOW_COPY_BYTES {
            helpers.call(arguments);
        }
        let computed = thread::scope(|scope| {
            if copied >= SLOW_COPY_BYTES {
                // Without this thread, the call below copies.
                drop(thread::Builder::new().spawn_scoped(scope, || helpers.call(arguments)));
            }
            leader.compute(&indices, arguments, so_far)
        });
        helpers.call(arguments);
        leader.deliver(&indices, computed, self.arguments).map(|()| Duration::ZERO)
    }

    fn hear(&mut self, news: News, progress: &mut impl FnMut(&GroupReport)) {
        match news {
            News::Chunk { device, indices, output } => {
                for (position, result) in &output.results {
                    let input = &self.helpers.run.request.inputs[*position];
                    input.deliver(&mut self.arguments[*position].0, &indices, result.bytes());
                }
                let range = self.setting.range;
                let items_per_index = range.items() / range.global[range.axis()].max(1);
                self.report.devices[device].add(indices.len() * items_per_index, output.report);
                progress(&self.report);
            }
            News::Failure { device, error } => {
                tracing::warn!(device = self.report.devices[device].device, %error, "dropped out");
                self.report.devices[device].failure = Some(error.to_string());
                self.first_error.get_or_insert(error);
            }
        }
    }

    fn so_far(&self) -> Progress {
        let (launches, seconds) = (self.report.launches(), self.report.seconds);
        Progress { launches, seconds, path: self.setting.path.unwrap_or_default(), queue_bytes: 0 }
    }
}

impl Helpers<'_> {
    /// Copies what the helpers need or may come to need, and gives the run to those that it needs.
    fn call(&mut self, arguments: &[GroupArgument]) {
        // Asked first, so that no device is given the run without its copies.
        let needed = Vec::from_iter(self.needed());
        self.to_keep()
            .for_each(|(position, original)| original.keep(arguments[position].0.bytes()));
        self.uncalled.retain(|device| !needed.contains(device));
        for device in needed {
            if let Ok(worker) = &self.program.workers[device] {
                worker.give(self.run).unwrap_or_else(|error| self.run.fail(device, error));
            }
        }
    }

    fn needed(&self) -> impl Iterator<Item = usize> {
        self.uncalled.iter().copied().filter(|&device| self.run.state().needs(device))
    }

    /// The buffers to copy now. For devices in reserve those are only the ones that the leader
    /// overwrites: if it fails half-way through that, they must start from the old contents.
    fn to_keep(&self) -> impl Iterator<Item = (usize, &Original)> {
        let has_reserves = self.run.state().ledger.has_reserves();
        let is_any_needed = self.needed().next().is_some();
        self.run.request.originals().filter(move |(_, original)| {
            let is_at_risk = has_reserves && original.written_slices().is_some();
            !original.is_kept() && (is_any_needed || is_at_risk)
        })
    }

    /// PoCL-Remote fails no call when a server goes: it only marks the device as not available.
    fn roll_call(&self) {
        for (position, device) in self.program.devices.iter().enumerate() {
            if !device.0.id.is_available() {
                self.run.fail(position, Error::DeviceLost { device: device.to_string() });
            }
        }
    }
}
