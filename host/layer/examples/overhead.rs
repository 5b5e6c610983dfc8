//! What the layer costs a program that needs none of it. Run this through `clspawn exec`.
//!
//! A loop of empty launches runs in turns through the loader and the layer, and straight into the
//! driver's own table. The difference includes the loader's share, so it is an upper bound.

use std::error::Error;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use cl3::layer::{cl_command_queue, cl_icd_dispatch, cl_kernel};
use clspawn::layer_support::LAYER_ENQUEUE;
use clspawn::opencl3::kernel::Kernel;
use clspawn::opencl3::program::Program;

const LAUNCHES: u32 = 500;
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
    if !device.info().has_extension(LAYER_ENQUEUE) {
        return Err(format!("the layer does not serve {device}: use `clspawn exec`").into());
    }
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
    let (mut times, mut ratios) = (Vec::new(), Vec::new());
    let start = Instant::now();
    while start.elapsed() < LENGTH {
        let before = time_launches!(direct, queue.get(), kernel.get());
        let with = time_launches!(layered, queue.get(), kernel.get());
        let without = (before + time_launches!(direct, queue.get(), kernel.get())) / 2.0;
        times.push(without);
        ratios.push(with / without);
    }
    let (microseconds, percent) = (median(times) * 1e6, (median(ratios) - 1.0) * 100.0);
    println!("{device}: {microseconds:.2} us a launch, and {percent:+.2}% through the layer");
    Ok(())
}
