// src/main.rs
clspawn::include_kernels!(mod tree);

fn main() -> clspawn::Result<()> {
    let device = clspawn::Device::best()?;
    let kernels = tree::Kernels::load(&device)?;
    let mut count = device.zeros::<u32>(1)?;
    let report = kernels.grow(&mut count, 16).run(1)?;
    println!("{} nodes: {report}", count.read()?[0]);
    Ok(())
}
