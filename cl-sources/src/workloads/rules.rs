//! Rewriting of words by sixteen different tasks.

use super::{Argument, Job, Recipe, Workload, number};

pub const RULES: Workload = Workload {
    name: "rules",
    size_help: "a depth from 1 to 22",
    default_size: "12",
    tiny_size: "4",
    recipe,
};

/// As in `rules_steps.h`.
const SUMS: usize = 4096;
const FIRST_WORD: u32 = 0x7000_0000;

fn recipe(size: &str) -> Option<Recipe> {
    let depth = number(size, 1..=22)?;
    Some(Box::new(move || {
        let mut sums = vec![0; SUMS];
        let launches = rewrite(&mut sums, FIRST_WORD, depth);
        Job {
            kernel: "rules",
            items: 1,
            arguments: vec![
                ("sums", Argument::output(sums)),
                ("word", Argument::Uint(FIRST_WORD)),
                ("depth", Argument::Uint(depth)),
            ],
            launches: Some(launches),
        }
    }))
}

/// Adds up the leaves below `word`, and returns the number of launches.
fn rewrite(sums: &mut [u32], word: u32, depth: u32) -> u64 {
    if depth == 0 {
        let sum = &mut sums[word as usize % SUMS];
        *sum = sum.wrapping_add(word);
        return 0;
    }
    let rule = word >> 28;
    let result = |term: u32| {
        (0..8 + rule).fold(word, |word, _| {
            (word ^ word >> (rule + 8)).wrapping_mul(0x9e37_79b1 + 2 * rule).wrapping_add(term)
        })
    };
    1 + (1..=1 + rule % 4).map(|term| rewrite(sums, result(term), depth - 1)).sum::<u64>()
}
