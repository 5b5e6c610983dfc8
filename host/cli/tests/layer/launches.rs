//! Launches behave like those of any other kernel.

use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE};
use opencl3::error_codes::*;
use opencl3::event::{
    CL_COMMAND_NDRANGE_KERNEL, CL_COMPLETE, Event, create_user_event, set_user_event_status,
};
use opencl3::kernel::Kernel;
use opencl3::svm::SvmVec;

use crate::{Session, TREE, code, enqueue, launch, read, set, under_layer};

fn gate(session: &Session) -> Event {
    Event::new(create_user_event(session.context.get()).unwrap())
}

fn status(event: &Event) -> i32 {
    event.command_execution_status().unwrap().0
}

#[test]
fn a_launch_waits_its_turn_and_completes_with_its_descendants() {
    under_layer(&[], || {
        let session = Session::on_pocl();
        let queue = session.queue_with(CL_QUEUE_PROFILING_ENABLE).unwrap();
        let program = session.build(TREE);
        let plain = session
            .built(session.source("kernel void times(global uint* p, uint n) { *p *= n; }"), "");
        let [grow, times] = [(&program, "grow"), (&plain, "times")]
            .map(|(program, name)| Kernel::create(program, name).unwrap());
        assert_eq!(code(enqueue(&queue, &grow, &[])), CL_INVALID_KERNEL_ARGS);

        let (count, gate) = (session.zero(), gate(&session));
        let first = launch(&queue, &grow, &count, 10, &[gate.get()]).unwrap();
        launch(&queue, &times, &count, 2, &[]).unwrap();
        let last = launch(&queue, &grow, &count, 1, &[]).unwrap();
        // A launch keeps the arguments that it was enqueued with, and all that it needs.
        launch(&queue, &grow, &session.zero(), 5, &[]).unwrap();
        drop((grow, program));
        assert!(status(&first) > CL_COMPLETE && status(&last) > CL_COMPLETE);
        assert_eq!(read(&session.queue, &session.zero()), Ok(0));

        set_user_event_status(gate.get(), CL_COMPLETE).unwrap();
        last.wait().unwrap();
        assert_eq!(read(&session.queue, &count), Ok(2047 * 2 + 3));
        assert_eq!(first.command_type().unwrap().0, CL_COMMAND_NDRANGE_KERNEL);
        let times = [
            first.profiling_command_queued(),
            first.profiling_command_submit(),
            first.profiling_command_start().map(|start| start + 1),
            first.profiling_command_end(),
            first.profiling_command_complete(),
            last.profiling_command_start(),
        ];
        assert!(times.map(Result::unwrap).is_sorted());
        queue.finish().unwrap();
    });
}

#[test]
fn launches_pass_each_other_where_the_queues_allow_it() {
    under_layer(&[], || {
        let session = Session::on_pocl();
        let program = session.build(TREE);
        let grow = Kernel::create(&program, "grow").unwrap();
        let unordered = session.queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).unwrap();
        let (gate, [held, free]) = (gate(&session), [(); 2].map(|()| session.zero()));
        let waiting = launch(&unordered, &grow, &held, 2, &[gate.get()]).unwrap();
        launch(&unordered, &grow, &free, 3, &[]).unwrap().wait().unwrap();
        assert_eq!(read(&session.queue, &free), Ok(15));
        assert!(status(&waiting) > CL_COMPLETE);
        set_user_event_status(gate.get(), CL_COMPLETE).unwrap();
        unordered.finish().unwrap();
        assert_eq!(read(&session.queue, &held), Ok(7));

        let total = session.zero();
        std::thread::scope(|scope| {
            for kernel in [(); 4].map(|()| Kernel::create(&program, "grow").unwrap()) {
                let (queue, total) = (&session.queue, &total);
                scope.spawn(move || {
                    (0..50).for_each(|_| drop(launch(queue, &kernel, total, 2, &[])))
                });
            }
        });
        assert_eq!(read(&session.queue, &total), Ok(4 * 50 * 7));
    });
}

#[test]
fn a_failed_launch_is_an_error_with_a_cause_and_the_context_goes_on() {
    let printed = under_layer(&[], || {
        let session = Session::on_pocl();
        let (program, count) = (session.build(TREE), session.zero());
        let stall = Kernel::create(&program, "stall").unwrap();
        let event = launch(&session.queue, &stall, &count, 1, &[]).unwrap();
        assert_eq!(code(session.queue.finish()), CL_OUT_OF_RESOURCES);
        assert!(status(&event) < 0 && event.wait().is_err());
        launch(&session.queue, &stall, &count, 1, &[]).unwrap();
        assert_eq!(code(read(&session.queue, &count)), CL_OUT_OF_RESOURCES);

        let (grow, failing) = (Kernel::create(&program, "grow").unwrap(), gate(&session));
        let skipped = launch(&session.queue, &grow, &count, 1, &[failing.get()]).unwrap();
        set_user_event_status(failing.get(), -1).unwrap();
        assert!(skipped.wait().is_err());
        let queue = session.queue_with(0).unwrap();
        launch(&queue, &grow, &count, 2, &[]).unwrap();
        assert_eq!(read(&queue, &count), Ok(7));
    });
    printed.inspect(|it| assert!(it.contains("clspawn: kernel `stall` failed: deadlock"), "{it}"));
}

#[test]
fn a_program_may_end_with_launches_under_way() {
    let printed = under_layer(&[], || {
        let session = Session::on_pocl();
        let (program, count, never) = (session.build(TREE), session.zero(), gate(&session));
        assert_eq!(session.count(&program, 1), 3);
        let (grow, other) = (Kernel::create(&program, "grow").unwrap(), session.queue_with(0));
        launch(&session.queue, &grow, &count, 60, &[]).unwrap();
        launch(other.as_ref().unwrap(), &grow, &count, 1, &[never.get()]).unwrap();
        // A driver may wait for a queue that is released.
        std::mem::forget((session, other));
    });
    printed.inspect(|it| assert!(!it.contains("clspawn:"), "{it}"));
}

#[test]
fn ranges_and_every_kind_of_pointer_reach_the_kernel() {
    under_layer(&[], || {
        let session = Session::on_pocl();
        let source = "kernel void sum(global uint* out, global uint* absent, local uint* scratch) {
            scratch[get_local_linear_id()] = get_global_id(0) * get_global_id(1);
            barrier(CLK_LOCAL_MEM_FENCE);
            uint last = scratch[get_local_size(0) * get_local_size(1) - 1];
            if (!absent && get_local_linear_id() == 0)
                enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1),
                               ^{ atomic_add(out + 1, last); });
        }";
        let kernel = Kernel::create(&session.build(source), "sum").unwrap();
        let mut shared = SvmVec::<u32>::allocate(&session.context, 3).unwrap();
        let queue = &session.queue;
        assert_eq!(code(set(&kernel, 3, &0)), CL_INVALID_ARG_INDEX);
        assert_eq!(code(set(&kernel, 0, &0_u32)), CL_INVALID_ARG_SIZE);
        assert_eq!(code(set(&kernel, 2, &0)), CL_INVALID_ARG_VALUE);
        set(&kernel, 1, &0_usize).unwrap();
        // SAFETY: the shared memory outlives the launch and is the host's own on a CPU, and
        // each range has the two dimensions that are stated.
        unsafe {
            shared.fill(0);
            kernel.set_arg_svm_pointer(0, shared[1..].as_ptr().cast()).unwrap();
            kernel.set_arg_local_buffer(2, 16).unwrap();
            let enqueue = |[offset, global, local]: [[usize; 2]; 3]| {
                queue.enqueue_nd_range_kernel(
                    kernel.get(),
                    2,
                    offset.as_ptr(),
                    global.as_ptr(),
                    local.as_ptr(),
                    &[],
                )
            };
            for (range, expected) in [
                ([[0, 0], [3, 2], [1 << 20, 1]], CL_INVALID_WORK_GROUP_SIZE),
                ([[0, usize::MAX], [3, 2], [2, 2]], CL_INVALID_GLOBAL_OFFSET),
                ([[0, 0], [1 << 32, 1 << 32], [2, 2]], CL_INVALID_GLOBAL_WORK_SIZE),
            ] {
                assert_eq!(code(enqueue(range)), expected);
            }
            enqueue([[0, 0], [0, 2], [2, 2]]).unwrap().wait().unwrap();
            enqueue([[10, 100], [3, 2], [2, 2]]).unwrap().wait().unwrap();
            enqueue([[0, 0], [1 << 32, 2], [2, 2]]).unwrap();
            assert_eq!(code(queue.finish()), CL_OUT_OF_RESOURCES);
        }
        assert_eq!(*shared, [0, 0, 11 * 101 + 12 * 101]);
    });
}
