//! The one definition of what the host, the compiler and the scheduler share.
//!
//! Each item exists twice: as Rust, and as OpenCL C in the text that [`header`] returns.

use bytemuck::{Pod, Zeroable};

/// A type that can be a field of a shared struct.
trait Field {
    /// The OpenCL C declaration of a field called `name`.
    fn declare(name: &str) -> String;
}

impl Field for u32 {
    fn declare(name: &str) -> String {
        format!("uint {name}")
    }
}

impl Field for u64 {
    fn declare(name: &str) -> String {
        format!("ulong {name}")
    }
}

impl<T: Field, const N: usize> Field for [T; N] {
    fn declare(name: &str) -> String {
        T::declare(&format!("{name}[{N}]"))
    }
}

macro_rules! shared {
    (
        $($(#[$const_doc:meta])* const $constant:ident = $value:expr;)*
        ---
        $($(#[$enum_doc:meta])* enum $enum:ident {
            $($(#[$variant_doc:meta])* $variant:ident,)*
        })*
        ---
        $($(#[$struct_doc:meta])* struct $struct:ident {
            $($(#[$field_doc:meta])* $field:ident: $type:ty,)*
        })*
    ) => {
        $($(#[$const_doc])* pub const $constant: u32 = $value;)*
        $(
            $(#[$enum_doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub enum $enum { $($(#[$variant_doc])* $variant,)* }

            impl $enum {
                /// Every variant, in the order of their numbers.
                pub const ALL: &[Self] = &[$(Self::$variant,)*];
            }
        )*
        $(
            $(#[$struct_doc])*
            #[repr(C)]
            #[derive(Clone, Copy, Debug, Pod, Zeroable)]
            pub struct $struct { $($(#[$field_doc])* pub $field: $type,)* }

            impl Field for $struct {
                fn declare(name: &str) -> String {
                    format!("{} {name}", stringify!($struct))
                }
            }
        )*

        /// The text of `layout.h`. Variant `V` of enum `E` is called `E_V` there.
        pub fn header() -> String {
            let mut lines = vec!["#pragma once".to_owned()];
            $(lines.push(format!("#define {} {}u", stringify!($constant), $constant));)*
            $(
                lines.push("enum {".to_owned());
                $(lines.push(format!("  {}_{},", stringify!($enum), stringify!($variant)));)*
                lines.push("};".to_owned());
            )*
            $(
                lines.push("typedef struct {".to_owned());
                $(lines.push(format!("  {};", <$type>::declare(stringify!($field))));)*
                lines.push(format!("}} {};", stringify!($struct)));
            )*
            lines.join("\n") + "\n"
        }
    };
}

shared! {
    /// The most worker groups in one launch.
    const MAX_WORKERS = 1024;
    /// The most workers that one hand-over reaches.
    const MAX_RECEIVERS = 768;
    /// The most lanes in a worker.
    const MAX_WIDTH = 256;
    /// The most slots in one range: work-items, and the padding of its groups.
    const MAX_SLOTS = 1 << 31;
    /// The group size of a launch that gives none is at most this.
    const DEFAULT_GROUP = 256;

    /// Records on a worker's stack.
    const STACK_RECORDS = 2048;
    /// A round starts with at most this many records on the stack.
    const SPILL_AT = 1024;
    /// Room kept for the launches of one round of tasks that cannot be suspended.
    const ROUND_RESERVE = 512;
    /// Records in a page, and in a mailbox.
    const PAGE_RECORDS = 64;
    /// The most records on a shelf. Two shelves and all workers must fit the census's 16 bits.
    const MOST_SHELVED = 1 << 14;
    /// The most items in a pool; the free lists keep a count beside a 24-bit index.
    const MAX_POOL_ITEMS = 1 << 24;
    /// Pool items below this index are never handed out: none, and the root's join.
    const FIRST_POOL_ITEM = 2;
    /// Bytes of an event cell before the launch record that it can hold.
    const CELL_HEADER_BYTES = 64;
    /// Bytes that a parked worker keeps for itself.
    const PARKED_WORKER_BYTES = 128;
    /// Bytes that a parked worker keeps for each lane.
    const PARKED_LANE_BYTES = 32;

    /// Task word: the bits that number the task.
    const TASK_INDEX_MASK = 0xffff;
    /// Task number of a record with nothing to run.
    const TASK_NOTHING = 0xfffe;
    /// Task number of a record that stands for a page of records.
    const TASK_PAGE = 0xffff;
    /// Task word: log2 of the slots in one round starts at this bit.
    const TASK_CHUNK_SHIFT = 16;
    /// Task word: log2 of the fewest slots worth handing to another worker starts at this bit.
    const TASK_GRAIN_SHIFT = 21;
    /// Task word: its range is laid out in work-groups.
    const TASK_GROUPED = 1 << 26;
    /// Task word: it can be suspended.
    const TASK_RESUMABLE = 1 << 27;
    /// Task word: it launches children.
    const TASK_LAUNCHES = 1 << 28;
    /// Task word: its children may have to wait for all of its work-items.
    const TASK_DEFERS = 1 << 29;
    /// Task word: the record's owner is this launch's own event.
    const TASK_OWNS_EVENT = 1 << 30;
    /// Task word: the host can run it as a kernel of its own.
    const TASK_DIRECT = 1 << 31;

    /// The most launches that one slice hands to the host.
    const DIRECT_LAUNCHES = 16;
    /// The longest record that such a launch may have, in words.
    const DIRECT_RECORD_WORDS = 29;

    ---

    /// What the compiler decides for each program and device.
    enum Setting {
        /// Lanes in a worker.
        Width,
        /// Slots in a round of resumable groups.
        Pack,
        /// Lanes' worth of records above which a worker has a surplus.
        Crowd,
        /// The bins that a packed round sorts its lanes into by task, or 0.
        Bins,
        /// Whether the kernel runs one launch on the device's own work-items.
        Direct,
        /// Whether some of those are beyond its range.
        RoundedUp,
        /// Buffers that the kernel takes only to keep them on the device.
        Pins,
        /// The largest work-group that a launch may ask for.
        MaxGroup,
        /// Whether workers hand over inside a launch.
        Persistent,
        /// Whether the device has a known device-wide fence.
        Fenced,
        /// Whether the arena is in real local memory, as [`Shared`] is if a worker has several lanes.
        DedicatedLocal,
        /// Polls after which an idle worker leaves.
        Patience,
        /// Whether any task can be suspended.
        Resumes,
        /// Whether any task defers its children.
        Defers,
        /// Whether any task uses events.
        Events,
        /// Whether no event is seen by any work-item but the one whose launch it stands for.
        PrivateEvents,
        /// Whether the children have a second copy, for rounds in a row.
        Sprints,
        /// Whether leaves can follow each other without a barrier.
        LeafRuns,
        /// Whether any task captures profiling information.
        Profiles,
        /// 16-byte units in a launch record.
        RecordQuads,
        /// Bytes of local memory that a child group may have.
        ArenaBytes,
        /// Bytes after the arena for the slots' words in collectives; 0 if they are in the home.
        ExchangeBytes,
        /// Bytes of the arena that belong to one slot.
        ArenaPerSlot,
        /// Bytes between the saved values of two slots.
        FrameSlotStride,
        /// Bytes of addressable private memory in a slot's frame.
        FrameMemoryBytes,
        /// Bytes in a worker's home.
        HomeBytes,
    }

    /// The parts of a worker's home in global memory.
    enum Area {
        /// The parked worker, then its lanes.
        Parked,
        /// The wide record in progress.
        Held,
        /// Two records offered to a crew.
        Offers,
        /// A mailbox, or a part of two shelves.
        Mail,
        /// The stack of launch records.
        Stack,
        /// Each lane's record and place in a suspended round.
        Suspended,
        /// Each slot's resume point.
        States,
        /// Each slot's word for collectives.
        Exchange,
        /// Values saved at suspension points.
        FrameValues,
        /// Private variables of resumable tasks.
        FrameMemory,
        /// [`Shared`] and the arena: parked here, or living here if not in local memory.
        Local,
    }

    /// The two kinds of storage that grow.
    enum Pool {
        /// Pages of launch records, and joins.
        Pages,
        /// Events, waiting launches and the links between them.
        Cells,
    }

    /// The work-item functions.
    enum Query {
        /// `get_work_dim`
        Dimensions,
        /// `get_global_size`
        GlobalSize,
        /// `get_global_id`
        GlobalId,
        /// `get_global_offset`
        GlobalOffset,
        /// `get_global_linear_id`
        GlobalLinearId,
        /// `get_local_size`
        LocalSize,
        /// `get_enqueued_local_size`
        EnqueuedLocalSize,
        /// `get_local_id`
        LocalId,
        /// `get_local_linear_id`
        LocalLinearId,
        /// `get_num_groups`
        Groups,
        /// `get_group_id`
        GroupId,
        /// Work-items in this group.
        GroupItems,
        /// Work-items in a full group.
        EnqueuedGroupItems,
    }

    /// How a collective combines two values.
    enum Combine {
        /// Sum.
        Add,
        /// Minimum.
        Min,
        /// Maximum.
        Max,
    }

    /// How a collective reads its values.
    enum Number {
        /// A sign-extended integer.
        Signed,
        /// A zero-extended integer.
        Unsigned,
        /// The bits of a `float`.
        Float,
        /// The bits of a `double`.
        Double,
    }

    /// What a collective returns, numbered as SPIR-V's group operations.
    enum Scan {
        /// The whole group's result.
        Reduce,
        /// The result up to and including this item.
        Inclusive,
        /// The result before this item.
        Exclusive,
    }

    ---

    /// What the host tells a launch about one pool.
    ///
    /// The buffer holds the items, then the indices of recycled items, then those returned.
    struct PoolShape {
        /// Items in the buffer.
        capacity: u32,
        /// Recycled items, which are handed out first.
        recycled: u32,
        /// The first item that has never been used.
        fresh: u32,
    }

    /// What the scheduler tells the host about one pool.
    struct PoolUse {
        /// Requests so far, failed ones too.
        taken: u32,
        /// Items given back.
        returned: u32,
        /// Whether a request has failed.
        starved: u32,
    }

    /// The argument of every launch of the scheduler.
    struct Launch {
        /// The root kernel's global offset.
        offset: [u64; 3],
        /// The sum of the addresses that the host believes the pinned buffers to have.
        pinned: u64,
        /// On a CPU in this process, the address of a word in which the host counts time; else 0.
        host_clock: u64,
        /// The indices that are left out before the part of the root's range that is to run.
        /// That part is whole groups, and is cut from the last axis that is longer than 1.
        before: [u32; 3],
        /// The indices that are left out after it.
        after: [u32; 3],
        /// Its global size.
        size: [u32; 3],
        /// Its group size; the first is 0 if none is given.
        group: [u32; 3],
        /// Its dimensions; 0 asks for a trial launch, which only counts itself in the census.
        dimensions: u32,
        /// The local memory of one of its groups.
        local_bytes: u32,
        /// Counts the launches of this run from 0.
        number: u32,
        /// Which of the two [`Control`] blocks this run uses. Its first launch clears the other.
        parity: u32,
        /// Work-groups in this launch.
        workers: u32,
        /// Rounds after which a worker parks.
        budget: u32,
        /// By [`Pool`].
        pools: [PoolShape; 2],
        /// A launch of a direct task goes to the host if it has this many grains.
        direct_grains: u32,
        /// Workers park when that word has reached this, or without one after so many nanoseconds
        /// of the device's clock. 0 is never.
        alarm: u32,
    }

    /// How a run stands. Counts that may pass 2^32 are low, high.
    struct Progress {
        /// Workers started, times 2^16, plus workers that have work or mail, and shelved records.
        census: u32,
        /// The number, plus one, of the last launch that was asked to end.
        stop: u32,
        /// The number, plus one, of the last launch that an idle worker left early.
        away: u32,
        /// Workers that had not started when one gave up waiting for them in a count.
        absent: u32,
        /// Accepted launches.
        launches: [u32; 2],
        /// Refused launches.
        refused: u32,
        /// The return code of one refused launch.
        refusal: u32,
        /// Launches still waiting for events.
        waiting: u32,
        /// Launches cancelled by a failed event.
        cancelled: u32,
        /// A negative status that an event was given.
        failure: u32,
        /// The sum of the workers' deepest stacks.
        peak_records: u32,
        /// Hand-overs between workers.
        shares: u32,
        /// Workers that used up their budget, over all launches.
        exhausted: u32,
        /// A digest of the buffers' addresses in the first launch.
        addresses: u32,
        /// Whether a later launch saw another digest.
        moved: u32,
        /// By [`Pool`].
        pools: [PoolUse; 2],
        /// Rounds, over all workers.
        rounds: [u32; 2],
        /// Lanes that had work in them.
        active_lanes: [u32; 2],
        /// The root's group size, or ones if it cannot tell its groups apart.
        root_group: [u32; 3],
        /// Requests for an entry in [`Status::direct`], failed ones too.
        direct: u32,
        /// Fills a cache line.
        padding: [u32; 2],
    }

    /// A launch that the scheduler has handed to the host.
    struct Direct {
        /// Its global size.
        size: [u32; 3],
        /// Its record, which starts with its task word. All zeros ask for a trial launch.
        record: [u32; 29],
    }

    /// What a direct kernel tells the host.
    struct DirectFlags {
        /// Whether a trial launch ran.
        tried: u32,
        /// Whether a pinned buffer was not where the host believes it to be.
        moved: u32,
    }

    /// The part of [`Control`] that the host reads.
    struct Status {
        /// The run's counts and flags.
        progress: Progress,
        /// Launches for the host.
        direct: [Direct; 16],
    }

    /// Where the workers of a crew wait for each other. Generations take the entries in turn.
    struct Meeting {
        /// Arrivals and their offers.
        tallies: [u32; 4],
        /// Batched path: the number, plus one, of the launch in which the last member arrived.
        completed: [u32; 4],
        /// Workers that have not left the crew.
        members: u32,
        /// Keeps meetings apart.
        padding: [u32; 7],
    }

    /// The counts of the records that one launch of the batched path leaves to the next.
    struct Shelf {
        /// Requests for a place, failed ones too.
        stocked: u32,
        /// Requests for a record, failed ones too.
        taken: u32,
    }

    /// The batched path's hand-over. Launches take the entries of each pair in turn.
    struct Shelves {
        /// How many shelves had been emptied when the launch began.
        generations: [u32; 2],
        /// Workers that have parked in the launch, and records that they have shelved.
        parked: [u32; 2],
        /// The generations take these in turn.
        shelves: [Shelf; 3],
        /// Fills a cache line.
        padding: [u32; 22],
    }

    /// What the workers of one run share. All zero at its start.
    struct Control {
        /// For the batched path.
        shelves: Shelves,
        /// One bit for each worker that waits for mail.
        idle: [u32; 32],
        /// What the host reads.
        status: Status,
        /// For each worker, the number of records in its mailbox, and padding.
        mail: [[u32; 8]; 1024],
        /// For each worker, the meeting of the crew that it leads.
        meetings: [Meeting; 1024],
    }

    /// The argument of a kernel that runs recorded steps.
    struct Stretch {
        /// As in [`Launch`].
        pinned: u64,
        /// The first step's record in the table.
        first: u32,
        /// After this many records it starts over.
        period: u32,
        /// How many steps to run.
        steps: u32,
        /// Work-groups in this launch.
        workers: u32,
        /// Which gate they take, if they are several. They clear the other.
        parity: u32,
        /// Makes whole 64-bit words.
        padding: u32,
    }

    /// Where the workers of one [`Stretch`] form a crew, and meet between steps.
    struct Gate {
        /// Workers that have started, and whether any more are let in.
        arrivals: u32,
        /// Those that were let in.
        members: u32,
        /// Their arrivals at all meetings so far.
        meetings: u32,
        /// Keeps gates apart.
        padding: [u32; 29],
    }

    /// What all stretches of one kernel share. All zero at first.
    struct Gates {
        /// Stretches take them in turn.
        gates: [Gate; 2],
        /// Stretches that have ended.
        stretches: u32,
        /// Whether a worker gave up waiting for the others.
        stalled: u32,
        /// Whether a buffer was not at the address that the table has.
        moved: u32,
    }

    /// What the lanes of a worker share. The arena follows it.
    struct Shared {
        /// Records pushed, times 2^20, plus their weight. Rounds take the entries in turn.
        pushed: [u32; 4],
        /// Lanes that yielded, times 2^16, plus lanes at a barrier. Only ever added to.
        waits: u32,
        /// Counts additions to the lanes' lists of cells to settle.
        readied: u32,
        /// Whether a lane found no cell.
        starved: u32,
        /// What lane 0 saw of the other workers in this round.
        news: u32,
        /// The stack's top and weight below a packed round.
        cut: [u32; 2],
        /// A value for all lanes.
        broadcast: u32,
        /// Sums over the lanes.
        totals: [u32; 3],
        /// The device's clock when the worker arrived, if there is an alarm.
        began: u32,
        /// The stack's top when children were last replaced by pages. Only a hint.
        folded: u32,
        /// Keeps the arena aligned.
        padding: [u32; 16],
        /// Pages just taken, a copy of the idle bits, or the lanes in each bin.
        scratch: [u32; 32],
        /// The workers or the place on a shelf claimed for a hand-over, or the seats after binning.
        receivers: [u32; 768],
        /// For each record on the stack, the weight of all records below it.
        below: [u32; 2048],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn array_lengths_follow_the_limits() {
        let (control, shared) = (Control::zeroed(), Shared::zeroed());
        assert_eq!(control.idle.len() * 32, MAX_WORKERS as usize);
        assert_eq!(control.mail.len(), MAX_WORKERS as usize);
        assert_eq!(control.meetings.len(), MAX_WORKERS as usize);
        assert_eq!(control.status.direct.len(), DIRECT_LAUNCHES as usize);
        assert_eq!(control.status.direct[0].record.len(), DIRECT_RECORD_WORDS as usize);
        assert!(size_of::<Direct>() <= size_of::<Launch>(), "it takes that argument's place");
        assert_eq!(shared.below.len(), STACK_RECORDS as usize);
        assert_eq!(shared.receivers.len(), MAX_RECEIVERS.max(MAX_WIDTH) as usize);
        assert_eq!(shared.scratch.len(), control.idle.len());
        assert_eq!(shared.scratch.len() as u32, STACK_RECORDS / PAGE_RECORDS);
        assert_eq!(size_of::<Shared>() % 128, 0);
        assert_eq!(size_of::<Progress>(), 128);
    }
}
