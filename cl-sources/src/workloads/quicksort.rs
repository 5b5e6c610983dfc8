//! Quicksort of random words, by work-groups with barriers and local memory.

use super::random::random;
use super::{Argument, Expected, Job, Recipe, Workload, number, split_cutoff};

pub const QUICKSORT: Workload = Workload {
    name: "quicksort",
    size_help: "KEYS[/CUTOFF]: up to 268435456 keys, and how many one group sorts, 256 to 8192 (2048)",
    default_size: "200000",
    tiny_size: "600/256",
    recipe,
};

/// As in `quicksort_steps.h`.
const MIN_CUTOFF: u32 = 256;

fn recipe(size: &str) -> Option<Recipe> {
    let (count, cutoff) = split_cutoff(size);
    let count = number(count, 1..=1 << 28)?;
    let cutoff = number(cutoff.unwrap_or("2048"), MIN_CUTOFF..=8192)?;
    Some(Box::new(move || {
        // With four values to a key, about a fifth of the keys are repeated.
        let key = |index| (random(index) % (4 * u64::from(count))) as u32;
        let initial: Vec<u32> = (0..count.into()).map(key).collect();
        let mut sorted = initial.clone();
        sorted.sort_unstable();
        Job {
            kernel: "quicksort",
            items: 1,
            arguments: vec![
                ("keys", Argument::Buffer { initial, expected: Expected::Words(sorted) }),
                ("spare", Argument::scratch(count as usize)),
                ("moved", Argument::output(vec![0; 2 * count.div_ceil(MIN_CUTOFF) as usize])),
                ("count", Argument::Uint(count)),
                ("cutoff", Argument::Uint(cutoff)),
            ],
            // The pivots depend on the order in which the groups moved their keys.
            launches: None,
        }
    }))
}
