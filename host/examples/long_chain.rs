//! "I chain a million small BLAS-like kernels with events, and the GPU is 20% busy."
//!
//! Run it with `cargo xtask exec -- cargo run --release --example long_chain`.

use clspawn::{Device, Graph, Program};

const SOURCE: &str = "
kernel void axpy(float a, global const float* x, global float* y) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}";

const STEPS: u64 = 1_000_000;
const ITEMS: usize = 256;

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::best()?;
    let program = Program::compile(&device, SOURCE)?;
    let (position, speed) = (device.buffer(&[1.0_f32; ITEMS])?, device.zeros::<f32>(ITEMS)?);

    // Springs: each launch needs the one before, which the graph sees from their buffers.
    let (mut graph, tick) = (Graph::new(&device)?, 1e-3_f32);
    let [pull, glide] = graph.repeat(STEPS / 2, |graph| {
        let pull = program.kernel("axpy")?.arg(-tick).arg(&position).arg(&speed);
        let glide = program.kernel("axpy")?.arg(tick).arg(&speed).arg(&position);
        Ok([graph.add(&pull, ITEMS)?, graph.add(&glide, ITEMS)?])
    })?;
    println!("{}", graph.run()?);
    assert!((position.read()?[0] - 500_f32.cos()).abs() < 0.01);

    // The same graph again, with time running backwards.
    graph.set(pull, "a", tick)?;
    graph.set(glide, "a", -tick)?;
    println!("{}", graph.run()?);
    assert!((position.read()?[0] - 1.0).abs() < 0.01);
    Ok(())
}
