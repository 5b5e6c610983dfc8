//! The driver's own device enqueue on the untouched source, with none of clspawn in the way.

use std::path::Path;
use std::time::Instant;
use std::{fs, ptr};

use anyhow::{Result, anyhow};
use clspawn_cl_sources::workloads::{Argument, Choice, Job};
use opencl3::command_queue::{
    CL_QUEUE_ON_DEVICE, CL_QUEUE_ON_DEVICE_DEFAULT, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
    CommandQueue,
};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

/// The median time of up to `repeat` checked runs, after one to warm up. The sources are in the
/// current folder.
pub fn time(device: &Device, choice: &Choice, repeat: u32) -> Result<f64> {
    let job = choice.job()?;
    let context = Context::from_device(device)?;
    let queue = CommandQueue::create_default_with_properties(&context, 0, 0)?;
    let on_device =
        CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let size = u32::try_from(device.queue_on_device_max_size()?).unwrap_or(u32::MAX);
    let _device_queue = CommandQueue::create_default_with_properties(&context, on_device, size)?;

    let source = fs::read_to_string(Path::new(choice.workload.name).with_extension("cl"))?;
    let program = Program::create_and_build_from_source(&context, &source, "-cl-std=CL2.0 -I .")
        .map_err(|log| anyhow!(log))?;
    let kernel = Kernel::create(&program, job.kernel)?;

    run(&context, &queue, &kernel, &job)?;
    let mut times = Vec::new();
    while times.len() < repeat as usize && times.iter().sum::<f64>() < 1.0 {
        times.push(run(&context, &queue, &kernel, &job)?);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

fn run(context: &Context, queue: &CommandQueue, kernel: &Kernel, job: &Job) -> Result<f64> {
    let mut buffers = Vec::new();
    for (index, (_, argument)) in (0..).zip(&job.arguments) {
        // SAFETY: a job's arguments have the types of its kernel's, and the driver copies `words`,
        // whose length it is given, before it returns.
        unsafe {
            match argument {
                Argument::Uint(value) => kernel.set_arg(index, value)?,
                Argument::Double(value) => kernel.set_arg(index, value)?,
                Argument::Buffer { initial, .. } => {
                    let mut words = initial.clone();
                    let (count, data) = (words.len(), words.as_mut_ptr().cast());
                    let buffer = Buffer::<u32>::create(context, CL_MEM_COPY_HOST_PTR, count, data)?;
                    kernel.set_arg(index, &buffer.get())?;
                    buffers.push((buffer, words));
                }
            }
        }
    }

    let start = Instant::now();
    // SAFETY: every argument is set, and the buffers outlive the run.
    unsafe {
        queue.enqueue_nd_range_kernel(
            kernel.get(),
            1,
            ptr::null(),
            &job.items,
            ptr::null(),
            &[],
        )?;
    }
    queue.finish()?;
    let seconds = start.elapsed().as_secs_f64();

    let mut results = Vec::new();
    for (buffer, mut words) in buffers {
        // SAFETY: `words` is as long as the buffer, and the read blocks.
        unsafe { queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut words, &[])? };
        results.push(words);
    }
    job.check(&results)?;
    Ok(seconds)
}
