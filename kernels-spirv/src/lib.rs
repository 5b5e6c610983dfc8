//! Compiles OpenCL C 2.0 to SPIR-V and lowers device-side enqueue to OpenCL 1.2.
