//! The inventory of devices that the tests do not have.
//!
//! No such device was queried for these tests. A row marked "listing" takes its units, clock and
//! vendor queries from `clinfo` output that its owner published; one marked "made up" has values
//! chosen to reach a rule.

use super::ElementSource::{ArchitectureTable, Estimate, VendorQuery};
use crate::{DeviceInfo, DeviceKind};

const AMD: &str = "Advanced Micro Devices, Inc.";
const INTEL: &str = "Intel(R) Corporation";

fn gpu(vendor: &str, name: &str, compute_units: u32, clock_mhz: u32) -> DeviceInfo {
    let (vendor, name, kind) = (vendor.into(), name.into(), DeviceKind::Gpu);
    DeviceInfo { vendor, name, kind, compute_units, clock_mhz, ..Default::default() }
}

fn nvidia(units: u32, capability: (u32, u32)) -> DeviceInfo {
    DeviceInfo {
        compute_capability: Some(capability),
        ..gpu("NVIDIA Corporation", "", units, 1980)
    }
}

fn amd(units: u32, mhz: u32, simds: [u32; 3]) -> DeviceInfo {
    DeviceInfo { amd_simds: Some(simds), ..gpu(AMD, "", units, mhz) }
}

fn intel(units: u32, mhz: u32, ip_version: u32) -> DeviceInfo {
    let (intel_ip_version, intel_threads_per_unit) = (Some(ip_version), Some(8));
    DeviceInfo { intel_ip_version, intel_threads_per_unit, ..gpu(INTEL, "", units, mhz) }
}

fn cpu(vendor: &str, units: u32, mhz: u32, float_vector_width: u32) -> DeviceInfo {
    DeviceInfo { kind: DeviceKind::Cpu, float_vector_width, ..gpu(vendor, "", units, mhz) }
}

#[test]
fn each_family_gets_its_elements_and_resident_items() {
    for (device, elements, resident_items, source) in [
        // Made up from NVIDIA's product data: H100, A100, a Turing, and one yet to come.
        (nvidia(132, (9, 0)), 132 * 128, 270_336, ArchitectureTable),
        (nvidia(108, (8, 0)), 6912, 221_184, ArchitectureTable),
        (nvidia(22, (7, 5)), 1408, 22_528, ArchitectureTable),
        (nvidia(10, (99, 0)), 1280, 15_360, Estimate),
        // Listings: Radeon VII, and RX 6800 XT, whose 36 units are pairs.
        (amd(60, 1802, [4, 16, 1]), 3840, 153_600, VendorQuery),
        (amd(36, 2575, [4, 32, 1]), 4608, 73_728, VendorQuery),
        // Made up: a driver without AMD's queries.
        (gpu("AMD", "", 36, 1340), 2304, 92_160, Estimate),
        // Listing: Intel device 0x7d51. Made up: an Xe2, and a driver without Intel's queries.
        (intel(128, 2350, 0x312_8004), 1024, 32_768, ArchitectureTable),
        (intel(160, 2850, 20 << 22), 2560, 40_960, ArchitectureTable),
        (gpu(INTEL, "", 24, 1150), 192, 5376, Estimate),
        // Listings.
        (gpu("ARM", "Mali-G71", 8, 5), 96, 3072, ArchitectureTable),
        (gpu("ARM", "Mali-G52", 2, 750), 48, 1536, Estimate),
        (gpu("Apple", "Apple M1", 8, 1000), 1024, 24_576, ArchitectureTable),
        // The name is from a listing. The rest, and the rows below, are made up.
        (gpu("ARM", "Mali-G610 MC6 r0p0", 6, 1000), 384, 12_288, ArchitectureTable),
        (cpu(INTEL, 16, 3000, 16), 256, 256, VendorQuery),
        (gpu("Someone", "Something", 2, 500), 32, 512, Estimate),
    ] {
        let found = device.inventory();
        let found = (found.elements, found.resident_items, found.source);
        assert_eq!(found, (elements, resident_items, source), "{device:?}");
    }
}

#[test]
fn the_peak_counts_a_multiply_add_as_two_and_distrusts_an_absurd_clock() {
    assert_eq!(amd(60, 1802, [4, 16, 1]).estimated_gflops().round(), 13_839.0);
    assert_eq!(gpu("ARM", "Mali-G71", 8, 5).estimated_gflops(), 192.0);
}

#[test]
fn a_small_gpu_outranks_a_cpu_with_more_units_and_a_faster_clock() {
    let (gpu, cpu) = (amd(5, 550, [1, 16, 5]), cpu("AuthenticAMD", 8, 1600, 4));
    assert_eq!(gpu.inventory().elements_per_unit, 80);
    assert_eq!((gpu.estimated_gflops(), cpu.estimated_gflops()), (440.0, 102.4));
}
