//! What a device can do, in figures that compare across vendors.

mod architecture;
#[cfg(test)]
mod listings;
mod residents;

use std::fmt;

use crate::{DeviceInfo, Path, parameters};

/// A driver that reports less does not know the clock: Arm's has said 5 MHz, and Intel's 0.
const LEAST_REAL_MHZ: u32 = 50;
const ASSUMED_MHZ: u32 = 1000;

/// Where a count of processing elements comes from. OpenCL itself has no query for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementSource {
    /// The driver reports the SIMD widths.
    VendorQuery,
    /// The driver names the architecture, and clspawn knows that one.
    ArchitectureTable,
    /// Neither.
    Estimate,
}

/// A device's capacity, worked out from its [`DeviceInfo`] without running anything.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inventory {
    /// The number of compute units.
    pub compute_units: u32,
    /// The `float` lanes in each. A simulator has none.
    pub elements_per_unit: u32,
    /// The lanes of all units.
    pub elements: u64,
    /// Where `elements_per_unit` comes from.
    pub source: ElementSource,
    /// The clock rate; 1,000 if the driver does not know it.
    pub clock_mhz: u32,
    /// One single-precision multiply-add for each element and cycle, counted as two operations.
    pub peak_gflops: f64,
    /// The most work-items that are under way at once. A given kernel may get fewer: see
    /// [`Program::resident_items`](crate::Program::resident_items).
    pub resident_items: u64,
    /// How many pointer arguments fit a plain kernel, or one on the native path.
    pub pointer_arguments: usize,
    /// How many fit on the fallback paths, whose scheduler has arguments of its own.
    pub fallback_pointer_arguments: usize,
    /// Whether the system ends long kernels; none if the driver does not say.
    pub watchdog: Option<bool>,
}

impl DeviceInfo {
    /// The device's capacity.
    pub fn inventory(&self) -> Inventory {
        let unit = architecture::unit(self);
        let elements = u64::from(self.compute_units) * u64::from(unit.elements);
        let clock_mhz = if self.clock_mhz < LEAST_REAL_MHZ { ASSUMED_MHZ } else { self.clock_mhz };
        Inventory {
            compute_units: self.compute_units,
            elements_per_unit: unit.elements,
            elements,
            source: unit.source,
            clock_mhz,
            peak_gflops: 2.0 * elements as f64 * f64::from(clock_mhz) / 1000.0,
            resident_items: u64::from(self.compute_units) * u64::from(unit.resident_items),
            pointer_arguments: parameters::pointers_that_fit(self, Path::Native),
            fallback_pointer_arguments: parameters::pointers_that_fit(self, Path::Batched),
            watchdog: self.watchdog,
        }
    }

    /// The inventory's peak GFLOP/s, by which devices are ranked.
    pub fn estimated_gflops(&self) -> f64 {
        self.inventory().peak_gflops
    }
}

impl fmt::Display for ElementSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::VendorQuery => "vendor query",
            Self::ArchitectureTable => "architecture table",
            Self::Estimate => "estimate",
        })
    }
}
