//! A tree of Keccak states, whose task needs many registers.

use super::{Argument, Job, Recipe, Workload, number};

pub const KECCAK: Workload = Workload {
    name: "keccak",
    size_help: "a depth from 1 to 14",
    default_size: "7",
    tiny_size: "1",
    recipe,
};

/// As in `keccak_state.h`.
const BRANCHES: u64 = 4;
const SUMS: usize = 1024;

fn recipe(size: &str) -> Option<Recipe> {
    let depth = number(size, 1..=14)?;
    Some(Box::new(move || {
        let mut sums = vec![0u32; SUMS];
        let mut stack = vec![([0u64; 25], 0)];
        keccak::Keccak::new().with_f1600(|permute| {
            while let Some((state, level)) = stack.pop() {
                if level == depth {
                    let sum = &mut sums[state[0] as usize % SUMS];
                    *sum = sum.wrapping_add(state[24] as u32);
                    continue;
                }
                for index in 0..BRANCHES {
                    let mut child = state;
                    child[0] ^= index;
                    permute(&mut child);
                    stack.push((child, level + 1));
                }
            }
        });
        Job {
            kernel: "keccak",
            items: 1,
            arguments: vec![("sums", Argument::output(sums)), ("depth", Argument::Uint(depth))],
            launches: Some((0..depth).map(|level| BRANCHES.pow(level)).sum()),
        }
    }))
}
