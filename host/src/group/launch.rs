//! Describing a launch on a group, and gathering its chunks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytemuck::Pod;

use super::experience::{Experience, Setting};
use super::input::Input;
use super::replica::Request;
use super::run::{News, Run};
use super::{Contribution, GroupArgument, GroupProgram, GroupReport, Merge};
use crate::cache::lock;
use crate::launch::check_argument_count;
use crate::range::NdRange;
use crate::{Error, Launch, Path, Progress, Range, Result};

/// How often the devices are asked whether they are still there, and the caller is told of progress.
const ROLL_CALL: Duration = Duration::from_millis(50);

/// A launch of one kernel on a group. Nothing is checked or done until [`run`](Self::run).
#[must_use = "nothing is launched until `run` is called"]
pub struct GroupLaunch<'a> {
    program: &'a GroupProgram,
    /// Has the kernel and the options, but no arguments.
    template: Launch<'a>,
    arguments: Vec<GroupArgument<'a>>,
}

/// Ends a run on every way out, a panic in the caller's closure too.
struct Underway(Arc<Run>);

impl Drop for Underway {
    fn drop(&mut self) {
        self.0.end();
    }
}

impl<'a> GroupLaunch<'a> {
    pub(super) fn new(program: &'a GroupProgram, template: Launch<'a>) -> Self {
        Self { program, template, arguments: Vec::new() }
    }

    /// Adds the next argument.
    pub fn arg(mut self, argument: impl Into<GroupArgument<'a>>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    /// Adds [shared input](GroupArgument::shared) as the next argument.
    pub fn shared<T: Pod>(self, data: &'a [T]) -> Self {
        self.arg(GroupArgument::shared(data))
    }

    /// Adds memory that is [sliced by index](GroupArgument::sliced) as the next argument.
    pub fn sliced<T: Pod>(self, data: &'a mut [T]) -> Self {
        self.arg(GroupArgument::sliced(data))
    }

    /// Adds [merged output](GroupArgument::merged) as the next argument.
    pub fn merged<T: Pod>(self, data: &'a mut [T], merge: Merge) -> Self {
        self.arg(GroupArgument::merged(data, merge))
    }

    /// Sets any of a [`Launch`]'s options for all devices, as in `|each| each.local_size(64)`.
    pub fn options(self, set: impl FnOnce(Launch<'a>) -> Launch<'a>) -> Self {
        Self { template: set(self.template), ..self }
    }

    /// Runs the kernel over `range`, and waits for it and all of its descendants. That fails only
    /// if every device does; the memory then holds the results of some chunks.
    pub fn run(&mut self, range: impl Into<Range>) -> Result<GroupReport> {
        self.run_with_progress(range, |_| {})
    }

    /// Like [`run`](Self::run), and calls `progress` after each chunk.
    pub fn run_with_progress(
        &mut self,
        range: impl Into<Range>,
        progress: impl FnMut(&GroupReport),
    ) -> Result<GroupReport> {
        let (request, setting) = self.request(range.into())?;
        let GroupProgram { devices, experience, .. } = self.program;
        let mut known = lock(experience);
        let experience = known.entry(request.kernel.clone()).or_insert_with(|| {
            Experience::new(setting, devices.iter().map(|d| d.info().estimated_gflops()).collect())
        });
        let is_first = !experience.has_run();
        let run = Underway(Arc::new(Run::new(request, experience.plan(setting), is_first)));
        drop(known);
        self.gather(&run.0, setting, progress)
    }

    fn request(&self, global: Range) -> Result<(Request, Setting)> {
        let (kernel, options) =
            (self.program.sample.signature(self.template.kernel)?, self.template.options);
        check_argument_count(kernel, self.arguments.len())?;
        let range =
            NdRange::new(global, options.local_size, options.offset, kernel.required_local_size)?;
        let inputs = self.arguments.iter().enumerate().map(|(position, argument)| {
            Input::new(&argument.0, &kernel.parameters[position], &range)
                .map_err(|problem| Error::argument(kernel, position, problem))
        });
        let inputs = inputs.collect::<Result<_>>()?;
        let is_cancellable = self.template.watch.is_cancellable;
        let must_be_stoppable = is_cancellable || options.timeout.is_some();
        let request =
            Request { kernel: kernel.name.clone(), inputs, options, is_cancellable, global };
        Ok((request, Setting { range, path: options.path, must_be_stoppable }))
    }

    /// Hands the run to the devices, and their results to the caller.
    fn gather(
        &mut self,
        run: &Arc<Run>,
        setting: Setting,
        mut progress: impl FnMut(&GroupReport),
    ) -> Result<GroupReport> {
        let (program, range, options) = (self.program, setting.range, run.request.options);
        let items_per_index = range.items() / range.global[range.axis()].max(1);
        let devices = program.devices.iter().map(Contribution::new).collect();
        let mut report = GroupReport { devices, seconds: 0.0 };
        roll_call(program, run);
        for (position, worker) in program.workers.iter().enumerate() {
            match worker {
                Ok(worker) => worker.give(run).unwrap_or_else(|error| run.fail(position, error)),
                Err(reason) => {
                    report.devices[position].failure = Some(reason.clone());
                    run.leave_out(position);
                }
            }
        }
        let (mut first_error, mut last_roll_call) = (None, Instant::now());
        loop {
            let mut state = run.await_news(ROLL_CALL);
            let (news, elapsed) = (std::mem::take(&mut state.news), state.elapsed());
            let is_done = elapsed.is_some() && state.ledger.is_done();
            let is_hopeless = state.ledger.working().next().is_none();
            report.seconds = elapsed.unwrap_or_default().as_secs_f64();
            if is_done && let Some(known) = lock(&program.experience).get_mut(&run.request.kernel) {
                known.learn(setting, &state.ledger, report.seconds);
            }
            drop(state);

            for news in news {
                match news {
                    News::Chunk { device, indices, output } => {
                        for (position, result) in &output.results {
                            let argument = &mut self.arguments[*position].0;
                            run.request.inputs[*position].deliver(
                                argument,
                                &indices,
                                result.bytes(),
                            );
                        }
                        report.devices[device].add(indices.len() * items_per_index, output.report);
                        progress(&report);
                    }
                    News::Failure { device, error } => {
                        tracing::warn!(device = report.devices[device].device, %error, "dropped out");
                        report.devices[device].failure = Some(error.to_string());
                        first_error.get_or_insert(error);
                    }
                }
            }
            if is_done {
                return Ok(report);
            }
            if is_hopeless {
                return Err(first_error.unwrap_or(Error::NoDevice));
            }
            if let Some(limit) = options.timeout.filter(|&limit| elapsed >= Some(limit)) {
                let still_running = options.path == Some(Path::Native);
                return Err(Error::Timeout { limit, still_running });
            }
            if last_roll_call.elapsed() >= ROLL_CALL {
                let (launches, seconds) = (report.launches(), report.seconds);
                self.template.watch.look(Progress { launches, seconds, ..Progress::default() })?;
                roll_call(program, run);
                last_roll_call = Instant::now();
            }
        }
    }
}

/// PoCL-Remote fails no call when a server goes: it only marks the device as not available.
fn roll_call(program: &GroupProgram, run: &Run) {
    for (position, device) in program.devices.iter().enumerate() {
        if !device.0.id.is_available() {
            run.fail(position, Error::DeviceLost { device: device.to_string() });
        }
    }
}
