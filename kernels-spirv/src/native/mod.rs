//! Programs for a driver's own `enqueue_kernel`.
//!
//! Both rewrites make such a driver agree with the fallback paths: `NO_WAIT` becomes
//! `WAIT_WORK_GROUP`, empty ranges are skipped, and launches are counted, so that the host can
//! tell when one was refused or never started.

mod analysis;
mod counters;
mod reach;
mod source;
mod spirv;
mod tokens;

pub use analysis::{LaunchAnalysis, analyse};
pub use reach::Reach;
pub use source::rewrite_source;
pub use spirv::rewrite_spirv;

/// The added kernel that copies the [`Counts`] to its one argument, a buffer, and clears them.
pub const TAKE_COUNTS_KERNEL: &str = "__clspawn_take_counts";

/// What a rewritten program counts. The counts wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Counts {
    /// Launches for which `enqueue_kernel` succeeded.
    pub accepted: u32,
    /// Launches whose first work-item began.
    pub started: u32,
    /// Launches for which `enqueue_kernel` failed.
    pub refused: u32,
    /// What the latest of those returned.
    pub last_refusal: i32,
}

/// Positions of the fields of [`Counts`] in the device's array.
const ACCEPTED: u32 = 0;
const STARTED: u32 = 1;
const REFUSED: u32 = 2;
const LAST_REFUSAL: u32 = 3;
const COUNTERS: u32 = 4;

/// Positions of `OpEnqueueKernel`'s operands.
pub(crate) mod enqueue {
    pub const FLAGS: usize = 1;
    pub const RANGE: usize = 2;
    pub const RETURNED_EVENT: usize = 5;
    pub const INVOKE: usize = 6;
    pub const CAPTURES_SIZE: usize = 8;
    pub const FIRST_LOCAL_SIZE: usize = 10;
}
