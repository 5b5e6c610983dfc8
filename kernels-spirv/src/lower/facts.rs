//! What a task's code does, and a guess at what that costs.

use clspawn_cl_sources::layout::Query;

use super::escape::keeps_its_events;
use super::site::{Operand, WAIT_KERNEL, WAIT_WORK_GROUP};
use crate::ir::{Cfg, Function, Inst, Module, Op, Opcode, Space};

/// The guess at a loop's trip count.
const TRIPS: u64 = 16;

/// What a task's code does.
#[derive(Default)]
pub struct Facts {
    pub barriers: bool,
    pub barriers_in_loops: bool,
    pub loops: bool,
    /// Some groups may reach a barrier more or less often than others.
    pub barriers_vary: bool,
    pub collectives: bool,
    pub sees_groups: bool,
    pub events: bool,
    pub shares_events: bool,
    pub profiles: bool,
    /// It needs the scheduler's state for something other than a launch.
    uses_scheduler: bool,
    pub waits_for_kernel: bool,
    pub waits_for_group: bool,
    /// The most launches that one item can make.
    pub launches: u64,
    /// A guess at the instructions that one item runs.
    pub cost: u64,
    /// A guess at how often it waits for global memory.
    pub loads: u64,
}

impl Facts {
    pub fn of(module: &Module, function: &Function) -> Self {
        let (mut facts, cfg) = (Self::default(), Cfg::new(function));
        let (depths, mut launches) = (cfg.loop_depths(), vec![0u64; function.blocks.len()]);
        let on_every_path = cfg.on_every_path();
        for &block in &cfg.order {
            facts.loops |= depths[block] != 0;
            let mut so_far =
                cfg.predecessors[block].iter().map(|&from| launches[from]).max().unwrap_or(0);
            for inst in function.blocks[block].iter().map(|&id| &function.insts[id]) {
                let earlier = std::mem::take(&mut facts.barriers);
                facts.note(module, inst);
                facts.barriers_in_loops |= facts.barriers && depths[block] != 0;
                facts.barriers_vary |=
                    facts.barriers && (depths[block] != 0 || !on_every_path[block]);
                facts.barriers |= earlier;
                let trips = TRIPS.pow(depths[block].min(3));
                facts.cost += trips * if let Op::Std(..) = inst.op { 4 } else { 1 };
                facts.loads += if waits_for_memory(function, inst) { trips } else { 0 };
                if let Op::Launch(_) = inst.op {
                    so_far += if depths[block] == 0 { 1 } else { u32::MAX.into() };
                }
            }
            launches[block] = so_far;
            facts.launches = facts.launches.max(so_far);
        }
        facts.shares_events = facts.events && !keeps_its_events(module, function);
        facts
    }

    /// Whether it needs nothing from the scheduler.
    pub fn is_plain(&self) -> bool {
        self.launches == 0 && !self.events && !self.uses_scheduler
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
                "barrier" => self.barriers = true,
                "collect" | "broadcast" => (self.barriers, self.collectives) = (true, true),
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

fn waits_for_memory(function: &Function, inst: &Inst) -> bool {
    matches!(inst.op, Op::Load(_) | Op::Atomic(Opcode::AtomicCompareExchange))
        && matches!(
            function.type_of(function.base_of(inst.args[0]).0).space(),
            Some(Space::Global | Space::Generic)
        )
}
