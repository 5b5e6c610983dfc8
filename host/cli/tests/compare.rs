//! `clspawn compare`, as a user runs it.

use std::fs;
use std::process::{Command, Output};

use clspawn::{Device, DeviceKind, Path};
use clspawn_cl_sources::workloads;
use serde_json::Value;

/// Runs in a folder of its own, where `source` is `my kernel.cl`.
fn compare(source: &str, arguments: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("my kernel.cl"), source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_clspawn"));
    command.current_dir(&folder).arg("compare").args(arguments).output().unwrap()
}

fn cells(output: &Output) -> Vec<Value> {
    let report: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    report["cells"].as_array().unwrap().clone()
}

fn cpu() -> String {
    let devices = Device::all().unwrap();
    devices.iter().find(|device| device.info().kind == DeviceKind::Cpu).unwrap().index().to_string()
}

/// Runs the kernel `body` with a buffer `out`, on both fallback paths of one CPU.
fn compare_file(body: &str, more: &[&str]) -> Output {
    let source =
        format!("kernel void k(volatile global ulong* out, global uint* other) {{ {body} }}");
    let launch =
        ["my kernel.cl", "--global", "1", "--arg", "out=zeros:1", "--arg", "other=zeros:1"];
    let cells = ["--device", &cpu(), "--path", "persistent,batched"];
    compare(&source, &[&launch, &cells[..], more].concat())
}

fn statuses(output: &Output) -> Vec<Value> {
    cells(output).iter().map(|cell| cell["status"].clone()).collect()
}

#[test]
fn the_default_workloads_are_right_on_every_device_and_path_without_a_compiler() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clspawn"));
    command.args(["compare", "--json", "--repeat", "1"]).env("CLSPAWN_CLANG", "no-such-clang");
    let output = command.output().unwrap();
    let cells = cells(&output);
    for cell in &cells {
        assert_eq!(cell["status"], "ok", "{cell}");
        assert!(cell["launches"].as_u64().unwrap() > 0, "{cell}");
    }
    let eligible = |device: &Device| {
        Path::CONCRETE.into_iter().filter(|&path| device.eligibility(path).is_eligible()).count()
    };
    assert_eq!(cells.len(), 4 * Device::all().unwrap().iter().map(eligible).sum::<usize>());
    assert!(output.status.success());
}

#[test]
fn the_table_shows_a_chosen_size() {
    let output = compare("", &["uts:geo-tiny", "--device", &cpu(), "--path", "batched"]);
    let text = String::from_utf8_lossy(&output.stdout);
    let row: Vec<_> = text.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(
        [row[0], row[1], row[3], row[row.len() - 1]],
        ["uts:geo-tiny", "batched", "53", "ok"]
    );
}

#[test]
fn every_workload_and_scenario_is_right() {
    let usual = |name| workloads::BASIC.iter().any(|basic| basic.name == name);
    let others = workloads::ALL.into_iter().filter(|workload| !usual(workload.name));
    let mut names: Vec<_> =
        others.map(|each| format!("{}:{}", each.name, each.tiny_size)).collect();
    let count = names.len();
    names.extend(
        ["launch:memory-300", "launch:memory-0", "start", "sets:uneven-40x3000", "group:3000x99"]
            .map(String::from),
    );
    let options = ["--json", "--repeat", "1", "--path", "persistent", "--device", &cpu()];
    let output = compare("", &names.iter().map(String::as_str).chain(options).collect::<Vec<_>>());
    let cells = cells(&output);
    for cell in &cells {
        assert_eq!(cell["status"], "ok", "{cell}");
    }
    let contenders: Vec<_> = cells[count..].iter().map(|cell| cell["contender"].clone()).collect();
    assert_eq!(contenders[..6], ["clspawn", "opencl"].repeat(3));
    assert_eq!(contenders[6..], ["clspawn", "each", "flat", "clspawn", "even", "alone", "summed"]);
}

#[test]
fn a_run_leaves_its_counts_its_timeline_and_its_picture() {
    let folder = tempfile::tempdir().unwrap();
    let [trace, picture] = ["a trace.json", "a picture.png"].map(|name| folder.path().join(name));
    let files = ["--trace", trace.to_str().unwrap(), "--png", picture.to_str().unwrap()];
    let cell = ["mandelbrot:256", "--json", "--device", &cpu(), "--path", "batched"];
    let cell = &cells(&compare("", &[&cell[..], &files].concat()))[0];
    assert!((0.01..=1.0).contains(&cell["lane_use"].as_f64().unwrap()), "{cell}");
    assert!(cell["wrong_guesses"].as_u64().unwrap() < cell["submissions"].as_u64().unwrap());
    assert!(cell["steals"].is_u64());

    let trace: Value = serde_json::from_slice(&fs::read(trace).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let named = |name| events.iter().filter(move |event| event["name"] == name);
    let end = |span: &Value| span["ts"].as_f64().unwrap() + span["dur"].as_f64().unwrap();
    let run = named("run").next().unwrap();
    assert!((end(run) - cell["seconds"].as_f64().unwrap() * 1e6).abs() < 0.01);
    assert!(named("slice").all(|slice| end(slice) <= end(run) + 0.01));
    for count in ["launches", "submissions"] {
        let sum: u64 = named("slice").map(|slice| slice["args"][count].as_u64().unwrap()).sum();
        assert_eq!(cell[count], sum, "{count}");
    }

    let bytes = std::io::Cursor::new(fs::read(picture).unwrap());
    let mut reader = png::Decoder::new(bytes).read_info().unwrap();
    let mut colours = vec![0; 256 * 256 * 3];
    assert_eq!(reader.next_frame(&mut colours).unwrap().width, 256);
    let (outline, inside) = ([200, 200, 200], [0, 0, 0]);
    assert!([outline, inside].iter().all(|colour| colours.chunks(3).any(|pixel| pixel == colour)));
}

#[test]
fn a_files_cells_are_compared_with_the_first() {
    let child = "enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(5),
                 ^{ atomic_inc(other); });";
    let output = compare_file(child, &["--json"]);
    assert_eq!(statuses(&output), ["ok", "ok"]);
    assert_eq!(cells(&output)[1]["launches"], 1);
    assert!(output.status.success());
}

#[test]
fn a_buffer_that_differs_fails_unless_it_is_left_out() {
    // Each cell is another process, with its buffers elsewhere.
    let address = "*out = (ulong)out;";
    let output = compare_file(address, &["--json"]);
    assert_eq!(statuses(&output), ["ok", "wrong"]);
    assert!(cells(&output)[1]["error"].as_str().unwrap().starts_with("out[0] is "));
    assert_eq!(output.status.code(), Some(1));
    assert!(compare_file(address, &["--check", "other"]).status.success());
}

#[test]
fn the_table_goes_on_after_a_crash() {
    let output = compare_file("*(volatile global uint*)*out = 1;", &["--json"]);
    assert_eq!(statuses(&output), ["crashed", "crashed"]);
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn the_table_goes_on_after_a_hang() {
    let output =
        compare_file("while (*out == 0) atomic_inc(other);", &["--json", "--timeout", "1"]);
    assert_eq!(statuses(&output), ["timeout", "timeout"]);
}

#[test]
fn mistakes_are_named_before_anything_runs() {
    let mistakes: [(&[&str], &str); 7] = [
        (&["launch:fast"], "`fast` is not a size of launch"),
        (&["tree", "--png", "a.png"], "--png needs the workload mandelbrot"),
        (&["trees"], "there is no workload `trees`"),
        (&["tree", "uts:T9"], "`T9` is not a size of uts"),
        (&["tree", "--global", "4"], "either workloads"),
        (&["my kernel.cl"], "--global"),
        (&["my kernel.cl", "--global", "1", "--check", "x"], "no argument `x`"),
    ];
    for (arguments, message) in mistakes {
        let output = compare("kernel void k() {}", arguments);
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    }
}
