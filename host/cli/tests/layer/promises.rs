//! No launch is lost, memory has a limit, and an endless recursion can be ended.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use opencl3::error_codes::{CL_INVALID_VALUE, CL_OUT_OF_RESOURCES};
use opencl3::kernel::Kernel;

use crate::{Session, TREE, code, launch, read, under_layer};

/// A tree of this depth never ends.
const ENDLESS: u32 = 60;

const FAN: &str = "kernel void grow(global uint* count, uint children) {
    for (uint i = 0; i < children; i++)
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1),
                       ^{ atomic_inc(count); });
}";

/// Launches `source` with `large`, which must fail once `meanwhile` has run, and then with 1.
fn fails_and_goes_on(source: &str, large: u32, meanwhile: impl FnOnce()) {
    let session = Session::on_pocl();
    let (program, count) = (session.build(source), session.zero());
    let grow = Kernel::create(&program, "grow").unwrap();
    launch(&session.queue, &grow, &count, large, &[]).unwrap();
    meanwhile();
    assert_eq!(code(read(&session.queue, &count)), CL_OUT_OF_RESOURCES);
    assert_eq!(session.count(&program, 1), if source == TREE { 3 } else { 1 });
}

#[test]
fn one_item_may_launch_five_million_children() {
    under_layer(&[], || {
        let session = Session::on_pocl();
        assert_eq!(session.count(&session.build(FAN), 5_000_000), 5_000_000);
    });
}

#[test]
fn the_memory_limit_is_an_error_with_both_sizes() {
    let printed =
        under_layer(&["--queue-memory", "1000000"], || fails_and_goes_on(FAN, 5_000_000, || {}));
    let sizes = |it: &str| it.contains("launches need ") && it.contains("and 1000000 are allowed");
    printed.inspect(|it| assert!(sizes(it), "{it}"));
}

#[test]
fn a_deadline_ends_an_endless_recursion() {
    let printed = under_layer(&["--timeout", "0.5"], || fails_and_goes_on(TREE, ENDLESS, || {}));
    printed.inspect(|it| assert!(it.contains("`grow` failed: timed out after 0.5 s"), "{it}"));
}

#[test]
fn a_limit_that_is_no_number_fails_the_launch() {
    let printed = under_layer(&["env", "CLSPAWN_TIMEOUT=soon"], || {
        let session = Session::on_pocl();
        let grow = Kernel::create(&session.build(TREE), "grow").unwrap();
        assert_eq!(code(launch(&session.queue, &grow, &session.zero(), 1, &[])), CL_INVALID_VALUE);
    });
    printed.inspect(|it| assert!(it.contains("`soon` is not a number of seconds"), "{it}"));
}

fn on_ctrl_c(action: usize) {
    // SAFETY: the tests' actions are the default, and a function that only counts.
    unsafe { libc::signal(libc::SIGINT, action) };
}

fn press_ctrl_c() {
    // SAFETY: it takes only a number.
    unsafe { libc::raise(libc::SIGINT) };
}

#[test]
fn ctrl_c_ends_a_program_in_an_endless_recursion() {
    // The shell stands in for the test's own last line.
    let expecting_signal = ["sh", "-c", r#""$0" "$@"; test $? = 130 && echo 1 passed"#];
    under_layer(&expecting_signal, || {
        on_ctrl_c(libc::SIG_DFL);
        let session = Session::on_pocl();
        let (program, count) = (session.build(TREE), session.zero());
        assert_eq!(session.count(&program, 1), 3);
        let grow = Kernel::create(&program, "grow").unwrap();
        launch(&session.queue, &grow, &count, ENDLESS, &[]).unwrap();
        std::thread::spawn(|| {
            std::thread::sleep(Duration::from_millis(100));
            press_ctrl_c();
        });
        session.queue.finish().unwrap();
    });
}

#[test]
fn a_program_that_catches_ctrl_c_loses_its_launch_only_to_a_second_one() {
    static CAUGHT: AtomicU32 = AtomicU32::new(0);
    extern "C" fn count(_: i32) {
        CAUGHT.fetch_add(1, Ordering::Relaxed);
    }
    let printed = under_layer(&[], || {
        // As in Python, the handler is there before the driver adds its own.
        on_ctrl_c(count as *const () as usize);
        let session = Session::on_pocl();
        let (program, total) = (session.build(TREE), session.zero());
        let grow = Kernel::create(&program, "grow").unwrap();
        launch(&session.queue, &grow, &total, 20, &[]).unwrap();
        press_ctrl_c();
        assert_eq!(read(&session.queue, &total), Ok((1 << 21) - 1));

        fails_and_goes_on(TREE, ENDLESS, || (0..2).for_each(|_| press_ctrl_c()));
        assert_eq!(CAUGHT.load(Ordering::Relaxed), 3);
        assert_eq!(session.count(&program, 20), (1 << 21) - 1);
    });
    printed.inspect(|it| assert!(it.contains("`grow` failed: the run was cancelled"), "{it}"));
}
