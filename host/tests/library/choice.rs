//! What `auto` chooses, and what can be forced.

use std::time::Duration;

use clspawn::{Device, Eligibility, Error, Path};

use crate::{load, native_device};

const KERNELS: &str = "
void again(int n) { if (n) LAUNCH(ndrange_1D(1), ^{ again(n - 1); }); }
kernel void once(int n) { LAUNCH(ndrange_1D(n), ^{}); }
kernel void recursive(int n) { again(n); }
kernel void looped(int n) { while (n--) LAUNCH(ndrange_1D(1), ^{}); }";

#[test]
fn auto_leaves_the_native_path_only_where_it_could_break_a_promise() {
    let Some(device) = native_device() else { return };
    let program = load(&device, KERNELS);
    let launch = |kernel| program.kernel(kernel).unwrap().arg(3).path(Path::Auto);
    for (launch, is_native, reason) in [
        (launch("once"), true, "reports device enqueue"),
        (launch("once").timeout(Duration::from_secs(600)), false, "deadline"),
        (launch("recursive"), false, "recurse"),
        (launch("looped"), false, "outgrow"),
    ] {
        let report = launch.run(1).unwrap();
        assert_eq!(report.path == Path::Native, is_native, "{report}");
        assert!(report.reason.contains(reason), "{report}");
    }
}

#[test]
fn auto_takes_the_first_eligible_path_and_no_other_can_be_forced() {
    for device in Device::all().unwrap() {
        let program = load(&device, KERNELS);
        let run = |path| program.kernel("once").unwrap().arg(3).path(path).run(1);
        let first = Path::CONCRETE.into_iter().find(|&path| device.eligibility(path).is_eligible());
        assert_eq!(Some(run(Path::Auto).unwrap().path), first, "{device}");
        for path in Path::CONCRETE {
            if let Eligibility::No(why) = device.eligibility(path) {
                assert!(
                    matches!(run(path), Err(Error::Ineligible { reason, .. }) if reason == why)
                );
            }
        }
    }
}
