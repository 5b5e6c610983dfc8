//! The Mandelbrot set by Mariani-Silver subdivision.

use std::thread;

use super::{Argument, Job, Recipe, Workload, number, split_cutoff};

pub const MANDELBROT: Workload = Workload {
    name: "mandelbrot",
    size_help: "SIDE[xDWELL][/CUTOFF]: a power of two up to 32768, the most steps (512), and the \
                side of a tile that is not divided (16)",
    default_size: "1024",
    tiny_size: "32x8/8",
    recipe,
};

/// As in `mandelbrot_pixels.h`.
const FIRST_TILE: usize = 256;
const DIVISIONS: usize = 4;

#[derive(Clone, Copy)]
struct Picture {
    side: usize,
    max_dwell: u32,
    cutoff: usize,
}

fn recipe(size: &str) -> Option<Recipe> {
    let (size, cutoff) = split_cutoff(size);
    let (side, max_dwell) = size.split_once('x').unwrap_or((size, "512"));
    let side = number(side, 16..=32768).filter(|side| side.is_power_of_two())?;
    let (max_dwell, cutoff) =
        (number(max_dwell, 1..=65535)?, number(cutoff.unwrap_or("16"), 4..=256)?);
    Some(Box::new(move || {
        let (pixels, launches) =
            Picture { side: side as usize, max_dwell, cutoff: cutoff as usize }.draw();
        Job {
            kernel: "mandelbrot",
            items: 1,
            arguments: vec![
                ("pixels", Argument::output(pixels)),
                ("side", Argument::Uint(side)),
                ("max_dwell", Argument::Uint(max_dwell)),
                ("cutoff", Argument::Uint(cutoff)),
            ],
            launches: Some(launches),
        }
    }))
}

impl Picture {
    /// The pixels and the number of launches.
    fn draw(self) -> (Vec<u32>, u64) {
        let tile = FIRST_TILE.min(self.side);
        let mut pixels = vec![0; self.side * self.side];
        let mut launches = vec![0; self.side / tile];
        thread::scope(|scope| {
            let bands = pixels.chunks_mut(tile * self.side).zip(&mut launches);
            for ((band, launches), y) in bands.zip((0..).step_by(tile)) {
                let columns = (0..self.side).step_by(tile);
                scope.spawn(move || {
                    *launches = columns.map(|x| self.examine(band, x, y, tile)).sum();
                });
            }
        });
        (pixels, 1 + launches.iter().sum::<u64>())
    }

    /// Draws one tile into its band of rows, and returns the number of launches.
    fn examine(self, band: &mut [u32], left: usize, top: usize, side: usize) -> u64 {
        let corner = self.dwell(left, top);
        let border = (0..side).flat_map(|i| [(i, 0), (i, side - 1), (0, i), (side - 1, i)]);
        let is_even = { border }.all(|(x, y)| self.dwell(left + x, top + y) == corner);
        let grid = |count: usize| (0..count).flat_map(move |y| (0..count).map(move |x| (x, y)));
        if !is_even && side > self.cutoff {
            let part = side / DIVISIONS;
            let below = grid(DIVISIONS)
                .map(|(x, y)| self.examine(band, left + x * part, top + y * part, part));
            return 1 + below.sum::<u64>();
        }
        for (x, y) in grid(side).map(|(x, y)| (left + x, top + y)) {
            band[y % FIRST_TILE * self.side + x] =
                if is_even { (side as u32) << 16 | corner } else { self.dwell(x, y) };
        }
        1
    }

    fn dwell(self, x: usize, y: usize) -> u32 {
        let step = 2.0 / self.side as f32;
        let (c_re, c_im) = (x as f32 * step - 1.5, y as f32 * step - 1.0);
        let (mut re, mut im, mut steps) = (c_re, c_im, 0);
        while steps < self.max_dwell && re.mul_add(re, im * im) < 4.0 {
            (re, im) = (re.mul_add(re, (-im).mul_add(im, c_re)), (re + re).mul_add(im, c_im));
            steps += 1;
        }
        steps
    }
}

/// The red, green and blue bytes of `mandelbrot`'s square of pixels, with the filled tiles outlined.
pub fn mandelbrot_colours(pixels: &[u32]) -> Vec<u8> {
    let side = pixels.len().isqrt();
    let deepest = pixels.iter().map(|pixel| pixel & 0xffff).max().unwrap_or(0);
    let colour = |(index, &pixel): (usize, &u32)| {
        let (tile, dwell) = (pixel as usize >> 16, pixel & 0xffff);
        let shade = (dwell as f32).ln_1p() / (deepest as f32).ln_1p();
        if tile > 0 && (index.is_multiple_of(tile) || (index / side).is_multiple_of(tile)) {
            [200, 200, 200]
        } else if dwell == deepest {
            [0, 0, 0]
        } else {
            [shade * shade * 400.0, shade * 260.0, 150.0 - shade * 90.0].map(|part| part as u8)
        }
    };
    pixels.iter().enumerate().flat_map(colour).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subdivision_hardly_differs_from_computing_every_pixel() {
        let picture = Picture { side: 512, max_dwell: 100, cutoff: 4 };
        let (pixels, _) = picture.draw();
        let differs = |&i: &usize| pixels[i] & 0xffff != picture.dwell(i % 512, i / 512);
        assert!((0..pixels.len()).filter(differs).count() < 20);
        assert!(pixels.iter().filter(|&pixel| pixel >> 16 != 0).count() > pixels.len() / 2);
    }
}
