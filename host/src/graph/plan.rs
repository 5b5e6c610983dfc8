//! A recorded graph in the form in which it runs: blocks, kinds of launch and tables of steps.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::blocks::{self, Entry, Item, Needs};
use super::node::Node;
use crate::cl::KernelArgument;
use crate::fallback::{self, PlainLaunch, Step};
use crate::{Path, Prepared, Program, Result, parameters};

/// A launch with more work-items than this is never small.
const MOST_FUSED_ITEMS: usize = 1 << 20;
/// What one compute unit is taken to run at a time.
const GROUP_ITEMS: usize = 256;
/// A table's kernel has the code of no more kernels than this, so that it compiles quickly.
const MOST_FUSED_KERNELS: usize = 64;

/// How a node is launched.
pub(super) struct Form {
    /// None if the host has to follow the launch.
    pub plain: Option<PlainLaunch>,
    /// Launches of one kernel over one range are of one kind, and taken to be equally long.
    pub kind: usize,
    is_fusable: bool,
    is_narrow: bool,
    opencl_c: bool,
}

/// A launch in a block.
pub(super) struct Slot {
    pub node: usize,
    /// Its table and its record in that, if it can be fused.
    pub record: Option<(usize, usize)>,
    /// Whether it leaves most of the device idle, and other launches could run there meanwhile.
    pub can_overlap: bool,
}

pub(super) struct Block {
    pub slots: Vec<Slot>,
    /// Blocks with the same kinds of launch have the same number here.
    pub tuner: usize,
}

/// Launches of one program that one kernel can run.
pub(super) struct Table {
    pub program: Program,
    pub opencl_c: bool,
    /// Each record's node, and whether it ends a wave.
    records: Vec<(usize, bool)>,
    kernels: BTreeSet<String>,
    buffers: BTreeSet<usize>,
}

#[derive(Default)]
pub(super) struct Plan {
    pub items: Vec<Item<Block>>,
    /// By node.
    pub forms: Vec<Form>,
    pub kinds: usize,
    pub tuners: usize,
    pub tables: Vec<Table>,
}

fn program_identity(program: &Program) -> usize {
    Arc::as_ptr(&program.fallback) as usize
}

impl Plan {
    /// Compiles each kernel for the driver.
    pub fn new(nodes: &[Node], entries: &[Entry]) -> Result<Self> {
        let (mut plan, mut kinds, mut tuners) = (Self::default(), HashMap::new(), HashMap::new());
        for Node { launch: prepared, .. } in nodes {
            let (launch, resolved) = prepared.resolved()?;
            let (plain, range) = (fallback::plain(&launch, &resolved)?, resolved.range);
            let key =
                (program_identity(&prepared.program), &prepared.kernel, range.global, range.local);
            let next = kinds.len();
            let is_fusable = plain.is_some()
                && Step::can_take(&prepared.arguments)
                && range.items() <= MOST_FUSED_ITEMS;
            let units = prepared.program.device().info().compute_units as usize;
            let is_narrow = range.items() <= units * GROUP_ITEMS / 2;
            let kind = *kinds.entry(key).or_insert(next);
            plan.forms.push(Form {
                plain,
                kind,
                is_fusable,
                is_narrow,
                opencl_c: resolved.opencl_c,
            });
        }
        let items = blocks::items(entries, &mut |block| {
            let kinds = BTreeSet::from_iter(block.iter().map(|&node| plan.forms[node].kind));
            let next = tuners.len();
            Block { tuner: *tuners.entry(kinds).or_insert(next), slots: plan.slots(nodes, block) }
        });
        Ok(Self { items, kinds: kinds.len(), tuners: tuners.len(), ..plan })
    }

    fn slots(&mut self, nodes: &[Node], block: &[usize]) -> Vec<Slot> {
        let needs = block.iter().map(|&node| Needs {
            node,
            accesses: nodes[node].accesses.as_deref(),
            after: &nodes[node].after,
        });
        let mut slots = Vec::new();
        for mut wave in blocks::waves(needs) {
            // Whatever cannot be fused cuts a table short, so it goes first.
            wave.sort_by_key(|&node| self.forms[node].is_fusable);
            for (position, &node) in wave.iter().enumerate() {
                let record = self.forms[node].is_fusable.then(|| {
                    let table = self.table_for(&nodes[node].launch, self.forms[node].opencl_c);
                    self.tables[table].records.push((node, position + 1 == wave.len()));
                    (table, self.tables[table].records.len() - 1)
                });
                let can_overlap = wave.len() > 1 && self.forms[node].is_narrow;
                slots.push(Slot { node, record, can_overlap });
            }
        }
        slots
    }

    /// The newest table of the launch's program, or a new one if that has no room for it.
    fn table_for(&mut self, launch: &Prepared, opencl_c: bool) -> usize {
        let Prepared { program, kernel, arguments, .. } = launch;
        let buffers = arguments.iter().filter_map(|argument| match argument.for_driver() {
            Some(KernelArgument::Buffer(memory)) => Some(memory.identity()),
            _ => None,
        });
        let room = parameters::pointers_that_fit(program.device().info(), Path::Batched);
        let is_ours = |table: &Table| program_identity(&table.program) == program_identity(program);
        let newest = self.tables.iter().rposition(is_ours).filter(|&index| {
            let table = &self.tables[index];
            let new = buffers.clone().filter(|buffer| !table.buffers.contains(buffer)).count();
            table.buffers.len() + new <= room
                && (table.kernels.contains(kernel) || table.kernels.len() < MOST_FUSED_KERNELS)
        });
        let index = newest.unwrap_or_else(|| {
            let (records, kernels, buffers) = Default::default();
            let program = program.clone();
            self.tables.push(Table { program, opencl_c, records, kernels, buffers });
            self.tables.len() - 1
        });
        self.tables[index].buffers.extend(buffers);
        self.tables[index].kernels.insert(kernel.clone());
        index
    }

    /// The records of a table, with the values that the nodes have now.
    pub fn steps<'a>(&'a self, table: usize, nodes: &'a [Node]) -> Vec<Step<'a>> {
        let step = |&(node, ends_wave): &(usize, bool)| {
            let Prepared { kernel, arguments, .. } = &nodes[node].launch;
            Some(Step { kernel, arguments, plain: self.forms[node].plain.as_ref()?, ends_wave })
        };
        self.tables[table].records.iter().filter_map(step).collect()
    }
}
