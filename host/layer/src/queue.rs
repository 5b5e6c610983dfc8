//! Queues. An on-device one stands on an idle queue of the driver's, as all launches share one
//! scheduler.

use std::collections::BTreeMap;

use cl3::layer::*;
use parking_lot::Mutex;

use crate::boundary::{Answer, Id, In, Out, Result, guard, guard_creation, number, numbers};
use crate::device::{MOST_QUEUE_BYTES, PREFERRED_QUEUE_BYTES, served};
use crate::registry::Registry;

const ON_DEVICE: u64 = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
const KNOWN_FLAGS: u64 = ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_PROFILING_ENABLE;

struct DeviceQueue {
    flags: u64,
    bytes: u32,
    /// The list that it was created with.
    properties: Vec<[u64; 2]>,
}

static QUEUES: Registry<DeviceQueue> = Registry::new();
/// The other queues. The driver's own count would include the layer's references.
static HOST_QUEUES: Registry<()> = Registry::new();
/// By context and device.
static DEFAULTS: Mutex<BTreeMap<(Id, Id), Id>> = Mutex::new(BTreeMap::new());

pub(crate) fn is_on_device(queue: Id) -> bool {
    QUEUES.get(queue).is_some()
}

/// Whether the program still has this host queue.
pub(crate) fn is_held(queue: Id) -> bool {
    HOST_QUEUES.get(queue).is_some()
}

/// A queue's context and device.
pub(crate) fn place(queue: Id) -> Result<(Id, Id)> {
    let ask = |name| query!(clGetCommandQueueInfo(queue, name));
    Ok((ask(CL_QUEUE_CONTEXT)?, ask(CL_QUEUE_DEVICE)?))
}

fn on_host(queue: Result<Id>) -> Result<Id> {
    queue.inspect(|&queue| HOST_QUEUES.insert(queue, ()))
}

pub(crate) extern "C" fn create_with_flags(
    context: Id,
    device: Id,
    flags: u64,
    status: Out<i32>,
) -> Id {
    guard_creation(status, || on_host(create!(clCreateCommandQueue(context, device, flags))))
}

pub(crate) extern "C" fn create(context: Id, device: Id, list: In<u64>, status: Out<i32>) -> Id {
    guard_creation(status, || {
        let properties = list.properties();
        let flags = property(&properties, CL_QUEUE_PROPERTIES).unwrap_or(0);
        match served(device) {
            Some(info) if flags & CL_QUEUE_ON_DEVICE != 0 => {
                // Under a forced path, kernels from the driver's own binaries need a real one.
                let real = [CL_QUEUE_PROPERTIES.into(), flags, 0];
                create_on_device((context, device), flags, properties, || {
                    match info.device_enqueue {
                        true => create!(clCreateCommandQueueWithProperties(
                            context,
                            device,
                            real.as_ptr()
                        )),
                        false => create!(clCreateCommandQueue(context, device, 0)),
                    }
                })
            }
            // Such a driver lacks this function, which a program for OpenCL C 2.0 will call.
            Some(info) if info.version < (2, 0) => {
                on_host(create!(clCreateCommandQueue(context, device, flags)))
            }
            _ => on_host(create!(clCreateCommandQueueWithProperties(context, device, list))),
        }
    })
}

fn property(properties: &[[u64; 2]], name: u32) -> Option<u64> {
    properties.iter().find(|[key, _]| *key == u64::from(name)).map(|[_, value]| *value)
}

fn create_on_device(
    place: (Id, Id),
    flags: u64,
    properties: Vec<[u64; 2]>,
    create: impl FnOnce() -> Result<Id>,
) -> Result<Id> {
    let bytes = property(&properties, CL_QUEUE_SIZE).filter(|&bytes| bytes != 0);
    let bytes = bytes.unwrap_or(PREFERRED_QUEUE_BYTES.into());
    let known = [CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE].map(u64::from);
    if flags & ON_DEVICE != ON_DEVICE
        || properties.iter().any(|[name, _]| !known.contains(name))
        || flags & !KNOWN_FLAGS != 0
        || bytes > u64::from(MOST_QUEUE_BYTES)
    {
        return Err(CL_INVALID_VALUE);
    }
    let is_default = flags & CL_QUEUE_ON_DEVICE_DEFAULT != 0;
    let mut defaults = DEFAULTS.lock();
    if let Some(&existing) = defaults.get(&place).filter(|_| is_default) {
        return crate::driver::check(retain(existing)).map(|()| existing);
    }
    let queue = create()?;
    QUEUES.insert(queue, DeviceQueue { flags, bytes: bytes as u32, properties });
    if is_default {
        defaults.insert(place, queue);
    }
    Ok(queue)
}

pub(crate) extern "C" fn set_default(context: Id, device: Id, queue: Id) -> i32 {
    guard(|| {
        if served(device).is_none() {
            return call!(clSetDefaultDeviceCommandQueue(context, device, queue));
        }
        if !is_on_device(queue) || place(queue)? != (context, device) {
            return Err(CL_INVALID_COMMAND_QUEUE);
        }
        DEFAULTS.lock().insert((context, device), queue);
        Ok(())
    })
}

pub(crate) extern "C" fn retain(queue: Id) -> i32 {
    guard(|| {
        call!(clRetainCommandQueue(queue))?;
        QUEUES.retain(queue);
        HOST_QUEUES.retain(queue);
        Ok(())
    })
}

pub(crate) extern "C" fn release(queue: Id) -> i32 {
    guard(|| {
        if is_on_device(queue) {
            // Locked first, so that nobody is handed a default queue that is on its way out.
            let mut defaults = DEFAULTS.lock();
            if QUEUES.release(queue).is_some() {
                defaults.retain(|_, default| *default != queue);
            }
        } else if HOST_QUEUES.release(queue).is_some() {
            crate::failure::forget(queue);
        }
        call!(clReleaseCommandQueue(queue))
    })
}

pub(crate) extern "C" fn get_info(
    queue: Id,
    name: u32,
    size: usize,
    value: Out<u8>,
    needed: Out<usize>,
) -> i32 {
    guard(|| {
        let own = match (name, QUEUES.get(queue)) {
            (CL_QUEUE_PROPERTIES, Some(queue)) => Some(number(queue.flags)),
            (CL_QUEUE_SIZE, Some(queue)) => Some(number(queue.bytes)),
            (CL_QUEUE_PROPERTIES_ARRAY, Some(queue)) => {
                Some([numbers(&queue.properties), number(0_u64)].concat())
            }
            (CL_QUEUE_DEVICE_DEFAULT, _) => {
                let place = place(queue)?;
                let default = DEFAULTS.lock().get(&place).copied().unwrap_or(Id::NULL);
                served(place.1).map(|_| number(default))
            }
            _ => None,
        };
        let forward = || call!(clGetCommandQueueInfo(queue, name, size, value, needed));
        Answer(size, value, needed).give_or(own, forward)
    })
}
