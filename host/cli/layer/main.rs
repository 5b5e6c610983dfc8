//! The loader layer. It is a shared object that Cargo takes for a program, since `cargo install`
//! installs nothing else; `build.rs` has the linker's options.

#![no_main]

extern crate clspawn_layer;
