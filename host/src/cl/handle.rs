//! Ownership of OpenCL objects.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Result;

/// The kinds of object that OpenCL counts references to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Context,
    Queue,
    Memory,
    Sampler,
    Program,
    Kernel,
    Event,
}

impl Kind {
    pub fn retain(self, raw: *mut c_void) -> Result<()> {
        match self {
            Self::Context => call!(clRetainContext(raw)),
            Self::Queue => call!(clRetainCommandQueue(raw)),
            Self::Memory => call!(clRetainMemObject(raw)),
            Self::Sampler => call!(clRetainSampler(raw)),
            Self::Program => call!(clRetainProgram(raw)),
            Self::Kernel => call!(clRetainKernel(raw)),
            Self::Event => call!(clRetainEvent(raw)),
        }
    }

    fn release(self, raw: *mut c_void) -> Result<()> {
        match self {
            Self::Context => call!(clReleaseContext(raw)),
            Self::Queue => call!(clReleaseCommandQueue(raw)),
            Self::Memory => call!(clReleaseMemObject(raw)),
            Self::Sampler => call!(clReleaseSampler(raw)),
            Self::Program => call!(clReleaseProgram(raw)),
            Self::Kernel => call!(clReleaseKernel(raw)),
            Self::Event => call!(clReleaseEvent(raw)),
        }
    }
}

/// One reference to an OpenCL object, released when the last clone is dropped.
#[derive(Clone)]
pub(crate) struct Handle(Arc<Reference>);

struct Reference {
    raw: *mut c_void,
    kind: Kind,
    /// Shared by all objects of a context; see [`Context::finish_by`](super::Context::finish_by).
    abandoned: Arc<AtomicBool>,
}

// SAFETY: OpenCL's functions may be called from any thread at once, except `clSetKernelArg`, which
// `Kernel` calls only through `&mut self`.
unsafe impl Send for Reference {}
// SAFETY: as above.
unsafe impl Sync for Reference {}

impl Handle {
    /// Takes over one reference to an object.
    pub(super) fn new(raw: *mut c_void, kind: Kind, abandoned: &Arc<AtomicBool>) -> Self {
        Self(Arc::new(Reference { raw, kind, abandoned: abandoned.clone() }))
    }

    pub(super) fn raw(&self) -> *mut c_void {
        self.0.raw
    }

    /// A new reference, which the caller must release.
    pub fn hand_out(&self) -> Result<*mut c_void> {
        self.0.kind.retain(self.0.raw).map(|()| self.0.raw)
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // A release may wait for the kernel that is still running.
        if self.abandoned.load(Ordering::Relaxed) {
            return;
        }
        if let Err(error) = self.kind.release(self.raw) {
            tracing::warn!(%error, "the driver could not release an OpenCL object");
        }
    }
}
