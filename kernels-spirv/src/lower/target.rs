//! What lowering needs to know about a device.

use serde::{Deserialize, Serialize};

/// How a device orders memory between work-groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fence {
    /// No way is known.
    #[default]
    None,
    /// `mem_fence` does, as on CPUs.
    MemFence,
    /// Inline PTX for Volta and later. Only OpenCL C can carry it.
    Ptx,
    /// Inline PTX for earlier NVIDIA GPUs.
    LegacyPtx,
}

impl Fence {
    /// The statement that acquires and releases for the whole device, as far as one is known.
    pub fn opencl_c(self) -> &'static str {
        match self {
            Self::None | Self::MemFence => "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
            Self::Ptx => r#"asm volatile("fence.acq_rel.gpu;" ::: "memory");"#,
            Self::LegacyPtx => r#"asm volatile("membar.gl;" ::: "memory");"#,
        }
    }
}

/// A device, and the path to take on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// Whether workers hand work over inside a launch. This needs a fence.
    pub persistent: bool,
    /// The device-wide fence.
    pub fence: Fence,
    /// The most lanes in a worker: a power of two up to 256, and 1 where a worker is a CPU thread.
    pub width: u32,
    /// The largest work-group that a launch may ask for.
    pub max_group: u32,
    /// Bytes of local memory in a work-group.
    pub local_bytes: u32,
    /// Whether local memory is faster than global.
    pub dedicated_local: bool,
    /// Whether the driver takes a limit on registers.
    pub limits_registers: bool,
    /// Buffers that the kernel takes only so that the driver keeps them on the device.
    pub pins: u32,
}

impl Target {
    /// The batched path on any OpenCL 1.2 device that runs groups of 64.
    pub fn portable() -> Self {
        Self {
            persistent: false,
            fence: Fence::None,
            width: 64,
            max_group: 1024,
            local_bytes: 32 << 10,
            dedicated_local: true,
            limits_registers: false,
            pins: 0,
        }
    }
}
