//! A context with one device and one in-order queue.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use cl3::command_queue::{
    CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE, CL_QUEUE_ON_DEVICE, CL_QUEUE_ON_DEVICE_DEFAULT,
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE,
};
use cl3::context::CL_CONTEXT_PLATFORM;
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

use super::{DeviceId, DeviceInfo, Handle, Kind};
use crate::{Error, Result};

pub(crate) struct Context {
    queue: Handle,
    context: Handle,
    pub(super) device: DeviceId,
    abandoned: Arc<AtomicBool>,
    takes_turns: bool,
}

/// A queue, and on a driver that is not thread-safe the right to use it.
pub(super) struct QueueInUse {
    pub raw: *mut c_void,
    _turn: Option<ReentrantMutexGuard<'static, ()>>,
}

impl Context {
    pub fn new(device: DeviceId, info: &DeviceInfo) -> Result<Arc<Self>> {
        let abandoned = Arc::default();
        let properties = [CL_CONTEXT_PLATFORM, device.platform() as isize, 0];
        let ids = [device.raw()];
        let context =
            create!(clCreateContext(properties.as_ptr(), 1, ids.as_ptr(), None, null_mut()))?;
        let context = Handle::new(context, Kind::Context, &abandoned);
        let queue = create!(clCreateCommandQueue(context.raw(), device.raw(), 0))?;
        let queue = Handle::new(queue, Kind::Queue, &abandoned);
        let takes_turns = info.workarounds().takes_turns;
        Ok(Arc::new(Self { queue, context, device, abandoned, takes_turns }))
    }

    /// Shares somebody else's queue and its context.
    pub fn adopt(queue: *mut c_void) -> Result<(Arc<Self>, DeviceId, DeviceInfo)> {
        let properties = query!(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES) as u64)?;
        if properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            return Err(Error::Foreign("the queue must be an in-order one"));
        }
        let device = query!(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE) as *mut c_void)?;
        let context = query!(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT) as *mut c_void)?;
        let (device, info) = DeviceId::adopt(device)?;
        let abandoned = Arc::default();
        let share = |raw, kind: Kind| kind.retain(raw).map(|()| Handle::new(raw, kind, &abandoned));
        let (queue, context) = (share(queue, Kind::Queue)?, share(context, Kind::Context)?);
        let takes_turns = info.workarounds().takes_turns;
        Ok((Arc::new(Self { queue, context, device, abandoned, takes_turns }), device, info))
    }

    /// New references to the context and the queue, and the device.
    pub fn hand_out(&self) -> Result<(*mut c_void, *mut c_void, *mut c_void)> {
        let context = self.context.hand_out()?;
        let take_back = |_: &Error| drop(self.own(context, Kind::Context));
        Ok((context, self.queue.hand_out().inspect_err(take_back)?, self.device.raw()))
    }

    /// A reference of our own to somebody else's object.
    pub fn share(&self, object: *mut c_void, kind: Kind) -> Result<Handle> {
        kind.retain(object).map(|()| self.own(object, kind))
    }

    /// Creates the queue that `get_default_queue` returns on the native path.
    pub fn create_default_device_queue(&self, bytes: u64) -> Result<Handle> {
        let kind = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
            | CL_QUEUE_ON_DEVICE
            | CL_QUEUE_ON_DEVICE_DEFAULT;
        let properties = [CL_QUEUE_PROPERTIES.into(), kind, CL_QUEUE_SIZE.into(), bytes, 0];
        let (context, device) = (self.raw(), self.device.raw());
        let queue =
            create!(clCreateCommandQueueWithProperties(context, device, properties.as_ptr()))?;
        Ok(self.own(queue, Kind::Queue))
    }

    /// Waits for all queued commands.
    pub fn finish(&self) -> Result<()> {
        call!(clFinish(self.queue()?.raw))
    }

    /// Waits for all queued commands, but not beyond `deadline`, and says whether they finished.
    ///
    /// If they did not, the context is abandoned: OpenCL cannot stop a kernel, so later commands
    /// are errors rather than hangs, and its objects are leaked rather than waited for.
    pub fn finish_by(&self, deadline: Instant) -> Result<bool> {
        let finished = self.marker()?.wait_until(Some(deadline))?;
        self.abandoned.fetch_or(!finished, Ordering::Relaxed);
        Ok(finished)
    }

    pub(super) fn raw(&self) -> *mut c_void {
        self.context.raw()
    }

    pub(super) fn queue(&self) -> Result<QueueInUse> {
        static TURN: ReentrantMutex<()> = ReentrantMutex::new(());
        if self.abandoned.load(Ordering::Relaxed) {
            return Err(Error::DeviceAbandoned);
        }
        Ok(QueueInUse { raw: self.queue.raw(), _turn: self.takes_turns.then(|| TURN.lock()) })
    }

    pub(super) fn own(&self, object: *mut c_void, kind: Kind) -> Handle {
        Handle::new(object, kind, &self.abandoned)
    }
}
