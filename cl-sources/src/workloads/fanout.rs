//! Sixteen work-items that each launch many square 2D children.

use super::{Argument, Expected, Job, Recipe, Workload, number};

pub const FANOUT: Workload = Workload {
    name: "fanout",
    size_help: "a number of children, a multiple of 16 up to 16000000",
    default_size: "160",
    tiny_size: "16",
    recipe,
};

const ITEMS: u32 = 16;
const MIN_SIDE: u32 = 16;
const MAX_SIDE: u32 = 256;

fn recipe(size: &str) -> Option<Recipe> {
    let children = number(size, ITEMS..=16_000_000).filter(|count| count % ITEMS == 0)?;
    Some(Box::new(move || job(children)))
}

fn job(children: u32) -> Job {
    let scatter = |child: u32| child.wrapping_mul(0x9e37_79b9) >> 8;
    let sides: Vec<u32> =
        (0..children).map(|child| MIN_SIDE + scatter(child) % (MAX_SIDE - MIN_SIDE + 1)).collect();

    // The cell (x, y) is in every square whose side exceeds both.
    let mut wider_than = [0; MAX_SIDE as usize];
    for &side in &sides {
        wider_than[..side as usize].iter_mut().for_each(|count| *count += 1);
    }
    let cells = (0..MAX_SIDE * MAX_SIDE)
        .map(|cell| wider_than[(cell / MAX_SIDE).max(cell % MAX_SIDE) as usize]);
    Job {
        kernel: "fanout",
        items: ITEMS as usize,
        arguments: vec![
            ("cells", Argument::output(cells.collect())),
            (
                "sides",
                Argument::Buffer { initial: sides.clone(), expected: Expected::Words(sides) },
            ),
            ("children", Argument::Uint(children / ITEMS)),
        ],
        launches: Some(children.into()),
    }
}
