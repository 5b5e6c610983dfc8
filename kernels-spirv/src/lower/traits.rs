//! Decides how the scheduler treats each task, from what its code does.

use clspawn_cl_sources::layout::{self, DEFAULT_GROUP, Query, ROUND_RESERVE};

use super::site::{Field, Operand, WAIT_KERNEL, WAIT_WORK_GROUP};
use super::tasks::{Input, Task};
use super::{Plan, Target};
use crate::ir::{Cfg, Function, Inst, Module, Op};

/// Instructions that one lane should have to run before a hand-over pays, on a GPU and on a CPU.
const GPU_GRAIN_COST: u64 = 512;
const CPU_GRAIN_COST: u64 = 1 << 16;
/// A round runs at most this many grains, so that a worker keeps looking out for idle ones.
const GRAINS_PER_CHUNK: u32 = 8;
/// The guess at a loop's trip count.
const TRIPS: u64 = 16;

/// Workers shrink to fit the groups of a barrier-bound task, but not below this.
const NARROWEST: u32 = 64;

/// What a task's code does.
#[derive(Default)]
pub struct Facts {
    barriers: bool,
    barriers_in_loops: bool,
    sees_groups: bool,
    events: bool,
    profiles: bool,
    /// It needs the scheduler's state for something other than a launch.
    uses_scheduler: bool,
    waits_for_kernel: bool,
    waits_for_group: bool,
    /// The most launches that one item can make.
    launches: u64,
    /// A guess at the instructions that one item runs.
    cost: u64,
}

impl Facts {
    pub fn of(module: &Module, function: &Function) -> Self {
        let (mut facts, cfg) = (Self::default(), Cfg::new(function));
        let (depths, mut launches) = (cfg.loop_depths(), vec![0u64; function.blocks.len()]);
        for &block in &cfg.order {
            let mut so_far =
                cfg.predecessors[block].iter().map(|&from| launches[from]).max().unwrap_or(0);
            for inst in function.blocks[block].iter().map(|&id| &function.insts[id]) {
                let earlier = std::mem::take(&mut facts.barriers);
                facts.note(module, inst);
                facts.barriers_in_loops |= facts.barriers && depths[block] != 0;
                facts.barriers |= earlier;
                facts.cost +=
                    TRIPS.pow(depths[block].min(3)) * if let Op::Std(..) = inst.op { 4 } else { 1 };
                if let Op::Launch(_) = inst.op {
                    so_far += if depths[block] == 0 { 1 } else { u32::MAX.into() };
                }
            }
            launches[block] = so_far;
            facts.launches = facts.launches.max(so_far);
        }
        facts
    }

    fn note(&mut self, module: &Module, inst: &Inst) {
        use Query::*;
        let operand = |operand: Operand| inst.args[operand as usize].constant();
        match inst.op {
            Op::Query(query, _) => {
                self.sees_groups |= !matches!(
                    query,
                    Dimensions | GlobalSize | GlobalId | GlobalOffset | GlobalLinearId
                )
            }
            Op::Launch(_) => {
                self.waits_for_kernel |=
                    operand(Operand::Flags).is_none_or(|flags| flags == WAIT_KERNEL);
                self.waits_for_group |= operand(Operand::Flags) == Some(WAIT_WORK_GROUP);
                self.events |=
                    operand(Operand::WaitCount) != Some(0) || operand(Operand::Event) != Some(0);
            }
            Op::Call(callee) => match module.library_name(callee).unwrap_or_default() {
                "barrier" | "collect" | "broadcast" => self.barriers = true,
                "group_copy" => self.sees_groups = true,
                "create_user_event" | "set_user_event_status" | "enqueue_marker" => {
                    self.events = true
                }
                "capture_event_profiling_info" => {
                    (self.profiles, self.uses_scheduler) = (true, true)
                }
                "retain_event" | "release_event" | "is_valid_event" => self.uses_scheduler = true,
                _ => {}
            },
            _ => {}
        }
    }
}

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
    let fitting = barrier_bound.map(|(task, _)| largest_group(task, target)).max();
    fitting
        .filter(|size| size.is_power_of_two() && (NARROWEST..target.width).contains(size))
        .unwrap_or(target.width)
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

        let grain = match plan.width {
            1 => (CPU_GRAIN_COST / facts.cost).max(1) as u32,
            width => width * (GPU_GRAIN_COST / facts.cost).max(1) as u32,
        };
        let chunk = if resumable || task.local.is_used() {
            plan.pack()
        } else {
            (grain * GRAINS_PER_CHUNK)
                .min(ROUND_RESERVE.checked_div(facts.launches as u32).unwrap_or(u32::MAX))
        };
        let flags = [
            (grouped, layout::TASK_GROUPED),
            (resumable, layout::TASK_RESUMABLE),
            (facts.launches != 0 || facts.events, layout::TASK_LAUNCHES),
            (facts.waits_for_kernel, layout::TASK_DEFERS),
            (
                !grouped && !resumable && facts.launches == 0 && !facts.uses_scheduler,
                layout::TASK_DIRECT,
            ),
        ];
        task.word = index
            | chunk.ilog2() << layout::TASK_CHUNK_SHIFT
            | grain.ilog2() << layout::TASK_GRAIN_SHIFT
            | flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum::<u32>();
        let fits_reserve = facts.launches.saturating_mul(plan.width.into()) <= ROUND_RESERVE.into();
        if facts.barriers && !facts.events && fits_reserve && plan.width > 1 && group >= plan.width
        {
            task.whole = Some(task.function.clone());
        }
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
}
