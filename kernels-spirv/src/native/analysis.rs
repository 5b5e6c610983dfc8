//! How deep and how many a kernel's launches can be.

use rspirv::dr::{Block, Function, Instruction};
use rspirv::spirv::{Op, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::enqueue;
use super::reach::{Reach, reach};
use crate::Error;
use crate::index::{Index, id_operand, successors};
use crate::limits::CALL_DEPTH;
use crate::parse::parse;

/// What can be said about a kernel's device-side launches without running it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchAnalysis {
    /// Whether a launched block can launch itself again, directly or not. A chain of calls and
    /// launches that is too long to follow counts too.
    pub can_recurse: bool,
    /// The most launches and markers that one root work-item and its descendants can make.
    /// None if a loop, recursion or a range known only at run time leaves that open.
    pub launches_per_item: Option<u64>,
    /// Whether any launch returns an event.
    pub uses_events: bool,
    /// The size in bytes of the largest block, with its captures.
    pub largest_block: u64,
    /// How much the root itself can see of its range.
    pub reach: Reach,
}

/// Analyses the kernel called `kernel`.
pub fn analyse(spirv: &[u32], kernel: &str) -> Result<LaunchAnalysis, Error> {
    let module = parse(spirv)?;
    let index = Index::new(&module);
    let root = index.entry_points().find(|(name, _)| *name == kernel).and_then(|(_, f)| f.def_id());
    let root = root.ok_or_else(|| Error::invalid(format!("it has no kernel `{kernel}`")))?;
    let found = LaunchAnalysis {
        can_recurse: false,
        launches_per_item: None,
        uses_events: false,
        largest_block: 0,
        reach: reach(&index, root),
    };
    let mut walk = Walk { index: &index, found, bounds: FxHashMap::default(), depth: 0 };
    let launches_per_item = walk.bound(root);
    Ok(LaunchAnalysis { launches_per_item, ..walk.found })
}

enum Visit {
    InProgress,
    Done(Option<u64>),
}

struct Walk<'a> {
    index: &'a Index<'a>,
    found: LaunchAnalysis,
    bounds: FxHashMap<Word, Visit>,
    depth: usize,
}

impl Walk<'_> {
    /// The most launches that follow from one call of function `id`.
    fn bound(&mut self, id: Word) -> Option<u64> {
        match self.bounds.get(&id) {
            Some(Visit::Done(bound)) => return *bound,
            None if self.depth < 2 * CALL_DEPTH => self.bounds.insert(id, Visit::InProgress),
            _ => {
                self.found.can_recurse = true;
                return None;
            }
        };
        let function = self.index.function(id)?;
        self.depth += 1;
        let mut total = Some(0_u64);
        for block in &function.blocks {
            for instruction in &block.instructions {
                let launches = self.launches_of(function, instruction);
                let launches = launches.filter(|&n| n == 0 || !is_in_loop(function, block));
                total = total.zip(launches).and_then(|(total, n)| total.checked_add(n));
            }
        }
        self.depth -= 1;
        self.bounds.insert(id, Visit::Done(total));
        total
    }

    fn launches_of(&mut self, function: &Function, instruction: &Instruction) -> Option<u64> {
        match instruction.class.opcode {
            Op::FunctionCall => self.bound(id_operand(instruction, 0)?),
            Op::EnqueueMarker => {
                self.found.uses_events = true;
                Some(1)
            }
            Op::EnqueueKernel => {
                let size = self.index.constant(instruction, enqueue::CAPTURES_SIZE).unwrap_or(0);
                self.found.largest_block = self.found.largest_block.max(size);
                self.found.uses_events |= may_return_event(self.index, instruction);
                match self.bound(id_operand(instruction, enqueue::INVOKE)?)? {
                    0 => Some(1),
                    each => each.checked_mul(self.items(function, instruction)?)?.checked_add(1),
                }
            }
            _ => Some(0),
        }
    }

    /// The size of a launch whose range is written in place with one constant dimension.
    fn items(&self, function: &Function, launch: &Instruction) -> Option<u64> {
        let range = self.index.operand(launch, enqueue::RANGE)?;
        let mut writers = function.all_inst_iter().filter(|user| {
            !matches!(user.class.opcode, Op::EnqueueKernel | Op::LifetimeStart | Op::LifetimeStop)
                && user.operands.iter().any(|operand| operand.id_ref_any() == range.result_id)
        });
        let (store, another) = (writers.next()?, writers.next());
        let built = self.index.operand(store, 1)?;
        let opcodes = [range, store, built].map(|instruction| instruction.class.opcode);
        let in_place = another.is_none() && opcodes == [Op::Variable, Op::Store, Op::BuildNDRange];
        self.index.constant(built, 0).filter(|_| in_place)
    }
}

pub(super) fn may_return_event(index: &Index, launch: &Instruction) -> bool {
    let event = index.operand(launch, enqueue::RETURNED_EVENT);
    event.is_none_or(|event| event.class.opcode != Op::ConstantNull)
}

fn is_in_loop(function: &Function, start: &Block) -> bool {
    let blocks: FxHashMap<_, _> =
        function.blocks.iter().filter_map(|block| Some((block.label_id()?, block))).collect();
    let mut reached = FxHashSet::default();
    let mut pending = vec![start];
    while let Some(block) = pending.pop() {
        for id in successors(block) {
            if reached.insert(id) {
                pending.extend(blocks.get(&id));
            }
        }
    }
    start.label_id().is_some_and(|label| reached.contains(&label))
}
