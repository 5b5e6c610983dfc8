//! Fitting into a program: run handles, threads, and objects that other code made.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

use clspawn::opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use clspawn::opencl3::context::Context;
use clspawn::opencl3::memory::{self, CL_MEM_READ_WRITE, ClMem};
use clspawn::{Device, Error, Path, Progress};

use crate::load;

/// A chain of `links` launches; the largest number takes minutes.
const CHAIN: &str = "
void link(global uint* count, uint links) {
    ++*count;
    if (links) LAUNCH(ndrange_1D(1), ^{ link(count, links - 1); });
}
kernel void chain(global uint* count, uint links) { link(count, links); }";

#[test]
fn types_can_be_sent_and_shared() {
    use clspawn::*;
    fn check<T: Send + Sync>() {}
    check::<(Device, Program, Buffer<u32>, BufferSet<u32>, Image, Sampler, Bundle)>();
    check::<(Launch, Argument, Prepared, Run, Report, Error)>();
}

#[test]
fn a_run_can_be_followed_cancelled_and_dropped() {
    let device = Device::best().unwrap();
    let (program, mut count) = (load(&device, CHAIN), device.zeros::<u32>(1).unwrap());
    let endless = program.kernel("chain").unwrap().arg(&count).arg(u32::MAX);
    let run = endless.start(1).unwrap();
    while run.progress().launches == 0 {
        assert!(!run.is_finished());
        std::thread::yield_now();
    }
    run.cancel();
    assert!(matches!(run.wait(), Err(Error::Cancelled)));
    drop(endless.start(1).unwrap());

    let enough = AtomicBool::new(false);
    let watch = |progress: Progress| enough.store(progress.launches > 1000, Ordering::Relaxed);
    let stopped = endless.on_progress(&watch).cancel_on(&enough).run(1);
    assert!(matches!(stopped, Err(Error::Cancelled)));

    count.write(&[0]).unwrap();
    let launch = program.kernel("chain").unwrap().arg(&count);
    assert!(matches!(launch.start(1), Err(Error::ArgumentCount { .. })));
    let run = launch.arg(99_u32).start(1).unwrap().detach();
    drop(program);
    while !run.is_finished() {
        std::thread::yield_now();
    }
    assert_eq!(run.progress().launches, 99);
    assert_ne!(run.wait().unwrap().path, Path::Native);
    assert_eq!(count.read().unwrap(), [100]);
}

#[test]
fn opencl3_objects_are_shared_both_ways() {
    let (context, queue) = Device::best().unwrap().to_opencl3().unwrap();
    // SAFETY: no host memory is given.
    let theirs =
        unsafe { memory::Buffer::<u32>::create(&context, CL_MEM_READ_WRITE, 1, null_mut()) };
    let mut theirs = theirs.unwrap();
    // SAFETY: the driver copies the pattern at once. The launch must wait for the fill by itself.
    unsafe { queue.enqueue_fill_buffer(&mut theirs, &[1000], 0, 4, &[]) }.unwrap();

    let device = Device::adopt(&queue).unwrap();
    assert_eq!(device.index(), Device::best().unwrap().index());
    let count = device.adopt_buffer(&theirs).unwrap();
    load(&device, CHAIN).kernel("chain").unwrap().arg(&count).arg(9_u32).run(1).unwrap();
    let handed_out = count.to_opencl3().unwrap();
    assert_eq!(handed_out.get(), theirs.get());

    let stranger = Device::best().unwrap().adopt_buffer(&theirs).unwrap_err();
    assert!(stranger.to_string().contains("another context"), "{stranger}");
    let elsewhere = Context::from_device(&context.default_device().into()).unwrap();
    let unordered =
        CommandQueue::create_default(&elsewhere, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    assert!(matches!(Device::adopt(&unordered.unwrap()), Err(Error::Foreign(_))));

    drop((device, count, theirs));
    let mut seen = [0];
    // SAFETY: the read blocks, so `seen` outlives it.
    unsafe { queue.enqueue_read_buffer(&handed_out, 1, 0, &mut seen, &[]) }.unwrap();
    assert_eq!(seen, [1010]);
}
