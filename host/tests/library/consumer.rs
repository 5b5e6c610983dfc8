//! A crate of a user's own, with `Builder` in its build script and `include_kernels!` in `main`.

use std::fs;
use std::path::Path;
use std::process::Command;

const BUILD_SCRIPT: &str = r#"fn main() -> Result<(), clspawn_spirv::Error> {
    clspawn_spirv::Builder::new("tree.cl").build()?;
    Ok(())
}"#;

const KERNELS: &str = r#"#include "fanout.h"
void node(global uint* count, uint depth) {
    atomic_inc(count);
    if (depth)
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(FANOUT),
                       ^{ node(count, depth - 1); });
}
kernel void grow(global uint* count, uint depth) { node(count, depth); }

// Names that Rust or the generated module has other uses for, and every kind of parameter.
typedef struct { int a, b; } Pair;
kernel void load(global const float3* self, Pair type, constant Pair* fn, local int* fn_,
                 global half* None, image2d_t in, sampler_t as, queue_t a, uchar2 _) {}
kernel void match() {}"#;

const MAIN: &str = r#"#![deny(warnings)]
clspawn::include_kernels!(mod tree);

fn main() -> clspawn::Result<()> {
    let device = clspawn::Device::best()?;
    let kernels = tree::Kernels::load(&device)?;
    let mut count = device.zeros::<u32>(1)?;
    let report = kernels.grow(&mut count, 4).run(1)?;
    println!("{} nodes: {report}", count.read()?[0]);
    Ok(())
}"#;

#[test]
fn a_users_crate_builds_runs_follows_its_includes_and_checks_types() {
    let host = Path::new(env!("CARGO_MANIFEST_DIR"));
    // Kept between runs, so that the dependencies are compiled once.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("consumer");
    fs::create_dir_all(folder.join("src")).unwrap();
    let write = |name, text: &str| fs::write(folder.join(name), text).unwrap();
    let manifest = format!(
        "package = {{ name = 'consumer', edition = '2024' }}
        dependencies.clspawn.path = {host:?}
        build-dependencies.clspawn-spirv.path = {:?}
        profile.dev.debug = false
        workspace = {{}}",
        host.join("../kernels-spirv"),
    );
    write("Cargo.toml", &manifest);
    fs::copy(host.join("../Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    write("build.rs", BUILD_SCRIPT);
    write("tree.cl", KERNELS);
    write("src/main.rs", MAIN);

    let expect = |file, text: &str, expected| {
        write(file, text);
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["run", "--quiet", "--offline", "--target-dir", "target"]).current_dir(&folder);
        let output = cargo.output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(printed.contains(expected), "{printed}");
    };
    expect("fanout.h", "#define FANOUT 2", "31 nodes: 15 device-side launches");
    expect("fanout.h", "#define FANOUT 3", "121 nodes");
    expect("src/main.rs", &MAIN.replace("u32", "f32"), "mismatched types");
    expect("fanout.h", "", "use of undeclared identifier 'FANOUT'");
}
