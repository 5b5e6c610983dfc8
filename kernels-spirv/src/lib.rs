//! Compiles OpenCL C 2.0 to SPIR-V and lowers device-side enqueue to OpenCL 1.2.

mod bundle;
mod error;
pub mod files;
pub mod frontend;
mod index;
pub mod parse;
pub mod signature;
pub mod validate;
pub mod words;

pub use bundle::Bundle;
pub use error::Error;
pub use frontend::{Compiled, Compiler, Standard};
