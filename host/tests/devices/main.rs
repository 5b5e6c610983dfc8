//! Buffer sets, the inventory and device groups. Run these through `cargo xtask exec`.

mod examples;
mod groups;
mod inventory;
mod remote;
mod sets;

use clspawn::{Bundle, Compiler, Device, DeviceKind, Path};

fn compile(source: &str) -> Bundle {
    Compiler::new().bundle_text("test.cl", source).unwrap().0
}

fn devices() -> Vec<Device> {
    Device::all().unwrap()
}

fn is_simulator(device: &Device) -> bool {
    device.info().inventory().elements == 0
}

fn cpus() -> Vec<Device> {
    let cpus: Vec<_> = devices().into_iter().filter(|d| d.info().kind == DeviceKind::Cpu).collect();
    assert!(!cpus.is_empty(), "there is no CPU runtime");
    cpus
}

fn paths(device: &Device) -> impl Iterator<Item = Path> {
    Path::CONCRETE.into_iter().filter(|&path| device.eligibility(path).is_eligible())
}
