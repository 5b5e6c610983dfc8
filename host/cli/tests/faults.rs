//! `clspawn run` on a driver that fails. Run these through `cargo xtask exec`.

use std::path::Path;
use std::process::{Command, Output};

use clspawn_faults::{Disguise, Effect, Fault, Plan, Target, is_excused};
use opencl3::device::CL_DEVICE_ADDRESS_BITS;

const TREE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/layer/tree.cl");
const GROW: &str = "--kernel grow --arg count=zeros:1 --arg depth=3 --print count";

fn run(options: &str, plan: &Plan, cache: &Path) -> Output {
    let mut command = Command::new("timeout");
    command.args(["300", env!("CARGO_BIN_EXE_clspawn"), "run", TREE]);
    command.args(GROW.split(' ')).args(options.split(' ')).env("CLSPAWN_CACHE", cache);
    plan.apply_to(&mut command).output().unwrap()
}

/// Each plan must end in exit status 1, with no result and with that text in the message.
fn fails(options: &str, plans: impl IntoIterator<Item = (Plan, &'static str)>) {
    let cache = tempfile::tempdir().unwrap();
    for (plan, expected) in plans {
        let output = run(options, &plan, cache.path());
        let message = String::from_utf8_lossy(&output.stderr);
        let is_clean = output.status.code() == Some(1) && output.stdout.is_empty();
        assert!(is_clean && message.contains(expected), "{options} {plan:?}: {output:?}");
    }
}

fn faults() -> impl Iterator<Item = (Plan, &'static str)> {
    let faults = [
        ("clCreateBuffer", 0, Effect::Once, "CL_MEM_OBJECT_ALLOCATION_FAILURE"),
        ("clBuildProgram", 0, Effect::Each, "could not build the program"),
        ("clEnqueueNDRangeKernel", 0, Effect::Each, "clEnqueueNDRangeKernel failed"),
        // By then every kind of object is alive.
        ("clEnqueueNDRangeKernel", 1, Effect::LostWithReleases, "failed with CL_OUT_OF_RESOURCES"),
    ];
    faults.into_iter().map(|(function, spared, effect, expected)| {
        let fault = Some(Fault(Target::Call(function.to_owned(), spared), effect));
        (Plan { fault, ..Plan::default() }, expected)
    })
}

#[test]
fn a_failed_call_is_a_message_and_exit_status_1() {
    for path in ["persistent", "batched"] {
        fails(&format!("--global 1 --device portable --path {path}"), faults());
    }
    if !is_excused("intel") {
        fails("--global 1 --device intel --path native", faults());
    }
}

#[test]
fn a_32_bit_device_and_a_range_past_32_bits_are_refused() {
    let disguise = Disguise::default().number(CL_DEVICE_ADDRESS_BITS, 32_u32);
    fails("--global 1", [(Plan { disguise, ..Plan::default() }, "32-bit pointers")]);
    fails("--global 4294967297 --device portable", [(Plan::default(), "is 4294967297")]);
}

#[test]
fn a_failed_self_test_selects_batched() {
    let plan = Plan { disguise: Disguise::default().with_stale_reads(), ..Plan::default() };
    let output = run("--global 1 --device portable", &plan, tempfile::tempdir().unwrap().path());
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("count = [15]") && printed.contains("batched path"), "{output:?}");
}
