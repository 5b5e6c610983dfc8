//! `clspawn compare`, as a user runs it.

use std::fs;
use std::process::{Command, Output};

use clspawn::{Device, DeviceKind, Path};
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
fn every_workload_is_right_on_every_device_and_path_without_a_compiler() {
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
    let mistakes: [(&[&str], &str); 5] = [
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
