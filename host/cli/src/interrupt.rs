//! Ctrl-C and its kin end the program at once, but never in the middle of writing a file.
//!
//! Ending the process is what frees the device. Cancelling the run instead would rule out the native
//! path and direct kernels for every run, and could not stop a compiler.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use clspawn::Error;
use parking_lot::Mutex;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// An output may be a pipe that nobody reads.
const WRITING_PATIENCE: Duration = Duration::from_secs(10);

static WRITING: Mutex<()> = Mutex::new(());
static NATIVE_KERNEL_RUNS: AtomicBool = AtomicBool::new(false);

/// Takes over the signals for the rest of the process.
pub(crate) fn watch() -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM]).context("cannot watch for Ctrl-C")?;
    let wait = move || signals.forever().for_each(end);
    std::thread::Builder::new().spawn(wait).context("cannot watch for Ctrl-C").map(drop)
}

pub(crate) fn note_native_kernel(is_running: bool) {
    NATIVE_KERNEL_RUNS.store(is_running, Ordering::Relaxed);
}

/// Holds off the end while `write` runs.
pub(crate) fn uninterrupted<T>(write: impl FnOnce() -> T) -> T {
    let writing = WRITING.lock();
    let result = write();
    // A signal that came meanwhile goes before the next file.
    parking_lot::MutexGuard::unlock_fair(writing);
    result
}

fn end(signal: i32) {
    let _writing = WRITING.try_lock_for(WRITING_PATIENCE);
    let error = match NATIVE_KERNEL_RUNS.load(Ordering::Relaxed) {
        true => Error::CancelledButRunning,
        false => Error::Cancelled,
    };
    let _ = writeln!(std::io::stderr(), "{}error: {error}", crate::progress::clear_line());
    // A shell stops its loop only for a command that died of the signal. This also skips the
    // drivers' exit handlers, which would wait for the kernel.
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}
