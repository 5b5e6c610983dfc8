//! `clspawn-bench` as a user runs it: one row, and the page and chart from stored results.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use clspawn::{Device, DeviceKind};
use serde_json::{Value, json};

const PAGE: &str = "Before\n<!-- results -->\nold\n<!-- end of results -->\nAfter\n";

fn bench(folder: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clspawn-bench"));
    command.current_dir(folder).args(arguments.split(' ')).output().unwrap()
}

fn store(file: &Path, name: &str, figure: &str, speed_up: f64) {
    let target = json!({ "text": "2x", "speed_up": 2.0, "is_met": speed_up >= 2.0 });
    let verdict = json!({ "figure": figure, "speed_up": speed_up, "targets": [target] });
    let peer = json!({ "contender": "peer", "timing": { "Ok": { "seconds": 0.002 } }, "verdicts": [verdict] });
    let row = json!({ "name": name, "subject": "tree:1", "entries": [peer] });
    let results = json!({ "sections": [{ "hardware": "A <b> & c|d", "rows": [row] }] });
    fs::write(file, results.to_string()).unwrap();
}

#[test]
fn a_row_is_measured_through_the_library_and_the_command_line() {
    let folder = tempfile::tempdir().unwrap();
    let devices = Device::all().unwrap();
    let cpu = devices.iter().find(|device| device.info().kind == DeviceKind::Cpu).unwrap().index();
    let arguments =
        format!("factors-small --device {cpu} --path persistent --repeat 1 --json a.json");
    let output = bench(folder.path(), &arguments);
    assert!(output.status.success(), "{output:?}");
    let stored: Value =
        serde_json::from_slice(&fs::read(folder.path().join("a.json")).unwrap()).unwrap();
    let entries = stored["sections"][0]["rows"][0]["entries"].as_array().unwrap();
    let found: Vec<_> = entries
        .iter()
        .map(|entry| json!([entry["contender"], entry["timing"]["Ok"]["launches"]]))
        .collect();
    assert_eq!(found, [json!(["clspawn persistent", 4362]), json!(["clspawn run", 4362])]);
}

#[test]
fn stored_results_become_tables_and_a_chart_with_their_losses() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name| folder.path().join(name);
    store(&file("1.json"), "first", "9.00x", 9.0);
    store(&file("2.json"), "second", "3.00x", 3.0);
    store(&file("3.json"), "first", "0.500x", 0.5);
    fs::write(file("page.md"), PAGE).unwrap();
    let output =
        bench(folder.path(), "--from 1.json 2.json 3.json --markdown page.md --chart chart.svg");
    assert!(output.status.success(), "{output:?}");

    let page = fs::read_to_string(file("page.md")).unwrap();
    assert!(page.starts_with("Before\n<!-- results -->\n\n### A \\<b\\> \\& c\\|d\n"), "{page}");
    let end = "\
| **first** `tree:1` | peer | 2.00 ms | 0.500x | 2x MISSED |
| **second** `tree:1` | peer | 2.00 ms | 3.00x | 2x met |

<!-- end of results -->\nAfter\n";
    assert!(page.ends_with(end), "{page}");
    let chart = fs::read_to_string(file("chart.svg")).unwrap();
    let shown =
        ["A &lt;b&gt; &amp; c|d", "0.500x", "3.00x", "9.00x"].map(|text| chart.contains(text));
    assert_eq!(shown, [true, true, true, false]);
}

#[test]
fn a_page_without_its_marks_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("page.md"), "Mine\n").unwrap();
    let output = bench(folder.path(), "--markdown page.md");
    assert!(String::from_utf8_lossy(&output.stderr).contains("page.md lacks the lines"));
    assert_eq!(fs::read_to_string(folder.path().join("page.md")).unwrap(), "Mine\n");
}
