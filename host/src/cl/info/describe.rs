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
    let bytes = |name| query_bytes!(clGetDeviceInfo(device, name));
    let string = |name| bytes(name).map(text);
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
    // As in "OpenCL 3.0 CUDA".
    let version = string(CL_DEVICE_VERSION)?.split_whitespace().nth(1).and_then(parse_version);
    let version = version.unwrap_or((1, 0));
    // A driver may refuse what is newer than itself, or optional.
    let word_since = |since, name| (version >= since).then(|| word(name).ok()).flatten();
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
    let queue_size = (version >= (2, 0)).then(|| bytes(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE));
    let queue_size = queue_size.and_then(|bytes| bytes.ok()?.first_chunk().copied());
    let sides: Vec<usize> = bytemuck::pod_collect_to_vec(&bytes(CL_DEVICE_MAX_WORK_ITEM_SIZES)?);
    let may_take_il = (version >= (2, 1) || has("cl_khr_il_program")) && !has(LAYER_IL);
    // As in "SPIR-V_1.0 SPIR-V_1.1".
    let languages = may_take_il.then(|| string(CL_DEVICE_IL_VERSION).ok()).flatten();
    let languages = languages.iter().flat_map(|languages| languages.split_whitespace());
    let spirv_version = languages.filter_map(|it| parse_version(it.strip_prefix("SPIR-V_")?)).max();
    let is_embedded = string(CL_DEVICE_PROFILE)? == "EMBEDDED_PROFILE";
    let shortcomings = [
        (word(CL_DEVICE_ENDIAN_LITTLE)? == 0, "is big-endian"),
        (word(CL_DEVICE_COMPILER_AVAILABLE)? == 0, "has no compiler"),
        (is_embedded && !has("cles_khr_int64"), "has no 64-bit integers"),
    ];
    let info = DeviceInfo {
        name: string(CL_DEVICE_NAME)?,
        vendor: string(CL_DEVICE_VENDOR)?,
        driver_version: string(CL_DRIVER_VERSION)?,
        version,
        kind,
        address_bits: word(CL_DEVICE_ADDRESS_BITS)?,
        shortcoming: shortcomings.into_iter().find_map(|(has, words)| has.then_some(words)),
        compute_units: word(CL_DEVICE_MAX_COMPUTE_UNITS)?,
        clock_mhz: word(CL_DEVICE_MAX_CLOCK_FREQUENCY)?,
        float_vector_width: word_since((1, 1), CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT).unwrap_or(1),
        max_group_size: size(CL_DEVICE_MAX_WORK_GROUP_SIZE)?,
        max_group_sides: std::array::from_fn(|axis| sides.get(axis).copied().unwrap_or(1)),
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
            && word_since((1, 1), CL_DEVICE_HOST_UNIFIED_MEMORY) == Some(0),
        platform_name,
        images: word(CL_DEVICE_IMAGE_SUPPORT)? != 0,
        takes_spirv: spirv_version.is_some(),
        spirv_version,
        device_enqueue: match version.0 {
            _ if has(LAYER_ENQUEUE) => false,
            ..2 => false,
            // OpenCL 2.x requires it, so a driver without it can only report no queues.
            2 => word(CL_DEVICE_MAX_ON_DEVICE_QUEUES).is_ok_and(|queues| queues != 0),
            _ => long(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES).is_ok_and(|kinds| kinds != 0),
        },
        device_queue_size: queue_size.map_or(0, u32::from_ne_bytes).into(),
        device_events: word_since((2, 0), CL_DEVICE_MAX_ON_DEVICE_EVENTS).unwrap_or(0),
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

/// The numbers in "3.0".
fn parse_version(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_once('.')?;
    major.parse().ok().zip(minor.parse().ok())
}
