//! A thin layer over the OpenCL API, which is loaded at run time.
//!
//! It calls the driver itself where opencl3's wrappers would do harm: they make an event for
//! every command, lose the log of a failed build, and panic when a release fails.

/// Calls an OpenCL function and gives what it returns.
macro_rules! driver {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let missing = $crate::Error::MissingFunction(stringify!($function));
        match $crate::cl::table() {
            Some(table) => {
                let function = table.$function.ok_or(missing)?;
                // SAFETY: `call_through`'s caller vouches for the table, and this module's
                // functions for their arguments, just as with the loader.
                #[allow(unused_unsafe)]
                unsafe { function($($argument),*) }
            }
            None => $crate::cl::library()?.$function($($argument),*).ok_or(missing)?,
        }
    }};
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

/// Calls a `clGet...Info` function, whose last three arguments it supplies, and gives the bytes.
macro_rules! query_bytes {
    ($function:ident($($argument:expr),* $(,)?)) => {
        (|| -> $crate::Result<Vec<u8>> {
            let (mut size, none) = (0, std::ptr::null_mut::<std::ffi::c_void>());
            call!($function($($argument,)* 0, none, &raw mut size))?;
            let mut bytes = vec![0_u8; size];
            if size > 0 {
                call!($function($($argument,)* size, bytes.as_mut_ptr().cast(), none.cast()))?;
            }
            Ok(bytes)
        })()
    };
}

/// The same for an answer of a known type.
macro_rules! query {
    ($function:ident($($argument:expr),* $(,)?) as $answer:ty) => {
        (|| -> $crate::Result<$answer> {
            let (mut answer, size) = (<$answer>::default(), size_of::<$answer>());
            let (into, no_size) = ((&raw mut answer).cast(), std::ptr::null_mut());
            call!($function($($argument,)* size, into, no_size)).map(|()| answer)
        })()
    };
}

mod context;
mod handle;
mod image;
mod info;
mod kernel;
mod memory;
mod program;
mod queue;
mod staging;

use std::sync::OnceLock;

use cl3::layer::cl_icd_dispatch;
pub(crate) use context::Context;
pub(crate) use handle::{Handle, Kind};
pub(crate) use image::{RawImage, create_sampler};
pub(crate) use info::{DeviceId, devices};
pub use info::{DeviceInfo, DeviceKind, LAYER_ENQUEUE, LAYER_IL};
pub(crate) use kernel::{Kernel, KernelArgument};
pub(crate) use memory::Memory;
pub(crate) use program::RawProgram;
pub(crate) use queue::{Event, Queue};
pub(crate) use staging::Staging;

use crate::{Error, Result};

// Host and device share the layout of their data, and a `size_t` is read as a `cl_ulong`.
const _: () = assert!(
    cfg!(all(target_pointer_width = "64", target_endian = "little")),
    "clspawn needs a 64-bit little-endian host"
);

/// What to call instead of the loader, inside a loader layer.
static TABLE: OnceLock<Table> = OnceLock::new();

struct Table(&'static cl_icd_dispatch);

// SAFETY: the table holds only the addresses of functions, and is never written.
unsafe impl Send for Table {}
// SAFETY: as above.
unsafe impl Sync for Table {}

pub(crate) fn set_table(table: &'static cl_icd_dispatch) {
    TABLE.get_or_init(|| Table(table));
}

fn table() -> Option<&'static cl_icd_dispatch> {
    TABLE.get().map(|table| table.0)
}

/// A query's answer as text.
fn text(bytes: Vec<u8>) -> String {
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).trim().to_owned()
}

fn library() -> Result<&'static cl3::OpenClRuntime> {
    cl3::load_library().as_ref().map_err(|cause| Error::NoLoader(cause.to_string()))
}

fn check(function: &'static str, status: i32) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(Error::Driver { function, status }) }
}
