//! What the layer's kernels say about themselves: what the source says, not the scheduler.

use std::sync::Arc;

use cl3::layer::*;
use clspawn::layer_support::LARGEST_GROUP;
use clspawn::signature::{ParameterKind, qualifiers};
use clspawn::{DeviceInfo, DeviceKind};

use super::Kernel;
use crate::boundary::{Answer, Id, In, Out, Result, guard, number, text};
use crate::device::{served, served_context};

/// The extensions that bring `clGetKernelSubGroupInfoKHR`.
const SUB_GROUPS: [&str; 2] = ["cl_khr_subgroups", "cl_intel_subgroups"];
/// A warp, and half or all of a wavefront.
const GPU_GROUP_MULTIPLE: usize = 32;

pub(crate) fn max_group_size(device: &DeviceInfo) -> usize {
    device.max_group_size.min(LARGEST_GROUP)
}

pub(crate) extern "C" fn get_info(
    kernel: Id,
    name: u32,
    size: usize,
    value: Out<u8>,
    needed: Out<usize>,
) -> i32 {
    guard(|| {
        let Some(own) = Kernel::behind(kernel) else {
            return call!(clGetKernelInfo(kernel, name, size, value, needed));
        };
        Answer(size, value, needed).give(match name {
            CL_KERNEL_FUNCTION_NAME => text(&own.signature.name),
            CL_KERNEL_NUM_ARGS => number(own.signature.parameters.len() as u32),
            CL_KERNEL_REFERENCE_COUNT => number(Arc::strong_count(&own) as u32 - 1),
            CL_KERNEL_CONTEXT => number(own.executable.context),
            CL_KERNEL_PROGRAM => number(own.program),
            CL_KERNEL_ATTRIBUTES => text(&match own.signature.required_local_size {
                Some([x, y, z]) => format!("reqd_work_group_size({x},{y},{z})"),
                None => String::new(),
            }),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub(crate) extern "C" fn get_argument_info(
    kernel: Id,
    position: u32,
    name: u32,
    size: usize,
    value: Out<u8>,
    needed: Out<usize>,
) -> i32 {
    guard(|| match Kernel::behind(kernel) {
        Some(own) => Answer(size, value, needed).give(own.argument_info(position as usize, name)?),
        None => call!(clGetKernelArgInfo(kernel, position, name, size, value, needed)),
    })
}

pub(crate) extern "C" fn get_group_info(
    kernel: Id,
    device: Id,
    name: u32,
    size: usize,
    value: Out<u8>,
    needed: Out<usize>,
) -> i32 {
    guard(|| match Kernel::behind(kernel) {
        Some(own) => Answer(size, value, needed).give(own.group_info(device, name)?),
        None => call!(clGetKernelWorkGroupInfo(kernel, device, name, size, value, needed)),
    })
}

/// On the fallback paths each work-item is a sub-group of its own.
pub(crate) extern "C" fn get_sub_group_info(
    kernel: Id,
    device: Id,
    name: u32,
    input_size: usize,
    input: In<usize>,
    size: usize,
    value: Out<u8>,
    needed: Out<usize>,
) -> i32 {
    guard(|| {
        let Some(own) = Kernel::behind(kernel) else {
            // This stands in for the extension's function too, and an older driver has only that.
            let devices = served_context(query!(clGetKernelInfo(kernel, CL_KERNEL_CONTEXT))?);
            let mut devices = devices.into_iter().flatten().filter_map(served);
            let has_them = |info: &DeviceInfo| SUB_GROUPS.iter().any(|it| info.has_extension(it));
            return match devices.find(|info| info.version < (2, 1)) {
                Some(old) if !has_them(&old) => Err(CL_INVALID_OPERATION),
                Some(_) => call!(clGetKernelSubGroupInfoKHR(
                    kernel, device, name, input_size, input, size, value, needed
                )),
                None => call!(clGetKernelSubGroupInfo(
                    kernel, device, name, input_size, input, size, value, needed
                )),
            };
        };
        let most = max_group_size(&own.device_info(device)?);
        let input = input.slice(input_size / size_of::<usize>()).unwrap_or_default();
        Answer(size, value, needed).give(match (name, input) {
            (CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, [_, ..]) => number(1_usize),
            (CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, [_, ..]) => {
                number(input.iter().copied().fold(1, usize::saturating_mul))
            }
            (CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[count]) => {
                let mut group = number(if count <= most { [count, 1, 1] } else { [0; 3] });
                group.truncate(if value.is_null() { group.len() } else { size });
                group
            }
            (CL_KERNEL_MAX_NUM_SUB_GROUPS, _) => number(most),
            (CL_KERNEL_COMPILE_NUM_SUB_GROUPS, _) => number(0_usize),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

impl Kernel {
    /// `device` may be null if the program has only one.
    fn device_info(&self, device: Id) -> Result<DeviceInfo> {
        let device = match *self.executable.devices {
            [only] if device == Id::NULL => only,
            _ => device,
        };
        Ok(self.executable.on(device).or(Err(CL_INVALID_DEVICE))?.device().info().clone())
    }

    fn group_info(&self, device: Id, name: u32) -> Result<Vec<u8>> {
        let (device, required) = (self.device_info(device)?, self.signature.required_local_size);
        Ok(match name {
            CL_KERNEL_WORK_GROUP_SIZE => number(max_group_size(&device)),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => number(required.unwrap_or([0; 3])),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
                number(if device.kind == DeviceKind::Gpu { GPU_GROUP_MULTIPLE } else { 1 })
            }
            CL_KERNEL_PRIVATE_MEM_SIZE => number(0_u64),
            CL_KERNEL_LOCAL_MEM_SIZE => {
                let own = u64::from(self.executable.local_bytes(&self.signature.name));
                number(own.saturating_add(self.local_argument_bytes()))
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    fn argument_info(&self, position: usize, name: u32) -> Result<Vec<u8>> {
        let parameter = self.signature.parameters.get(position).ok_or(CL_INVALID_ARG_INDEX)?;
        let qualifiers = || {
            let all = qualifiers(self.executable.bundle.spirv(), &self.signature.name);
            all.ok().and_then(|all| all.into_iter().nth(position)).unwrap_or_default()
        };
        Ok(match name {
            CL_KERNEL_ARG_NAME => text(&parameter.name),
            CL_KERNEL_ARG_TYPE_NAME => text(&parameter.type_name),
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => number(match parameter.kind {
                ParameterKind::Global { .. } | ParameterKind::Image(_) => {
                    CL_KERNEL_ARG_ADDRESS_GLOBAL
                }
                ParameterKind::Constant(_) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                ParameterKind::Local(_) => CL_KERNEL_ARG_ADDRESS_LOCAL,
                _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            }),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => number(match qualifiers().access {
                Some((true, true)) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
                Some((true, _)) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                Some(_) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                None => CL_KERNEL_ARG_ACCESS_NONE,
            }),
            CL_KERNEL_ARG_TYPE_QUALIFIER => {
                let bit = |word| match word {
                    "const" => CL_KERNEL_ARG_TYPE_CONST,
                    "restrict" => CL_KERNEL_ARG_TYPE_RESTRICT,
                    "volatile" => CL_KERNEL_ARG_TYPE_VOLATILE,
                    _ => 0,
                };
                number(qualifiers().words.split(' ').map(bit).map(u64::from).sum::<u64>())
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
