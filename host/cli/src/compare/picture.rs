//! `--png`: the picture that the `mandelbrot` workload computed.

use std::path::Path;

use anyhow::Result;
use clspawn_cl_sources::workloads::mandelbrot_colours;
use clspawn_spirv::files;

pub(super) const WORKLOAD: &str = "mandelbrot";

pub(super) fn write(file: &Path, pixels: &[u32]) -> Result<()> {
    let (side, mut bytes) = (pixels.len().isqrt() as u32, Vec::new());
    let mut encoder = png::Encoder::new(&mut bytes, side, side);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&mandelbrot_colours(pixels))?;
    writer.finish()?;
    Ok(files::write(file, &bytes)?)
}
