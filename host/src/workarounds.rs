//! What clspawn must know about drivers beyond what they report. Nothing else names a vendor.

use clspawn_spirv::lower::Fence;

use crate::{DeviceInfo, DeviceKind};

/// One row of [`WORKAROUNDS`].
pub(crate) struct Workarounds {
    /// The family of drivers, as messages call it.
    pub family: &'static str,
    applies_to: fn(&DeviceInfo) -> bool,
    /// The device-wide fence. Without one there is no persistent path.
    pub fence: Fence,
    /// Whether `enqueue_kernel` compiles and runs although the driver reports no support.
    pub unreported_enqueue: bool,
    /// Options for building the scheduler.
    pub build_options: &'static str,
    /// The `float` lanes of a compute unit, for estimates of speed.
    pub lanes_per_unit: fn(&DeviceInfo) -> u32,
}

const UNKNOWN: Workarounds = Workarounds {
    family: "this driver",
    applies_to: |_| true,
    // OpenCL 1.2 promises no order between groups, and some GPUs starve a group that spins.
    fence: Fence::None,
    unreported_enqueue: false,
    build_options: "",
    lanes_per_unit: |info| if info.kind == DeviceKind::Gpu { 16 } else { 1 },
};

const NVIDIA: Workarounds = Workarounds {
    family: "NVIDIA's driver",
    applies_to: |info| info.platform_name.contains("NVIDIA"),
    // `mem_fence` orders nothing between groups there. Before Volta this is the only fence.
    fence: Fence::LegacyPtx,
    // It works under -cl-std=CL2.0, but refuses launches in deep trees and hangs on chains.
    unreported_enqueue: true,
    build_options: "",
    lanes_per_unit: |info| match info.compute_capability {
        Some((3, _)) => 192,
        Some((6, 0) | (7, _) | (8, 0)) => 64,
        _ => 128,
    },
};

/// The first row that applies to a device is used.
static WORKAROUNDS: [Workarounds; 6] = [
    Workarounds {
        family: "Oclgrind",
        applies_to: |info| info.platform_name.contains("Oclgrind"),
        // A simulator: it reports any hand-over between groups as a race, and is never fastest.
        lanes_per_unit: |_| 0,
        // Its optimiser makes intrinsics, such as rotations, that its interpreter lacks.
        build_options: "-cl-opt-disable",
        ..UNKNOWN
    },
    Workarounds {
        applies_to: |info| (NVIDIA.applies_to)(info) && info.compute_capability >= Some((7, 0)),
        // From Volta on, `membar.gl` is the dearer sequentially consistent fence.
        fence: Fence::Ptx,
        ..NVIDIA
    },
    NVIDIA,
    Workarounds {
        family: "a CPU runtime",
        applies_to: |info| info.kind == DeviceKind::Cpu,
        // Caches are coherent and groups are threads, so the compiler's own fence is enough.
        fence: Fence::MemFence,
        lanes_per_unit: |info| info.float_vector_width.max(1),
        ..UNKNOWN
    },
    Workarounds {
        family: "AMD's GPU driver",
        applies_to: |info| info.vendor.contains("Advanced Micro Devices") || info.vendor == "AMD",
        lanes_per_unit: |_| 64,
        ..UNKNOWN
    },
    Workarounds {
        family: "Intel's GPU driver",
        applies_to: |info| info.kind == DeviceKind::Gpu && info.vendor.contains("Intel"),
        // Its compute units are execution units.
        lanes_per_unit: |_| 8,
        ..UNKNOWN
    },
];

impl DeviceInfo {
    pub(crate) fn workarounds(&self) -> &'static Workarounds {
        WORKAROUNDS.iter().find(|row| (row.applies_to)(self)).unwrap_or(&UNKNOWN)
    }

    /// Peak single-precision GFLOP/s, estimated from units, lanes and clock.
    pub fn estimated_gflops(&self) -> f64 {
        const ASSUMED_MHZ: u32 = 1000;
        let lanes =
            f64::from(self.compute_units) * f64::from((self.workarounds().lanes_per_unit)(self));
        let mhz = if self.clock_mhz == 0 { ASSUMED_MHZ } else { self.clock_mhz };
        2.0 * lanes * f64::from(mhz) / 1000.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn device(platform: &str, vendor: &str, kind: DeviceKind) -> DeviceInfo {
        DeviceInfo {
            platform_name: platform.into(),
            vendor: vendor.into(),
            kind,
            ..Default::default()
        }
    }

    #[test]
    fn each_driver_gets_its_fence() {
        let nvidia = |compute_capability| DeviceInfo {
            compute_capability,
            ..device("NVIDIA CUDA", "NVIDIA Corporation", DeviceKind::Gpu)
        };
        let fence = |info: DeviceInfo| info.workarounds().fence;
        assert_eq!(fence(nvidia(Some((9, 0)))), Fence::Ptx);
        assert_eq!(fence(nvidia(Some((6, 1)))), Fence::LegacyPtx);
        assert_eq!(fence(device("PoCL", "AMD", DeviceKind::Cpu)), Fence::MemFence);
        assert_eq!(fence(device("Oclgrind", "", DeviceKind::Cpu)), Fence::None);
        assert_eq!(fence(device("Apple", "Apple", DeviceKind::Gpu)), Fence::None);
        assert_eq!(fence(device("rusticl", "NVIDIA", DeviceKind::Gpu)), Fence::None);
    }

    #[test]
    fn a_small_gpu_outranks_a_cpu_with_more_units_and_a_faster_clock() {
        let gpu = device("AMD APP", "Advanced Micro Devices, Inc.", DeviceKind::Gpu);
        let gpu = DeviceInfo { compute_units: 5, clock_mhz: 550, ..gpu };
        let cpu = device("AMD APP", "AuthenticAMD", DeviceKind::Cpu);
        let cpu = DeviceInfo { compute_units: 8, clock_mhz: 1600, float_vector_width: 4, ..cpu };
        assert!(gpu.estimated_gflops() > cpu.estimated_gflops());
    }
}
