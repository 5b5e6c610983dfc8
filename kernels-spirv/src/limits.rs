//! The limits that bound the compiler's time and memory. `docs/language.md` states them.

use crate::Error;

pub const MIB: u64 = 1 << 20;

/// A source, before and after its includes and macros are expanded.
pub const SOURCE_BYTES: u64 = 16 * MIB;
/// A SPIR-V module or a bundle.
pub const BINARY_BYTES: u64 = 128 * MIB;

/// The address space of one run of an outside tool.
pub const TOOL_MEMORY: u64 = 2048 * MIB;
/// Its processor time.
pub const TOOL_SECONDS: u64 = 60;

/// SPIR-V instructions in a kernel and its blocks, if every call were replaced by its function.
pub const CALL_TREE_INSTRUCTIONS: u64 = 16_000_000;
/// Instructions in a task, or in a kernel, once everything is inlined and cleaned up.
pub const INSTRUCTIONS: usize = 4_000_000;
/// The longest chain of calls.
pub const CALL_DEPTH: usize = 200;
/// How deeply types, or constants, may hold each other. The walks over them recurse.
pub const NESTING: usize = 64;
/// The first values of all of a program's variables, without the zeros that end each.
pub const INITIALIZER_BYTES: u64 = 256 * MIB;

/// Refuses `what` if it has more than `allowed` bytes.
pub fn check_size(what: impl ToString, bytes: usize, allowed: u64) -> Result<(), Error> {
    match bytes as u64 <= allowed {
        true => Ok(()),
        false => Err(Error::TooLarge { what: what.to_string(), allowed }),
    }
}
