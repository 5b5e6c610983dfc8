//! A context with one device and one in-order queue.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use cl3::command_queue::{
    CL_QUEUE_ON_DEVICE, CL_QUEUE_ON_DEVICE_DEFAULT, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
    CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE, release_command_queue,
};
use cl3::context::{CL_CONTEXT_PLATFORM, release_context};
use cl3::event::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, get_event_info, release_event};

use super::{DeviceId, Handle, check, failed};
use crate::{Error, Result};

/// The longest sleep between two looks at a command that has a deadline.
const LONGEST_POLL: Duration = Duration::from_millis(2);

pub(crate) struct Context {
    queue: Handle,
    context: Handle,
    pub(super) device: DeviceId,
    abandoned: Arc<AtomicBool>,
}

impl Context {
    pub fn new(device: DeviceId) -> Result<Arc<Self>> {
        let abandoned = Arc::default();
        let properties = [CL_CONTEXT_PLATFORM, device.platform() as isize, 0];
        let context =
            cl3::context::create_context(&[device.raw()], properties.as_ptr(), None, null_mut());
        let context = context.map_err(failed("clCreateContext"))?;
        let context = Handle::new(context, release_context, &abandoned);
        let queue = create!(clCreateCommandQueue(context.raw(), device.raw(), 0))?;
        let queue = Handle::new(queue, release_command_queue, &abandoned);
        Ok(Arc::new(Self { queue, context, device, abandoned }))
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
        Ok(self.own(queue, release_command_queue))
    }

    /// Sends the queued commands to the device.
    pub fn flush(&self) -> Result<()> {
        call!(clFlush(self.queue()?))
    }

    /// Waits for all queued commands.
    pub fn finish(&self) -> Result<()> {
        call!(clFinish(self.queue()?))
    }

    /// Waits for all queued commands, but not beyond `deadline`, and says whether they finished.
    ///
    /// If they did not, the context is abandoned: OpenCL cannot stop a kernel, so later commands
    /// are errors rather than hangs, and its objects are leaked rather than waited for.
    pub fn finish_by(&self, deadline: Instant) -> Result<bool> {
        let start = Instant::now();
        let mut marker = null_mut();
        call!(clEnqueueMarkerWithWaitList(self.queue()?, 0, null(), &raw mut marker))?;
        let marker = self.own(marker, release_event);
        self.flush()?;
        loop {
            let status = get_event_info(marker.raw(), CL_EVENT_COMMAND_EXECUTION_STATUS);
            let status = status.map_err(failed("clGetEventInfo"))?.to_int();
            if status <= CL_COMPLETE {
                return check("a queued command", status).map(|()| true);
            }
            if Instant::now() >= deadline {
                self.abandoned.store(true, Ordering::Relaxed);
                return Ok(false);
            }
            // Oversleeps by at most a small share of the time so far.
            std::thread::sleep((start.elapsed() / 32).min(LONGEST_POLL));
        }
    }

    pub(super) fn raw(&self) -> *mut c_void {
        self.context.raw()
    }

    pub(super) fn queue(&self) -> Result<*mut c_void> {
        match self.abandoned.load(Ordering::Relaxed) {
            true => Err(Error::DeviceAbandoned),
            false => Ok(self.queue.raw()),
        }
    }

    pub(super) fn own(
        &self,
        object: *mut c_void,
        release: unsafe fn(*mut c_void) -> Result<(), i32>,
    ) -> Handle {
        Handle::new(object, release, &self.abandoned)
    }
}
