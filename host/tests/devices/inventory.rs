//! What the inventory says is so.

use clspawn::{Device, Launch, Path, Program};

use crate::{compile, devices, is_simulator};

/// Kernel `k` stores to each of so many pointers.
fn with_pointers(device: &Device, count: usize) -> Program {
    let list = |each: fn(usize) -> String| (0..count).map(each).collect::<Vec<_>>();
    let (parameters, stores) =
        (list(|i| format!("global int* p{i}")), list(|i| format!("p{i}[{i}] = 1;")));
    let source = format!("kernel void k({}) {{ {} }}", parameters.join(", "), stores.concat());
    Program::load(device, &compile(&source)).unwrap()
}

#[test]
fn as_many_pointers_fit_as_it_says_and_one_more_points_to_sets() {
    for device in devices() {
        let (fit, allowed) = (
            device.info().inventory().fallback_pointer_arguments,
            device.info().max_parameter_size,
        );
        let ones = device.zeros::<i32>(fit + 1).unwrap();
        let run = |count| {
            let program = with_pointers(&device, count);
            let launch = (0..count).fold(Launch::new(&program, "k"), |launch, _| launch.arg(&ones));
            launch.path(Path::Batched).run(1)
        };
        run(fit).unwrap();
        assert_eq!(ones.read().unwrap().iter().sum::<i32>(), fit as i32, "{device}");
        let message = run(fit + 1).unwrap_err().to_string();
        for part in
            [&format!("need {} bytes", allowed + 8), &format!("allows {allowed}"), "buffer set"]
        {
            assert!(message.contains(part), "{device}: {message}");
        }
    }
}

#[test]
fn the_default_is_the_fastest_by_estimate_and_no_simulator() {
    let peak = |device: &Device| device.info().inventory().peak_gflops;
    let best = Device::best().unwrap();
    assert_eq!(peak(&best), devices().iter().map(peak).fold(0.0, f64::max));
    assert!(!is_simulator(&best));
}
