//! The layer on a driver that fails, or that reports another kind of device.

use clspawn_faults::{Disguise, Effect, assert_flat, state, sweep, under_faults};
use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use opencl3::device::{CL_DEVICE_ADDRESS_BITS, CL_DEVICE_EXTENSIONS};
use opencl3::error_codes::{CL_INVALID_OPERATION, ClError};
use opencl3::kernel::{
    CL_KERNEL_MAX_NUM_SUB_GROUPS, Kernel, create_kernels_in_program, get_kernel_sub_group_info,
};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use crate::{CL20, Session, TREE, launch, read};

fn on_faults(body: impl FnOnce()) -> Option<String> {
    under_faults(&[env!("CARGO_BIN_EXE_clspawn-layer")], body)
}

/// Counts a tree in `queue`, as a program that looks at no event does.
fn count(session: &Session, queue: &CommandQueue, program: &Program) -> opencl3::Result<()> {
    let kernels = create_kernels_in_program(program.get())?.into_iter().map(Kernel::new);
    let grow = kernels.collect::<Vec<_>>().swap_remove(0);
    // SAFETY: there is no host pointer, and the write blocks.
    let count = unsafe {
        let mut count =
            Buffer::create(&session.context, CL_MEM_READ_WRITE, 1, std::ptr::null_mut())?;
        queue.enqueue_write_buffer(&mut count, CL_BLOCKING, 0, &[0], &[])?;
        count
    };
    launch(queue, &grow, &count, 3, &[])?;
    queue.finish()?;
    assert_eq!(read(queue, &count)?, 15);
    Ok(())
}

#[test]
fn every_failed_call_is_an_error_code_and_the_queue_goes_on() {
    let printed = on_faults(|| {
        let session = Session::on_pocl();
        let mut built = None;
        let build = || {
            let mut program = Program::create_from_source(&session.context, TREE)?;
            program.build(session.context.devices(), CL20).map(|()| built = Some(program))
        };
        let is_code = |ClError(code)| assert!(code < 0);
        assert!(sweep(Effect::Once, build, is_code).contains("clCreateCommandQueue"));

        let program = built.unwrap();
        let unordered = session.queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).unwrap();
        let work = |queue| count(&session, queue, &program);
        for (queue, effect, expected) in [
            (&session.queue, Effect::Each, "clBuildProgram"),
            (&session.queue, Effect::Once, "clSetUserEventStatus"),
            (&session.queue, Effect::Lost, "clRetainEvent"),
            (&unordered, Effect::Once, "clEnqueueFillBuffer"),
        ] {
            let recovers = |error| {
                is_code(error);
                // It may still have the failure to report.
                let _ = queue.finish();
                if effect != Effect::Each {
                    work(queue).unwrap();
                }
            };
            assert!(sweep(effect, || work(queue), recovers).contains(expected));
        }
    });
    let cause = "kernel `grow` failed: clEnqueueNDRangeKernel failed with CL_OUT_OF_RESOURCES";
    printed.inspect(|it| assert!(it.contains(cause) && !it.contains("panicked"), "{it}"));
}

#[test]
fn ten_thousand_launches_on_eight_threads_leave_memory_flat() {
    on_faults(|| {
        let session = Session::on_pocl();
        let program = session.build(TREE);
        assert_flat(|_| count(&session, &session.queue_with(0).unwrap(), &program).unwrap());
    });
}

#[test]
fn a_failure_keeps_no_queue_or_event_alive() {
    on_faults(|| {
        let session = Session::on_pocl();
        let (stall, count) =
            (Kernel::create(&session.build(TREE), "stall").unwrap(), session.zero());
        let fail =
            || assert!(launch(&session.queue, &stall, &count, 1, &[]).unwrap().wait().is_err());
        fail();
        // The read itself succeeds, and makes an event.
        assert!(read(&session.queue, &count).is_err());
        // No call reports this one.
        fail();
    });
}

#[test]
fn an_opencl_1_2_driver_gets_only_calls_that_it_has() {
    on_faults(|| {
        state().plan.disguise = Disguise::default().version(1, 2).text(CL_DEVICE_EXTENSIONS, "");
        let session = Session::on_pocl();
        assert_ne!(session.device.global_variable_preferred_total_size().unwrap(), 0);
        assert_eq!(session.count(&session.build(TREE), 3), 15);
        let drivers = session.built(session.source("kernel void k() {}"), "");
        let kernel = Kernel::create(&drivers, "k").unwrap();
        let (device, name) = (session.device.id(), CL_KERNEL_MAX_NUM_SUB_GROUPS);
        let answer = get_kernel_sub_group_info(kernel.get(), device, name, 0, std::ptr::null());
        assert_eq!(answer.err(), Some(CL_INVALID_OPERATION));
    });
}

#[test]
fn a_failed_self_test_selects_batched() {
    let printed = on_faults(|| {
        // SAFETY: the process runs only this test, and has loaded no driver yet.
        unsafe { std::env::set_var("CLSPAWN_VERBOSE", "1") };
        state().plan.disguise = Disguise::default().with_stale_reads();
        let session = Session::on_pocl();
        assert_eq!(session.count(&session.build(TREE), 3), 15);
    });
    printed.inspect(|it| assert!(it.contains("batched path"), "{it}"));
}

#[test]
fn a_32_bit_device_is_left_alone_with_the_reason() {
    let printed = on_faults(|| {
        state().plan.disguise = Disguise::default().number(CL_DEVICE_ADDRESS_BITS, 32_u32);
        assert_eq!(Session::on_pocl().device.device_enqueue_capabilities(), Ok(0));
    });
    printed.inspect(|it| assert_eq!(it.matches("32-bit pointers").count(), 1, "{it}"));
}
