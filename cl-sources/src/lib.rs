//! The OpenCL C sources of clspawn's scheduler and workloads.

pub mod layout;
pub mod workloads;
