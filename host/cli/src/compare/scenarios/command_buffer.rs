//! The driver's own recorded launches, `cl_khr_command_buffer`.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use opencl3::kernel::Kernel;

use super::bare::Bare;

type Object = *mut c_void;
type Create = unsafe extern "system" fn(u32, *const Object, *const u64, *mut i32) -> Object;
type WithBuffer = unsafe extern "system" fn(Object) -> i32;
type Enqueue =
    unsafe extern "system" fn(u32, *mut Object, Object, u32, *const Object, *mut Object) -> i32;
#[rustfmt::skip]
type Record = unsafe extern "system" fn(
    Object, Object, *const u64, Object, u32, *const usize, *const usize, *const usize,
    u32, *const u32, *mut u32, *mut Object,
) -> i32;

pub(super) struct CommandBuffer {
    raw: Object,
    enqueue: Enqueue,
    release: WithBuffer,
}

/// # Safety
/// `F` must be the type of the extension's function `name`.
unsafe fn function<F: Copy>(bare: &Bare, name: &CStr) -> Result<F> {
    let (driver, platform) = (cl3::load_library().as_ref().ok(), bare.device.platform()?);
    let find = |driver: &cl3::OpenClRuntime| {
        driver.clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr())
    };
    let address = driver.and_then(find).filter(|address| !address.is_null());
    let address = address.with_context(|| format!("the driver has no {name:?}"))?;
    // SAFETY: the address is that of a function, and the caller answers for its type.
    Ok(unsafe { std::mem::transmute_copy(&address) })
}

fn check(status: i32) -> Result<()> {
    ensure!(status == 0, "the driver refused a command buffer with status {status}");
    Ok(())
}

impl CommandBuffer {
    pub const EXTENSION: &str = "cl_khr_command_buffer";

    /// Records each kernel over its items, waiting for the one before. Their arguments must be set.
    pub fn record<'a>(
        bare: &Bare,
        launches: impl Iterator<Item = &'a (Kernel, usize)>,
        group: usize,
    ) -> Result<Self> {
        // SAFETY: these are the extension's types, and every pointer outlives its call.
        unsafe {
            let create = function::<Create>(bare, c"clCreateCommandBufferKHR")?;
            let record = function::<Record>(bare, c"clCommandNDRangeKernelKHR")?;
            let enqueue = function(bare, c"clEnqueueCommandBufferKHR")?;
            let release = function(bare, c"clReleaseCommandBufferKHR")?;
            let (mut status, mut last) = (0, None);
            let raw = create(1, &bare.queue.get(), null(), &mut status);
            let buffer = check(status).map(|()| Self { raw, enqueue, release })?;
            for (kernel, items) in launches {
                let (count, waits) = last.as_ref().map_or((0, null()), |point| (1, point as _));
                let (mut point, none, kernel) = (0, null_mut(), kernel.get());
                check(record(
                    raw,
                    none,
                    null(),
                    kernel,
                    1,
                    null(),
                    items,
                    &group,
                    count,
                    waits,
                    &mut point,
                    null_mut(),
                ))?;
                last = Some(point);
            }
            check(function::<WithBuffer>(bare, c"clFinalizeCommandBufferKHR")?(raw))
                .map(|()| buffer)
        }
    }

    /// Runs the launches and waits for them: not every driver lets a buffer be in flight twice.
    pub fn run(&self, bare: &Bare) -> Result<()> {
        // SAFETY: the buffer is final, and its kernels stay within their buffers.
        check(unsafe { (self.enqueue)(0, null_mut(), self.raw, 0, null(), null_mut()) })?;
        Ok(bare.queue.finish()?)
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        // SAFETY: this is the only reference.
        unsafe { (self.release)(self.raw) };
    }
}
