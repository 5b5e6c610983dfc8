//! Finding the devices of all drivers.

use std::ffi::c_void;
use std::ptr::null_mut;

use cl3::device::CL_DEVICE_TYPE_ALL;
use cl3::error_codes::CL_PLATFORM_NOT_FOUND_KHR;
use parking_lot::Mutex;

use super::{DeviceId, DeviceInfo, DeviceKind, describe};
use crate::{Error, Result};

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
    let _alone = DISCOVERY.lock();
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
