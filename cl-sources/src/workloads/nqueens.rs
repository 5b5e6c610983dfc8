//! N-Queens, with launches for the first rows and a serial search for the rest.

use super::{Argument, Job, Recipe, Workload, number, split_cutoff};

pub const NQUEENS: Workload = Workload {
    name: "nqueens",
    size_help: "QUEENS[/CUTOFF]: 4 to 18 queens, and the rows that launch (all but 9, at least 2)",
    default_size: "12",
    tiny_size: "6",
    recipe,
};

/// The published counts, from 4 queens on.
const SOLUTIONS: [u32; 15] = [
    2,
    10,
    4,
    40,
    92,
    352,
    724,
    2_680,
    14_200,
    73_712,
    365_596,
    2_279_184,
    14_772_512,
    95_815_104,
    666_090_624,
];

fn recipe(size: &str) -> Option<Recipe> {
    let (queens, cutoff) = split_cutoff(size);
    let queens = number(queens, 4..=18)?;
    let usual = queens.saturating_sub(9).max(2);
    let cutoff = cutoff.map_or(Some(usual), |rows| number(rows, 1..=queens))?;
    Some(Box::new(move || Job {
        kernel: "nqueens",
        items: 1,
        arguments: vec![
            ("solutions", Argument::output(vec![SOLUTIONS[queens as usize - 4]])),
            ("queens", Argument::Uint(queens)),
            ("cutoff", Argument::Uint(cutoff)),
        ],
        launches: Some(launches([!0 << queens, 0, 0], cutoff)),
    }))
}

/// How many boards in the next `rows` rows have a free square.
fn launches([columns, rising, falling]: [u32; 3], rows: u32) -> u64 {
    let free = !(columns | rising | falling);
    if rows <= 1 || free == 0 {
        return u64::from(free != 0);
    }
    let squares = (0..32).map(|column| 1 << column).filter(|square| free & square != 0);
    let below = squares.map(|square| {
        launches([columns | square, (rising | square) << 1, (falling | square) >> 1], rows - 1)
    });
    1 + below.sum::<u64>()
}
