//! The native rewrite of SPIR-V.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Block, Builder, InsertPoint, Instruction, Operand};
use rspirv::spirv::{KernelEnqueueFlags, Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::may_return_event;
use super::counters::{Counters, Types};
use super::enqueue;
use crate::Error;
use crate::index::{Index, id_operand};
use crate::parse::parse;

/// Where the global sizes start in an `ndrange_t`, in 64-bit words: after the number of
/// dimensions and three offsets.
const GLOBAL_SIZES: u32 = 4;

/// Rewrites a valid module. One without launches comes back as it is.
pub fn rewrite_spirv(spirv: &[u32]) -> Result<Vec<u32>, Error> {
    let module = parse(spirv)?;
    let index = Index::new(&module);
    let launches = module.all_inst_iter().filter(|i| i.class.opcode == Op::EnqueueKernel);
    let sites =
        launches.map(|launch| Site::read(&index, launch)).collect::<Option<FxHashMap<_, _>>>();
    let sites = sites.ok_or_else(|| {
        Error::Unsupported("the native path needs each launch's range behind a pointer".to_owned())
    })?;
    if sites.is_empty() {
        return Ok(spirv.to_vec());
    }
    rewrite(Builder::new_from_module(module), sites).map_err(Error::invalid)
}

/// What is known about one `OpEnqueueKernel`.
#[derive(Clone, Copy)]
struct Site {
    invoke: Word,
    flags: Word,
    range: Word,
    range_type: Word,
    range_class: StorageClass,
    may_return_event: bool,
}

impl Site {
    fn read(index: &Index, launch: &Instruction) -> Option<(Word, Self)> {
        let range = index.operand(launch, enqueue::RANGE)?;
        let pointer = index.type_of(range)?.operands.as_slice();
        let &[Operand::StorageClass(range_class), Operand::IdRef(range_type)] = pointer else {
            return None;
        };
        let site = Self {
            invoke: id_operand(launch, enqueue::INVOKE)?,
            flags: id_operand(launch, enqueue::FLAGS)?,
            range: range.result_id?,
            range_type,
            range_class,
            may_return_event: may_return_event(index, launch),
        };
        Some((launch.result_id?, site))
    }
}

fn rewrite(mut b: Builder, sites: FxHashMap<Word, Site>) -> Result<Vec<u32>, dr::Error> {
    let original_functions = b.module_ref().functions.len();
    let counters = Counters::declare(&mut b);
    let count_status = counters.define_count_status(&mut b)?;
    let count_start = counters.define_count_start(&mut b)?;
    let needs_idle_block = sites.values().any(|site| site.may_return_event);
    let idle_block = needs_idle_block.then(|| counters.define_idle_block(&mut b)).transpose()?;
    counters.define_take_counts(&mut b)?;
    counters.list_in_interfaces(&mut b);

    let invoked: FxHashSet<_> = sites.values().map(|site| site.invoke).collect();
    let mut rewriter = Rewriter { b, types: counters.types, sites, count_status, idle_block };
    for position in 0..original_functions {
        let id = rewriter.b.module_ref().functions[position].def_id();
        rewriter.guard_launches(position)?;
        if id.is_some_and(|id| invoked.contains(&id)) {
            rewriter.call_on_entry(position, count_start);
        }
    }
    Ok(rewriter.b.module().assemble())
}

struct Rewriter {
    b: Builder,
    types: Types,
    sites: FxHashMap<Word, Site>,
    count_status: Word,
    idle_block: Option<Word>,
}

impl Rewriter {
    fn call_on_entry(&mut self, function: usize, callee: Word) {
        let (void, id) = (Some(self.types.void), Some(self.b.id()));
        let call = Instruction::new(Op::FunctionCall, void, id, vec![Operand::IdRef(callee)]);
        if let Some(entry) = self.b.module_mut().functions[function].blocks.first_mut() {
            let last = entry.instructions.iter().rposition(|i| i.class.opcode == Op::Variable);
            entry.instructions.insert(last.map_or(0, |position| position + 1), call);
        }
    }

    /// Rebuilds a function with a branch around each launch.
    fn guard_launches(&mut self, function: usize) -> Result<(), dr::Error> {
        let blocks = std::mem::take(&mut self.b.module_mut().functions[function].blocks);
        self.b.select_function(Some(function))?;
        // A block that was split is left from its last part, which its successors' phis must name.
        let mut last_parts = FxHashMap::default();
        let mut old_phis = FxHashSet::default();
        for Block { label, instructions } in blocks {
            let label = self.b.begin_block(label.and_then(|label| label.result_id))?;
            for instruction in instructions {
                if let Some(&site) = instruction.result_id.and_then(|id| self.sites.get(&id)) {
                    last_parts.insert(label, self.guard(instruction, site)?);
                    continue;
                }
                if instruction.class.opcode == Op::Phi {
                    old_phis.insert(instruction.result_id);
                }
                self.b.insert_into_block(InsertPoint::End, instruction)?;
            }
            self.b.select_block(None)?;
        }
        let instructions = self.b.module_mut().functions[function].all_inst_iter_mut();
        for phi in instructions.filter(|instruction| old_phis.contains(&instruction.result_id)) {
            for id in phi.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
                *id = last_parts.get(id).copied().unwrap_or(*id);
            }
        }
        self.b.select_function(None)
    }

    /// Emits `empty ? skip : launch`, and gives the label of the block that follows.
    fn guard(&mut self, mut launch: Instruction, site: Site) -> Result<Word, dr::Error> {
        let Types { void, uint, .. } = self.types;
        let [skip, run, join, status] = [(); 4].map(|()| self.b.id());
        let result = launch.result_id.replace(status);
        launch.operands[enqueue::FLAGS] = Operand::IdRef(self.waiting_flags(site.flags)?);
        let empty = self.is_empty(site)?;
        self.b.branch_conditional(empty, skip, run, [])?;

        self.b.begin_block(Some(skip))?;
        let skipped = match self.idle_block.filter(|_| site.may_return_event) {
            Some(idle_block) => self.launch_idle_block(launch.clone(), site, idle_block)?,
            None => self.b.constant_bit32(uint, 0),
        };
        self.b.branch(join)?;

        self.b.begin_block(Some(run))?;
        self.b.insert_into_block(InsertPoint::End, launch)?;
        self.b.function_call(void, None, self.count_status, [status])?;
        self.b.branch(join)?;

        self.b.begin_block(Some(join))?;
        self.b.phi(uint, result, [(skipped, skip), (status, run)])?;
        Ok(join)
    }

    /// An empty launch still owes its event, so a block that does nothing takes its place.
    fn launch_idle_block(
        &mut self,
        mut launch: Instruction,
        site: Site,
        idle_block: Word,
    ) -> Result<Word, dr::Error> {
        let status = self.b.id();
        launch.result_id = Some(status);
        launch.operands.truncate(enqueue::FIRST_LOCAL_SIZE);
        launch.operands[enqueue::INVOKE] = Operand::IdRef(idle_block);
        launch.operands[enqueue::RANGE] = Operand::IdRef(self.single_item_range(site.range_type)?);
        self.b.insert_into_block(InsertPoint::End, launch)?;
        Ok(status)
    }

    /// A new variable that holds `ndrange_1D(1)`.
    fn single_item_range(&mut self, ty: Word) -> Result<Word, dr::Error> {
        let [zero, one] = [0, 1].map(|value| self.b.constant_bit64(self.types.ulong, value));
        let pointer = Some(self.b.type_pointer(None, StorageClass::Function, ty));
        let (id, class) = (self.b.id(), Operand::StorageClass(StorageClass::Function));
        let current = self.b.selected_block();
        self.b.select_block(Some(0))?;
        let variable = Instruction::new(Op::Variable, pointer, Some(id), vec![class]);
        self.b.insert_into_block(InsertPoint::Begin, variable)?;
        self.b.select_block(current)?;
        let range = self.b.build_nd_range(ty, None, one, zero, zero)?;
        self.b.store(id, range, None, [])?;
        Ok(id)
    }

    fn waiting_flags(&mut self, flags: Word) -> Result<Word, dr::Error> {
        let Types { bool, uint, .. } = self.types;
        let [no_wait, wait] = [KernelEnqueueFlags::NoWait, KernelEnqueueFlags::WaitWorkGroup]
            .map(|flag| self.b.constant_bit32(uint, flag as u32));
        let is_no_wait = self.b.i_equal(bool, None, flags, no_wait)?;
        self.b.select(uint, None, is_no_wait, wait, flags)
    }

    /// Whether any of the dimensions in use has no items.
    fn is_empty(&mut self, site: Site) -> Result<Word, dr::Error> {
        let (b, Types { bool, uint, ulong, .. }) = (&mut self.b, self.types);
        let [to_uint, to_ulong] =
            [uint, ulong].map(|ty| b.type_pointer(None, site.range_class, ty));
        let first_field = b.bitcast(to_uint, None, site.range)?;
        let dimensions = b.load(uint, None, first_field, None, [])?;
        let words = b.bitcast(to_ulong, None, site.range)?;
        let (zero, mut empty) = (b.constant_bit64(ulong, 0), b.constant_false(bool));
        for axis in 0..3 {
            let [position, axis] = [GLOBAL_SIZES + axis, axis].map(|n| b.constant_bit32(uint, n));
            let pointer = b.in_bounds_ptr_access_chain(to_ulong, None, words, position, [])?;
            let size = b.load(ulong, None, pointer, None, [])?;
            let is_zero = b.i_equal(bool, None, size, zero)?;
            let is_used = b.u_less_than(bool, None, axis, dimensions)?;
            // A select, because the size of an unused dimension is undefined.
            let so_far = b.logical_or(bool, None, empty, is_zero)?;
            empty = b.select(bool, None, is_used, so_far, empty)?;
        }
        Ok(empty)
    }
}
