//! Files as people have them give the same results as clean ones.

use serde_json::json;

use crate::Folder;
use crate::sets::npy;

/// Its names are those of clspawn's runtime, of its emitted C and of OpenCL C, and Rust's keywords.
const CLASHING: &str = "\u{feff}// Größe: 大きさ\r
#include \"en tête.h\"\r
global int clspawn_state = 1;\r
constant int g0[1 << 15] = {1, 2, 3};\r
int __attribute__((overloadable)) min(int a, int b) { return a + b; }\r
int clspawn_accept(int v1) { return min(v1, clspawn_state); }\r
kernel void clspawn_scheduler(global int* memory, int self) {}\r
kernel void clspawn_take_counts(global int* a0, int fn) {\r
    void (^queue)(void) = ^{ a0[get_global_id(0)] = clspawn_accept(fn) * \\\r
        g0[get_global_id(0)] * TWO; };\r
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(4), queue);\r
}";

#[test]
fn a_windows_file_with_clashing_names_runs_on_every_device_and_path() {
    let folder = Folder::new();
    folder.write("en tête.h", b"/* caf\xe9 */\r\n#define TWO 2\r\n");
    folder.write("mon café.cl", CLASHING);
    assert_eq!(folder.shell("clspawn build 'mon café.cl' -o k"), "");
    let run =
        "run k --kernel clspawn_take_counts --global 1 --arg a0=zeros:4 --arg fn=4 --print a0";
    for device in folder.json("devices --json").as_array().unwrap() {
        for path in ["native", "batched"]
            .into_iter()
            .filter(|&path| device["paths"][path]["eligible"] == true)
        {
            let report =
                folder.json(&format!("{run} --json --device {} --path {path}", device["index"]));
            assert_eq!(report["buffers"]["a0"], json!([10, 20, 30, 0]), "{report}");
        }
    }
}

#[test]
fn a_name_is_never_an_option_and_a_source_may_come_from_a_pipe() {
    let folder = Folder::new();
    let source = "\u{feff}#include \"k.h\"\nkernel void NAME() {\n#warning here\n}";
    folder.write("k.h", "#define NAME named");
    folder.write("k.cl", "-not-an-option");
    for (name, command) in [
        ("-k.cl", "clspawn build $OPTIONS -- -k.cl"),
        ("@k.cl", "clspawn build $OPTIONS @k.cl"),
        ("/dev/stdin", "cat @k.cl | clspawn build $OPTIONS -I . /dev/stdin"),
    ] {
        if !name.starts_with('/') {
            folder.write(name, source);
        }
        let said = folder.shell(&format!("OPTIONS='--json -o out'; {command}"));
        assert!(
            said.contains(&format!("{name}:3:2: warning")) && said.contains("\"named\""),
            "{said}"
        );
    }
    folder.fails("build kernels.cl -D @k.cl -o out", 1, "macro name must be an identifier");
    let appended =
        "echo first > log; clspawn build out --emit opencl-c -o /dev/stdout >> log; head -1 log";
    assert_eq!(folder.shell(appended), "first\n");
}

#[test]
fn a_trace_is_json_whatever_the_file_is_called() {
    let folder = Folder::new();
    let name = "a\"b\\c*,\n.cl";
    folder.write(name, "kernel void k(global int* p) { *p = 1; }");
    let options = "--global 1 --arg p=zeros:1 --device portable --path batched --trace t";
    let said = folder.shell(&format!("clspawn compare './{name}' {options}"));
    let trace: serde_json::Value = serde_json::from_slice(&folder.read("t")).expect(&said);
    assert!(trace["traceEvents"][0]["args"]["name"].as_str().unwrap().contains(name), "{trace}");
}

#[test]
fn records_of_either_byte_order_fill_structs_and_a_wrong_type_names_both() {
    let folder = Folder::new();
    folder.write(
        "k.cl",
        "typedef struct { int a, b; } Pair;
        kernel void k(global Pair* pairs, global float* out) { *out = pairs[1].a - pairs[1].b; }",
    );
    let numbers = [0, 0, 9, 2].map(i32::to_be_bytes).concat();
    folder.write("pairs.npy", npy("[('a', '>i4'), ('b', '>i4')]", "(2,)", &numbers));
    folder.write("narrow.npy", npy("[('a', '>i2'), ('b', '>i2')]", "(4,)", &numbers));
    folder.write("complex.npy", npy("'<c8'", "(2,)", &numbers));
    let run =
        |pairs, out| format!("run k.cl --global 1 --arg pairs=@{pairs}.npy --arg out=@{out}.npy");
    assert!(folder.output(&(run("pairs", "in") + " --print out")).starts_with("out = [7.0, 2.0,"));
    for (pairs, out, cause) in [
        (
            "narrow",
            "in",
            "records of 4 bytes, but argument `global Pair* pairs` needs records of 8",
        ),
        ("pairs", "pairs", "records of 8 bytes, but argument `global float* out` needs float32"),
        ("pairs", "complex", "needs float32 (float): cannot read complex.npy: it holds complex64"),
    ] {
        folder.fails(&run(pairs, out), 1, cause);
    }
}
