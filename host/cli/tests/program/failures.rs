//! Each failure gives one message that names its cause, and the right status.

use crate::{Folder, SCALE};

impl Folder {
    pub fn fails(&self, line: &str, status: i32, cause: &str) {
        let ended = self.clspawn(line);
        let messages = ended.stderr.lines().filter(|line| line.starts_with("error: ")).count();
        let found = (ended.status, messages, ended.stdout.as_str());
        assert_eq!(found, (Some(status), 1, ""), "{line}: {}", ended.stderr);
        assert!(ended.stderr.contains(cause), "{line}: {}", ended.stderr);
    }
}

#[test]
fn a_bad_file_fails_and_leaves_the_output_alone() {
    let folder = Folder::new();
    folder.output("build kernels.cl -o out");
    let bundle = folder.read("out");
    folder.write("syntax.cl", "kernel void k() {\n  nothing;\n}");
    folder.write("undefined.cl", "void absent(void);\nkernel void k() { absent(); }");
    folder.write("wide.cl", b"\xff\xfek\0");
    folder.write("short.clspawn", &bundle[..bundle.len() - 1]);
    folder.write("short.spv", 0x0723_0203_u32.to_le_bytes());
    for (file, cause) in [
        ("absent.cl", "cannot read absent.cl"),
        ("syntax.cl", "syntax.cl:2:3"),
        ("undefined.cl", "undefined.cl:2"),
        ("wide.cl", "UTF-16"),
        ("short.clspawn", "checksum"),
        ("short.spv", "invalid SPIR-V"),
    ] {
        folder.fails(&format!("build {file} -o out"), 1, cause);
    }
    assert_eq!(folder.read("out"), bundle);
    folder.fails("build kernels.cl -o absent/out", 1, "cannot write absent/out");
    folder.fails("build kernels.cl -o out --emit opencl-c", 2, "--kernel: scale, shift, spin");
}

#[test]
fn a_wrong_argument_is_named() {
    let folder = Folder::new();
    folder.output("build kernels.cl -o k");
    let shift = "run k --kernel shift --global 1";
    for (line, status, cause) in [
        ("run k --kernel shift", 2, "--global"),
        ("run k --kernel shove --global 1", 2, "no kernel `shove`; the program has scale, shift"),
        ("run k --kernel shift --global 1,2,3,4", 2, "1 to 3 dimensions"),
        (&format!("{shift} --arg by=1"), 2, "`global int3* points` is missing"),
        (&format!("{shift} --arg bye=1"), 2, "no argument `bye`"),
        (&format!("{shift} --arg by=1 --arg by=2"), 2, "twice"),
        (&format!("{shift} --arg points=1 --arg by=1"), 2, "zeros:COUNT or @FILE.npy, not `1`"),
        (&format!("{shift} --arg points=zeros:1 --arg by=1.5"), 2, "type int"),
        (&format!("{shift} --arg points=zeros:1 --arg by=1 --print by"), 2, "not a buffer"),
        (&format!("{shift} --arg points=zeros:1 --arg by=1 --local 0"), 2, "cannot be 0"),
        (
            &format!("{shift} --arg points=@in.npy --arg by=1"),
            1,
            "float32 (float), but argument `global int3* points` needs int32",
        ),
        (&format!("{shift} --arg points=@kernels.cl --arg by=1"), 1, "not a .npy file"),
        (
            &format!("CLSPAWN_PATH=fast {shift} --arg points=zeros:1 --arg by=1"),
            2,
            "CLSPAWN_PATH: `fast`",
        ),
    ] {
        folder.fails(line, status, cause);
    }
}

#[test]
fn a_missing_tool_is_named() {
    let folder = Folder::new();
    let build = "build kernels.cl -o out";
    folder.fails(
        &format!("XDG_CACHE_HOME=/absent PATH= CLSPAWN_CLANG= CLSPAWN_LLVM_SPIRV= {build}"),
        1,
        "cannot run clang",
    );
    folder.fails(&format!("CLSPAWN_LLVM_SPIRV=./absent {build}"), 1, "set CLSPAWN_LLVM_SPIRV");
    folder.output("build kernels.cl --emit spirv -o k.spv");
    folder.fails("XDG_CACHE_HOME=/absent PATH=. build k.spv -o out", 1, "cannot run spirv-val");
}

#[test]
fn a_missing_device_is_named() {
    let folder = Folder::new();
    let run = format!("run kernels.cl {SCALE} --arg data=zeros:6");
    for command in ["devices", &run] {
        folder.fails(&format!("OCL_ICD_VENDORS=. {command}"), 1, "no OpenCL device");
    }
    folder.fails(&format!("{run} --device abacus"), 1, "no device matches `abacus`");
    folder.fails(&format!("{run} --device portable --path native"), 1, "no device enqueue");
}

#[test]
fn a_native_kernel_that_never_ends_does_not_keep_the_program() {
    let folder = Folder::new();
    let devices = folder.json("devices --json");
    let native =
        devices.as_array().unwrap().iter().filter(|d| d["paths"]["native"]["eligible"] == true);
    // A GPU would stay busy after the program has ended.
    for device in native.filter(|device| device["kind"] == "CPU") {
        let spin = "run kernels.cl --kernel spin --global 1 --arg stop=zeros:1 --path native";
        folder.fails(
            &format!("{spin} --timeout 0.1 --device {}", device["index"]),
            1,
            "still running",
        );
    }
}
