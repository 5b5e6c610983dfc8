//! One run, as the caller's thread and the devices' threads share it.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::ledger::{Claim, Ledger, Standing};
use super::pace::Capacity;
use super::replica::{Output, Replica, Request, Terms};
use crate::watch::Watch;
use crate::{Error, Program, Result};

/// A first run with no leader waits so long for the other builds after the first has ended.
const BUILD_PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Run {
    pub request: Request,
    /// What each device knows from an earlier run.
    pub capacities: Vec<Option<Capacity>>,
    /// Later runs start with the first device that is ready.
    is_first: bool,
    /// For each device, whether its chunk is no longer wanted. Changed only under the lock.
    pub unwanted: Vec<AtomicBool>,
    state: Mutex<State>,
    changed: Condvar,
}

pub(super) struct State {
    pub ledger: Ledger,
    pub news: Vec<News>,
    /// None until the devices may begin.
    start: Option<Instant>,
    first_ready: Option<Instant>,
    is_over: bool,
}

/// What the caller's thread has yet to hear about a device.
pub(super) enum News {
    Chunk { device: usize, indices: Range<usize>, output: Output },
    Failure { device: usize, error: Error },
}

impl State {
    pub fn elapsed(&self) -> Option<Duration> {
        self.start.map(|start| start.elapsed())
    }

    pub fn needs(&self, device: usize) -> bool {
        !self.is_over && self.ledger.is_working(device)
    }

    /// The time from now to a moment of the run, if there is one.
    fn until(&self, moment: Option<f64>) -> Duration {
        let left = |moment: f64| Duration::try_from_secs_f64((moment - self.now()).max(0.0)).ok();
        moment.and_then(left).unwrap_or(Duration::MAX)
    }

    fn now(&self) -> f64 {
        self.elapsed().unwrap_or_default().as_secs_f64()
    }
}

impl Run {
    pub fn new(
        request: Request,
        (ledger, capacities): (Ledger, Vec<Option<Capacity>>),
        is_first: bool,
    ) -> Self {
        let unwanted = capacities.iter().map(|_| AtomicBool::new(false)).collect();
        let state =
            State { ledger, news: Vec::new(), start: None, first_ready: None, is_over: false };
        let (state, changed) = (Mutex::new(state), Condvar::new());
        Self { request, capacities, is_first, unwanted, state, changed }
    }

    /// Runs chunks on `device` until the run is over, or the device fails.
    pub fn serve(&self, device: usize, program: &Program) -> Result<()> {
        if !self.state().needs(device) {
            return Ok(());
        }
        let Request { is_cancellable, options, .. } = self.request;
        let watch = Watch { is_cancellable, ..Watch::giving_up_on(&self.unwanted[device]) };
        let terms = Terms { watch, timeout: options.timeout, lent: None };
        let replica = Replica::new(program, &self.request, terms)?;
        self.join(device, self.capacities[device].map_or_else(|| replica.prepare(terms), Ok)?)?;
        while let Some(indices) = self.await_chunk(device) {
            match replica.run(&indices, terms) {
                Err(Error::Cancelled) => {}
                output => self.finish(device, output?),
            }
        }
        Ok(())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Starts the run with `leader`, which waits for no other device, and may do without them.
    pub fn start_with(&self, leader: usize, capacity: Capacity) -> Result<()> {
        self.join(leader, capacity)?;
        let mut state = self.state();
        if state.ledger.lone_device(0.0) == Some(leader) {
            state.ledger.reserve_all_but(leader);
        }
        state.start.get_or_insert_with(Instant::now);
        Ok(())
    }

    /// A chunk for `device`, or else how long there will be none unless something happens.
    pub fn claim(&self, state: &mut State, device: usize) -> Result<Range<usize>, Duration> {
        let now = state.now();
        match state.start.map_or(Claim::Wait(None), |_| state.ledger.claim(device, now)) {
            Claim::Chunk(indices) => {
                self.unwanted[device].store(false, Ordering::Relaxed);
                // An idle device may want to repeat this chunk if it drags on.
                self.changed.notify_all();
                Ok(indices)
            }
            Claim::Wait(moment) => Err(state.until(moment)),
        }
    }

    /// Takes a device out of the run, and frees its chunk for the others.
    pub fn fail(&self, device: usize, error: Error) {
        let mut state = self.state();
        if state.ledger.accounts[device].standing != Standing::Failed {
            state.ledger.fail(device);
            state.news.push(News::Failure { device, error });
            self.unwanted[device].store(true, Ordering::Relaxed);
            self.start_if_ready(&mut state);
            self.changed.notify_all();
        }
    }

    /// Takes out a device that cannot run the program at all.
    pub fn leave_out(&self, device: usize) {
        let mut state = self.state();
        state.ledger.fail(device);
        self.start_if_ready(&mut state);
        self.changed.notify_all();
    }

    /// The state, once there is news, nothing is left to do, or `limit` has passed.
    pub fn await_news(&self, limit: Duration) -> MutexGuard<'_, State> {
        let is_quiet = |state: &mut State| {
            state.news.is_empty() && !(state.start.is_some() && state.ledger.is_done())
        };
        let mut state = self.state();
        self.changed.wait_while_for(&mut state, is_quiet, limit);
        self.start_if_ready(&mut state);
        state
    }

    /// Lets every device go. One that is in mid-chunk gives it up when it can.
    pub fn end(&self) {
        let mut state = self.state();
        state.is_over = true;
        self.unwanted.iter().for_each(|unwanted| unwanted.store(true, Ordering::Relaxed));
        self.changed.notify_all();
    }

    fn join(&self, device: usize, capacity: Capacity) -> Result<()> {
        let mut state = self.state();
        if !state.ledger.join(device, capacity) {
            let problem = "the range is being cut through its work-groups; give a local size";
            return Err(Error::Size(problem.to_owned()));
        }
        state.first_ready.get_or_insert_with(Instant::now);
        self.start_if_ready(&mut state);
        Ok(())
    }

    fn start_if_ready(&self, state: &mut State) {
        let Some(first_ready) = state.first_ready.filter(|_| state.start.is_none()) else { return };
        let all_are_ready = state.ledger.working().all(|account| account.pace.is_some());
        if all_are_ready || !self.is_first || first_ready.elapsed() > BUILD_PATIENCE {
            state.start = Some(Instant::now());
            self.changed.notify_all();
        }
    }

    fn await_chunk(&self, device: usize) -> Option<Range<usize>> {
        let mut state = self.state();
        while state.needs(device) {
            let limit = match self.claim(&mut state, device) {
                Ok(indices) => return Some(indices),
                Err(limit) => limit,
            };
            self.changed.wait_for(&mut state, limit);
        }
        None
    }

    pub fn finish(&self, device: usize, output: Output) {
        let mut state = self.state();
        let now = state.now();
        let Some(credit) = state.ledger.finish(device, now) else { return };
        credit
            .overtaken
            .iter()
            .for_each(|&other| self.unwanted[other].store(true, Ordering::Relaxed));
        state.news.push(News::Chunk { device, indices: credit.indices, output });
        self.changed.notify_all();
    }
}
