//! The examples run, and their own checks hold.

#[path = "../../examples/every_device.rs"]
mod every_device;
#[path = "../../examples/fastest_device.rs"]
mod fastest_device;
#[path = "../../examples/many_buffers.rs"]
mod many_buffers;

#[test]
fn the_examples_run() {
    many_buffers::main().unwrap();
    fastest_device::main().unwrap();
    every_device::main().unwrap();
}
