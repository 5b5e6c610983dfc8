//! "How do I use the CPU and the GPU together?"
//!
//! Run it with `cargo xtask exec -- cargo run --example every_device`.

use clspawn::{Compiler, DeviceGroup, Merge};

const SOURCE: &str = "
kernel void collatz(global uint* steps, global uint* longest) {
    uint count = 0;
    for (ulong n = get_global_id(0) + 1; n != 1; n = n % 2 ? 3 * n + 1 : n / 2) count++;
    steps[get_global_id(0)] = count;
    atomic_max(longest, count);
}";

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut group = DeviceGroup::all()?;
    // With only one device, let its halves stand in for two.
    if let [only] = group.devices()
        && let Ok(halves) = only.split(2)
    {
        group = DeviceGroup::new(halves)?;
    }
    let (bundle, _warnings) = Compiler::new().bundle_text("collatz.cl", SOURCE)?;
    let program = group.load(&bundle)?;

    let (mut steps, mut longest) = (vec![0_u32; 1_000_000], [0_u32]);
    let launch = program.kernel("collatz")?.sliced(&mut steps);
    let report = launch.merged(&mut longest, Merge::Max).run(1_000_000)?;
    println!("{report}");

    let start = steps.iter().position(|&count| count == longest[0]).map_or(0, |index| index + 1);
    println!("{start} takes the most steps to reach 1: {}", longest[0]);
    assert_eq!((start, longest[0]), (837_799, 524));
    Ok(())
}
