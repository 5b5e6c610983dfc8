//! What one compute unit is, for each family of hardware.

use super::ElementSource::{self, ArchitectureTable, Estimate, VendorQuery};
use crate::{DeviceInfo, DeviceKind};

pub(super) struct Unit {
    pub elements: u32,
    pub resident_items: u32,
    pub source: ElementSource,
}

fn unit_of(source: ElementSource, (elements, resident_items): (u32, u32)) -> Unit {
    Unit { elements, resident_items, source }
}

pub(super) fn unit(info: &DeviceInfo) -> Unit {
    let (vendor, name) = (info.vendor.to_lowercase(), info.name.to_lowercase());
    match info.kind {
        _ if info.workarounds().is_simulator => unit_of(Estimate, (0, 1)),
        // A unit is a hardware thread, which runs one vector of work-items at a time.
        DeviceKind::Cpu => {
            let lanes = info.float_vector_width.max(1);
            unit_of(VendorQuery, (lanes, lanes))
        }
        _ if vendor.contains("nvidia") => nvidia(info.compute_capability),
        _ if vendor.contains("advanced micro devices") || vendor == "amd" => amd(info),
        DeviceKind::Gpu if vendor.contains("intel") => intel(info),
        _ if let Some(model) = ["mali-", "immortalis-"].iter().find_map(|m| name.split_once(m)) => {
            arm(model.1)
        }
        DeviceKind::Gpu if name.starts_with("apple") => unit_of(ArchitectureTable, (128, 3072)),
        DeviceKind::Gpu => unit_of(Estimate, (16, 256)),
        DeviceKind::Other => unit_of(Estimate, (1, 1)),
    }
}

/// A unit is a streaming multiprocessor.
fn nvidia(compute_capability: Option<(u32, u32)>) -> Unit {
    let known = match compute_capability {
        Some((2, 0)) => (32, 1536),
        Some((2, _)) => (48, 1536),
        Some((3, _)) => (192, 2048),
        Some((6, 0) | (7, 0..=2) | (8, 0)) => (64, 2048),
        Some((7, _)) => (64, 1024),
        Some((5 | 6 | 9 | 10, _)) => (128, 2048),
        Some((8 | 11 | 12, _)) => (128, 1536),
        _ => return unit_of(Estimate, (128, 1536)),
    };
    unit_of(ArchitectureTable, known)
}

/// A unit is a compute unit up to GCN and CDNA, and a pair of them from RDNA on.
fn amd(info: &DeviceInfo) -> Unit {
    let Some([simds, width, slots]) = info.amd_simds else { return unit_of(Estimate, (64, 2560)) };
    // RDNA's SIMD keeps 16 waves of 32; the earlier ones keep 10 of 64.
    let items_per_simd = if width == 32 { 16 * 32 } else { 10 * 64 };
    unit_of(VendorQuery, (simds * width * slots, simds * items_per_simd))
}

/// A unit is an execution unit, each of whose threads runs up to 32 work-items.
fn intel(info: &DeviceInfo) -> Unit {
    let items = 32 * info.intel_threads_per_unit.unwrap_or(7);
    match info.intel_ip_version.map(|version| (version >> 22, version >> 14 & 0xff)) {
        // Ponte Vecchio, and Xe2 and later.
        Some((12, 60 | 61) | (20.., _)) => unit_of(ArchitectureTable, (16, items)),
        Some((7..=12, _)) => unit_of(ArchitectureTable, (8, items)),
        _ => unit_of(Estimate, (8, items)),
    }
}

/// A unit is a shader core. Models that are sold with cores of several sizes are estimates.
fn arm(model: &str) -> Unit {
    let (source, core) = match model.split(|c: char| !c.is_ascii_alphanumeric()).next() {
        Some("g71" | "g72") => (ArchitectureTable, (12, 384)),
        Some("g76") => (ArchitectureTable, (24, 768)),
        Some("g57" | "g68" | "g77" | "g78") => (ArchitectureTable, (32, 1024)),
        Some("g610" | "g710") => (ArchitectureTable, (64, 2048)),
        Some("g615" | "g715" | "g620" | "g720" | "g625" | "g725" | "g925") => {
            (ArchitectureTable, (128, 2048))
        }
        Some("g52") => (Estimate, (24, 768)),
        Some("g310" | "g510") => (Estimate, (48, 1024)),
        _ => (Estimate, (8, 256)),
    };
    unit_of(source, core)
}
