//! One run, in the terms of a lowered kernel.

use bytemuck::Zeroable;
use clspawn_cl_sources::layout::{Launch, MAX_SLOTS};
use clspawn_spirv::lower::{self, ENTRY_POINT, Lowered, Plan};

use crate::cl::{Kernel, KernelArgument, RawProgram};
use crate::launch::Resolved;
use crate::{Device, DeviceKind, Error, Path, Result};

/// The grains of work from which a launch is worth a trip to the host, on a CPU and elsewhere.
const CPU_DIRECT_GRAINS: u32 = 256;
const GPU_DIRECT_GRAINS: u32 = 2048;

pub(super) struct Job<'a> {
    pub device: &'a Device,
    pub module: &'a lower::Program,
    pub request: &'a Resolved<'a>,
    pub path: Path,
    /// What every launch of the run is told, to begin with.
    pub launch: Launch,
    /// The local memory of one of the root's groups.
    pub local_bytes: u64,
    /// Where each local argument starts in that.
    local_offsets: Vec<u32>,
}

impl<'a> Job<'a> {
    pub fn new(
        device: &'a Device,
        module: &'a lower::Program,
        request: &'a Resolved,
        path: Path,
        plan: &Plan,
    ) -> Result<Self> {
        let range = &request.range;
        let group_items = range.local.map_or(1, |local| local.iter().product());
        for (what, asked, allowed) in [
            ("the number of work-items", range.items(), MAX_SLOTS),
            ("the work-group size", group_items, plan.max_group),
        ] {
            if asked > allowed as usize {
                return Err(Error::Limit { what, asked: asked as u128, allowed: allowed.into() });
            }
        }
        let (mut local_offsets, mut local_bytes) = (Vec::new(), u64::from(plan.root_local_bytes));
        for argument in &request.arguments {
            if let Some(KernelArgument::Local(bytes)) = argument.for_driver() {
                let start = Plan::local_argument_offset(local_bytes);
                local_offsets.push(start as u32);
                local_bytes = start + (bytes as u64).min(u32::MAX.into());
            }
        }
        // A direct kernel cannot be cut into slices.
        let may_run_long = request.timeout.is_none() && device.info().watchdog == Some(false);
        let [before, after] = request.part.map_or([[0; 3]; 2], |part| part.left_out(range));
        let launch = Launch {
            pinned: request.pins.iter().fold(0, |sum, slab| slab.address.wrapping_add(sum)),
            before,
            after,
            offset: range.offset.map(|offset| offset as u64),
            size: range.global.map(|size| size as u32),
            group: range.local.unwrap_or([0, 1, 1]).map(|size| size as u32),
            dimensions: range.dimensions as u32,
            local_bytes: local_bytes as u32,
            direct_grains: match device.info().kind {
                _ if !may_run_long || plan.single_worker => u32::MAX,
                DeviceKind::Cpu => CPU_DIRECT_GRAINS,
                _ => GPU_DIRECT_GRAINS,
            },
            ..Launch::zeroed()
        };
        Ok(Self { device, module, request, path, launch, local_bytes, local_offsets })
    }

    pub fn allows_direct(&self) -> bool {
        self.launch.direct_grains != u32::MAX
    }

    pub fn build(&self, lowered: &Lowered) -> Result<Kernel> {
        let context = self.device.context()?;
        let options = format!(
            "{} {}",
            lowered.build_options(),
            self.device.info().workarounds().build_options
        );
        let program = match self.request.opencl_c {
            true => RawProgram::from_source(&context, &lowered.opencl_c(), &options)?,
            false => RawProgram::from_spirv(&context, &lowered.spirv(), "")?,
        };
        program.kernel(ENTRY_POINT)
    }

    /// Gives a lowered kernel the root's arguments.
    pub fn set_arguments(&self, kernel: &mut Kernel) -> Result<()> {
        let mut offsets = self.local_offsets.iter().map(bytemuck::bytes_of);
        for (position, slab) in (self.request.arguments.len()..).zip(&self.request.pins) {
            kernel.set(position, KernelArgument::Buffer(&slab.memory))?;
        }
        self.request.arguments.iter().enumerate().try_for_each(|(position, argument)| {
            let argument = match argument.for_driver() {
                Some(KernelArgument::Local(_)) => {
                    KernelArgument::Bytes(offsets.next().unwrap_or_default())
                }
                Some(other) => other,
                None => KernelArgument::Bytes(bytemuck::bytes_of(&1u64)),
            };
            kernel.set(position, argument)
        })
    }
}
