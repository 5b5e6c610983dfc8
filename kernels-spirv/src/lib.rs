//! Compiles OpenCL C 2.0 to SPIR-V and lowers device-side enqueue to OpenCL 1.2.

#![warn(missing_docs)]

mod builder;
mod bundle;
pub mod cache;
mod call_tree;
mod decorations;
mod emit;
mod error;
pub mod files;
pub mod frontend;
mod index;
mod ir;
mod limits;
pub mod lower;
pub mod native;
pub mod needs;
pub mod parse;
pub mod prebuilt;
mod process;
pub mod signature;
pub mod validate;
pub mod words;

pub use builder::Builder;
pub use bundle::Bundle;
pub use error::Error;
pub use frontend::{Compiled, Compiler, Standard, Unit, link};
