//! What a generated program is made of.
//!
//! Each work-item carries a 32-bit value through its task's steps, then stores it in a cell of its
//! own and adds it to its task's sum and to a tally. A child's values start from its launcher's,
//! and from a word that the launch's flag or events guarantee to be final. So a launch that is
//! early, lost or repeated changes the sums.

pub struct Program {
    pub seed: u64,
    pub tasks: Vec<Task>,
    /// The root's launch of task 0.
    pub start: Launch,
}

/// How many times a chain of launches may go back to the same or an earlier task.
pub const FUEL: u32 = 3;

pub struct Task {
    /// Whether its launches give a group size, so that its values may depend on it.
    pub grouped: bool,
    /// Whether it takes local memory.
    pub has_local: bool,
    pub steps: Vec<Step>,
}

pub enum Step {
    /// Mixes the value with a constant.
    Mix(u32),
    /// Updates and reads a private array, at indices that depend on the value.
    Remember,
    /// Swaps the value with a private, global or local word, chosen by the value.
    SwapThroughGeneric,
    /// Mixes in the value of the item `distance` further on in the group, through local memory.
    /// The number of rounds differs between groups.
    Exchange { distance: u32 },
    /// Mixes in the group's sum.
    Reduce,
    /// Mixes in the sum of the group's values up to its own.
    Scan,
    /// Each item whose index is `remainder` modulo `period` launches `repeats` times.
    Spawn { period: u32, remainder: u32, repeats: u32, launch: Launch, join: Option<Join> },
}

impl Step {
    /// 1 if the step, as part of `task`, launches that task or an earlier one.
    pub fn fuel_cost(&self, task: usize) -> u32 {
        let Self::Spawn { launch, join, .. } = self else { return 0 };
        u32::from(launch.task <= task || join.as_ref().is_some_and(|join| join.launch.task <= task))
    }
}

pub struct Launch {
    pub task: usize,
    pub flag: Flag,
    pub capture: Capture,
    pub dimensions: usize,
    /// The first size is the largest; the launcher's value picks the actual one.
    pub size: [u32; 3],
    pub group_size: [u32; 3],
    pub offset: [u32; 3],
}

#[derive(Clone, Copy)]
pub enum Flag {
    NoWait,
    WaitWorkGroup,
    WaitKernel,
}

/// The form in which the launcher's value reaches the child.
#[derive(Clone, Copy)]
pub enum Capture {
    Word,
    Scalars,
    Vector,
    Struct,
}

/// A launch that waits for the events of all of a step's repeats, and reads their common tally.
pub struct Join {
    pub launch: Launch,
    pub link: Link,
}

/// How a join waits.
#[derive(Clone, Copy)]
pub enum Link {
    WaitList,
    Marker,
    /// For a user event, which another launch sets after waiting.
    UserEvent,
}
