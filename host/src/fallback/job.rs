//! One run, in the terms of a lowered kernel.

use bytemuck::Zeroable;
use clspawn_cl_sources::layout::{Launch, MAX_SLOTS};
use clspawn_spirv::lower::{Plan, Target};

use crate::cl::{Kernel, KernelArgument};
use crate::launch::Resolved;
use crate::set::Slab;
use crate::{Argument, DeviceKind, Error, Path, Program, Result};

/// The grains of work from which a launch is worth a trip to the host, on a CPU and elsewhere.
const CPU_DIRECT_GRAINS: u32 = 16;
const GPU_DIRECT_GRAINS: u32 = 2048;

pub(super) struct Job<'a> {
    pub program: &'a Program,
    pub request: &'a Resolved<'a>,
    pub path: Path,
    pub target: Target,
    pub binding: Binding,
    /// The local memory of one of the root's groups.
    pub local_bytes: u64,
}

/// What a lowered kernel needs to be told beside the root's own arguments.
#[derive(Clone)]
pub(super) struct Binding {
    /// What every launch of the run is told, to begin with.
    pub launch: Launch,
    /// Where each local argument starts in a group's local memory.
    local_offsets: Vec<u32>,
}

impl<'a> Job<'a> {
    pub fn new(
        program: &'a Program,
        request: &'a Resolved,
        path: Path,
        target: Target,
        plan: &Plan,
    ) -> Result<Self> {
        let (device, range) = (program.device(), &request.range);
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
        let may_run_long = !request.needs_short_launches(device.info());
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
        let binding = Binding { launch, local_offsets };
        Ok(Self { program, request, path, target, binding, local_bytes })
    }

    pub fn allows_direct(&self) -> bool {
        self.binding.launch.direct_grains != u32::MAX
    }

    pub fn set_arguments(&self, kernel: &mut Kernel) -> Result<()> {
        self.binding.set_arguments(kernel, &self.request.arguments, &self.request.pins)
    }
}

impl Binding {
    /// The root's arguments as a lowered kernel takes them.
    pub fn lowered<'a>(
        &'a self,
        arguments: &'a [Argument],
    ) -> impl Iterator<Item = KernelArgument<'a>> {
        let mut offsets = self.local_offsets.iter().map(bytemuck::bytes_of);
        arguments.iter().map(move |argument| match argument.for_driver() {
            Some(KernelArgument::Local(_)) => {
                KernelArgument::Bytes(offsets.next().unwrap_or_default())
            }
            Some(other) => other,
            None => KernelArgument::Bytes(bytemuck::bytes_of(&1u64)),
        })
    }

    pub fn set_arguments(
        &self,
        kernel: &mut Kernel,
        arguments: &[Argument],
        pins: &[&Slab],
    ) -> Result<()> {
        let pins = pins.iter().map(|slab| KernelArgument::Buffer(&slab.memory));
        let mut all = self.lowered(arguments).chain(pins).enumerate();
        all.try_for_each(|(position, argument)| kernel.set(position, argument))
    }
}
