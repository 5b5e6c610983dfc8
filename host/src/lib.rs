//! Runs OpenCL C 2.0 kernels that launch kernels on any OpenCL 1.2 device.
