//! "How many processing elements has a compute unit, how many threads can run at once, and which
//! device is really faster?"
//!
//! Run it with `cargo xtask exec -- cargo run --example fastest_device`.

use clspawn::Device;

pub fn main() -> clspawn::Result<()> {
    for device in Device::all()? {
        let has = device.info().inventory();
        println!("{device}");
        println!(
            "  {} units x {} elements, by {}",
            has.compute_units, has.elements_per_unit, has.source
        );
        println!(
            "  {} work-items at once, {:.0} GFLOP/s at most",
            has.resident_items, has.peak_gflops
        );
        println!("  measured: {}", device.measure()?);
    }
    println!("The default is {}", Device::best()?);
    Ok(())
}
