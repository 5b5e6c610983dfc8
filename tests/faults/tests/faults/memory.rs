//! Memory stays flat over many runs and many threads.

use clspawn::Path;
use clspawn_faults::{assert_flat, under_faults};

use crate::{grow, on_intel, on_pocl};

#[test]
fn ten_thousand_runs_on_eight_threads_leave_memory_flat() {
    under_faults(&[], || {
        let (program, paths) = (on_pocl(), [Path::Persistent, Path::Batched]);
        assert_flat(|thread| drop(grow(&program, paths[thread % 2]).unwrap()));
    });
}

#[test]
fn ten_thousand_native_runs_on_eight_threads_leave_memory_flat() {
    under_faults(&[], || {
        let Some(program) = on_intel() else { return };
        assert_flat(|_| drop(grow(&program, Path::Native).unwrap()));
    });
}
