//! The device that does most of a run, driven by the caller's thread as if it were alone.
//!
//! It works in place on the caller's memory, so it waits for no other thread and no copy.

use std::ops::Range;

use super::devices::may_vanish;
use super::replica::{Output, Replica, Terms};
use super::run::Run;
use super::{GroupArgument, GroupProgram};
use crate::watch::Watch;
use crate::{Error, Progress, Result};

pub(super) struct Leader<'a> {
    pub device: usize,
    run: &'a Run,
    replica: Replica<'a>,
    /// The caller's.
    watch: Watch<'a>,
}

impl<'a> Leader<'a> {
    /// Starts the run, unless no device leads or that one fails.
    pub fn start(
        program: &'a GroupProgram,
        run: &'a Run,
        watch: Watch<'a>,
        arguments: &[GroupArgument],
    ) -> Result<Option<Self>> {
        let Some(device) = run.state().ledger.leader() else { return Ok(None) };
        let worker = program.workers[device].as_ref().ok();
        let Some(worker) = worker.filter(|_| !may_vanish(program.devices[device].info())) else {
            return Ok(None);
        };
        let (timeout, quiet) = (run.request.options.timeout, Watch { on_progress: None, ..watch });
        let terms = Terms { watch: quiet, timeout, lent: Some(arguments) };
        let started = Replica::new(&worker.program, &run.request, terms).and_then(|replica| {
            let capacity = run.capacities[device].map_or_else(|| replica.prepare(terms), Ok)?;
            run.start_with(device, capacity).map(|()| Self { device, run, replica, watch })
        });
        started.map(Some).or_else(|error| drop_out(run, device, error).map(|()| None))
    }

    /// Runs a chunk, but does not yet change the caller's memory.
    pub fn compute(
        &self,
        indices: &Range<usize>,
        arguments: &[GroupArgument],
        so_far: Progress,
    ) -> Result<Output> {
        let (watch, elapsed) = (self.watch, self.run.state().elapsed().unwrap_or_default());
        let report = |own: Progress| {
            let seconds = elapsed.as_secs_f64() + own.seconds;
            watch.report(Progress { launches: so_far.launches + own.launches, seconds, ..so_far });
        };
        let unwanted = watch.unwanted.or(Some(&self.run.unwanted[self.device]));
        let watch = Watch { unwanted, on_progress: Some(&report), ..watch };
        let timeout = self.run.request.options.timeout.map(|limit| limit.saturating_sub(elapsed));
        self.replica.run(indices, Terms { watch, timeout, lent: Some(arguments) })
    }

    /// Ends a chunk. The error is one that ends the whole run.
    pub fn deliver(
        &self,
        indices: &Range<usize>,
        computed: Result<Output>,
        arguments: &mut [GroupArgument],
    ) -> Result<()> {
        // If this fails, or another device has been quicker, that one's slices replace these.
        match computed.and_then(|output| self.replica.fetch(indices, arguments).map(|()| output)) {
            Ok(output) => self.run.finish(self.device, output),
            Err(Error::Cancelled) if !self.watch.is_unwanted() => {}
            Err(error) => drop_out(self.run, self.device, error)?,
        }
        Ok(())
    }
}

/// Leaves the run to the other devices, unless `error` says that it is over.
fn drop_out(run: &Run, device: usize, error: Error) -> Result<()> {
    match (error, run.request.options.timeout) {
        (Error::Timeout { still_running, .. }, Some(limit)) => {
            Err(Error::Timeout { limit, still_running })
        }
        (error @ (Error::Cancelled | Error::CancelledButRunning), _) => Err(error),
        (error, _) => {
            run.fail(device, error);
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Compiler, Device, DeviceGroup, DeviceKind, GroupProgram, GroupReport, Merge};

    const SOURCE: &str = "
        global int is_broken;
        kernel void break_device() { is_broken = 1; }
        kernel void add(global uint* words, global const uint* terms, global uint* count) {
            size_t i = get_global_id(0);
            words[i] += terms[i];
            atomic_inc(count);
            if (is_broken && i >= get_global_size(0) / 4)
                enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT,
                               ndrange_1D(1 << 20, 1 << 20), ^{ *count = get_local_id(0); });
        }";

    fn add(program: &GroupProgram, items: u32) -> GroupReport {
        let (terms, mut words) = (Vec::from_iter(0..items), vec![7_u32; items as usize]);
        let mut count = [5_u32];
        let launch = program.kernel("add").unwrap().sliced(&mut words).shared(&terms);
        let report = launch.merged(&mut count, Merge::Sum).run(items as usize).unwrap();
        assert!(words.into_iter().eq(7..7 + items) && count == [5 + items], "{report}");
        report
    }

    /// Only a made-up clock gives a CPU's half the lead that a GPU has.
    #[test]
    fn a_leader_takes_a_small_range_whole_and_is_replaced_when_it_fails() {
        let (bundle, _) = Compiler::new().bundle_text("add.cl", SOURCE).unwrap();
        let cpu = Device::all().unwrap().into_iter().find(|d| d.info().kind == DeviceKind::Cpu);
        let mut halves = cpu.unwrap().split(2).unwrap();
        let mut info = halves[1].info().clone();
        info.clock_mhz = 100 * info.clock_mhz.max(1000);
        halves[1] = Device::new(halves[1].index(), halves[1].0.id, info);
        let program = DeviceGroup::new(halves).unwrap().load(&bundle).unwrap();

        let chunks = |report: GroupReport| Vec::from_iter(report.devices.iter().map(|d| d.chunks));
        assert_eq!(chunks(add(&program, 16)), [0, 1]);
        assert_eq!(chunks(program.kernel("break_device").unwrap().run(1).unwrap()), [0, 1]);
        let report = add(&program, 16);
        assert!(report.devices[1].failure.is_some() && report.devices[0].items == 16, "{report}");
        // Here it fails after it has changed the caller's memory.
        assert!(chunks(add(&program, 1 << 17)).iter().sum::<u64>() > 1);
    }
}
