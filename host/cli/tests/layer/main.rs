//! The loader layer, as a program that knows only OpenCL sees it. Run these through
//! `cargo xtask exec`.

mod devices;
mod faults;
mod launches;
mod programs;
mod promises;

use std::ptr::null_mut;

use clspawn_faults::{is_excused, rerun};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::event::Event;
use opencl3::kernel::{Kernel, create_kernel};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_event, cl_program};

const POCL: &str = "Portable Computing Language";
const CL20: &str = "-cl-std=CL2.0";

/// Counts a binary tree into `*count`.
const TREE: &str = include_str!("tree.cl");

/// Runs the calling test again under `clspawn exec WORDS`, where it does `body`. Returns what
/// that printed; none in the second process.
fn under_layer(words: &[&str], body: impl FnOnce()) -> Option<String> {
    rerun(&[&[env!("CARGO_BIN_EXE_clspawn"), "exec"], words].concat(), body)
}

/// A context with one device and an in-order queue.
struct Session {
    queue: CommandQueue,
    context: Context,
    device: Device,
}

impl Session {
    /// None only where `cargo xtask test` says that `runtime` is not installed.
    fn of_runtime(runtime: &str, platform: &str) -> Option<Self> {
        let platforms = opencl3::platform::get_platforms().unwrap();
        let Some(platform) = platforms.iter().find(|it| it.name().unwrap().contains(platform))
        else {
            assert!(is_excused(runtime), "{runtime} is missing");
            return None;
        };
        let device = Device::new(platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap()[0]);
        let context = Context::from_device(&device).unwrap();
        let queue = CommandQueue::create_default_with_properties(&context, 0, 0).unwrap();
        Some(Self { queue, context, device })
    }

    fn on_pocl() -> Self {
        Self::of_runtime("pocl", POCL).unwrap()
    }

    fn build(&self, source: &str) -> Program {
        Program::create_and_build_from_source(&self.context, source, CL20).unwrap()
    }

    fn queue_with(&self, flags: u64) -> opencl3::Result<CommandQueue> {
        CommandQueue::create_default_with_properties(&self.context, flags, 0)
    }

    fn zero(&self) -> Buffer<u32> {
        let mut zero = 0_u32;
        // SAFETY: the pointer is to one element, which is copied at once.
        unsafe { Buffer::create(&self.context, CL_MEM_COPY_HOST_PTR, 1, (&raw mut zero).cast()) }
            .unwrap()
    }

    /// What `grow(count, depth)` counts.
    fn count(&self, program: &Program, depth: u32) -> u32 {
        self.count_raw(program.get(), depth)
    }

    fn count_raw(&self, program: cl_program, depth: u32) -> u32 {
        let (kernel, count) = (Kernel::new(create_kernel(program, c"grow").unwrap()), self.zero());
        launch(&self.queue, &kernel, &count, depth, &[]).unwrap();
        read(&self.queue, &count).unwrap()
    }
}

fn set<T>(kernel: &Kernel, position: u32, value: &T) -> opencl3::Result<()> {
    // SAFETY: the tests give numbers, and handles that outlive their launches' enqueueing.
    unsafe { kernel.set_arg(position, value) }
}

fn enqueue(queue: &CommandQueue, kernel: &Kernel, waits: &[cl_event]) -> opencl3::Result<Event> {
    // SAFETY: the range has the one dimension that is stated.
    unsafe { queue.enqueue_nd_range_kernel(kernel.get(), 1, null_mut(), &1, null_mut(), waits) }
}

/// Launches one work-item of a kernel that takes a buffer and a number.
fn launch(
    queue: &CommandQueue,
    kernel: &Kernel,
    buffer: &Buffer<u32>,
    number: u32,
    waits: &[cl_event],
) -> opencl3::Result<Event> {
    set(kernel, 0, &buffer.get())?;
    set(kernel, 1, &number)?;
    enqueue(queue, kernel, waits)
}

fn read(queue: &CommandQueue, buffer: &Buffer<u32>) -> opencl3::Result<u32> {
    let mut value = [0];
    // SAFETY: the read blocks, so `value` outlives it.
    unsafe { queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut value, &[]) }?;
    Ok(value[0])
}

/// The error code of a call that must fail.
fn code<T>(result: opencl3::Result<T>) -> i32 {
    result.err().expect("the call succeeded").0
}
