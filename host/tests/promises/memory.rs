//! The limit on the queues.

use clspawn::Error;

use crate::{Shape, targets};

#[test]
fn at_the_limit_the_error_gives_the_size_needed_and_allowed() {
    const CHILDREN: u32 = 2500;
    const LIMIT: u64 = 20_000;
    for target in targets().iter() {
        let launch = target.launch(Shape::Loop, CHILDREN);
        let error = launch.clone().queue_memory_limit(LIMIT).run(1).unwrap_err();
        let Error::QueueMemory { needed, allowed: LIMIT } = error else { panic!("{error}") };
        assert!(needed > LIMIT, "{error}");
        target.assert_usable(Shape::Loop);

        let report = launch.initial_queue_memory(0).queue_memory_limit(50 * LIMIT).run(1).unwrap();
        assert_eq!(report.launches, u64::from(CHILDREN));
        assert!(report.scheduler.unwrap().growths > 0);
    }
}
