//! Finding devices, and what they say about themselves.

mod describe;
mod partition;

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Mutex;

use cl3::device::{CL_DEVICE_AVAILABLE, CL_DEVICE_TYPE_ALL};
use cl3::error_codes::CL_PLATFORM_NOT_FOUND_KHR;

use self::describe::describe;
pub use self::describe::{LAYER_ENQUEUE, LAYER_IL};
use crate::cache::lock;
use crate::{Error, Result};

/// The kind of hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceKind {
    /// The host's processor.
    Cpu,
    /// A graphics processor.
    Gpu,
    /// An accelerator or a simulator.
    #[default]
    Other,
}

/// What a driver reports about a device.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The device's name.
    pub name: String,
    /// The name of its platform, that is, of its driver.
    pub platform_name: String,
    /// Its maker.
    pub vendor: String,
    /// The driver's version.
    pub driver_version: String,
    /// The OpenCL version, major and minor.
    pub version: (u32, u32),
    /// The kind of hardware.
    pub kind: DeviceKind,
    /// The width of a pointer.
    pub address_bits: u32,
    /// The number of compute units.
    pub compute_units: u32,
    /// The highest clock rate in MHz; 0 if no driver knows it.
    pub clock_mhz: u32,
    /// How many `float`s a vector instruction handles.
    pub float_vector_width: u32,
    /// The most work-items in a group.
    pub max_group_size: usize,
    /// Bytes of local memory for a group.
    pub local_memory: u64,
    /// Bytes in the largest buffer.
    pub max_allocation: u64,
    /// Bytes of global memory.
    pub global_memory: u64,
    /// Bytes that a kernel's arguments may take.
    pub max_parameter_size: usize,
    /// Bytes that the start of a buffer is a multiple of.
    pub buffer_alignment: usize,
    /// The names of its extensions.
    pub extensions: Vec<String>,
    /// Whether it has images.
    pub images: bool,
    /// Whether the driver builds programs from SPIR-V.
    pub takes_spirv: bool,
    /// Whether the driver reports `enqueue_kernel`.
    pub device_enqueue: bool,
    /// Bytes in the largest queue of the driver's `enqueue_kernel`.
    pub device_queue_size: u64,
    /// How many events the driver's `enqueue_kernel` can have in use.
    pub device_events: u32,
    /// NVIDIA's compute capability, major and minor.
    pub compute_capability: Option<(u32, u32)>,
    /// AMD's SIMDs in a compute unit, their width, and the operations in an instruction.
    pub amd_simds: Option<[u32; 3]>,
    /// Intel's number for a GPU's architecture.
    pub intel_ip_version: Option<u32>,
    /// The hardware threads in a compute unit of an Intel GPU.
    pub intel_threads_per_unit: Option<u32>,
    /// Whether it is another machine's CPU. PoCL-Remote shows that only by sharing no memory.
    pub is_remote_cpu: bool,
    /// Whether the system ends long kernels; none if the driver does not say.
    pub watchdog: Option<bool>,
}

impl DeviceInfo {
    /// Whether the device has the extension called `name`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|extension| extension == name)
    }
}

/// A root device, which OpenCL neither retains nor releases, or a sub-device that is kept for good.
#[derive(Clone, Copy)]
pub(crate) struct DeviceId {
    platform: usize,
    device: usize,
    pub(super) has_core_il: bool,
}

impl DeviceId {
    /// Somebody else's device.
    pub fn adopt(raw: *mut c_void) -> Result<(Self, DeviceInfo)> {
        let (id, info) = describe(raw)?;
        if info.version >= (1, 2) {
            call!(clRetainDevice(raw))?;
        }
        Ok((id, info))
    }

    /// Equal for the same hardware under the same driver.
    pub fn key(self) -> usize {
        self.device
    }

    pub(super) fn raw(self) -> *mut c_void {
        self.device as *mut c_void
    }

    pub(super) fn platform(self) -> *mut c_void {
        self.platform as *mut c_void
    }

    fn with_device(self, raw: *mut c_void) -> Self {
        Self { device: raw as usize, ..self }
    }

    /// False while a remote device's server cannot be reached. This never waits for the device.
    pub fn is_available(self) -> bool {
        query!(clGetDeviceInfo(self.raw(), CL_DEVICE_AVAILABLE) as u32).is_ok_and(|is| is != 0)
    }
}

/// Calls a function that lists platforms or devices, first for their number.
fn list(call: impl Fn(u32, *mut *mut c_void, *mut u32) -> Result<()>) -> Result<Vec<*mut c_void>> {
    let mut count = 0;
    call(0, null_mut(), &raw mut count)?;
    let mut found = vec![null_mut(); count as usize];
    if count > 0 {
        call(count, found.as_mut_ptr(), null_mut())?;
    }
    Ok(found)
}

/// Every available device. One broken driver does not hide the others.
pub(crate) fn devices() -> Result<Vec<(DeviceId, DeviceInfo)>> {
    // A thread that asks while another starts PoCL 3 is told that it has no device.
    static DISCOVERY: Mutex<()> = Mutex::new(());
    let _alone = lock(&DISCOVERY);
    let platforms = || list(|room, into, count| call!(clGetPlatformIDs(room, into, count)));
    let platforms = match keeping_driver_list(platforms) {
        Err(Error::Driver { status: CL_PLATFORM_NOT_FOUND_KHR, .. }) => Vec::new(),
        other => other?,
    };
    let mut found = Vec::new();
    for platform in platforms {
        let all = CL_DEVICE_TYPE_ALL;
        let ids = list(|room, into, count| call!(clGetDeviceIDs(platform, all, room, into, count)));
        let ids = ids.inspect_err(|error| tracing::warn!(%error, "a platform lists no devices"));
        for device in ids.unwrap_or_default() {
            match describe(device) {
                Ok((id, info)) if id.is_available() => found.push((id, info)),
                Ok((_, info)) => tracing::warn!(info.name, "a device is not available"),
                Err(error) => tracing::warn!(%error, "a device does not describe itself"),
            }
        }
    }
    // A runtime may not know the processor's clock, which would rank it below the others.
    let cpus = found.iter().filter(|(_, info)| info.kind == DeviceKind::Cpu);
    let cpu_mhz = cpus.map(|(_, info)| info.clock_mhz).max().unwrap_or(0);
    for (_, info) in &mut found {
        if info.kind == DeviceKind::Cpu && info.clock_mhz == 0 {
            info.clock_mhz = cpu_mhz;
        }
    }
    Ok(found)
}

/// CUDA's loader cuts `OCL_ICD_FILENAMES` short, in place, as it reads it. Child processes would
/// then see only the first driver.
fn keeping_driver_list<T>(load: impl FnOnce() -> T) -> T {
    const VARIABLE: &str = "OCL_ICD_FILENAMES";
    let before = std::env::var_os(VARIABLE);
    let result = load();
    if let Some(whole) = before.filter(|before| std::env::var_os(VARIABLE).as_ref() != Some(before))
    {
        // SAFETY: the variable exists, so this swaps one pointer and frees nothing that another
        // thread may be reading. The loader has just written to the same variable with no lock.
        unsafe { std::env::set_var(VARIABLE, whole) };
    }
    result
}
