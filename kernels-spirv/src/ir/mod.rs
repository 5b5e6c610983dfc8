//! The form in which the passes see a program: SPIR-V's instructions, with less to keep track of.
//!
//! Pointers have no pointee type and move by bytes. There are no aggregate values: structs and
//! arrays live in memory. Events, queues, images and samplers are 64-bit handles.

mod builder;
mod cfg;
mod fold;
mod function;
mod module;
mod op;
mod rewrite;
mod types;

pub use builder::Builder;
pub use cfg::Cfg;
pub use function::{BlockId, Function, Inst, InstId, Location, resolve};
pub use module::{FunctionId, Global, Kernel, Module, Parameter};
pub use op::{Access, CONSTANT_SAMPLER, ImageOp, ImageType, Machine, Op};
pub use rewrite::{Rewrite, copy_body, rewrite};
pub use types::{Leaf, Scalar, Shape, Space, Ty, Value};

pub use rspirv::spirv::{Op as Opcode, OpenclStd100Op as StdOp};
