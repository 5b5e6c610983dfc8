//! An OpenCL loader layer that gives device enqueue to unmodified programs.
//!
//! The program's queues, programs and events stay the driver's own objects, and this crate keeps
//! what it adds to them in registries. Only kernels that it runs itself are its own
//! objects. It runs them through the `clspawn` library, in a queue of its own.
//!
//! The shared object is the `clspawn-layer` target of `clspawn-cli`, so that one `cargo install`
//! brings both.

#![allow(clippy::too_many_arguments, reason = "the signatures are OpenCL's")]

#[macro_use]
mod driver;

mod boundary;
mod device;
mod event;
mod exit;
mod failure;
mod interrupt;
mod kernel;
mod lanes;
mod launch;
mod program;
mod queue;
mod registry;
mod settings;

use std::sync::OnceLock;

use cl3::layer::{
    CL_INVALID_VALUE, CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100, CL_LAYER_NAME,
    cl_icd_dispatch,
};

use crate::boundary::{Answer, Id, In, Out, guard, number, text};
use crate::driver::{ENTRIES, Table};

/// The loader's first question to a layer.
#[unsafe(export_name = "clGetLayerInfo")]
extern "C" fn get_layer_info(name: u32, size: usize, value: Out<u8>, needed: Out<usize>) -> i32 {
    guard(|| {
        Answer(size, value, needed).give(match name {
            CL_LAYER_API_VERSION => number(CL_LAYER_API_VERSION_100),
            CL_LAYER_NAME => text(concat!("clspawn ", env!("CARGO_PKG_VERSION"))),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

/// Takes the table of what lies below the layer, and gives the layer's own.
#[unsafe(export_name = "clInitLayer")]
extern "C" fn init_layer(
    entries: u32,
    below: In<usize>,
    own_entries: Out<u32>,
    own: Out<*const cl_icd_dispatch>,
) -> i32 {
    static HOOKS: OnceLock<Table> = OnceLock::new();
    guard(|| {
        let below = below.slice(ENTRIES.min(entries as usize)).ok_or(CL_INVALID_VALUE)?;
        if own_entries.is_null() || own.is_null() {
            return Err(CL_INVALID_VALUE);
        }
        driver::set(below);
        own_entries.set(below.len() as u32);
        own.set(HOOKS.get_or_init(hooks).functions());
        Ok(())
    })
}

/// The same in version 1.0.1 of the interface, without which ocl-icd 2.3.5 rejects a layer. No
/// property is defined yet.
#[unsafe(export_name = "clInitLayerWithProperties")]
extern "C" fn init_layer_with_properties(
    entries: u32,
    below: In<usize>,
    own_entries: Out<u32>,
    own: Out<*const cl_icd_dispatch>,
    _properties: In<u64>,
) -> i32 {
    init_layer(entries, below, own_entries, own)
}

/// The loader is about to unload the drivers.
#[unsafe(export_name = "clDeinitLayer")]
extern "C" fn deinit_layer() -> i32 {
    exit::stop_threads();
    0
}

/// The functions that the layer looks at. The loader sends all others straight past it.
fn hooks() -> Table {
    let mut table = Table::EMPTY;
    macro_rules! hook {
        ($($entry:ident => $function:path,)*) => {$(
            table.set(std::mem::offset_of!(cl_icd_dispatch, $entry), $function as *const ());
        )*};
    }
    hook! {
        clGetDeviceInfo => device::get_info,
        clGetExtensionFunctionAddressForPlatform => extension_function,
        clCreateCommandQueue => queue::create_with_flags,
        clCreateCommandQueueWithProperties => queue::create,
        clSetDefaultDeviceCommandQueue => queue::set_default,
        clRetainCommandQueue => queue::retain,
        clReleaseCommandQueue => queue::release,
        clGetCommandQueueInfo => queue::get_info,
        clCreateProgramWithSource => program::create_with_source,
        clCreateProgramWithIL => program::create_with_il,
        clCreateProgramWithBinary => program::create_with_binary,
        clRetainProgram => program::retain,
        clReleaseProgram => program::release,
        clBuildProgram => program::build,
        clCompileProgram => program::compile,
        clLinkProgram => program::link,
        clGetProgramInfo => program::get_info,
        clGetProgramBuildInfo => program::get_build_info,
        clCreateKernel => kernel::create,
        clCreateKernelsInProgram => kernel::create_all,
        clCloneKernel => kernel::clone,
        clRetainKernel => kernel::retain,
        clReleaseKernel => kernel::release,
        clSetKernelArg => kernel::set_argument,
        clSetKernelArgSVMPointer => kernel::set_pointer,
        clSetKernelExecInfo => kernel::set_exec_info,
        clGetKernelInfo => kernel::get_info,
        clGetKernelArgInfo => kernel::get_argument_info,
        clGetKernelWorkGroupInfo => kernel::get_group_info,
        clGetKernelSubGroupInfo => kernel::get_sub_group_info,
        clEnqueueNDRangeKernel => launch::enqueue_range,
        clEnqueueTask => launch::enqueue_task,
        clFinish => failure::finish,
        clEnqueueReadBuffer => failure::read_buffer,
        clEnqueueMapBuffer => failure::map_buffer,
        clRetainEvent => event::retain,
        clReleaseEvent => event::release,
        clWaitForEvents => event::wait,
        clGetEventInfo => event::get_info,
        clGetEventProfilingInfo => event::get_profiling_info,
    }
    table
}

/// A program calls these addresses without the loader, so they must be the layer's too.
extern "C" fn extension_function(platform: Id, name: In<u8>) -> Id {
    boundary::guard_creation(Out::NULL, || {
        let own = match name.text().as_str() {
            "clCreateProgramWithILKHR" => Some(program::create_with_il as *const ()),
            "clCreateCommandQueueWithPropertiesKHR" => Some(queue::create as *const ()),
            "clGetKernelSubGroupInfoKHR" => Some(kernel::get_sub_group_info as *const ()),
            _ => None,
        };
        Ok(match own.filter(|_| device::serves_platform(platform)) {
            Some(own) => Id::of(own),
            None => Id::of(driver!(clGetExtensionFunctionAddressForPlatform(platform, name))),
        })
    })
}
