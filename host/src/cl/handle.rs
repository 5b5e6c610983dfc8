//! Ownership of OpenCL objects.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

type Release = unsafe fn(*mut c_void) -> Result<(), i32>;

/// One reference to an OpenCL object, released on drop.
pub(crate) struct Handle {
    raw: *mut c_void,
    release: Release,
    /// Shared by all objects of a context; see [`Context::finish_by`](super::Context::finish_by).
    abandoned: Arc<AtomicBool>,
}

// SAFETY: OpenCL's functions may be called from any thread at once, except `clSetKernelArg`, which
// `Kernel` calls only through `&mut self`.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    /// Takes over a new object, which `release` must be the release function of.
    pub(super) fn new(raw: *mut c_void, release: Release, abandoned: &Arc<AtomicBool>) -> Self {
        Self { raw, release, abandoned: abandoned.clone() }
    }

    pub(super) fn raw(&self) -> *mut c_void {
        self.raw
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // A release may wait for the kernel that is still running.
        if self.abandoned.load(Ordering::Relaxed) {
            return;
        }
        // SAFETY: this handle owns one reference, and `release` is for its kind of object.
        if let Err(status) = unsafe { (self.release)(self.raw) } {
            tracing::warn!(status, "the driver could not release an OpenCL object");
        }
    }
}
