//! Building programs.

use std::ffi::{CString, c_void};
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Instant;

use cl3::program::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BUILD_LOG};
use clspawn_spirv::cache::Key;

use super::{Context, DeviceInfo, Handle, Kernel, Kind, check, text};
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
        let (mut text, length) = ([source.as_ptr().cast()], [source.len()]);
        let raw = create!(clCreateProgramWithSource(
            context.raw(),
            1,
            text.as_mut_ptr(),
            length.as_ptr()
        ))?;
        Self::build(context, raw, options)
    }

    pub fn from_spirv(context: &Arc<Context>, spirv: &[u32], options: &str) -> Result<Self> {
        let size = size_of_val(spirv);
        let raw = match context.device.has_core_il {
            true => create!(clCreateProgramWithIL(context.raw(), spirv.as_ptr().cast(), size))?,
            false => create_through_extension(context, spirv)?,
        };
        Self::build(context, raw, options)
    }

    /// What `build` makes of `code`, from the driver's binary in the cache if there is one.
    pub fn through_cache(
        context: &Arc<Context>,
        device: &DeviceInfo,
        code: &[u8],
        options: &str,
        build: impl FnOnce() -> Result<Self>,
    ) -> Result<Self> {
        let driver = [&device.platform_name, &device.driver_version, &device.name];
        let key = driver.into_iter().chain(&device.extensions).fold(Key::new("binary"), Key::with);
        let key = key.with(device.float_vector_width.to_le_bytes()).with(options).with(code);
        match key.load().map(|binary| Self::from_binary(context, &binary, options)) {
            Some(Ok(program)) => return Ok(program),
            Some(Err(error)) => tracing::warn!(%error, "the driver refused its own binary"),
            None => {}
        }
        let program = build()?;
        program.binary().into_iter().for_each(|binary| key.store(&binary));
        Ok(program)
    }

    fn from_binary(context: &Arc<Context>, binary: &[u8], options: &str) -> Result<Self> {
        let (devices, sizes) = ([context.device.raw()], [binary.len()]);
        let (devices, sizes, mut binaries) = (devices.as_ptr(), sizes.as_ptr(), [binary.as_ptr()]);
        let binaries = binaries.as_mut_ptr();
        let raw = create!(clCreateProgramWithBinary(
            context.raw(),
            1,
            devices,
            sizes,
            binaries,
            null_mut()
        ))?;
        Self::build(context, raw, options)
    }

    /// It fails in an adopted context of several devices, which has more than one.
    fn binary(&self) -> Result<Vec<u8>> {
        let raw = self.handle.raw();
        let mut binary =
            vec![0_u8; query!(clGetProgramInfo(raw, CL_PROGRAM_BINARY_SIZES) as usize)?];
        let mut into = [binary.as_mut_ptr()];
        let (size, into) = (size_of_val(&into), into.as_mut_ptr().cast());
        call!(clGetProgramInfo(raw, CL_PROGRAM_BINARIES, size, into, null_mut())).map(|()| binary)
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let raw = create!(clCreateKernel(self.handle.raw(), c_string(name).as_ptr()))?;
        Ok(Kernel::new(&self.context, &self.handle, raw))
    }

    fn build(context: &Arc<Context>, raw: *mut c_void, options: &str) -> Result<Self> {
        let program = Self { handle: context.own(raw, Kind::Program), context: context.clone() };
        let (device, start) = (context.device.raw(), Instant::now());
        let (devices, flags) = ([device], c_string(options));
        let status =
            driver!(clBuildProgram(raw, 1, devices.as_ptr(), flags.as_ptr(), None, null_mut()));
        tracing::debug!(seconds = start.elapsed().as_secs_f64(), options, "built a program");
        if status == 0 {
            return Ok(program);
        }
        let log = query_bytes!(clGetProgramBuildInfo(raw, device, CL_PROGRAM_BUILD_LOG));
        Err(Error::Build { status, log: log.map(text).unwrap_or_default() })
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
