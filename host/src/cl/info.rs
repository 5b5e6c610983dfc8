//! Finding devices, and what they say about themselves.

mod partition;

use std::ffi::c_void;

use cl3::error_codes::CL_PLATFORM_NOT_FOUND_KHR;
use opencl3::device::{
    CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU,
    Device,
};
use opencl3::platform::{Platform, get_platforms};

use super::{failed, library};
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
    platform: Platform,
    device: Device,
    pub(super) has_core_il: bool,
}

impl DeviceId {
    pub(super) fn raw(self) -> *mut c_void {
        self.device.id()
    }

    pub(super) fn platform(self) -> *mut c_void {
        self.platform.id()
    }

    fn with_device(self, raw: *mut c_void) -> Self {
        Self { device: Device::new(raw), ..self }
    }

    /// False while a remote device's server cannot be reached. This never waits for the device.
    pub fn is_available(self) -> bool {
        self.device.available().unwrap_or(false)
    }
}

/// Every available device. One broken driver does not hide the others.
pub(crate) fn devices() -> Result<Vec<(DeviceId, DeviceInfo)>> {
    library()?;
    let platforms = match keeping_driver_list(get_platforms) {
        Err(status) if status.0 == CL_PLATFORM_NOT_FOUND_KHR => Vec::new(),
        other => other.map_err(failed("clGetPlatformIDs"))?,
    };
    let mut found = Vec::new();
    for platform in platforms {
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL);
        let ids = ids.inspect_err(|status| tracing::warn!(%status, "a platform lists no devices"));
        for device in ids.unwrap_or_default().into_iter().map(Device::new) {
            match describe(platform, device) {
                Ok(info) if device.available().unwrap_or(false) => {
                    found.push((
                        DeviceId { platform, device, has_core_il: info.version >= (2, 1) },
                        info,
                    ));
                }
                Ok(info) => tracing::warn!(info.name, "a device is not available"),
                Err(status) => tracing::warn!(%status, "a device does not describe itself"),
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

fn describe(platform: Platform, device: Device) -> opencl3::Result<DeviceInfo> {
    let extensions = device.extensions()?;
    let has = |name| extensions.split_whitespace().any(|extension| extension == name);
    let version = parse_version(&device.version()?);
    let nvidia = has("cl_nv_device_attribute_query").then_some(device);
    let amd = has("cl_amd_device_attribute_query").then_some(device);
    let intel = has("cl_intel_device_attribute_query").then_some(device);
    let queue_size = cl3::device::get_device_data(device.id(), CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE);
    let queue_size = queue_size.ok().and_then(|bytes| bytes.first_chunk().copied());
    let kind = match device.dev_type()? & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU) {
        CL_DEVICE_TYPE_CPU => DeviceKind::Cpu,
        CL_DEVICE_TYPE_GPU => DeviceKind::Gpu,
        _ => DeviceKind::Other,
    };
    Ok(DeviceInfo {
        name: device.name()?.trim().to_owned(),
        platform_name: platform.name()?.trim().to_owned(),
        vendor: device.vendor()?.trim().to_owned(),
        driver_version: device.driver_version()?.trim().to_owned(),
        version,
        kind,
        address_bits: device.address_bits()?,
        compute_units: device.max_compute_units()?,
        clock_mhz: device.max_clock_frequency()?,
        float_vector_width: device.native_vector_width_float()?,
        max_group_size: device.max_work_group_size()?,
        local_memory: device.local_mem_size()?,
        max_allocation: device.max_mem_alloc_size()?,
        global_memory: device.global_mem_size()?,
        max_parameter_size: device.max_parameter_size()?,
        buffer_alignment: device.mem_base_addr_align()? as usize / 8,
        amd_simds: amd.and_then(|device| {
            let (simds, width) = (device.simd_per_compute_unit_amd(), device.simd_width_amd());
            Some([simds.ok()?, width.ok()?, device.simd_instruction_width_amd().ok()?])
        }),
        intel_ip_version: intel.and_then(|device| device.device_ip_version_intel().ok()),
        intel_threads_per_unit: intel.and_then(|d| d.device_num_threads_per_eu_intel().ok()),
        is_remote_cpu: platform.name()? == "Portable Computing Language"
            && kind == DeviceKind::Cpu
            && !device.host_unified_memory()?,
        images: device.image_support()?,
        takes_spirv: (version >= (2, 1) || has("cl_khr_il_program"))
            && device.il_version().is_ok_and(|versions| versions.contains("SPIR-V")),
        device_enqueue: match version.0 {
            ..2 => false,
            2 => true,
            _ => device.device_enqueue_capabilities().is_ok_and(|capabilities| capabilities != 0),
        },
        device_queue_size: queue_size.map_or(0, u32::from_ne_bytes).into(),
        device_events: device.max_on_device_events().unwrap_or(0),
        compute_capability: nvidia.and_then(|device| {
            device.compute_capability_major_nv().ok().zip(device.compute_capability_minor_nv().ok())
        }),
        watchdog: match kind {
            DeviceKind::Cpu => Some(false),
            _ => nvidia.and_then(|d| d.compute_kernel_exec_timeout_nv().ok()).map(|on| on != 0),
        },
        extensions: extensions.split_whitespace().map(str::to_owned).collect(),
    })
}

/// The numbers in "OpenCL 3.0 CUDA".
fn parse_version(text: &str) -> (u32, u32) {
    let numbers = text.split_whitespace().nth(1).and_then(|numbers| numbers.split_once('.'));
    numbers.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok())).unwrap_or((1, 0))
}
