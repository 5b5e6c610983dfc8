//! Asking a device about itself.

use std::ffi::c_void;

use cl3::layer::*;

use super::{DeviceId, DeviceInfo, DeviceKind};
use crate::Result;
use crate::cl::text;

/// The extension by which clspawn's loader layer marks device enqueue that it supplies itself.
pub const LAYER_ENQUEUE: &str = "cl_clspawn_device_enqueue";
/// The same for programs from SPIR-V.
pub const LAYER_IL: &str = "cl_clspawn_il_program";

pub(super) fn describe(device: *mut c_void) -> Result<(DeviceId, DeviceInfo)> {
    let string = |name| query_bytes!(clGetDeviceInfo(device, name)).map(text);
    let word = |name| query!(clGetDeviceInfo(device, name) as u32);
    let long = |name| query!(clGetDeviceInfo(device, name) as u64);
    let size = |name| query!(clGetDeviceInfo(device, name) as usize);
    let platform = query!(clGetDeviceInfo(device, CL_DEVICE_PLATFORM) as *mut c_void)?;
    let platform_name = text(query_bytes!(clGetPlatformInfo(platform, CL_PLATFORM_NAME))?);

    let extensions = string(CL_DEVICE_EXTENSIONS)?;
    let has = |name| extensions.split_whitespace().any(|extension| extension == name);
    let of_vendor = |extension, name| has(extension).then(|| word(name).ok()).flatten();
    let nvidia = |name| of_vendor("cl_nv_device_attribute_query", name);
    let amd = |name| of_vendor("cl_amd_device_attribute_query", name);
    let intel = |name| of_vendor("cl_intel_device_attribute_query", name);
    let version = parse_version(&string(CL_DEVICE_VERSION)?);
    let kind = match long(CL_DEVICE_TYPE)? & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU) {
        CL_DEVICE_TYPE_CPU => DeviceKind::Cpu,
        CL_DEVICE_TYPE_GPU => DeviceKind::Gpu,
        _ => DeviceKind::Other,
    };
    let amd_simds = || {
        let (simds, width) = (CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD, CL_DEVICE_SIMD_WIDTH_AMD);
        Some([amd(simds)?, amd(width)?, amd(CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD)?])
    };
    // Drivers differ in the width of this answer.
    let queue_size = query_bytes!(clGetDeviceInfo(device, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE));
    let queue_size = queue_size.ok().and_then(|bytes| bytes.first_chunk().copied());
    let info = DeviceInfo {
        name: string(CL_DEVICE_NAME)?,
        vendor: string(CL_DEVICE_VENDOR)?,
        driver_version: string(CL_DRIVER_VERSION)?,
        version,
        kind,
        address_bits: word(CL_DEVICE_ADDRESS_BITS)?,
        compute_units: word(CL_DEVICE_MAX_COMPUTE_UNITS)?,
        clock_mhz: word(CL_DEVICE_MAX_CLOCK_FREQUENCY)?,
        float_vector_width: word(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)?,
        max_group_size: size(CL_DEVICE_MAX_WORK_GROUP_SIZE)?,
        local_memory: long(CL_DEVICE_LOCAL_MEM_SIZE)?,
        max_allocation: long(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
        global_memory: long(CL_DEVICE_GLOBAL_MEM_SIZE)?,
        max_parameter_size: size(CL_DEVICE_MAX_PARAMETER_SIZE)?,
        buffer_alignment: word(CL_DEVICE_MEM_BASE_ADDR_ALIGN)? as usize / 8,
        amd_simds: amd_simds(),
        intel_ip_version: intel(CL_DEVICE_IP_VERSION_INTEL),
        intel_threads_per_unit: intel(CL_DEVICE_NUM_THREADS_PER_EU_INTEL),
        is_remote_cpu: platform_name == "Portable Computing Language"
            && kind == DeviceKind::Cpu
            && word(CL_DEVICE_HOST_UNIFIED_MEMORY)? == 0,
        platform_name,
        images: word(CL_DEVICE_IMAGE_SUPPORT)? != 0,
        takes_spirv: (version >= (2, 1) || has("cl_khr_il_program"))
            && !has(LAYER_IL)
            && string(CL_DEVICE_IL_VERSION).is_ok_and(|versions| versions.contains("SPIR-V")),
        device_enqueue: match version.0 {
            _ if has(LAYER_ENQUEUE) => false,
            ..2 => false,
            2 => true,
            _ => long(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES).is_ok_and(|kinds| kinds != 0),
        },
        device_queue_size: queue_size.map_or(0, u32::from_ne_bytes).into(),
        device_events: word(CL_DEVICE_MAX_ON_DEVICE_EVENTS).unwrap_or(0),
        compute_capability: nvidia(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)
            .zip(nvidia(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV)),
        watchdog: match kind {
            DeviceKind::Cpu => Some(false),
            _ => nvidia(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV).map(|on| on != 0),
        },
        extensions: extensions.split_whitespace().map(str::to_owned).collect(),
    };
    let (platform, device) = (platform as usize, device as usize);
    Ok((DeviceId { platform, device, has_core_il: version >= (2, 1) }, info))
}

/// The numbers in "OpenCL 3.0 CUDA".
fn parse_version(text: &str) -> (u32, u32) {
    let numbers = text.split_whitespace().nth(1).and_then(|numbers| numbers.split_once('.'));
    numbers.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok())).unwrap_or((1, 0))
}
