//! The operands of a launch site.
//!
//! Both `Op::Enqueue` and `Op::Launch` start with the five [`Operand`]s and the range's [`Field`]s.
//! `Enqueue` goes on with the block literal, its size, and the size of each local argument. `Launch`
//! goes on with each local argument's offset and the captures: from the range on, the task's inputs.

use clspawn_cl_sources::layout::MAX_SLOTS;

use crate::ir::{Builder, Opcode, Ty, Value};

/// Every queue has this handle; the null queue has 0.
pub const DEFAULT_QUEUE: Value = Value::Const(Ty::U64, 1);
pub const WAIT_KERNEL: u64 = 1;
pub const WAIT_WORK_GROUP: u64 = 2;

#[derive(Clone, Copy)]
pub enum Operand {
    Queue,
    Flags,
    WaitCount,
    Waits,
    Event,
}

pub const FIRST_INPUT: usize = Operand::Event as usize + 1;

/// Where the range's parts start. The dimensions come first; the sizes, which follow the local
/// bytes, the group sizes and the offsets have three fields each.
#[derive(Clone, Copy)]
pub enum Field {
    LocalBytes = 1,
    Group = 5,
    Offset = 8,
}

pub const RANGE_FIELDS: usize = Field::Offset as usize + 3;

pub fn range_types() -> impl Iterator<Item = Ty> {
    (0..RANGE_FIELDS).map(|field| if field < Field::Offset as usize { Ty::U32 } else { Ty::U64 })
}

/// A 64-bit size in 32 bits. One that is too large for a launch stays too large.
pub fn saturate(builder: &mut Builder, size: Value) -> Value {
    let too_large = builder.compare(Opcode::UGreaterThan, size, Value::u64(MAX_SLOTS.into()));
    let narrow = builder.resize(size, Ty::U32);
    builder.select(too_large, Value::u32(MAX_SLOTS + 1), narrow)
}
