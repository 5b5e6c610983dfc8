//! What a loader layer needs of this library, beyond what any program does.

use std::ffi::c_void;

use crate::cl::DeviceId;
pub use crate::cl::{LAYER_ENQUEUE, LAYER_IL};
pub use crate::range::LARGEST_GROUP;
use crate::{DeviceInfo, Path, Prepared, Result};

/// Makes this library call OpenCL through `table` instead of the loader, for the rest of the
/// process. Without that a layer's own calls would come back to it.
///
/// # Safety
/// Each entry must be absent or be the OpenCL function of that name. Nothing else of this library
/// may have been used before.
pub unsafe fn call_through(table: &'static cl3::layer::cl_icd_dispatch) {
    crate::cl::set_table(table);
}

/// What the driver reports about `device`, if a layer should supply its device enqueue: it has none
/// of its own, or `CLSPAWN_PATH` forces a path. It is an error if clspawn then cannot use it. The
/// device is kept for good.
///
/// # Safety
/// `device` must be a valid `cl_device_id`: the loader and the driver follow the pointer.
pub unsafe fn device_to_serve(device: *mut c_void) -> Result<Option<DeviceInfo>> {
    let (_, info) = DeviceId::adopt(device)?;
    let is_wanted = !info.device_enqueue || crate::environment::path()? != Path::Auto;
    is_wanted.then(|| info.require_usable().map(|()| info)).transpose()
}

/// Whether the launch's driver survives a user event that fails while commands wait for it.
pub fn can_fail_events(launch: &Prepared) -> bool {
    !launch.program.device().info().workarounds().aborts_on_failed_events
}
