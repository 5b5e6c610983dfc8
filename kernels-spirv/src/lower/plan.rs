//! The scheduler's settings for one kernel on one device, and the memory that they call for.

use clspawn_cl_sources::layout::{self, Area, Pool, Setting, Shared};
use serde::{Deserialize, Serialize};

use super::site::Field;
use super::tasks::{Input, Task};
use super::{Fence, Target};

/// Bytes in the units that records and saved values are moved in.
pub(super) const QUAD: u32 = 16;
/// The alignment of a `local` pointer argument, which is that of the widest vector.
pub(super) const LOCAL_ALIGN: u32 = 128;
/// Bytes that a slot has for collectives.
const EXCHANGE_WORD: u32 = 8;
/// Local memory that a driver may want for itself.
const DRIVER_LOCAL_BYTES: u32 = 1024;
/// So much arena lets several small groups share a round without costing occupancy.
const ROOMY_ARENA_PER_SLOT: u32 = 64;

/// One launch that runs as a kernel of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DirectLaunch {
    /// The word of its task.
    pub task: u32,
    /// The size of its groups, if the task can tell them apart. They must all be full.
    pub group: [u32; 3],
    /// The local memory of one of them.
    pub local_bytes: u32,
    /// Whether the device's range is larger than the launch's, for a task that has no groups.
    pub is_rounded_up: bool,
    /// The root's dimensions, for a bare kernel: one that runs whole ranges only, has no trial
    /// launch, and ends with the last extra parameter that it uses.
    pub bare: Option<u32>,
}

/// The settings of one lowered kernel.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    /// Lanes in a worker: the kernel's work-group size.
    pub width: u32,
    /// The largest work-group that the root or a child may have.
    pub max_group: u32,
    /// The most local memory that such a group may have.
    pub arena_bytes: u32,
    /// The root kernel's own `local` variables. Its local arguments follow them.
    pub root_local_bytes: u32,
    /// Whether any task uses events, and so cells.
    pub events: bool,
    /// Whether the kernel needs the program's data buffer.
    pub uses_data: bool,
    /// Whether the program orders memory device-wide although the device has no known fence for
    /// that. A single worker can.
    pub single_worker: bool,
    /// Whether the root kernel can launch anything.
    pub launches: bool,
    /// The target's pinned buffers, which come just before the extra parameters.
    pub pins: u32,
    /// The root's task word.
    pub root_word: u32,
    /// The registers that the driver should be told to give each lane at most.
    pub most_registers: Option<u32>,

    pub(super) direct: Option<DirectLaunch>,
    pub(super) dedicated_local: bool,
    pub(super) persistent: bool,
    pub(crate) fence: Fence,
    pub(super) crowd: u32,
    pub(super) bins: u32,
    pub(super) resumes: bool,
    pub(super) defers: bool,
    pub(super) private_events: bool,
    pub(super) profiles: bool,
    pub(super) sprints: bool,
    pub(super) leaf_runs: bool,
    /// The local memory that is left after the arena.
    spare_local_bytes: u32,
    exchange_bytes: u32,
    pub(super) arena_per_slot: u32,
    pub(super) record_quads: u32,
    /// The most slots in a round of a resumable task.
    pub(super) slots: u32,
    pub(super) frame_quads: u32,
    pub(super) frame_memory_bytes: u32,
}

impl Plan {
    pub(super) fn new(target: &Target, tasks: &[Task], width: u32) -> Self {
        let mut plan = Self {
            width,
            crowd: width,
            max_group: target.max_group,
            root_local_bytes: tasks[0].local.bytes,
            launches: tasks.len() > 1,
            pins: target.pins,
            persistent: target.persistent,
            fence: target.fence,
            ..Self::default()
        };
        let room =
            target.local_bytes.saturating_sub(size_of::<Shared>() as u32 + DRIVER_LOCAL_BYTES);
        let most = if target.dedicated_local { room } else { target.local_bytes };
        let need = |task: &Task| match task.inputs[Field::LocalBytes as usize] {
            _ if !task.local.has_arguments => task.local.bytes,
            Input::Fixed(bytes) => {
                bytes.constant().map_or(most, |bytes| bytes.min(target.local_bytes.into()) as u32)
            }
            _ => most,
        };
        let need = tasks.iter().map(need).max().unwrap_or(0);
        let align = tasks.iter().map(|task| task.local.align).fold(QUAD, u32::max);
        let share = need.max((ROOMY_ARENA_PER_SLOT * plan.pack()).min(most)) / plan.pack();
        plan.arena_per_slot = align.max(1 << share.max(1).ilog2());
        if tasks.iter().any(|task| task.local.is_used()) {
            plan.arena_bytes = need.max(plan.arena_per_slot * plan.pack()).next_multiple_of(QUAD);
        }
        plan.dedicated_local = target.dedicated_local && plan.width > 1 && plan.arena_bytes <= room;
        plan.spare_local_bytes = if plan.dedicated_local { room - plan.arena_bytes } else { 0 };
        plan
    }

    /// Moves the words of collectives to local memory, if there is room.
    pub(super) fn exchange_locally(&mut self) {
        let bytes = self.slots * EXCHANGE_WORD;
        self.exchange_bytes = if bytes <= self.spare_local_bytes { bytes } else { 0 };
    }

    /// Leaves only the launch's own local memory, and after it a word for each item's collectives.
    pub(super) fn make_direct(&mut self, launch: DirectLaunch, collectives: bool) {
        (self.direct, self.dedicated_local) = (Some(launch), true);
        self.arena_bytes = launch.local_bytes.next_multiple_of(QUAD);
        let items: u32 = launch.group.iter().product();
        self.exchange_bytes = if collectives { items * EXCHANGE_WORD } else { 0 };
    }

    /// Slots in a round of several resumable groups.
    pub(super) fn pack(&self) -> u32 {
        if self.width == 1 { 64 } else { self.width }
    }

    /// Bytes in a launch record.
    pub fn record_bytes(&self) -> u32 {
        self.record_quads * QUAD
    }

    /// Bytes in an item of a pool.
    pub fn pool_item_bytes(&self, pool: Pool) -> u32 {
        match pool {
            Pool::Pages => layout::PAGE_RECORDS * self.record_bytes(),
            Pool::Cells => layout::CELL_HEADER_BYTES + self.record_bytes(),
        }
    }

    /// Where a root's local argument starts if the ones before it end at `end`.
    pub fn local_argument_offset(end: u64) -> u64 {
        end.next_multiple_of(LOCAL_ALIGN.into())
    }

    /// Bytes of real local memory in the kernel.
    pub(crate) fn local_bytes(&self) -> u32 {
        let has_shared = self.width > 1 && self.direct.is_none();
        let shared = if has_shared { size_of::<Shared>() as u32 } else { 0 };
        shared + if self.dedicated_local { self.arena_bytes + self.exchange_bytes } else { 0 }
    }

    /// Bytes between the saved values of two slots, and between two quads of one slot.
    /// The lanes of a GPU access neighbouring slots together; a CPU goes slot by slot.
    pub(super) fn frame_strides(&self) -> (u32, u32) {
        if self.width == 1 { (self.frame_quads * QUAD, QUAD) } else { (QUAD, self.slots * QUAD) }
    }

    fn area_bytes(&self, area: Area) -> u64 {
        let (count, bytes) = match area {
            Area::Parked => {
                (1, layout::PARKED_WORKER_BYTES + self.width * layout::PARKED_LANE_BYTES)
            }
            Area::Held => (1, self.record_bytes()),
            Area::Offers => (2, self.record_bytes()),
            Area::Mail => (2 * layout::PAGE_RECORDS, self.record_bytes()),
            Area::Stack => (
                if self.launches || self.events { layout::STACK_RECORDS } else { 1 },
                self.record_bytes(),
            ),
            Area::Suspended => (self.width * u32::from(self.resumes), self.record_bytes() + QUAD),
            Area::States => (self.slots, 4),
            Area::Exchange => (self.slots, EXCHANGE_WORD),
            Area::FrameValues => (self.slots, self.frame_quads * QUAD),
            Area::FrameMemory => (self.slots, self.frame_memory_bytes),
            Area::Local => (1, size_of::<Shared>() as u32 + self.arena_bytes + self.exchange_bytes),
        };
        (u64::from(count) * u64::from(bytes)).next_multiple_of(LOCAL_ALIGN.into())
    }

    pub(super) fn area_offset(&self, area: Area) -> u64 {
        Area::ALL[..area as usize].iter().map(|&earlier| self.area_bytes(earlier)).sum()
    }

    /// Bytes of global memory that each worker needs.
    pub fn home_bytes(&self) -> u64 {
        Area::ALL.iter().map(|&area| self.area_bytes(area)).sum()
    }

    /// Whether a setting's value depends on the frames, which are laid out last.
    pub(super) fn depends_on_frames(setting: Setting) -> bool {
        matches!(setting, Setting::FrameSlotStride | Setting::FrameMemoryBytes | Setting::HomeBytes)
    }

    pub(super) fn setting(&self, setting: Setting) -> u32 {
        match setting {
            Setting::Width => self.width,
            Setting::Pack => self.pack(),
            Setting::Crowd => self.crowd,
            Setting::Bins => self.bins,
            Setting::Direct => self.direct.is_some().into(),
            Setting::RoundedUp => self.direct.is_some_and(|launch| launch.is_rounded_up).into(),
            Setting::Pins => self.pins,
            Setting::MaxGroup => self.max_group,
            Setting::Persistent => self.persistent.into(),
            Setting::Fenced => (self.fence != Fence::None).into(),
            Setting::DedicatedLocal => self.dedicated_local.into(),
            // Some 50 us on a CPU, which has better things to do; some 30 ms on a GPU.
            Setting::Patience => 1 << 16,
            Setting::Resumes => self.resumes.into(),
            Setting::Defers => self.defers.into(),
            Setting::Events => self.events.into(),
            Setting::PrivateEvents => self.private_events.into(),
            Setting::Sprints => self.sprints.into(),
            Setting::LeafRuns => self.leaf_runs.into(),
            Setting::ExchangeBytes => self.exchange_bytes,
            Setting::Profiles => self.profiles.into(),
            Setting::RecordQuads => self.record_quads,
            Setting::ArenaBytes => self.arena_bytes,
            Setting::ArenaPerSlot => self.arena_per_slot,
            Setting::FrameSlotStride => self.frame_strides().0,
            Setting::FrameMemoryBytes => self.frame_memory_bytes,
            Setting::HomeBytes => self.home_bytes() as u32,
        }
    }
}
