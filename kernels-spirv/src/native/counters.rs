//! The variable and the functions that the SPIR-V rewrite adds to a module.

use rspirv::dr::{Builder, Error, Operand};
use rspirv::spirv::{
    BuiltIn, Capability, Decoration, ExecutionModel, FunctionControl, Op, Scope, StorageClass, Word,
};

use super::{ACCEPTED, COUNTERS, LAST_REFUSAL, REFUSED, STARTED, TAKE_COUNTS_KERNEL};
use crate::index;

#[derive(Clone, Copy)]
pub(super) struct Types {
    pub void: Word,
    pub bool: Word,
    pub uint: Word,
    pub ulong: Word,
}

pub(super) struct Counters {
    pub types: Types,
    variable: Word,
    linear_id: Word,
}

impl Counters {
    pub fn declare(b: &mut Builder) -> Self {
        let int64 = Operand::Capability(Capability::Int64);
        if !b.module_ref().capabilities.iter().any(|declared| declared.operands.contains(&int64)) {
            b.capability(Capability::Int64);
        }
        let (uint, ulong) = (b.type_int(32, 0), b.type_int(64, 0));
        let types = Types { void: b.type_void(), bool: b.type_bool(), uint, ulong };
        let length = b.constant_bit32(uint, COUNTERS);
        let array = b.type_array(uint, length);
        let zeros = b.constant_null(array);
        let pointer = b.type_pointer(None, StorageClass::CrossWorkgroup, array);
        let variable = b.variable(pointer, None, StorageClass::CrossWorkgroup, Some(zeros));
        b.name(variable, "__clspawn_counts");
        Self { types, variable, linear_id: linear_id(b, ulong) }
    }

    /// `void (uint status)`: counts what `enqueue_kernel` returned.
    pub fn define_count_status(&self, b: &mut Builder) -> Result<Word, Error> {
        let Types { bool, uint, .. } = self.types;
        let (function, parameters) = self.begin(b, "__clspawn_count_status", &[uint])?;
        let success = b.constant_bit32(uint, 0);
        let accepted = b.i_equal(bool, None, parameters[0], success)?;
        let refused = self.increment_if(b, accepted, ACCEPTED)?;
        b.begin_block(Some(refused))?;
        self.increment(b, REFUSED)?;
        let (pointer, scope, relaxed) = self.atomic_operands(b, LAST_REFUSAL)?;
        b.atomic_exchange(uint, None, pointer, scope, relaxed, parameters[0])?;
        end(b, function)
    }

    /// `void ()`: called by every work-item of a launch, counts the launch once.
    pub fn define_count_start(&self, b: &mut Builder) -> Result<Word, Error> {
        let Types { bool, ulong, .. } = self.types;
        let (function, _) = self.begin(b, "__clspawn_count_start", &[])?;
        let (id, zero) =
            (b.load(ulong, None, self.linear_id, None, [])?, b.constant_bit64(ulong, 0));
        let is_first = b.i_equal(bool, None, id, zero)?;
        let others = self.increment_if(b, is_first, STARTED)?;
        b.begin_block(Some(others))?;
        end(b, function)
    }

    /// An enqueued block that does nothing.
    pub fn define_idle_block(&self, b: &mut Builder) -> Result<Word, Error> {
        const NAME: &str = "__clspawn_idle_block_invoke_kernel";
        let byte = b.type_int(8, 0);
        let captures = b.type_pointer(None, StorageClass::Generic, byte);
        let (function, _) = self.begin(b, NAME, &[captures])?;
        b.entry_point(ExecutionModel::Kernel, function, NAME, []);
        end(b, function)
    }

    pub fn define_take_counts(&self, b: &mut Builder) -> Result<Word, Error> {
        let uint = self.types.uint;
        let pointer = b.type_pointer(None, StorageClass::CrossWorkgroup, uint);
        let (function, parameters) = self.begin(b, TAKE_COUNTS_KERNEL, &[pointer])?;
        let zero = b.constant_bit32(uint, 0);
        for counter in 0..COUNTERS {
            let (from, scope, relaxed) = self.atomic_operands(b, counter)?;
            let count = b.atomic_exchange(uint, None, from, scope, relaxed, zero)?;
            let position = b.constant_bit32(uint, counter);
            let to = b.in_bounds_ptr_access_chain(pointer, None, parameters[0], position, [])?;
            b.store(to, count, None, [])?;
        }
        b.entry_point(ExecutionModel::Kernel, function, TAKE_COUNTS_KERNEL, []);
        end(b, function)
    }

    /// Adds the variables to the interface of every entry point.
    pub fn list_in_interfaces(&self, b: &mut Builder) {
        index::list_in_interfaces(b.module_mut(), &[self.linear_id]);
        if b.version() >= Some(index::LISTS_ALL_VARIABLES) {
            index::list_in_interfaces(b.module_mut(), &[self.variable]);
        }
    }

    fn begin(
        &self,
        b: &mut Builder,
        name: &str,
        takes: &[Word],
    ) -> Result<(Word, Vec<Word>), Error> {
        let ty = b.type_function(self.types.void, takes.iter().copied());
        let function = b.begin_function(self.types.void, None, FunctionControl::NONE, ty)?;
        b.name(function, name);
        let parameters =
            takes.iter().map(|&ty| b.function_parameter(ty)).collect::<Result<_, _>>()?;
        b.begin_block(None)?;
        Ok((function, parameters))
    }

    /// `if (condition) { count; return; }`. Gives the label of the block that must follow.
    fn increment_if(&self, b: &mut Builder, condition: Word, counter: u32) -> Result<Word, Error> {
        let (then, otherwise) = (b.id(), b.id());
        b.branch_conditional(condition, then, otherwise, [])?;
        b.begin_block(Some(then))?;
        self.increment(b, counter)?;
        b.ret()?;
        Ok(otherwise)
    }

    fn increment(&self, b: &mut Builder, counter: u32) -> Result<Word, Error> {
        let (pointer, scope, relaxed) = self.atomic_operands(b, counter)?;
        b.atomic_i_increment(self.types.uint, None, pointer, scope, relaxed)
    }

    fn atomic_operands(&self, b: &mut Builder, counter: u32) -> Result<(Word, Word, Word), Error> {
        let uint = self.types.uint;
        let ty = b.type_pointer(None, StorageClass::CrossWorkgroup, uint);
        let [zero, position, scope] =
            [0, counter, Scope::Device as u32].map(|value| b.constant_bit32(uint, value));
        let pointer = b.in_bounds_ptr_access_chain(ty, None, self.variable, zero, [position])?;
        Ok((pointer, scope, zero))
    }
}

fn end(b: &mut Builder, function: Word) -> Result<Word, Error> {
    b.ret()?;
    b.end_function()?;
    Ok(function)
}

/// The module's `GlobalLinearId` variable, which is added if it has none.
fn linear_id(b: &mut Builder, ulong: Word) -> Word {
    let built_in = Operand::BuiltIn(BuiltIn::GlobalLinearId);
    let mut decorations = b.module_ref().annotations.iter();
    let existing =
        decorations.find(|d| d.class.opcode == Op::Decorate && d.operands.contains(&built_in));
    existing.and_then(|decoration| decoration.operands.first()?.id_ref_any()).unwrap_or_else(|| {
        let pointer = b.type_pointer(None, StorageClass::Input, ulong);
        let variable = b.variable(pointer, None, StorageClass::Input, None);
        b.name(variable, "__spirv_BuiltInGlobalLinearId");
        b.decorate(variable, Decoration::BuiltIn, [built_in]);
        b.decorate(variable, Decoration::Constant, []);
        variable
    })
}
