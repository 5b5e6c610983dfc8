//! Runs OpenCL C 2.0 kernels that launch kernels on any OpenCL 1.2 device.
//!
//! Compile the kernels with `clspawn_spirv::Builder` in `build.rs` and use them through
//! [`include_kernels!`], or compile them at run time and launch by name:
//!
//! ```
//! let source = "
//!     void visit(global uint* count, uint depth) {
//!         atomic_inc(count);
//!         if (depth > 0)
//!             enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2),
//!                            ^{ visit(count, depth - 1); });
//!     }
//!     kernel void grow(global uint* count, uint depth) { visit(count, depth); }";
//! let device = clspawn::Device::best()?;
//! let program = clspawn::Program::compile(&device, source)?;
//! let count = device.zeros::<u32>(1)?;
//! let report = program.kernel("grow")?.arg(&count).arg(9_u32).run(1)?;
//! assert_eq!((count.read()?[0], report.launches), (1023, 511));
//! # Ok::<(), clspawn::Error>(())
//! ```

#![warn(missing_docs)]

mod argument;
mod buffer;
mod cache;
mod choice;
mod cl;
mod device;
mod environment;
mod error;
mod exit;
mod fallback;
pub mod graph;
mod group;
mod image;
mod interop;
mod inventory;
mod launch;
pub mod layer_support;
mod measure;
mod native;
mod parameters;
mod part;
mod path;
mod program;
mod range;
mod report;
mod run;
mod set;
mod watch;
mod workarounds;

pub use argument::{Argument, DefaultQueue, Local};
pub use buffer::Buffer;
pub use bytemuck::Pod;
pub use cl::{DeviceInfo, DeviceKind};
pub use clspawn_spirv::needs::Need;
pub use clspawn_spirv::{Bundle, Compiler, signature};
pub use device::Device;
pub use error::{Error, Result, suggestion};
pub use graph::{Graph, GraphReport, Stream};
pub use group::*;
pub use image::{Addressing, ChannelType, Channels, Image, Sampler, Sampling};
pub use inventory::{ElementSource, Inventory};
pub use launch::Launch;
pub use measure::Measurement;
pub use path::{Eligibility, Path};
pub use program::Program;
pub use range::Range;
pub use report::{Report, SchedulerStats, Slice};
pub use run::{Prepared, Run};
pub use set::{BufferSet, View};
pub use watch::Progress;
pub use {bytemuck, opencl3};

/// Declares the module that `clspawn_spirv::Builder` generated for `NAME.cl` in `build.rs`.
///
/// After `clspawn::include_kernels!(mod tree);`, `tree::Kernels::load(&device)?` has a method
/// for each kernel, which takes typed arguments and returns a [`Launch`].
#[macro_export]
macro_rules! include_kernels {
    ($visibility:vis mod $name:ident) => {
        /// Kernels that were compiled by the build script.
        #[allow(dead_code, missing_docs, nonstandard_style, clippy::all, clippy::pedantic)]
        $visibility mod $name {
            include!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".clspawn.rs"));
        }
    };
}
