//! A thin layer over the OpenCL API, which is loaded at run time.
//!
//! It calls the driver itself where opencl3's wrappers would do harm: they make an event for
//! every command, lose the log of a failed build, and panic when a release fails.

/// Calls an OpenCL function and gives what it returns.
macro_rules! driver {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cl::library()?
            .$function($($argument),*)
            .ok_or($crate::Error::MissingFunction(stringify!($function)))?
    };
}

/// Calls an OpenCL function that returns a status.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cl::check(stringify!($function), driver!($function($($argument),*)))
    };
}

/// Calls an OpenCL function that returns an object, and takes a place for its status last.
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut status = 0;
        let object = driver!($function($($argument,)* &raw mut status));
        $crate::cl::check(stringify!($function), status).map(|()| object)
    }};
}

mod context;
mod handle;
mod image;
mod info;
mod kernel;
mod memory;
mod program;

pub(crate) use context::Context;
pub(crate) use handle::Handle;
pub(crate) use image::{RawImage, create_sampler};
pub(crate) use info::{DeviceId, devices};
pub use info::{DeviceInfo, DeviceKind};
pub(crate) use kernel::{Kernel, KernelArgument};
pub(crate) use memory::Memory;
pub(crate) use program::RawProgram;

use crate::{Error, Result};

fn library() -> Result<&'static cl3::OpenClRuntime> {
    cl3::load_library().as_ref().map_err(|cause| Error::NoLoader(cause.to_string()))
}

fn check(function: &'static str, status: i32) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(Error::Driver { function, status }) }
}

/// For `map_err` on the result of one of opencl3's wrappers of `function`.
fn failed<E: Into<opencl3::error_codes::ClError>>(function: &'static str) -> impl Fn(E) -> Error {
    move |status| Error::Driver { function, status: status.into().0 }
}
