//! The library on real devices. Run these through `cargo xtask exec`.

mod arguments;
mod choice;
mod embedding;
mod native;
mod stored;

use clspawn::{Bundle, Device, Path, Program};
use clspawn_spirv::Compiler;

fn load(device: &Device, source: &str) -> Program {
    let launch = "#define LAUNCH(...) \
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, __VA_ARGS__)";
    let compiled = Compiler::new().compile_text("test.cl", &format!("{launch}\n{source}"));
    Program::load(device, &Bundle::from_compiled(compiled.unwrap()).unwrap()).unwrap()
}

/// A device with the native path. It may be missing only where `cargo xtask test` says so.
fn native_device() -> Option<Device> {
    let mut devices = Device::all().unwrap().into_iter();
    let device = devices.find(|device| device.eligibility(Path::Native).is_eligible());
    let excused = std::env::var("CLSPAWN_TEST_RUNTIMES").is_ok_and(|list| !list.contains("intel"));
    assert!(device.is_some() || excused, "no device has the native path");
    device
}

#[test]
fn a_device_is_found_by_index_or_by_name_in_any_case() {
    for device in Device::all().unwrap() {
        assert_eq!(Device::select(&device.index().to_string()).unwrap().index(), device.index());
        let by_platform = Device::select(&device.platform_name().to_uppercase()).unwrap();
        assert_eq!(by_platform.platform_name(), device.platform_name());
    }
    let message = Device::select("abacus").unwrap_err().to_string();
    assert!(message.contains("`abacus`") && message.contains("0: "), "{message}");
}

#[test]
fn buffers_of_any_length_hold_what_was_put_in() {
    for device in Device::all().unwrap() {
        for length in [0, 1, 7, 64] {
            let mut buffer = device.zeros::<[u8; 3]>(length).unwrap();
            assert_eq!(buffer.read().unwrap(), vec![[0; 3]; length], "{device}");
            buffer.write(&vec![[1, 2, 3]; length]).unwrap();
            assert_eq!(buffer.read().unwrap(), vec![[1, 2, 3]; length], "{device}");
            assert!(buffer.write(&vec![[0; 3]; length + 1]).is_err());
        }
        let too_large = device.zeros::<u64>(usize::MAX).unwrap_err();
        assert!(matches!(too_large, clspawn::Error::Limit { .. }), "{too_large}");
    }
}
