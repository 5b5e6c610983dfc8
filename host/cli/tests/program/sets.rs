//! Buffer sets on the command line, and the inventory.

use std::io::{Cursor, Write};

use serde_json::json;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::Folder;

const KERNEL: &str = "
kernel void twice(global const ulong* lengths, global int* global* out, global const float* global* in) {
    size_t member = get_global_id(0);
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(lengths[member]),
                   ^{ out[member][get_global_id(0)] = 2 * in[member][get_global_id(0)]; });
}";

pub fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), data].concat()
}

/// Compressed and with 64-bit sizes, as `numpy.savez_compressed` writes it.
fn npz(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in entries {
        archive.start_file(*name, SimpleFileOptions::default().large_file(true)).unwrap();
        archive.write_all(contents).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn an_npz_file_is_a_set_in_the_order_of_its_arrays() {
    let folder = Folder::new();
    folder.write("twice.cl", KERNEL);
    let (seven, nothing) =
        (npy("'<f4'", "(1,)", &7.0_f32.to_le_bytes()), npy("'<f8'", "(0,)", &[]));
    let grid = folder.read("in.npy");
    let entries =
        [("z.npy", &seven[..]), ("__MACOSX/._z.npy", b"?"), ("e.npy", &nothing), ("a.npy", &grid)];
    folder.write("in.npz", npz(&entries));
    let run = "run twice.cl --global 3 --arg lengths=lengths:in";

    let options = "--arg in=@in.npz --arg out=zeros:in --print lengths --print out --json";
    let report = folder.json(&format!("{run} {options} --save out=out.npz --save in=same.npz"));
    let doubled = json!({"lengths": [1, 0, 6], "out": [[14], [], [2, 4, 6, 8, 10, 12]]});
    assert_eq!(report["buffers"], doubled);
    let saved = String::from_utf8_lossy(&folder.read("out.npz")).into_owned();
    assert!(["z.npy", "a.npy", "<i4", "(2, 3"].iter().all(|part| saved.contains(part)));
    let printed =
        folder.output(&format!("{run} --arg in=@same.npz --arg out=@out.npz --print out"));
    assert!(printed.starts_with("out = [[14], [], [2, 4, 6, 8, 10, 12]]\n"), "{printed}");

    folder.write("text.npz", npz(&[("notes.txt", b"hello")]));
    for (options, status, cause) in [
        ("--arg in=@out.npz --arg out=zeros:in", 1, "`z` in out.npz holds int32"),
        ("--arg in=@in.npy --arg out=zeros:in", 1, "in.npy: it is not a .npz file"),
        ("--arg in=@text.npz --arg out=zeros:in", 1, "`notes.txt`: it is not a .npy file"),
        ("--arg in=@in.npz", 2, "add --arg out=VALUE with @FILE.npz"),
        ("--arg in=@in.npz --arg out=zeros:lengths", 2, "`lengths` is not a set"),
        ("--arg in=@in.npz --arg out=lengths:in", 2, "no buffer of integers"),
        ("--arg in=@in.npz --arg out=zeros:in --device all", 2, "is a buffer set"),
    ] {
        folder.fails(&format!("{run} {options}"), status, cause);
    }
}

#[test]
fn devices_gives_the_inventory_also_for_a_kernel() {
    let folder = Folder::new();
    let (text, devices) =
        (folder.output("devices"), folder.json("devices kernels.cl --kernel shift --json"));
    for device in devices.as_array().unwrap() {
        let number = |key: &str| device[key].as_u64().unwrap();
        let (units, each) = (number("compute_units"), number("elements_per_unit"));
        assert!(text.contains(&format!("{units} x {each} = {}", number("elements"))), "{text}");
        assert!(text.contains(device["elements_source"].as_str().unwrap()), "{text}");
        assert!(number("pointer_arguments") > number("fallback_pointer_arguments"));
        assert!(device["kernel"]["resident_items"].as_u64() >= Some(units), "{device}");
        if device["kind"] == "CPU" {
            assert!(each >= 4 && device["peak_gflops"].as_f64() > Some(1.0), "{device}");
            assert_eq!(device["watchdog"], false);
        }
    }
}
