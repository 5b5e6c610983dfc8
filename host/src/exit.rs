//! Lets the process end while a native kernel that nothing can stop is still running.
//!
//! A driver's exit handlers wait for its kernels. So if the process exits with such a kernel
//! running, the exit handlers that have not run yet are skipped. Its status stays the same.

use std::sync::atomic::{AtomicUsize, Ordering};

static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// Stands for such a kernel until it is dropped.
pub(crate) struct RunningKernel(());

impl RunningKernel {
    pub fn new() -> Self {
        watch();
        RUNNING.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for RunningKernel {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Ordering::Relaxed);
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn watch() {
    use std::ffi::{c_int, c_void};
    use std::ptr::null_mut;

    unsafe extern "C" {
        /// Unlike `atexit`, it tells the handler the status.
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }

    extern "C" fn skip_the_rest(status: c_int, _: *mut c_void) {
        if RUNNING.load(Ordering::Relaxed) != 0 {
            // SAFETY: a null stream asks C to flush all of its streams.
            unsafe { libc::fflush(null_mut()) };
            // SAFETY: `_exit` has no preconditions.
            unsafe { libc::_exit(status) };
        }
    }

    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: the handler does not unwind. It is registered after the driver's, and so runs first.
    ONCE.call_once(|| _ = unsafe { on_exit(skip_the_rest, null_mut()) });
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn watch() {}
