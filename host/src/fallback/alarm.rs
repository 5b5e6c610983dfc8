//! Ends a slice whose rounds have become far longer than its budget allowed for.
//!
//! NVIDIA's GPUs have a clock. A CPU has none in OpenCL, but can read a word that the host counts up.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use clspawn_cl_sources::layout::Launch;
use parking_lot::Mutex;

use super::pace::ALARM;
use crate::{Device, DeviceKind, Error, Result};

const TICK: Duration = Duration::from_millis(15);

/// A static, since a kernel may outlive a run that failed.
static TICKS: AtomicU32 = AtomicU32::new(0);
/// The thread that counts holds one reference, and ends when no run has another.
static TICKING: Mutex<Weak<()>> = Mutex::new(Weak::new());

pub(super) struct Alarm {
    /// None where the device cannot read the host's memory.
    ticking: Option<Arc<()>>,
}

impl Alarm {
    pub fn new(device: &Device) -> Result<Self> {
        let is_host = device.info().kind == DeviceKind::Cpu && !device.info().is_remote_cpu;
        let ticking = is_host.then(keep_ticking).transpose().map_err(|cause| Error::Thread {
            device: device.to_string(),
            cause: cause.to_string(),
        })?;
        Ok(Self { ticking })
    }

    /// Sets it for a slice that starts now.
    pub fn set(&self, launch: Launch) -> Launch {
        if self.ticking.is_none() {
            return Launch { alarm: ALARM.as_nanos() as u32, ..launch };
        }
        let ticks = ALARM.div_duration_f64(TICK) as u32;
        let alarm = TICKS.load(Ordering::Relaxed).wrapping_add(ticks).max(1);
        Launch { host_clock: TICKS.as_ptr() as u64, alarm, ..launch }
    }
}

fn keep_ticking() -> std::io::Result<Arc<()>> {
    let mut current = TICKING.lock();
    if let Some(ticking) = current.upgrade() {
        return Ok(ticking);
    }
    let ticking = Arc::new(());
    let own = ticking.clone();
    thread::Builder::new().name("clspawn clock".to_owned()).spawn(move || tick(own))?;
    *current = Arc::downgrade(&ticking);
    Ok(ticking)
}

fn tick(own: Arc<()>) {
    loop {
        thread::sleep(TICK);
        TICKS.fetch_add(1, Ordering::Relaxed);
        // Under the lock, no run can join between the count and the end.
        let _current = TICKING.lock();
        if Arc::strong_count(&own) == 1 {
            return drop(own);
        }
    }
}
