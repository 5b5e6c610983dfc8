//! A binary tree whose nodes wait for their halves through events.

use super::{Argument, Job, Recipe, Workload, number};

pub const FORKJOIN: Workload = Workload {
    name: "forkjoin",
    size_help: "a depth from 1 to 26",
    default_size: "13",
    tiny_size: "4",
    recipe,
};

fn recipe(size: &str) -> Option<Recipe> {
    let depth = number(size, 1..=26)?;
    Some(Box::new(move || {
        let mut sums: Vec<u32> = (0..2 << depth).collect();
        for node in (1..1 << depth).rev() {
            sums[node] = sums[2 * node].wrapping_add(sums[2 * node + 1]);
        }
        Job {
            kernel: "forkjoin",
            items: 1,
            arguments: vec![("sums", Argument::output(sums)), ("depth", Argument::Uint(depth))],
            launches: Some(3 * ((1 << depth) - 1)),
        }
    }))
}
