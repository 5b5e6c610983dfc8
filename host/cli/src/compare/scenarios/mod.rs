//! Comparisons that are not one root kernel on each path, but one task done in several named ways.
//!
//! A new scenario is a file here and an entry in [`ALL`].

mod bare;
mod cg;
mod command_buffer;
mod group;
mod launch;
mod sets;
mod start;

use std::cell::OnceCell;

use anyhow::{Context, Result, bail};
use clspawn::Device;
use clspawn_cl_sources::workloads;

use super::Options;
use super::cell::{Cell, Outcome, Work};
use super::measured::Measured;

pub(super) const ALL: &[&Scenario] =
    &[&launch::LAUNCH, &start::START, &cg::CG, &sets::SETS, &group::GROUP];

/// A run may take only microseconds, which need more runs for a steady median.
const RUNS_PER_REPEAT: u32 = 11;

pub(super) struct Scenario {
    pub name: &'static str,
    pub size_help: &'static str,
    /// A size that takes a CPU a fraction of a second.
    pub default_size: &'static str,
    /// A size that suits a simulator.
    pub tiny_size: &'static str,
    pub takes_size: fn(&str) -> bool,
    pub contenders: &'static [Contender],
}

pub(super) struct Contender {
    pub name: &'static str,
    /// Runs, checks and times. A [`clspawn_cl_sources::workloads::Error`] means a wrong answer.
    pub measure: fn(&Trial) -> Result<Measured>,
    /// Why it cannot run on a device, if that is so.
    pub obstacle: fn(&Device) -> Option<String>,
}

impl Contender {
    /// One that can run on every device.
    pub const fn new(name: &'static str, measure: fn(&Trial) -> Result<Measured>) -> Self {
        Self { name, measure, obstacle: |_| None }
    }
}

/// What a contender is asked to do.
pub(super) struct Trial<'a> {
    pub size: &'a str,
    pub device: &'a LazyDevice,
    /// The most timed runs, for [`Measured::repeated`].
    pub repeat: u32,
    name: &'a str,
    contender: &'a str,
    is_fresh: bool,
    options: &'a Options,
}

impl Trial<'_> {
    /// The median of up to `most` calls of `once`, each in a process that has not yet loaded OpenCL.
    /// One more comes first, and fills the driver's caches.
    pub fn in_fresh_processes(
        &self,
        most: u32,
        once: impl FnOnce() -> Result<Measured>,
    ) -> Result<Measured> {
        if self.is_fresh {
            return once();
        }
        let run = || {
            let (folder, name) = (tempfile::tempdir()?, self.name.to_owned());
            let work = Work::Scenario { name, is_fresh: true };
            let cell = Cell::new(work, self.device.index, self.contender, folder.path());
            match cell.run(self.options.timeout)? {
                Outcome::Done(measured) => Ok(measured),
                failure => bail!("{}", failure.error().unwrap_or_default()),
            }
        };
        run()?;
        Ok(Measured::median((0..most.min(self.repeat)).map(|_| run()).collect::<Result<_>>()?))
    }
}

/// A device that is looked for only when it is first needed, since a scenario may time that.
pub(super) struct LazyDevice {
    pub index: usize,
    device: OnceCell<Device>,
}

impl LazyDevice {
    pub fn new(index: usize) -> Self {
        Self { index, device: OnceCell::new() }
    }

    pub fn get(&self) -> Result<&Device> {
        if let Some(device) = self.device.get() {
            return Ok(device);
        }
        let device = Device::select(&self.index.to_string())?;
        Ok(self.device.get_or_init(|| device))
    }
}

/// The scenario and perhaps the size in `NAME` or `NAME:SIZE`.
pub(super) fn named(text: &str) -> Option<(&'static Scenario, Option<&str>)> {
    let (name, size) = text.split_once(':').map_or((text, None), |(name, size)| (name, Some(size)));
    Some((ALL.iter().find(|scenario| scenario.name == name)?, size))
}

pub(super) fn measure(
    name: &str,
    contender: &str,
    device: &LazyDevice,
    is_fresh: bool,
    options: &Options,
) -> Result<Measured> {
    let (scenario, size) = named(name).with_context(|| format!("there is no scenario `{name}`"))?;
    let found = scenario.contenders.iter().find(|each| each.name == contender);
    let found = found.with_context(|| format!("{name} has no contender `{contender}`"))?;
    let (size, repeat) = (size.unwrap_or(scenario.default_size), options.repeat);
    (found.measure)(&Trial { size, device, repeat, name, contender, is_fresh, options })
}

/// The two positive numbers in `AxB`.
fn pair(size: &str) -> Option<(usize, usize)> {
    let positive = |text: &str| text.parse().ok().filter(|&number| number > 0);
    size.split_once('x').and_then(|(first, second)| positive(first).zip(positive(second)))
}

/// The text of a header that a workload shares with its peers.
fn header(name: &str) -> Result<&'static str> {
    let found = workloads::HEADERS.iter().find(|(each, _)| *each == name);
    found.map(|(_, text)| *text).with_context(|| format!("the header {name} is missing"))
}

/// A wrong answer names the first of `found` that differs.
fn check_each(
    noun: &str,
    found: impl IntoIterator<Item = u32>,
    expected: impl IntoIterator<Item = u32>,
) -> Result<(), workloads::Error> {
    let mut found = found.into_iter().map(u64::from);
    expected.into_iter().map(u64::from).enumerate().try_for_each(|(index, expected)| {
        match found.next().unwrap_or(u64::MAX) {
            found if found == expected => Ok(()),
            found => {
                Err(workloads::Error::Wrong { what: format!("{noun} {index}"), found, expected })
            }
        }
    })
}
