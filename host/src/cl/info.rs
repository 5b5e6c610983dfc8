//! Devices, and what they say about themselves.

mod describe;
mod discover;
mod partition;

use std::ffi::c_void;

use cl3::device::CL_DEVICE_AVAILABLE;

use self::describe::describe;
pub use self::describe::{LAYER_ENQUEUE, LAYER_IL};
pub(crate) use self::discover::devices;
use crate::Result;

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
    /// Anything else that rules the device out, as in "has no compiler".
    pub shortcoming: Option<&'static str>,
    /// The number of compute units.
    pub compute_units: u32,
    /// The highest clock rate in MHz; 0 if no driver knows it.
    pub clock_mhz: u32,
    /// How many `float`s a vector instruction handles.
    pub float_vector_width: u32,
    /// The most work-items in a group.
    pub max_group_size: usize,
    /// The most work-items along each dimension of a group.
    pub max_group_sides: [usize; 3],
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
    /// The newest version of SPIR-V that it takes, major and minor.
    pub spirv_version: Option<(u32, u32)>,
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

    /// Whether the driver takes the version of SPIR-V that `module` has.
    pub fn takes_module(&self, module: &[u32]) -> bool {
        let version = module.get(1).map(|word| (word >> 16, word >> 8 & 0xff));
        self.spirv_version.zip(version).is_some_and(|(newest, version)| version <= newest)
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
