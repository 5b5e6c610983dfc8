//! Endless recursions on the fallback paths.

use std::time::{Duration, Instant};

use clspawn::{Error, Launch, Path, Run};

use crate::{Shape, Target, targets};

const SHAPES: [Shape; 5] = [Shape::Chain, Shape::Tree, Shape::Wide, Shape::Loop, Shape::Events];
const DEADLINE: Duration = Duration::from_millis(150);

impl Target {
    /// A simulator can take longer than the promised second over a single round.
    fn assert_prompt(&self, late: Duration) {
        let allowed = Duration::from_secs(if self.is_simulator() { 10 } else { 1 });
        assert!(late < allowed, "it ended {late:?} late");
    }

    fn assert_times_out(&self, launch: Launch, deadline: Duration) {
        let start = Instant::now();
        let error = launch.timeout(deadline).run(1).unwrap_err();
        assert!(matches!(error, Error::Timeout { still_running: false, .. }), "{error}");
        self.assert_prompt(start.elapsed() - deadline);
    }

    fn assert_cancels(&self, run: Run) {
        let start = Instant::now();
        run.cancel();
        let error = run.wait().unwrap_err();
        self.assert_prompt(start.elapsed());
        assert!(matches!(error, Error::Cancelled), "{error}");
    }

    /// On a GPU, a tree with no bottom would reach the memory limit before the deadline.
    fn endless(&self, shape: Shape) -> Launch<'_> {
        self.launch(shape, if matches!(shape, Shape::Tree) { 64 } else { u32::MAX })
    }

    /// Returns once the run has had time to reach its full pace.
    fn start_endless(&self, shape: Shape) -> Run<'_> {
        let (run, start) = (self.endless(shape).start(1).unwrap(), Instant::now());
        while run.progress().seconds < DEADLINE.as_secs_f64() {
            assert!(!run.is_finished() && start.elapsed().as_secs() < 60, "it makes no progress");
            std::thread::sleep(Duration::from_millis(5));
        }
        run
    }
}

#[test]
fn every_shape_ends_at_its_deadline_and_on_cancellation() {
    for target in targets().iter() {
        for shape in SHAPES {
            target.assert_usable(shape);
            target.assert_times_out(target.endless(shape), DEADLINE);
            target.assert_usable(shape);
            target.assert_cancels(target.start_endless(shape));
            target.assert_usable(shape);
        }
    }
}

#[test]
fn a_run_that_waits_behind_an_endless_one_can_end_too() {
    for target in targets().iter() {
        let first = target.start_endless(Shape::Chain);
        target.assert_times_out(target.launch(Shape::Chain, 1), DEADLINE);
        target.assert_cancels(target.launch(Shape::Chain, 1).start(1).unwrap());
        target.assert_cancels(first);
    }
}

/// `heavy` of `kernels.cl`, on one path of each real device.
fn assert_heavy_times_out(light: u32, steps: u32, items: u32) {
    for target in targets().iter().filter(|it| !it.is_simulator() && it.path == Path::Batched) {
        let words = target.program.device().zeros::<u32>(items as usize).unwrap();
        let heavy = target.program.kernel("heavy").unwrap().path(target.path).arg(&words);
        // This builds the kernel, which a deadline does not count.
        let built = heavy.clone().arg(u32::MAX).arg(0_u32).arg(1_u32).timeout(Duration::ZERO);
        assert!(matches!(built.run(1), Err(Error::Timeout { .. })));
        target.assert_times_out(heavy.arg(light).arg(steps).arg(items), 3 * DEADLINE);
    }
}

#[test]
fn heavy_items_from_the_start_do_not_delay_the_end() {
    assert_heavy_times_out(0, 10_000_000, 1);
}

/// By then the budget is good for minutes of the heavy ones.
#[test]
fn heavy_items_after_many_light_ones_do_not_delay_the_end() {
    assert_heavy_times_out(300_000, 200_000, 1);
}

#[test]
fn a_wide_launch_of_heavy_items_does_not_delay_the_end() {
    assert_heavy_times_out(1, 500_000, 100_000);
}
