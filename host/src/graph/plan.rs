//! A recorded graph in the form in which it runs: blocks, kinds of launch and tables of steps.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use super::blocks::{self, Entry, Item};
use super::hazards;
use super::node::Node;
use super::routes::{Route, routes};
use crate::cl::KernelArgument;
use crate::fallback::{self, PlainLaunch, Step};
use crate::{DeviceKind, Path, Prepared, Program, Result, parameters};

/// A launch with more work-items than this is never small.
const MOST_FUSED_ITEMS: usize = 1 << 20;
/// What one compute unit is taken to run at a time.
const GROUP_ITEMS: usize = 256;
/// A table's kernel has the code of no more kernels than this, so that it compiles quickly.
const MOST_FUSED_KERNELS: usize = 64;
/// So many nodes get a kernel object of their own, whose arguments are then set only once.
const MOST_BOUND_NODES: usize = 4096;
/// A launch that takes longer than this by itself is not worth fusing. On a GPU it would lose more
/// by the resident kernel's few work-items than it gains.
const CPU_SMALL_SECONDS: f64 = 1e-3;
const GPU_SMALL_SECONDS: f64 = 30e-6;

/// How a node is launched.
pub(super) struct Form {
    /// None if the host has to follow the launch.
    pub plain: Option<PlainLaunch>,
    /// Launches of one kernel over one range are of one kind, and taken to be equally long.
    pub kind: usize,
    /// Launches that a driver compiles as one have the same number here.
    pub code: usize,
    is_fusable: bool,
    is_narrow: bool,
    opencl_c: bool,
}

/// A launch in a block.
pub(super) struct Slot {
    pub node: usize,
    /// The launches of a wave are neighbours, and independent of each other.
    pub wave: usize,
    /// Its table and its record in that, if it can be fused.
    pub record: Option<(usize, usize)>,
    /// Whether it leaves most of the device idle, and other launches could run there meanwhile.
    pub can_share: bool,
}

pub(super) struct Block {
    pub slots: Vec<Slot>,
    /// Blocks with the same kinds of launch have the same number here.
    pub tuner: usize,
    routes: OnceLock<Vec<Route>>,
}

impl Block {
    /// By slot.
    pub fn routes(&self, nodes: &[Node]) -> &[Route] {
        let accesses = |slot: &Slot| nodes[slot.node].accesses.as_deref();
        self.routes.get_or_init(|| routes(&Vec::from_iter(self.slots.iter().map(accesses))))
    }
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
    pub codes: usize,
    pub tuners: usize,
    pub tables: Vec<Table>,
    pub small_seconds: f64,
    /// The plain launches that take sets.
    with_sets: Vec<usize>,
}

fn program_identity(program: &Program) -> usize {
    Arc::as_ptr(&program.fallback) as usize
}

/// The same number for equal keys, counted from 0.
fn number<K: Eq + Hash>(known: &mut HashMap<K, usize>, key: K) -> usize {
    let next = known.len();
    *known.entry(key).or_insert(next)
}

impl Plan {
    /// Compiles each kernel for the driver.
    pub fn new(device: DeviceKind, nodes: &[Node], entries: &[Entry]) -> Result<Self> {
        let (mut plan, mut kinds, mut tuners) = (Self::default(), HashMap::new(), HashMap::new());
        let mut codes = HashMap::new();
        plan.small_seconds =
            if device == DeviceKind::Cpu { CPU_SMALL_SECONDS } else { GPU_SMALL_SECONDS };
        for (node, Node { launch: prepared, .. }) in nodes.iter().enumerate() {
            let (launch, resolved) = prepared.resolved()?;
            let (plain, range) = (fallback::plain(&launch, &resolved)?, resolved.range);
            let (info, program) =
                (launch.program.device().info(), program_identity(launch.program));
            let has_sets = !prepared.pins.is_empty();
            plan.with_sets.extend((has_sets && plain.is_some()).then_some(node));
            plan.forms.push(Form {
                kind: number(&mut kinds, (program, &prepared.kernel, range.global, range.local)),
                code: number(&mut codes, plain.as_ref().map(PlainLaunch::code)),
                is_fusable: plain.is_some()
                    && !has_sets
                    && Step::can_take(&prepared.arguments)
                    && range.items() <= MOST_FUSED_ITEMS,
                is_narrow: range.items() <= info.compute_units as usize * GROUP_ITEMS / 2,
                opencl_c: resolved.opencl_c,
                plain,
            });
            plan.bind(node, nodes)?;
        }
        let items = blocks::items(entries, &mut |block| {
            let kinds = BTreeSet::from_iter(block.iter().map(|&node| plan.forms[node].kind));
            let (tuner, slots) = (number(&mut tuners, kinds), plan.slots(nodes, block));
            Block { tuner, slots, routes: OnceLock::new() }
        });
        Ok(Self { items, kinds: kinds.len(), codes: codes.len(), tuners: tuners.len(), ..plan })
    }

    /// Gives the node's kernel the values that the node has now.
    pub fn bind(&mut self, node: usize, nodes: &[Node]) -> Result<()> {
        let Prepared { arguments, pins, .. } = &nodes[node].launch;
        match &mut self.forms[node].plain {
            Some(plain) if node < MOST_BOUND_NODES && pins.is_empty() => plain.bind(arguments),
            _ => Ok(()),
        }
    }

    /// Once all launches have ended: whether those that take sets found the members in place.
    pub fn check_sets(&self) -> Result<()> {
        let mut plain = self.with_sets.iter().flat_map(|&node| &self.forms[node].plain);
        plain.try_for_each(PlainLaunch::check_pins)
    }

    fn slots(&mut self, nodes: &[Node], block: &[usize]) -> Vec<Slot> {
        let waves = hazards::waves(block.iter().map(|&node| nodes[node].accesses.as_deref()));
        let mut slots = Vec::new();
        for (number, positions) in waves.into_iter().enumerate() {
            let mut wave = Vec::from_iter(positions.into_iter().map(|position| block[position]));
            // Whatever cannot be fused cuts a table short, so it goes first.
            wave.sort_by_key(|&node| self.forms[node].is_fusable);
            for (position, &node) in wave.iter().enumerate() {
                let record = self.forms[node].is_fusable.then(|| {
                    let table = self.table_for(&nodes[node].launch, self.forms[node].opencl_c);
                    self.tables[table].records.push((node, position + 1 == wave.len()));
                    (table, self.tables[table].records.len() - 1)
                });
                let can_share = wave.len() > 1 && self.forms[node].is_narrow;
                slots.push(Slot { node, wave: number, record, can_share });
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
