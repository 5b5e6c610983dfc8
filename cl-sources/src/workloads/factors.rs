//! Ordered factorisations, whose launches are of very uneven sizes.

use super::{Argument, Job, Recipe, Workload, number};

pub const FACTORS: Workload = Workload {
    name: "factors",
    size_help: "the greatest product, up to 268435456",
    default_size: "200000",
    tiny_size: "2700",
    recipe,
};

/// With a smaller one nearly all launches would be tiny.
const LEAST_FACTOR: usize = 50;

fn recipe(size: &str) -> Option<Recipe> {
    let limit = number(size, 1..=1 << 28)?;
    Some(Box::new(move || {
        // A sieve: the count of a product is complete before any of its multiples needs it.
        let mut ways = vec![0u32; limit as usize + 1];
        ways[1] = 1;
        let mut launches = 0;
        for product in 1..=limit as usize / LEAST_FACTOR {
            let count = ways[product];
            launches += u64::from(count);
            if count > 0 {
                let multiples = ways[product * LEAST_FACTOR..].iter_mut().step_by(product);
                multiples.for_each(|ways| *ways += count);
            }
        }
        Job {
            kernel: "factors",
            items: 1,
            arguments: vec![
                ("ways", Argument::output(ways)),
                ("least", Argument::Uint(LEAST_FACTOR as u32)),
                ("limit", Argument::Uint(limit)),
            ],
            launches: Some(launches),
        }
    }))
}
