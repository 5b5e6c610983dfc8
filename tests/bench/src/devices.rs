//! Finds the device that a row runs on.

use anyhow::{Context, Result};
use opencl3::device::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::platform::get_platforms;

use crate::rows::Machine;

pub const INTEL_CPU_PLATFORM: &str = "Intel(R) OpenCL";

pub fn find(machine: Machine) -> Result<Option<Device>> {
    let platforms = get_platforms().context("cannot list the OpenCL platforms")?;
    let mut devices: Vec<_> = platforms
        .iter()
        .flat_map(|platform| {
            let ids = match machine {
                Machine::Gpu => platform.get_devices(CL_DEVICE_TYPE_GPU),
                Machine::IntelCpu if platform.name().is_ok_and(|n| n == INTEL_CPU_PLATFORM) => {
                    platform.get_devices(CL_DEVICE_TYPE_CPU)
                }
                Machine::IntelCpu => Ok(Vec::new()),
            };
            ids.unwrap_or_default()
        })
        .map(Device::new)
        // A simulator claims every type at once.
        .filter(|device| machine != Machine::Gpu || !is_cpu(device))
        .collect();
    // The CUDA peers run on NVIDIA's.
    devices.sort_by_key(|device| !is_nvidia(device));
    Ok(devices.into_iter().next())
}

fn is_cpu(device: &Device) -> bool {
    device.dev_type().is_ok_and(|bits| bits & CL_DEVICE_TYPE_CPU != 0)
}

pub fn is_nvidia(device: &Device) -> bool {
    device.vendor().is_ok_and(|vendor| vendor.contains("NVIDIA"))
}
