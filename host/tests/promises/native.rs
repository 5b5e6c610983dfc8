//! A forced native launch cannot be stopped, so each case spins in a process of its own.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use clspawn::{Device, DeviceKind, Error, Path, Program};

use crate::{KERNELS, targets};

const CASE: &str = "CLSPAWN_TEST_NATIVE_CASE";
const TEST: &str = "native::a_kernel_that_never_ends_blocks_no_call_no_drop_and_no_exit";
const DEADLINE: Duration = Duration::from_millis(100);

/// A GPU would stay busy after the process has ended.
fn native_cpu() -> Option<Device> {
    let fits = |it: &Device| it.info().kind == DeviceKind::Cpu && it.info().device_enqueue;
    Device::all().unwrap().into_iter().find(fits)
}

#[test]
fn a_kernel_that_never_ends_blocks_no_call_no_drop_and_no_exit() {
    let Some(device) = native_cpu() else {
        let runtimes = env::var("CLSPAWN_TEST_RUNTIMES");
        return assert!(runtimes.is_ok_and(|list| !list.contains("intel")), "no native path");
    };
    if let Ok(case) = env::var(CASE) {
        return give_up(&case, device);
    }
    let _turn = targets();
    for case in ["deadline", "cancel", "drop"] {
        let mut command = Command::new("timeout");
        command.args(["--signal=KILL", "30"]).arg(env::current_exe().unwrap());
        let output = command.args(["--exact", TEST]).env(CASE, case).output().unwrap();
        let has_passed = String::from_utf8_lossy(&output.stdout).contains("1 passed");
        assert!(output.status.success() && has_passed, "{case}: {output:?}");
    }
}

fn give_up(case: &str, device: Device) {
    let program = Program::compile(&device, KERNELS).unwrap();
    let mut stop = device.buffer(&[1_u32]).unwrap();
    program.kernel("spin").unwrap().path(Path::Native).arg(&stop).run(1).unwrap();
    stop.write(&[0]).unwrap();

    let (spin, start) =
        (program.kernel("spin").unwrap().path(Path::Native).arg(&stop), Instant::now());
    let running = || {
        let run = spin.start(1).unwrap();
        while run.progress().path != Path::Native {
            assert!(!run.is_finished());
            thread::sleep(Duration::from_millis(1));
        }
        run
    };
    match case {
        "deadline" => {
            let error = spin.clone().timeout(DEADLINE).run(1).unwrap_err();
            assert!(matches!(error, Error::Timeout { still_running: true, .. }), "{error}");
        }
        "cancel" => {
            let run = running();
            run.cancel();
            assert!(run.wait().unwrap_err().to_string().contains("still running"));
        }
        _ => drop(running()),
    }
    assert!(matches!(stop.read(), Err(Error::DeviceAbandoned)));
    drop(spin);
    drop((stop, program, device));
    assert!(start.elapsed() < DEADLINE + Duration::from_secs(1), "{:?}", start.elapsed());
}
