//! The native path counts its launches, from SPIR-V and from source.

use clspawn::{Error, Launch, Path, Report};

use crate::{load, native_device};

const KERNELS: &str = "
void grow(global int* out, int depth) {
    atomic_inc(out);
    if (depth) LAUNCH(ndrange_1D(2), ^{ grow(out, depth - 1); });
}
kernel void tree(global int* out) { grow(out, 6); }

kernel void empty(global int* out) {
    void (^count)(void) = ^{ atomic_inc(out); };
    count();
    size_t nothing[2] = {3, out[1]};
    clk_event_t done;
    out[1] = LAUNCH(ndrange_1D(0), count) | LAUNCH(ndrange_2D(nothing), 0, NULL, &done, count);
    LAUNCH(ndrange_1D(10), 1, &done, NULL, count);
    release_event(done);
}

kernel void late_write(volatile global int* out) {
    LAUNCH(ndrange_1D(1), ^{ out[0] = out[1]; });
    for (int i = 0; i < 1000000; i++) out[1]++;
}

kernel void refused(global int* out) {
    LAUNCH(ndrange_1D(1), ^{ out[0] = 1; });
    LAUNCH(ndrange_1D(1), 1, NULL, NULL, ^{ out[1] = 1; });
}

kernel void stuck(global int* out) {
    clk_event_t never = create_user_event();
    LAUNCH(ndrange_1D(1), 1, &never, NULL, ^{ out[0] = 1; });
}";

type Run<'a> = &'a dyn Fn(&str, fn(Launch) -> Launch) -> (clspawn::Result<Report>, Vec<i32>);

/// Calls `test` for each form with a function that runs a kernel and gives its buffer back.
fn in_both_forms(test: impl Fn(Run)) {
    let Some(device) = native_device() else { return };
    let program = load(&device, KERNELS);
    for from_source in [false, true] {
        println!("from source: {from_source}");
        test(&|kernel, options| {
            let out = device.zeros::<i32>(2).unwrap();
            let launch = program.kernel(kernel).unwrap().arg(&out).path(Path::Native);
            (options(launch.opencl_c(from_source)).run(1), out.read().unwrap())
        });
    }
}

#[test]
fn launches_are_counted_afresh_for_each_run_unless_untouched() {
    in_both_forms(|run| {
        for _ in 0..2 {
            let (report, out) = run("tree", |launch| launch);
            assert_eq!((report.unwrap().launches, out[0]), (63, 127));
        }
        let (report, out) = run("tree", |launch| launch.untouched());
        assert_eq!((report.unwrap().launches, out[0]), (0, 127));
    });
}

#[test]
fn an_empty_range_runs_nothing_and_a_child_sees_its_parents_last_write() {
    in_both_forms(|run| {
        let (report, out) = run("empty", |launch| launch);
        assert_eq!((report.unwrap().launches, out), (1, vec![11, 0]));
        assert_eq!(run("late_write", |launch| launch).1, [1_000_000; 2]);
    });
}

#[test]
fn a_launch_that_is_refused_or_never_starts_is_an_error() {
    in_both_forms(|run| {
        let error = run("refused", |launch| launch).0.unwrap_err();
        assert!(
            matches!(error, Error::LaunchesRefused { refused: 1, attempted: 2, .. }),
            "{error}"
        );
        let (report, out) = run("refused", |launch| launch.allow_refused());
        assert_eq!((report.unwrap().refused, out), (1, vec![1, 0]));
        let error = run("stuck", |launch| launch).0.unwrap_err();
        assert!(matches!(error, Error::LaunchesNeverStarted { never_started: 1, .. }), "{error}");
    });
}
