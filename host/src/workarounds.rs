//! What clspawn must know about drivers beyond what they report. Only the inventory's
//! table of architectures names vendors too.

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
    /// The option that limits a kernel's registers, up to the number.
    pub register_option: Option<&'static str>,
    /// Whether the driver has no cache of built programs, so that clspawn keeps its binaries.
    pub forgets_builds: bool,
    /// Whether only one thread of the process may use its queues at a time.
    pub takes_turns: bool,
    /// Whether it aborts when two builds of one source run at the same time.
    pub confuses_copies: bool,
    /// Whether it may abort when commands are queued behind a user event that fails.
    pub aborts_on_failed_events: bool,
    /// Whether it only simulates a device, and so is never the fastest.
    pub is_simulator: bool,
}

const UNKNOWN: Workarounds = Workarounds {
    family: "this driver",
    applies_to: |_| true,
    // OpenCL 1.2 promises no order between groups, and some GPUs starve a group that spins.
    fence: Fence::None,
    unreported_enqueue: false,
    build_options: "",
    register_option: None,
    forgets_builds: false,
    takes_turns: false,
    confuses_copies: false,
    aborts_on_failed_events: false,
    is_simulator: false,
};

const NVIDIA: Workarounds = Workarounds {
    family: "NVIDIA's driver",
    applies_to: |info| info.platform_name.contains("NVIDIA"),
    // `mem_fence` orders nothing between groups there. Before Volta this is the only fence.
    fence: Fence::LegacyPtx,
    // It works under -cl-std=CL2.0, but refuses launches in deep trees and hangs on chains.
    unreported_enqueue: true,
    // Left alone, it gives the scheduler up to twice the registers that it needs to run well.
    register_option: Some("-cl-nv-maxrregcount="),
    ..UNKNOWN
};

const CPU: Workarounds = Workarounds {
    family: "a CPU runtime",
    applies_to: |info| info.kind == DeviceKind::Cpu,
    // Caches are coherent and groups are threads, so the compiler's own fence is enough.
    fence: Fence::MemFence,
    ..UNKNOWN
};

/// The first row that applies to a device is used.
static WORKAROUNDS: [Workarounds; 8] = [
    Workarounds {
        family: "Oclgrind",
        applies_to: |info| info.platform_name.contains("Oclgrind"),
        // It reports any hand-over between groups as a race.
        is_simulator: true,
        // Its optimiser makes intrinsics, such as rotations, that its interpreter lacks.
        build_options: "-cl-opt-disable",
        // Kernels that run at once, even in different contexts, lose work-groups to each other.
        takes_turns: true,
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
        family: "Intel's CPU runtime",
        applies_to: |info| (CPU.applies_to)(info) && info.platform_name.contains("Intel"),
        // Every start would compile for 0.4 s or more.
        forgets_builds: true,
        ..CPU
    },
    Workarounds {
        applies_to: |info| {
            let major = info.driver_version.split('.').next().and_then(|major| major.parse().ok());
            (CPU.applies_to)(info)
                && info.platform_name.contains("Portable")
                && major.is_some_and(|major: u32| major < 6)
        },
        // Before 6.0, PoCL counts the users of a kernel's code by a hash of its source and options.
        confuses_copies: true,
        // It locks a failed command's event after releasing it.
        aborts_on_failed_events: true,
        ..CPU
    },
    CPU,
    Workarounds {
        family: "AMD's GPU driver",
        applies_to: |info| info.vendor.contains("Advanced Micro Devices") || info.vendor == "AMD",
        ..UNKNOWN
    },
    Workarounds {
        family: "Intel's GPU driver",
        applies_to: |info| info.kind == DeviceKind::Gpu && info.vendor.contains("Intel"),
        ..UNKNOWN
    },
];

impl DeviceInfo {
    pub(crate) fn workarounds(&self) -> &'static Workarounds {
        WORKAROUNDS.iter().find(|row| (row.applies_to)(self)).unwrap_or(&UNKNOWN)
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
}
