//! Building programs.

use std::ffi::{CString, c_void};
use std::sync::Arc;
use std::time::Instant;

use cl3::program::{CL_PROGRAM_BUILD_LOG, build_program, get_program_build_info, release_program};

use super::{Context, Handle, Kernel, check, failed};
use crate::{Error, Result};

type CreateWithIl =
    unsafe extern "system" fn(*mut c_void, *const u32, usize, *mut i32) -> *mut c_void;

/// A built program.
pub(crate) struct RawProgram {
    handle: Handle,
    context: Arc<Context>,
}

impl RawProgram {
    pub fn from_source(context: &Arc<Context>, source: &str, options: &str) -> Result<Self> {
        let raw = cl3::program::create_program_with_source(context.raw(), &[source]);
        Self::build(context, raw.map_err(failed("clCreateProgramWithSource"))?, options)
    }

    pub fn from_spirv(context: &Arc<Context>, spirv: &[u32], options: &str) -> Result<Self> {
        let size = size_of_val(spirv);
        let raw = match context.device.has_core_il {
            true => create!(clCreateProgramWithIL(context.raw(), spirv.as_ptr().cast(), size))?,
            false => create_through_extension(context, spirv)?,
        };
        Self::build(context, raw, options)
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let raw = create!(clCreateKernel(self.handle.raw(), c_string(name).as_ptr()))?;
        Ok(Kernel::new(&self.context, raw))
    }

    fn build(context: &Arc<Context>, raw: *mut c_void, options: &str) -> Result<Self> {
        let program = Self { handle: context.own(raw, release_program), context: context.clone() };
        let (device, start) = (context.device.raw(), Instant::now());
        let built = build_program(raw, &[device], &c_string(options), None, std::ptr::null_mut());
        tracing::debug!(seconds = start.elapsed().as_secs_f64(), options, "built a program");
        built.map(|()| program).map_err(|status| Error::Build {
            status,
            log: get_program_build_info(raw, device, CL_PROGRAM_BUILD_LOG)
                .map_or_else(|_| String::new(), |log| log.to_string().trim().to_owned()),
        })
    }
}

/// Before OpenCL 2.1 the function belongs to `cl_khr_il_program`, and loaders do not export it.
fn create_through_extension(context: &Context, spirv: &[u32]) -> Result<*mut c_void> {
    const NAME: &str = "clCreateProgramWithILKHR";
    let (platform, name) = (context.device.platform(), c_string(NAME));
    let address = driver!(clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr()));
    // SAFETY: this is the function's type in the extension's specification, and null is `None`.
    let create = unsafe { std::mem::transmute::<*mut c_void, Option<CreateWithIl>>(address) };
    let create = create.ok_or(Error::MissingFunction(NAME))?;
    let mut status = 0;
    // SAFETY: the context is alive, and the pointer and the size describe `spirv`.
    let raw = unsafe { create(context.raw(), spirv.as_ptr(), size_of_val(spirv), &raw mut status) };
    check(NAME, status).map(|()| raw)
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}
