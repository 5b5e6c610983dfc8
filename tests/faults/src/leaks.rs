//! Checks that nothing is left behind.

use std::time::Duration;

use crate::{Live, state};

const THREADS: usize = 8;
const RUNS: usize = 10_000;
/// Less than the smallest allocation for each run.
const HEAP_SLACK: usize = 16 * RUNS;

/// Another thread may let go of its objects just after its result has been seen.
pub(crate) fn assert_live(expected: &Live) {
    let mut waits = 0..3000;
    while state().live() != *expected && waits.next().is_some() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let live = state().live();
    assert_eq!(&live, expected);
}

/// Calls `work` 10,000 times from 8 threads, with the thread's number. That must leave no more
/// objects, buffer bytes or heap in use than there were before.
pub fn assert_flat(work: impl Fn(usize) + Sync) {
    let run = |runs: usize| {
        std::thread::scope(|scope| {
            for (thread, work) in std::iter::repeat_n(&work, THREADS).enumerate() {
                scope.spawn(move || (0..runs / THREADS).for_each(|_| work(thread)));
            }
        });
    };
    run(RUNS / 25);
    std::thread::sleep(Duration::from_millis(100));
    let (live, before) = (state().live(), heap_bytes());
    run(RUNS);
    assert_live(&live);
    let after = heap_bytes();
    assert!(after < before + HEAP_SLACK, "the heap grew from {before} to {after} bytes");
}

/// What the program and the drivers hold.
fn heap_bytes() -> usize {
    // SAFETY: it only reads the allocator's counters.
    let heap = unsafe { libc::mallinfo2() };
    heap.uordblks + heap.hblkhd
}
