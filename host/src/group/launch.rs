//! Describing a launch on a group.

use std::sync::Arc;

use bytemuck::Pod;

use super::experience::{Experience, Setting};
use super::gather::Gathering;
use super::input::Input;
use super::replica::Request;
use super::run::Run;
use super::{GroupArgument, GroupProgram, GroupReport, Merge};
use crate::launch::check_argument_count;
use crate::range::NdRange;
use crate::{Error, Launch, Range, Result};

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
        let mut known = experience.lock();
        let experience = known.entry(request.kernel.clone()).or_insert_with(|| {
            Experience::new(setting, devices.iter().map(|d| d.info().estimated_gflops()).collect())
        });
        let is_first = !experience.has_run();
        let run = Underway(Arc::new(Run::new(request, experience.plan(setting), is_first)));
        drop(known);
        let watch = self.template.watch;
        Gathering::new(self.program, &run.0, setting, watch, &mut self.arguments).finish(progress)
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
}
