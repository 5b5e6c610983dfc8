//! One large child, which shows what the scheduler costs per work-item.

use super::{Argument, Expected, Job, Recipe, Workload, number};

/// One work-item that launches one child, or none.
pub const CHILD: Workload = Workload {
    name: "child",
    size_help: "compute-ITEMS or memory-ITEMS, with up to 268435456 items; 0 launches nothing",
    default_size: "compute-16384",
    tiny_size: "memory-100",
    recipe,
};

const FACTOR: u32 = 1_664_525;
/// As in `child_items.h`.
const ROUNDS: u32 = 4096;

fn recipe(size: &str) -> Option<Recipe> {
    let (kind, items) = size.split_once('-')?;
    let kernel = ["compute", "memory"].into_iter().find(|&kernel| kernel == kind)?;
    let items = number(items, 0..=1 << 28)?;
    Some(Box::new(move || {
        let step = |word: u32| word.wrapping_mul(FACTOR).wrapping_add(1);
        // All rounds together are one multiply-add.
        let (factor, term) =
            (FACTOR.wrapping_pow(ROUNDS), (0..ROUNDS).fold(0, |word, _| step(word)));
        let rounds = |word: u32| word.wrapping_mul(factor).wrapping_add(term);
        let item = |item| match kernel {
            "compute" => rounds(item) ^ rounds(item + 1) ^ rounds(item + 2) ^ rounds(item + 3),
            _ => step(item),
        };
        // The word after the last item's must stay as it is.
        let expected = Expected::Words((0..items).map(item).chain([items]).collect());
        Job {
            kernel,
            items: 1,
            arguments: vec![
                ("words", Argument::Buffer { initial: (0..=items).collect(), expected }),
                ("factor", Argument::Uint(FACTOR)),
                ("items", Argument::Uint(items)),
            ],
            launches: Some((items > 0).into()),
        }
    }))
}
