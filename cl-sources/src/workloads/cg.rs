//! A chain of dependent BLAS steps that the host launches: one small solve, over and over.

use super::{Argument, Job, Recipe, Workload, number};

/// Its job describes the buffers and the answer; [`solve_steps`] gives the launches.
pub const CG: Workload = Workload {
    name: "cg",
    size_help: "STEPSxITEMS, with a multiple of 256 items up to 67108864",
    default_size: "10000x256",
    tiny_size: "80x512",
    recipe,
};

/// As in `cg_steps.h`.
pub const GROUP: usize = 256;
const DIAGONAL: f64 = 2.1;
/// Too few to converge, so that every step shows in the result.
const ITERATIONS: u32 = 8;

/// The buffers of a solve. The first three are the job's, and the rest have a word for each item.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the kernels' own names")]
pub enum Vector {
    B,
    Expected,
    Hits,
    X,
    R,
    P,
    Q,
    Scalars,
    Parts,
}

impl Vector {
    /// How many there are.
    pub const COUNT: usize = Self::Parts as usize + 1;
}

/// An argument of a step.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    /// A buffer.
    Buffer(Vector),
    /// A `uint`.
    Uint(u32),
}

/// One launch, in groups of [`GROUP`].
#[derive(Clone, Debug)]
pub struct Step {
    /// Its kernel in `cg.cl`.
    pub kernel: &'static str,
    /// Its range.
    pub items: usize,
    /// Its arguments.
    pub operands: Vec<Operand>,
}

/// The launches of one solve for `items` unknowns.
pub fn solve_steps(items: usize) -> Vec<Step> {
    use Operand::{Buffer, Uint};
    use Vector::*;
    let step = |kernel, items, operands: &[_]| Step { kernel, items, operands: operands.to_vec() };
    let dot = |a, b, slot| match (items / GROUP) as u32 {
        1 => vec![step("dot_parts", items, &[Buffer(a), Buffer(b), Buffer(Scalars), Uint(slot)])],
        parts => vec![
            step("dot_parts", items, &[Buffer(a), Buffer(b), Buffer(Parts), Uint(0)]),
            step("dot_total", GROUP, &[Buffer(Parts), Uint(parts), Buffer(Scalars), Uint(slot)]),
        ],
    };
    let mut steps = vec![step("begin", items, &[B, X, R, P].map(Buffer))];
    for slot in (0..2 * ITERATIONS).step_by(2) {
        let scalars = |slot| [Buffer(Scalars), Uint(slot)];
        steps.extend(dot(R, R, slot));
        if slot != 0 {
            steps.push(step("xpay", items, &[scalars(slot - 2), [R, P].map(Buffer)].concat()));
        }
        steps.push(step("gemv", items, &[Buffer(P), Buffer(Q), Uint(items as u32)]));
        steps.extend(dot(P, Q, slot + 1));
        steps.push(step("axpy", items, &[&scalars(slot)[..], &[P, Q, X, R].map(Buffer)].concat()));
    }
    steps.push(step("tally", items, &[X, Expected, Hits].map(Buffer)));
    steps
}

fn recipe(size: &str) -> Option<Recipe> {
    let (steps, items) = size.split_once('x')?;
    let (steps, items) = (number(steps, 1..=u32::MAX)?, number(items, 1..=1 << 26)? as usize);
    let solves = steps.div_ceil(solve_steps(items).len() as u32);
    items.is_multiple_of(GROUP).then(|| Box::new(move || job(solves, items)) as Recipe)
}

fn job(solves: u32, items: usize) -> Job {
    let noise =
        |item: usize| f64::from((item as u32).wrapping_mul(item as u32 ^ 0x9e37_79b1) >> 24);
    let b: Vec<_> = (0..items).map(|item| noise(item) / 128.0 - 1.0).collect();
    let floats = |values: &[f64]| values.iter().map(|&value| (value as f32).to_bits()).collect();
    let arguments = vec![
        ("b", Argument::input(floats(&b))),
        ("expected", Argument::input(floats(&solve(&b, ITERATIONS)))),
        ("hits", Argument::output(vec![solves; items])),
        ("solves", Argument::Uint(solves)),
    ];
    Job { kernel: "cg", items, arguments, launches: None }
}

fn solve(b: &[f64], iterations: u32) -> Vec<f64> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (n, mut x, mut r, mut p) = (b.len(), vec![0.0; b.len()], b.to_vec(), b.to_vec());
    for _ in 0..iterations {
        let row = |i: usize| DIAGONAL * p[i] - p[(i + n - 1) % n] - p[(i + 1) % n];
        let (q, old) = (Vec::from_iter((0..n).map(row)), dot(&r, &r));
        let alpha = old / dot(&p, &q);
        x.iter_mut().zip(&p).for_each(|(x, p)| *x += alpha * p);
        r.iter_mut().zip(&q).for_each(|(r, q)| *r -= alpha * q);
        let beta = dot(&r, &r) / old;
        p.iter_mut().zip(&r).for_each(|(p, r)| *p = r + beta * *p);
    }
    x
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reference_converges_but_not_before_the_last_iteration() {
        let b: Vec<_> = (0..GROUP).map(|item| (item * item % 17) as f64 / 8.0 - 1.0).collect();
        let exact = solve(&b, 100);
        assert!((DIAGONAL * exact[1] - exact[0] - exact[2] - b[1]).abs() < 1e-9);
        let b: Vec<_> = (0..GROUP).map(|item| ((item * item) as f64).sin()).collect();
        let [early, last] = [ITERATIONS - 1, ITERATIONS].map(|iterations| solve(&b, iterations));
        assert!(early.iter().zip(last).any(|(early, last)| (early - last).abs() > 1e-2));
    }
}
