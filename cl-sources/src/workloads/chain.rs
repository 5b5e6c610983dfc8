//! A chain of launches, each of which needs all of the one before.

use super::{Argument, Expected, Job, Recipe, Workload, number};

pub const CHAIN: Workload = Workload {
    name: "chain",
    size_help: "LINKS or LINKSxITEMS, with 256 items unless given and at most 16777216",
    default_size: "2000",
    tiny_size: "10x40",
    recipe,
};

const FACTOR: u32 = 1_664_525;
const TERM: u32 = 1_013_904_223;

fn recipe(size: &str) -> Option<Recipe> {
    let (links, items) = size.split_once('x').unwrap_or((size, "256"));
    let (links, items) = (number(links, 1..=u32::MAX)?, number(items, 1..=1 << 24)?);
    Some(Box::new(move || job(links, items)))
}

fn job(links: u32, items: u32) -> Job {
    let buffer = |initial, links| Argument::Buffer {
        initial,
        expected: Expected::Words(after(links, items)),
    };
    Job {
        kernel: "chain",
        items: items as usize,
        arguments: vec![
            ("even", buffer(after(0, items), links & !1)),
            ("odd", buffer(vec![0; items as usize], (links - 1) | 1)),
            ("links", Argument::Uint(links)),
        ],
        launches: Some(u64::from(links) - 1),
    }
}

/// The values after `links` links, which together are one multiply-add and perhaps a reversal.
fn after(links: u32, items: u32) -> Vec<u32> {
    let (factor, term) = (0..links).fold((1u32, 0u32), |(factor, term), _| {
        (factor.wrapping_mul(FACTOR), term.wrapping_mul(FACTOR).wrapping_add(TERM))
    });
    let start = |item| if links.is_multiple_of(2) { item } else { items - 1 - item };
    (0..items).map(|item| factor.wrapping_mul(start(item)).wrapping_add(term)).collect()
}
