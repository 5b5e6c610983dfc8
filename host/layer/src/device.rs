//! The devices that the layer serves, and what they report because of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use cl3::layer::*;
use clspawn::DeviceInfo;
use clspawn::layer_support::{LAYER_ENQUEUE, LAYER_IL, device_to_serve};
use parking_lot::Mutex;

use crate::boundary::{Answer, Id, Out, Result, guard, number, text};
use crate::settings::say;

/// The real queues grow by themselves, so these only have to satisfy a program that asks.
pub(crate) const PREFERRED_QUEUE_BYTES: u32 = 256 << 10;
pub(crate) const MOST_QUEUE_BYTES: u32 = 64 << 20;
const MOST_QUEUES: u32 = 16;
const MOST_EVENTS: u32 = 1 << 20;

/// The features of OpenCL C 3.0 that every device gains.
const FEATURES: [&str; 4] = [
    "__opencl_c_device_enqueue",
    "__opencl_c_generic_address_space",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_work_group_collective_functions",
];

/// What the driver reports about `device`; none if the layer leaves it alone.
pub(crate) fn served(device: Id) -> Option<Arc<DeviceInfo>> {
    static KNOWN: Mutex<BTreeMap<Id, Option<Arc<DeviceInfo>>>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock();
    if let Some(info) = known.get(&device) {
        return info.clone();
    }
    // SAFETY: the program passed it as a device, and the loader would follow it just the same.
    let info = match unsafe { device_to_serve(device.raw()) } {
        Ok(info) => info.map(Arc::new),
        Err(clspawn::Error::Driver { .. }) => return None,
        Err(error) => {
            say(error);
            None
        }
    };
    known.entry(device).or_insert(info).clone()
}

/// The devices of `context`, if the layer serves any of them.
pub(crate) fn served_context(context: Id) -> Option<Vec<Id>> {
    let devices: Vec<Id> = query_list!(clGetContextInfo(context, CL_CONTEXT_DEVICES)).ok()?;
    devices.iter().any(|&device| served(device).is_some()).then_some(devices)
}

pub(crate) fn serves_platform(platform: Id) -> bool {
    let first = || -> Result<Id> {
        let mut device = Id::NULL;
        call!(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &mut device, Out::<u32>::NULL))?;
        Ok(device)
    };
    first().ok().and_then(served).is_some()
}

pub(crate) extern "C" fn get_info(
    device: Id,
    name: u32,
    size: usize,
    value: Out<u8>,
    needed: Out<usize>,
) -> i32 {
    guard(|| {
        let forward = || call!(clGetDeviceInfo(device, name, size, value, needed));
        Answer(size, value, needed).give_or(own_answer(device, name), forward)
    })
}

fn own_answer(device: Id, name: u32) -> Option<Vec<u8>> {
    let drivers = || query_list!(clGetDeviceInfo(device, name)).ok();
    let info = || served(device);
    let has_no_il = || info().filter(|info| !info.takes_spirv);
    let answer = match name {
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            number(CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT)
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => {
            number(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => number(PREFERRED_QUEUE_BYTES),
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => number(MOST_QUEUE_BYTES),
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => number(MOST_QUEUES),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => number(MOST_EVENTS),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => number(CL_TRUE),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            number(info()?.max_allocation)
        }
        // Programs key their caches of binaries on this, and the driver's own would bypass the layer.
        CL_DRIVER_VERSION => {
            text(&format!("{} (clspawn {})", info()?.driver_version, env!("CARGO_PKG_VERSION")))
        }
        CL_DEVICE_OPENCL_C_VERSION => text("OpenCL C 2.0 clspawn"),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => with_names(drivers()?, [("OpenCL C", (2, 0))]),
        CL_DEVICE_OPENCL_C_FEATURES => with_names(drivers()?, FEATURES.map(|name| (name, (3, 0)))),
        CL_DEVICE_EXTENSIONS => {
            let info = info()?;
            let own = info.extensions.iter().map(String::as_str);
            text(&own.chain(added_extensions(&info)).collect::<Vec<_>>().join(" "))
        }
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            let added = added_extensions(&*info()?).into_iter().map(|name| (name, (1, 0)));
            with_names(drivers()?, added)
        }
        CL_DEVICE_IL_VERSION => has_no_il().map(|_| text("SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2"))?,
        CL_DEVICE_ILS_WITH_VERSION => {
            has_no_il().map(|_| with_names(Vec::new(), (0..=2).map(|n| ("SPIR-V", (1, n)))))?
        }
        _ => return None,
    };
    info().map(|_| answer)
}

fn added_extensions(info: &DeviceInfo) -> Vec<&'static str> {
    let il = ["cl_khr_il_program", LAYER_IL].into_iter().filter(|_| !info.takes_spirv);
    [LAYER_ENQUEUE].into_iter().chain(il).filter(|name| !info.has_extension(name)).collect()
}

/// A list of `cl_name_version` with those of `added` that it lacks.
fn with_names<'a>(
    mut list: Vec<u8>,
    added: impl IntoIterator<Item = (&'a str, (u32, u32))>,
) -> Vec<u8> {
    for (name, (major, minor)) in added {
        let mut entry = [number(make_version(major, minor, 0)), text(name)].concat();
        if !list.chunks(size_of::<cl_name_version>()).any(|listed| listed.starts_with(&entry)) {
            entry.resize(size_of::<cl_name_version>(), 0);
            list.extend(entry);
        }
    }
    list
}
