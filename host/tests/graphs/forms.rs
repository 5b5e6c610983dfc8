//! How launches reach the driver: as bare kernels, through a window, and side by side.

use std::sync::LazyLock;

use clspawn::{Bundle, Compiler, Device, DeviceKind, Graph, Launch, Program, Range, Stream};

static BUNDLE: LazyLock<Bundle> =
    LazyLock::new(|| Compiler::new().bundle_text("forms.cl", include_str!("forms.cl")).unwrap().0);

fn programs() -> impl Iterator<Item = Program> {
    Device::all().unwrap().into_iter().map(|device| Program::load(&device, &BUNDLE).unwrap())
}

#[test]
fn work_item_functions_answer_as_in_a_single_launch() {
    type Case = (Range, fn(Launch) -> Launch);
    let cases: [Case; 4] = [
        (256.into(), |launch| launch),
        (256.into(), |launch| launch.offset(9)),
        ([5, 7].into(), |launch| launch.offset([2, 3])),
        ([4, 1, 8].into(), |launch| launch),
    ];
    for program in programs() {
        let device = program.device();
        let [single, recorded, queued] = [(); 3].map(|()| device.zeros::<u32>(256).unwrap());
        let (mut graph, mut stream) = (Graph::new(device).unwrap(), Stream::new(device).unwrap());
        for (range, set) in cases {
            let launch = |words| set(program.kernel("ask_range").unwrap().arg(words));
            launch(&single).run(range).unwrap();
            graph.add(&launch(&recorded), range).unwrap();
            stream.submit(&launch(&queued), range).unwrap();
        }
        graph.run().unwrap();
        let [single, recorded, queued] = [single, recorded, queued].map(|b| b.read().unwrap());
        assert!(single == recorded && single == queued, "{device}");
    }
}

#[test]
fn a_graph_takes_sets() {
    for program in programs() {
        let device = program.device();
        let set = device.buffer_set(&[vec![1_u32], vec![2, 3]]).unwrap();
        let mut graph = Graph::new(device).unwrap();
        let launch = program.kernel("raise_members").unwrap().arg(&set).arg(1_u32);
        let step = graph.repeat(20, |graph| graph.add(&launch, 2)).unwrap();
        graph.run().unwrap();
        graph.set(step, "term", 5_u32).unwrap();
        graph.fuse(true);
        assert_eq!(graph.run().unwrap().submissions, 20);
        assert_eq!([0, 1].map(|member| set.read(member).unwrap()[0]), [121, 122], "{device}");
    }
}

#[test]
fn a_stream_never_gets_far_ahead_of_the_device() {
    for program in programs() {
        let (device, kernel) = (program.device(), program.kernel("await_flag").unwrap());
        let [flag, seen] = [(); 2].map(|()| device.zeros::<u32>(1).unwrap());
        let mut stream = Stream::new(device).unwrap();
        let mut submit = |count, polls: u64| {
            let launch = kernel.clone().arg(&flag).arg(&seen).arg(polls);
            (0..count).for_each(|_| stream.submit(&launch, 1).unwrap());
            stream.completion().unwrap()
        };
        // Quick launches open the window wide, and a slow one then holds it up.
        submit(if device.info().kind == DeviceKind::Other { 1 } else { 3000 }, 0);
        let slow = submit(1, if device.info().kind == DeviceKind::Cpu { 1 << 28 } else { 1 << 12 });
        submit(1100, 0);
        assert!(slow.is_reached().unwrap(), "{device}");
    }
}

/// The first launch sees the flag only if the second runs before it has ended.
#[test]
fn independent_launches_run_at_the_same_time_unless_they_are_ordered() {
    // A simulator runs one kernel at a time, and Intel's CPU runtime wakes a second thread only
    // now and then. The model checks their queues.
    let is_concurrent = |device: &Device| match device.info().kind {
        DeviceKind::Cpu => !device.platform_name().contains("Intel"),
        kind => kind == DeviceKind::Gpu,
    };
    let programs = Vec::from_iter(programs().filter(|program| is_concurrent(program.device())));
    assert!(!programs.is_empty(), "no runtime runs two kernels at once");
    for program in programs {
        let (device, kernel) = (program.device(), |name| program.kernel(name).unwrap());
        let [mut flag, seen, other] = [(); 3].map(|()| device.zeros::<u32>(1).unwrap());
        let address = device.zeros::<u64>(1).unwrap();
        kernel("locate").arg(&flag).arg(&address).run(1).unwrap();
        // Some seconds.
        let polls: u64 = if device.info().kind == DeviceKind::Cpu { 1 << 35 } else { 1 << 24 };

        let mut graph = Graph::new(device).unwrap();
        let first = graph.add(&kernel("await_flag").arg(&flag).arg(&seen).arg(polls), 1).unwrap();
        let raise = kernel("raise_flag").arg(&other).arg(address.read().unwrap()[0]);
        let second = graph.add(&raise, 1).unwrap();
        graph.overlap(true);
        assert_eq!((graph.run().unwrap().overlapped, seen.read().unwrap()[0]), (1, 1), "{device}");

        flag.write(&[0]).unwrap();
        graph.set(first, "polls", polls >> 12).unwrap();
        graph.order(first, second).unwrap();
        assert_eq!((graph.run().unwrap().overlapped, seen.read().unwrap()[0]), (0, 0), "{device}");
        assert_eq!(flag.read().unwrap(), [1]);
    }
}
