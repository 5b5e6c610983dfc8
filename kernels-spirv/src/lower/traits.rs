//! Decides how the scheduler treats each task, from what its code does.

use clspawn_cl_sources::layout::{self, DEFAULT_GROUP, ROUND_RESERVE};

use super::facts::Facts;
use super::pressure::live_words;
use super::site::Field;
use super::tasks::{Input, Task};
use super::{Plan, Target};

/// Instructions that one lane should have to run before a hand-over pays, on a GPU and on a CPU.
const GPU_GRAIN_COST: u64 = 512;
const CPU_GRAIN_COST: u64 = 1 << 16;
/// The instructions that a lane of a GPU could run while it waits for global memory.
const GPU_LOAD_COST: u64 = 64;
/// A round runs at most this many grains, so that a worker keeps looking out for idle ones.
const GRAINS_PER_CHUNK: u32 = 4;
/// A loop may take any time, and only the end of a round can end a slice.
const MOST_LOOPING_ITEMS_PER_LANE: u32 = 64;

/// Workers shrink to fit the groups of a barrier-bound task, but not below this.
const NARROWEST: u32 = 64;
/// On an H100, 80 registers were best or within 12% of it for every workload with light tasks.
const LIGHT_REGISTERS: u32 = 80;
const LIGHT_TASK_WORDS: u32 = 40;
/// With fewer different children, lanes lose less by diverging than by sorting themselves.
const FEWEST_BINNED: usize = 4;
/// Each bin has a word of `Shared::scratch`.
const MOST_BINS: u32 = 32;
/// Children with more instructions than this, in all, gain too little from a second copy.
const MOST_SPRINT_INSTRUCTIONS: usize = 3000;

/// The most items in one of the task's work-groups.
fn largest_group(task: &Task, target: &Target) -> u32 {
    let sides = task.inputs[Field::Group as usize..][..3].iter().map(|input| match input {
        Input::Fixed(side) => side.constant(),
        _ => None,
    });
    match sides.collect::<Vec<_>>()[..] {
        [Some(0), ..] => DEFAULT_GROUP,
        [Some(x), Some(y), Some(z)] => {
            (x * y).saturating_mul(z).min(target.max_group.into()) as u32
        }
        _ => target.max_group,
    }
}

/// The width of a worker: that of the groups which spend their time at barriers, if they fit.
pub fn width(tasks: &[Task], facts: &[Facts], target: &Target) -> u32 {
    let barrier_bound =
        tasks.iter().zip(facts).skip(1).filter(|(_, facts)| facts.barriers_in_loops);
    fitting_width(barrier_bound.map(|(task, _)| task), target)
}

/// The same for recorded steps, whose groups never share a worker.
pub fn step_width(tasks: &[Task], facts: &[Facts], target: &Target) -> u32 {
    let with_barriers = tasks.iter().zip(facts).filter(|(_, facts)| facts.barriers);
    fitting_width(with_barriers.map(|(task, _)| task), target)
}

fn fitting_width<'a>(tasks: impl Iterator<Item = &'a Task>, target: &Target) -> u32 {
    let largest = tasks.map(|task| largest_group(task, target)).max();
    largest
        .filter(|size| size.is_power_of_two() && (NARROWEST..target.width).contains(size))
        .unwrap_or(target.width)
}

/// A limit for a driver that would spend registers on the scheduler's state, at the cost of resident
/// workers. Those only help children that wait. Sprints are better off with that state at hand, and
/// heavy tasks with no limit.
pub fn most_registers(tasks: &[Task], facts: &[Facts], plan: &Plan) -> Option<u32> {
    let children_wait = facts[1..].iter().any(|facts| facts.loops || facts.loads != 0);
    let is_light = |task: &Task| live_words(&task.function) <= LIGHT_TASK_WORDS;
    (children_wait && !plan.sprints && tasks.iter().all(is_light)).then_some(LIGHT_REGISTERS)
}

pub fn assign(tasks: &mut [Task], facts: &[Facts], plan: &mut Plan, target: &Target) {
    for (index, (task, facts)) in (0..).zip(tasks.iter_mut().zip(facts)) {
        // Waiting for the whole kernel includes waiting for the group.
        let waits_for_group = facts.waits_for_group && !facts.waits_for_kernel;
        let grouped =
            facts.barriers || facts.sees_groups || task.local.is_used() || waits_for_group;
        let group = if grouped { largest_group(task, target) } else { 1 };
        let may_overflow =
            facts.launches.saturating_mul(group.max(plan.width).into()) > ROUND_RESERVE.into();
        let resumable = facts.barriers || facts.events || may_overflow;

        // Children wait for the slowest piece, so a cheap hand-over pays sooner.
        let load_cost = GPU_LOAD_COST << u32::from(facts.waits_for_kernel && plan.persistent);
        let grain = match plan.width {
            1 => (CPU_GRAIN_COST / facts.cost).max(1) as u32,
            width => {
                width * (GPU_GRAIN_COST / (facts.cost + facts.loads * load_cost)).max(1) as u32
            }
        };
        let chunk = if resumable || task.local.is_used() {
            plan.pack()
        } else {
            (grain * GRAINS_PER_CHUNK)
                .min(if facts.loops { MOST_LOOPING_ITEMS_PER_LANE * plan.width } else { u32::MAX })
                .min(ROUND_RESERVE.checked_div(facts.launches as u32).unwrap_or(u32::MAX))
        };
        let flags = [
            (grouped, layout::TASK_GROUPED),
            (resumable, layout::TASK_RESUMABLE),
            (facts.launches != 0 || facts.events, layout::TASK_LAUNCHES),
            (facts.waits_for_kernel, layout::TASK_DEFERS),
            (facts.is_plain() && (!grouped || index == 0), layout::TASK_DIRECT),
        ];
        task.word = index
            | chunk.ilog2() << layout::TASK_CHUNK_SHIFT
            | grain.ilog2() << layout::TASK_GRAIN_SHIFT
            | flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum::<u32>();
        let fits_reserve = facts.launches.saturating_mul(plan.width.into()) <= ROUND_RESERVE.into();
        let can_fill =
            group >= plan.width || (!facts.barriers_vary && plan.width.is_multiple_of(group));
        if facts.barriers && !facts.events && fits_reserve && plan.width > 1 && can_fill {
            task.whole = Some(task.function.clone());
            task.shares_barriers = group < plan.width;
        }
        task.launches_once = facts.launches == 1;
        // A heavy item is slowed by every other warp on its scheduler, and a hand-over is not.
        if facts.launches != 0 && facts.cost >= GPU_GRAIN_COST && !grouped && index != 0 {
            plan.crowd = plan.width.div_ceil(2);
        }

        // The record's pitch stands for the local memory, and only groups need their size.
        task.inputs[Field::LocalBytes as usize] = Input::Unused;
        if !grouped {
            task.inputs[Field::Group as usize..][..3].fill(Input::Unused);
        }
        plan.resumes |= resumable;
        plan.defers |= facts.waits_for_kernel;
        plan.events |= facts.events;
        plan.profiles |= facts.profiles;
        if resumable {
            plan.slots = plan.slots.max(group).max(plan.pack());
        }
    }
    plan.private_events = !facts.iter().any(|facts| facts.shares_events);
    if facts.iter().any(|facts| facts.collectives) {
        plan.exchange_locally();
    }
    let children = &tasks[1..];
    let not_leaf = layout::TASK_GROUPED | layout::TASK_RESUMABLE | layout::TASK_LAUNCHES;
    plan.leaf_runs = plan.width > 1 && children.iter().any(|task| task.word & not_leaf == 0);
    let is_grouped = |task: &Task| task.word & layout::TASK_GROUPED != 0;
    if plan.width > 1 && children.len() >= FEWEST_BINNED && !tasks.iter().any(is_grouped) {
        plan.bins = (tasks.len() as u32).min(MOST_BINS);
    }
    plan.sprints = plan.width > 1
        && !plan.events
        && children.iter().any(|task| task.word & layout::TASK_LAUNCHES != 0)
        && children.iter().all(|task| task.word & layout::TASK_RESUMABLE == 0)
        && children.iter().map(|task| task.function.size()).sum::<usize>()
            <= MOST_SPRINT_INSTRUCTIONS;
}
