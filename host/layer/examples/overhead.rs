//! What the layer costs a program that needs none of it. Run this with and without `clspawn exec`.
//!
//! A loop of empty launches runs in random turns through the loader, and straight into the driver's
//! own table. That is a yardstick inside each process, whose speeds differ by more than the layer costs.

use std::error::Error;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use cl3::layer::{cl_command_queue, cl_icd_dispatch, cl_kernel};
use clspawn::layer_support::LAYER_ENQUEUE;
use clspawn::opencl3::kernel::Kernel;
use clspawn::opencl3::program::Program;

const LAUNCHES: u32 = 200;
const LENGTH: Duration = Duration::from_secs(4);

/// The seconds for one launch: an argument, an enqueue with an event, and the event's release.
/// `$call!(FUNCTION(..))` makes each call.
macro_rules! time_launches {
    ($call:ident, $queue:expr, $kernel:expr) => {{
        let (queue, kernel): (cl_command_queue, cl_kernel) = ($queue, $kernel);
        let (start, mut event, mut statuses) = (Instant::now(), null_mut(), 0);
        for number in 0..LAUNCHES {
            statuses |= $call!(clSetKernelArg(kernel, 0, 4, (&raw const number).cast()));
            statuses |= $call!(clEnqueueNDRangeKernel(
                queue,
                kernel,
                1,
                null(),
                &1,
                null(),
                0,
                null(),
                &raw mut event
            ));
            statuses |= $call!(clReleaseEvent(event));
        }
        assert_eq!(statuses | $call!(clFinish(queue)), 0, "a call failed");
        start.elapsed().as_secs_f64() / f64::from(LAUNCHES)
    }};
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() -> Result<(), Box<dyn Error>> {
    let device = clspawn::Device::best()?;
    let has_layer = device.info().has_extension(LAYER_ENQUEUE);
    let route = if has_layer { "the loader and the layer" } else { "the loader alone" };
    let (context, queue) = device.to_opencl3()?;
    let program =
        Program::create_and_build_from_source(&context, "kernel void idle(uint n) {}", "")?;
    let kernel = Kernel::create(&program, "idle")?;
    let loader = cl3::load_library().as_ref().map_err(ToString::to_string)?;
    // SAFETY: every OpenCL object starts with its driver's table.
    let driver = unsafe { *queue.get().cast::<&cl_icd_dispatch>() };
    macro_rules! layered {
        ($function:ident $arguments:tt) => {
            loader.$function $arguments.ok_or("a function is missing")?
        };
    }
    macro_rules! direct {
        ($function:ident $arguments:tt) => {{
            let function = driver.$function.ok_or("a function is missing")?;
            // SAFETY: the objects are this driver's, and are alive.
            unsafe { function $arguments }
        }};
    }
    let (mut without, mut with, start) = (Vec::new(), Vec::new(), Instant::now());
    while start.elapsed() < LENGTH {
        // Strict turns would alias with the rhythm of the driver's allocator.
        match fastrand::bool() {
            false => without.push(time_launches!(direct, queue.get(), kernel.get())),
            true => with.push(time_launches!(layered, queue.get(), kernel.get())),
        }
    }
    let (turns, without, with) = (with.len(), median(without), median(with));
    let (microseconds, percent) = (without * 1e6, (with / without - 1.0) * 100.0);
    println!(
        "{device}: {microseconds:.2} us a launch, {percent:+.2}% through {route}, {turns} turns"
    );
    Ok(())
}
