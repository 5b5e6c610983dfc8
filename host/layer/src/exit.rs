//! Getting the layer's threads out of the drivers before an ending program shuts those down.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// A run stops within a slice, but a driver's compiler or a single long kernel cannot be stopped.
const PATIENCE: Duration = Duration::from_secs(10);

/// Set once the program is ending, which gives up the launches that it did not wait for.
pub(crate) static IS_ENDING: AtomicBool = AtomicBool::new(false);
static BUSY_THREADS: Mutex<usize> = Mutex::new(0);
static ONE_LESS: Condvar = Condvar::new();

/// Has the program's end stop the threads first.
pub(crate) fn watch() {
    static AT_EXIT: Once = Once::new();
    // SAFETY: the function takes nothing and does not unwind. It is registered after the drivers'
    // own, and so runs before them.
    AT_EXIT.call_once(|| _ = unsafe { libc::atexit(stop_threads) });
}

/// Holds off the program's end while a thread of the layer's works with the driver.
pub(crate) struct Busy(());

impl Busy {
    /// It never returns if the program is ending.
    pub fn begin() -> Self {
        let mut threads = BUSY_THREADS.lock();
        if IS_ENDING.load(Ordering::Relaxed) {
            drop(threads);
            loop {
                std::thread::park();
            }
        }
        *threads += 1;
        Self(())
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        *BUSY_THREADS.lock() -= 1;
        ONE_LESS.notify_all();
    }
}

pub(crate) extern "C" fn stop_threads() {
    let mut threads = BUSY_THREADS.lock();
    if !IS_ENDING.swap(true, Ordering::SeqCst) {
        crate::interrupt::UNWANTED.store(true, Ordering::SeqCst);
        ONE_LESS.wait_while_for(&mut threads, |threads| *threads > 0, PATIENCE);
        drop(threads);
        crate::lanes::give_up();
    }
}
