//! Commands that work.

use serde_json::json;

use crate::{Folder, SCALE};

#[test]
fn source_spirv_and_bundles_give_one_result_and_bundles_need_no_tools() {
    let folder = Folder::new();
    folder.output("build kernels.cl -o kernels.clspawn");
    folder.output("build kernels.cl -o kernels.spv --emit spirv");
    let no_tools = "CLSPAWN_CLANG=none CLSPAWN_LLVM_SPIRV=none CLSPAWN_DEVICE=portable";
    for (variables, file) in
        [("", "kernels.cl"), ("", "kernels.spv"), (no_tools, "kernels.clspawn")]
    {
        let printing = "--print data --print count --json";
        let report =
            folder.json(&format!("{variables} run {file} {SCALE} --arg data=@in.npy {printing}"));
        assert_eq!(
            report["buffers"],
            json!({"data": [0.5, 1.0, 1.5, 2.0, 2.5, 3.0], "count": [12]})
        );
        assert_eq!(report["launches"], 6);
        assert!(["device", "path", "reason"].iter().all(|key| report[key].is_string()), "{report}");
        assert!(report["seconds"].is_f64());
    }
}

#[test]
fn saved_files_keep_their_shape_and_vectors_of_three_lose_their_padding() {
    let folder = Folder::new();
    let shift = "run kernels.cl --kernel shift --global 2";
    folder.output(&format!("{shift} --arg points=zeros:2 --arg by=1,-2,3 --save points=out.npy"));
    assert!(String::from_utf8_lossy(&folder.read("out.npy")).contains("(2, 3"));
    let printed =
        folder.output(&format!("{shift} --arg points=@out.npy --arg by=10 --print points"));
    assert!(printed.starts_with("points = [11, 8, 13, 11, 8, 13]\n"), "{printed}");
}

#[test]
fn the_lowered_forms_of_a_kernel_can_be_written() {
    let folder = Folder::new();
    folder.output("build kernels.cl --kernel scale --emit opencl-c -o lowered.cl");
    let source = String::from_utf8(folder.read("lowered.cl")).unwrap();
    assert!(source.contains("kernel") && !source.contains("enqueue_kernel"));
    folder.output("build kernels.cl --kernel scale --emit spirv-1.2 -o lowered.spv");
    let spirv = clspawn_spirv::words::from_bytes(&folder.read("lowered.spv")).unwrap();
    clspawn_spirv::validate::validate_opencl_1_2(&spirv).unwrap();
}

#[test]
fn options_win_over_the_environment() {
    let folder = Folder::new();
    let run = format!("run kernels.cl {SCALE} --arg data=zeros:6 --json");
    assert_eq!(folder.json(&format!("CLSPAWN_PATH=batched {run}"))["path"], "batched");
    let variables = "CLSPAWN_PATH=native CLSPAWN_DEVICE=abacus";
    assert_eq!(
        folder.json(&format!("{variables} {run} --path batched --device 0"))["path"],
        "batched"
    );
}

#[test]
fn devices_lists_every_path_with_a_reason_and_one_default() {
    let folder = Folder::new();
    let (text, devices) = (folder.output("devices"), folder.json("devices --json --measure"));
    let devices = devices.as_array().unwrap();
    assert_eq!(devices.iter().filter(|device| device["default"] == true).count(), 1);
    for device in devices {
        assert!(device["measured"]["gflops"].as_f64().unwrap() > 0.0, "{device}");
        assert_eq!(device["paths"]["batched"]["eligible"], true, "{device}");
        for path in ["native", "persistent", "batched"] {
            assert!(text.contains(device["paths"][path]["reason"].as_str().unwrap()), "{text}");
        }
    }
}
