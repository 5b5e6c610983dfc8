//! A bundle on a device.

use std::sync::Arc;

use clspawn_spirv::needs::{Need, needs};
use clspawn_spirv::signature::Signature;
use clspawn_spirv::{Bundle, Compiler};

use crate::{Device, Error, Launch, Result, fallback, native};

/// A bundle that is ready to run on one device.
///
/// The driver builds each form of it on the first run that needs that form, and the program keeps
/// it. A forced native run has its own copy of the program-scope variables.
/// Clones share all of that.
#[derive(Clone)]
pub struct Program {
    pub(crate) native: Arc<native::Builds>,
    pub(crate) fallback: Arc<fallback::Builds>,
    bundle: Arc<Bundle>,
    device: Device,
}

impl Program {
    /// Checks that clspawn can use `device`, and that it has what `bundle` needs.
    pub fn load(device: &Device, bundle: &Bundle) -> Result<Self> {
        device.info().require_usable()?;
        needs(bundle.spirv())?.into_iter().try_for_each(|need| device.require(need))?;
        let (native, fallback) = Default::default();
        Ok(Self { native, fallback, bundle: Arc::new(bundle.clone()), device: device.clone() })
    }

    /// Compiles OpenCL C 2.0 and loads it. The result is [cached](clspawn_spirv::cache) on disk,
    /// and only a miss needs the compiler tools. [`Compiler::bundle_text`] takes options.
    ///
    /// ```
    /// let device = clspawn::Device::best()?;
    /// let source = "kernel void fill(global int* out, int value) { *out = value; }";
    /// let program = clspawn::Program::compile(&device, source)?;
    /// let out = device.zeros::<i32>(1)?;
    /// program.kernel("fill")?.arg(&out).arg(7).run(1)?;
    /// assert_eq!(out.read()?, [7]);
    /// # Ok::<(), clspawn::Error>(())
    /// ```
    pub fn compile(device: &Device, source: &str) -> Result<Self> {
        let (bundle, warnings) = Compiler::new().bundle_text("source.cl", source)?;
        if !warnings.is_empty() {
            tracing::warn!("{warnings}");
        }
        Self::load(device, &bundle)
    }

    /// Starts to describe a launch of the kernel called `name`.
    pub fn kernel(&self, name: &str) -> Result<Launch<'_>> {
        Ok(Launch::new(self, &self.signature(name)?.name))
    }

    /// The parameters of the kernel called `name`.
    pub fn signature(&self, name: &str) -> Result<&Signature> {
        self.bundle.kernel(name).ok_or_else(|| Error::NoSuchKernel {
            wanted: name.to_owned(),
            available: self.bundle.kernels().iter().map(|kernel| kernel.name.clone()).collect(),
        })
    }

    /// The bundle that was loaded.
    pub fn bundle(&self) -> &Bundle {
        &self.bundle
    }

    /// The device that it was loaded for.
    pub fn device(&self) -> &Device {
        &self.device
    }
}

impl Device {
    /// Whether the device has an optional feature.
    pub fn has(&self, need: Need) -> bool {
        let info = self.info();
        match need {
            Need::Double => info.has_extension("cl_khr_fp64"),
            Need::Half => info.has_extension("cl_khr_fp16"),
            Need::Images => info.images,
            Need::Int64Atomics => info.has_extension("cl_khr_int64_base_atomics"),
        }
    }

    pub(crate) fn require(&self, need: Need) -> Result<()> {
        if self.has(need) {
            Ok(())
        } else {
            Err(Error::MissingFeature { need, device: self.to_string() })
        }
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Program").field("device", &self.device).finish_non_exhaustive()
    }
}
