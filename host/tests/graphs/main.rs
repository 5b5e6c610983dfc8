//! Graphs and streams on every device. Run these through `cargo xtask exec`.

mod forms;
#[path = "../../examples/long_chain.rs"]
mod long_chain;
mod model;

use std::sync::LazyLock;
use std::time::Duration;

use clspawn::graph::Step;
use clspawn::{Buffer, Bundle, Compiler, Device, DeviceKind, Error, Graph, Program, Stream};
use fastrand::Rng;
use model::{Call, State};

static BUNDLE: LazyLock<Bundle> =
    LazyLock::new(|| Compiler::new().bundle_text("steps.cl", include_str!("steps.cl")).unwrap().0);

/// A program and buffers on one device, beside what the model says that they hold.
struct Bench {
    device: Device,
    program: Program,
    buffers: Vec<Buffer<u32>>,
    state: State,
    rng: Rng,
}

fn benches() -> impl Iterator<Item = Bench> {
    Device::all().unwrap().into_iter().map(|device| {
        let mut rng = Rng::with_seed(7);
        let state = State::new(&mut rng);
        let buffers = state.buffers.iter().map(|words| device.buffer(words).unwrap()).collect();
        Bench { program: Program::load(&device, &BUNDLE).unwrap(), device, buffers, state, rng }
    })
}

impl Bench {
    fn calls(&mut self, count: usize, kinds: usize) -> Vec<Call> {
        (0..count).map(|_| Call::random(&mut self.rng, kinds)).collect()
    }

    fn record(&self, graph: &mut Graph, calls: &[Call]) -> clspawn::Result<Vec<Step>> {
        let add = |call: &Call| {
            let (launch, range) = call.launch(&self.program, &self.buffers);
            graph.add(&launch, range)
        };
        calls.iter().map(add).collect()
    }

    fn apply(&mut self, calls: &[Call], times: u64) {
        (0..times).flat_map(|_| calls).for_each(|call| call.apply(&mut self.state));
    }

    #[track_caller]
    fn check(&self, what: &str) {
        let found: Vec<_> = self.buffers.iter().map(|buffer| buffer.read().unwrap()).collect();
        assert_eq!(found, self.state.buffers, "{what} on {}", self.device);
    }

    /// A simulator gets few turns.
    fn turns(&self, many: u64) -> u64 {
        if self.device.info().kind == DeviceKind::Other { 2 } else { many }
    }
}

#[test]
fn a_graph_gives_the_result_of_its_launches_in_order_however_they_run() {
    for mut bench in benches() {
        let (before, inner, after) = (bench.calls(9, 6), bench.calls(24, 5), bench.calls(9, 6));
        let (mut graph, turns) = (Graph::new(&bench.device).unwrap(), bench.turns(200));
        let record = |graph: &mut Graph| {
            bench.record(graph, &before)?;
            let steps = graph.repeat(turns, |graph| bench.record(graph, &inner))?;
            bench.record(graph, &after).map(|_| steps)
        };
        let (steps, mut inner) = (graph.repeat(2, record).unwrap(), inner);
        let changed = inner.iter().position(|call| call.kernel == "reverse").unwrap();

        let ways = ["measured", "measured", "in order", "overlapping", "fused", "fused", "fused"];
        for way in ways {
            if way != "measured" {
                graph.fuse(way == "fused");
                graph.overlap(way != "in order");
            }
            inner[changed].term += 1;
            graph.set(steps[changed], "term", inner[changed].term).unwrap();
            let report = graph.run().unwrap();
            for _ in 0..2 {
                for (calls, times) in [(&before, 1), (&inner, turns), (&after, 1)] {
                    bench.apply(calls, times);
                }
            }
            bench.check(way);
            assert_eq!(report.launches, 2 * (18 + 24 * turns));
            assert!(report.device_launches > 0 && (0.0..=1.0).contains(&report.busy), "{report:?}");
            let is_as_told = match way {
                "in order" => report.fused + report.overlapped == 0,
                "overlapping" => report.fused == 0 && report.overlapped >= 2 * turns,
                "fused" => report.fused >= 2 * 24 * turns,
                _ => true,
            };
            assert!(is_as_told, "{way}: {report}");
        }
    }
}

#[test]
fn a_stream_keeps_its_order_also_with_reads_and_launches_that_enqueue() {
    for mut bench in benches() {
        let mut stream = Stream::new(&bench.device).unwrap();
        for (count, kinds) in [(10 * bench.turns(300), 5), (30, 6)] {
            let calls = bench.calls(count as usize, kinds);
            for call in &calls {
                let (launch, range) = call.launch(&bench.program, &bench.buffers);
                stream.submit(&launch, range).unwrap();
            }
            let completion = stream.completion().unwrap();
            bench.apply(&calls, 1);
            bench.check("a read in mid-stream");
            completion.wait().unwrap();
            assert!(completion.is_reached().unwrap());
        }
        stream.wait().unwrap();
    }
}

#[test]
fn an_endless_graph_ends_at_its_deadline_and_leaves_the_device_usable() {
    for mut bench in benches() {
        let (calls, mut graph) = (bench.calls(2, 1), Graph::new(&bench.device).unwrap());
        graph.repeat(u64::MAX, |graph| bench.record(graph, &calls)).unwrap();
        graph.timeout(Duration::from_millis(50));
        assert!(matches!(graph.run(), Err(Error::Timeout { still_running: false, .. })));
        assert_eq!(bench.buffers[0].read().unwrap().len(), model::WORDS);
    }
}

#[test]
fn the_example_runs() {
    long_chain::main().unwrap();
}

#[test]
fn misuse_is_named() {
    let mut bench = benches().next().unwrap();
    let (calls, mut graph) = (bench.calls(2, 1), Graph::new(&bench.device).unwrap());
    assert_eq!(graph.run().unwrap().launches, 0);
    let steps = bench.record(&mut graph, &calls).unwrap();
    let mut other = Graph::new(&Device::all().unwrap()[0]).unwrap();
    let failures = [
        (graph.set(steps[0], "trem", 1_u32), "did you mean `term`"),
        (graph.set(steps[0], "term", 1.0_f64), "cannot take a value of type f64"),
        (graph.set(steps[0], "to", &bench.buffers[0]), "is not a value"),
        (graph.order(steps[1], steps[0]), "recorded before it"),
        (graph.repeat(2, |graph| graph.run().map(drop)), "inside its own `repeat`"),
        (other.order(steps[0], steps[1]), "another graph"),
        (bench.record(&mut other, &calls).map(drop), "another `Device`"),
    ];
    for (result, cause) in failures {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    graph.order(steps[0], steps[1]).unwrap();
    assert_eq!(graph.run().unwrap().launches, 2);
    bench.apply(&calls, 1);
    bench.check("after the refusals");
}
