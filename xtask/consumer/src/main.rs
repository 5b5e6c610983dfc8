//! A user's crate with every kind of parameter and struct. The install check builds and edits it.

#![deny(warnings)]
#![forbid(unsafe_code)]

clspawn::include_kernels!(mod kinds);

use kinds::{Kernels, Point, Shape};

fn main() -> clspawn::Result<()> {
    let device = clspawn::Device::best()?;
    let mut shapes = device.buffer(&[Shape { type_: 30, ..Default::default() }; 2])?;
    let by = Point { tag: 10, at: [0.0, 0.0, 1.5, 0.0], ..Default::default() };
    Kernels::load(&device)?.place(&mut shapes, by).run(1)?;
    let Shape { corners, tight, either, last, .. } = shapes.read()?[1];
    println!("{} {} {:?} {last}", corners[1][2].at[2], { tight.second }, either.bytes);
    Ok(())
}
