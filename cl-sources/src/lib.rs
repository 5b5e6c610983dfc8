//! The OpenCL C sources of clspawn's scheduler and workloads.
