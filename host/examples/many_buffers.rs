//! "I have hundreds of buffers for one kernel. `global float**` is refused, and the limit on the
//! size of the arguments is in the way."
//!
//! Run it with `cargo xtask exec -- cargo run --example many_buffers`.

use clspawn::{Compiler, Device, Program};

const SOURCE: &str = "
kernel void normalise(global float* global* signals, global const uint* lengths) {
    global float* signal = signals[get_global_id(0)];
    uint length = lengths[get_global_id(0)];
    float peak = 0;
    for (uint i = 0; i < length; i++) peak = fmax(peak, fabs(signal[i]));
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(length),
                   ^{ signal[get_global_id(0)] /= peak; });
}

kernel void invert(global float* signal) { signal[get_global_id(0)] *= -1; }";

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::best()?;
    let (bundle, _warnings) = Compiler::new().bundle_text("signals.cl", SOURCE)?;
    let program = Program::load(&device, &bundle)?;

    let ramp = |length| (1..=length).map(|sample| sample as f32).collect::<Vec<_>>();
    let mut signals = device.buffer_set(&(300..1000).map(ramp).collect::<Vec<_>>())?;
    signals.remove(0)?;
    let last = signals.push(&[1.0, -4.0, 2.0])?;

    let lengths = signals.lengths::<u32>()?;
    let report = program.kernel("normalise")?.arg(&signals).arg(&lengths).run(signals.len())?;
    println!("{} signals: {report}", signals.len());

    // A member is an ordinary buffer to any other kernel.
    let signal = signals.member(last)?;
    program.kernel("invert")?.arg(&signal).run(signal.len())?;
    println!("the last one, inverted: {:?}", signal.read()?);
    assert_eq!(signal.read()?, [-0.25, 1.0, -0.5]);
    Ok(())
}
