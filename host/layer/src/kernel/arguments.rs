//! Setting a kernel's arguments, with the checks that a driver makes.

use cl3::layer::*;
use clspawn::signature::ParameterKind;
use clspawn::{Argument, DefaultQueue, Device, DeviceKind, Local};

use super::Kernel;
use crate::boundary::{Id, In, Result, guard};
use crate::{device, queue};

/// An argument as it was set. As in OpenCL, it keeps no object alive until it is launched.
#[derive(Clone)]
pub(super) enum Value {
    Bytes(Vec<u8>),
    Memory(Id),
    Sampler(Id),
    /// Null, or in shared virtual memory.
    Pointer(Id),
    Local(usize),
    Queue,
}

impl Kernel {
    /// The arguments for a launch on `device`.
    pub fn arguments(&self, device: &Device) -> Result<Vec<Argument<'static>>> {
        let convert = |value: &Option<Value>| match value.as_ref().ok_or(CL_INVALID_KERNEL_ARGS)? {
            Value::Bytes(bytes) => Ok(Argument::bytes(bytes)),
            Value::Local(bytes) => Ok(Local(*bytes).into()),
            Value::Queue => Ok(DefaultQueue.into()),
            Value::Memory(memory) => {
                // SAFETY: OpenCL has the program keep it alive until the launch is enqueued.
                unsafe { Argument::raw_memory(device, memory.raw()) }.or(Err(CL_INVALID_MEM_OBJECT))
            }
            Value::Sampler(sampler) => {
                // SAFETY: as above.
                unsafe { Argument::raw_sampler(device, sampler.raw()) }.or(Err(CL_INVALID_SAMPLER))
            }
            // SAFETY: OpenCL has the program keep the memory until the launch has completed.
            Value::Pointer(address) => Ok(unsafe { Argument::raw_pointer(address.raw()) }),
        };
        self.values.lock().iter().map(convert).collect()
    }

    /// The sizes of the local arguments that are set.
    pub(super) fn local_argument_bytes(&self) -> u64 {
        let size = |value: &Value| if let Value::Local(bytes) = value { *bytes as u64 } else { 0 };
        self.values.lock().iter().flatten().map(size).fold(0, u64::saturating_add)
    }

    fn set(&self, position: u32, read: impl FnOnce(ParameterKind) -> Result<Value>) -> Result {
        let position = position as usize;
        let parameter = self.signature.parameters.get(position).ok_or(CL_INVALID_ARG_INDEX)?;
        let value = read(parameter.kind)?;
        self.values.lock()[position] = Some(value);
        Ok(())
    }

    fn read(&self, kind: ParameterKind, size: usize, value: In<u8>) -> Result<Value> {
        let bytes = |expected| match size == expected {
            true => value.slice(size).ok_or(CL_INVALID_ARG_VALUE),
            false => Err(CL_INVALID_ARG_SIZE),
        };
        let handle = || bytes(size_of::<Id>()).map(bytemuck::pod_read_unaligned::<Id>);
        let memory = |is_buffer: bool| {
            let id = handle()?;
            let context = query!(clGetMemObjectInfo(id, CL_MEM_CONTEXT));
            let kind: Result<u32> = query!(clGetMemObjectInfo(id, CL_MEM_TYPE));
            let fits = context == Ok(self.executable.context)
                && (kind == Ok(CL_MEM_OBJECT_BUFFER)) == is_buffer;
            fits.then_some(Value::Memory(id)).ok_or(CL_INVALID_MEM_OBJECT)
        };
        match kind {
            ParameterKind::Value(data) => {
                bytes(data.size().unwrap_or(size)).map(|bytes| Value::Bytes(bytes.to_owned()))
            }
            ParameterKind::Global { .. } | ParameterKind::Constant(_) => match handle() {
                Ok(Id::NULL) | Err(CL_INVALID_ARG_VALUE) => Ok(Value::Pointer(Id::NULL)),
                _ => memory(true),
            },
            ParameterKind::Image(_) => memory(false),
            ParameterKind::Local(_) if !value.is_null() => Err(CL_INVALID_ARG_VALUE),
            ParameterKind::Local(_) if size == 0 => Err(CL_INVALID_ARG_SIZE),
            ParameterKind::Local(_) => Ok(Value::Local(size)),
            ParameterKind::Sampler => match handle()? {
                Id::NULL => Err(CL_INVALID_SAMPLER),
                sampler => Ok(Value::Sampler(sampler)),
            },
            ParameterKind::Queue => queue::is_on_device(handle()?)
                .then_some(Value::Queue)
                .ok_or(CL_INVALID_DEVICE_QUEUE),
        }
    }
}

pub(crate) extern "C" fn set_argument(
    kernel: Id,
    position: u32,
    size: usize,
    value: In<u8>,
) -> i32 {
    if !Kernel::is_own(kernel) {
        return pass!(clSetKernelArg(kernel, position, size, value));
    }
    guard(move || {
        let own = Kernel::behind(kernel).ok_or(CL_INVALID_KERNEL)?;
        own.set(position, |kind| own.read(kind, size, value))
    })
}

pub(crate) extern "C" fn set_pointer(kernel: Id, position: u32, address: Id) -> i32 {
    guard(|| match Kernel::behind(kernel) {
        Some(own) => own.set(position, |kind| {
            kind.buffer_element().map(|_| Value::Pointer(address)).ok_or(CL_INVALID_ARG_VALUE)
        }),
        None => call!(clSetKernelArgSVMPointer(kernel, position, address.raw().cast_const())),
    })
}

/// A CPU reaches all shared memory anyway. Elsewhere the list would have to go to the scheduler's
/// kernels, and the library has no way to pass it on.
pub(crate) extern "C" fn set_exec_info(kernel: Id, name: u32, size: usize, value: In<u8>) -> i32 {
    guard(|| {
        let Some(own) = Kernel::behind(kernel) else {
            return call!(clSetKernelExecInfo(kernel, name, size, value));
        };
        let is_cpu = |&id: &Id| device::served(id).is_some_and(|info| info.kind == DeviceKind::Cpu);
        match name {
            CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
                own.executable.devices.iter().all(is_cpu).then_some(()).ok_or(CL_INVALID_OPERATION)
            }
            _ => Err(CL_INVALID_VALUE),
        }
    })
}
