//! Compiles OpenCL C 2.0 to SPIR-V and lowers device-side enqueue to OpenCL 1.2.

mod builder;
mod bundle;
mod error;
pub mod files;
pub mod frontend;
mod index;
pub mod native;
pub mod needs;
pub mod parse;
pub mod signature;
pub mod validate;
pub mod words;

pub use builder::Builder;
pub use bundle::Bundle;
pub use error::Error;
pub use frontend::{Compiled, Compiler, Standard};
