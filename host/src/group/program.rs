//! A bundle on a group, with a thread for each device.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::experience::Experience;
use super::run::Run;
use super::{DeviceGroup, GroupLaunch};
use crate::{Bundle, Device, Error, Program, Result};

/// How long dropping a program waits for chunks that are no longer wanted. A process that exits
/// while a thread is in a driver may crash, but a device that hangs must not hang the process.
const PARTING: Duration = Duration::from_secs(5);

/// A bundle that is ready to run on a group. It keeps what it learns about the devices' speeds.
pub struct GroupProgram {
    pub(super) devices: Vec<Device>,
    /// For each device; or why it cannot run the bundle.
    pub(super) workers: Vec<Result<Worker, String>>,
    /// By kernel.
    pub(super) experience: Mutex<HashMap<String, Experience>>,
    /// That of any of the workers.
    pub(super) sample: Arc<Program>,
}

/// The thread that drives one device. Nobody waits for it during a run, since a call to a device
/// whose server has gone never returns.
pub(super) struct Worker {
    runs: mpsc::Sender<Weak<Run>>,
    thread: JoinHandle<()>,
    pub program: Arc<Program>,
}

impl DeviceGroup {
    /// Loads `bundle` for every device that has what it needs; an error if none has.
    pub fn load(&self, bundle: &Bundle) -> Result<GroupProgram> {
        let start = |(position, device)| Worker::start(position, Program::load(device, bundle)?);
        let workers: Vec<_> = self.devices().iter().enumerate().map(start).collect();
        let Some(sample) = workers.iter().flatten().next().map(|worker| worker.program.clone())
        else {
            return Err(workers.into_iter().find_map(Result::err).unwrap_or(Error::NoDevice));
        };
        let workers = workers.into_iter().map(|worker| worker.map_err(|error| error.to_string()));
        let (devices, experience) = (self.devices().to_vec(), Mutex::default());
        Ok(GroupProgram { devices, workers: workers.collect(), experience, sample })
    }
}

impl GroupProgram {
    /// Starts to describe a launch of the kernel called `name`.
    pub fn kernel(&self, name: &str) -> Result<GroupLaunch<'_>> {
        Ok(GroupLaunch::new(self, self.sample.kernel(name)?))
    }
}

impl Worker {
    fn start(position: usize, program: Program) -> Result<Self> {
        let (program, (runs, received)) = (Arc::new(program), mpsc::channel::<Weak<Run>>());
        let own = program.clone();
        let serve = move || {
            for run in received.into_iter().filter_map(|run| run.upgrade()) {
                let served = catch_unwind(AssertUnwindSafe(|| run.serve(position, &own)));
                let served = served.unwrap_or_else(|_| Err(thread_error(&own, "it panicked")));
                served.unwrap_or_else(|error| run.fail(position, error));
            }
        };
        // Drivers compile on the calling thread, and expect the stack of a main thread.
        let builder = thread::Builder::new().name("clspawn device".into()).stack_size(16 << 20);
        let thread = builder.spawn(serve).map_err(|error| thread_error(&program, error))?;
        Ok(Self { runs, thread, program })
    }

    /// The worker holds on to `run` only once it gets to it.
    pub fn give(&self, run: &Arc<Run>) -> Result<()> {
        self.runs.send(Arc::downgrade(run)).map_err(|_| thread_error(&self.program, "it has ended"))
    }
}

impl Drop for GroupProgram {
    fn drop(&mut self) {
        let deadline = Instant::now() + PARTING;
        for Worker { runs, thread, program } in self.workers.drain(..).flatten() {
            drop(runs);
            let is_available = || program.device().0.id.is_available();
            while !thread.is_finished() && is_available() && Instant::now() < deadline {
                thread::sleep(Duration::from_micros(200));
            }
            if thread.is_finished() && is_available() {
                // The thread catches its own panics.
                drop(thread.join());
            } else {
                // Releasing the device's objects would wait for it too.
                std::mem::forget(program);
            }
        }
    }
}

impl std::fmt::Debug for GroupProgram {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GroupProgram").field("devices", &self.devices).finish_non_exhaustive()
    }
}

fn thread_error(program: &Program, cause: impl ToString) -> Error {
    Error::Thread { device: program.device().to_string(), cause: cause.to_string() }
}
