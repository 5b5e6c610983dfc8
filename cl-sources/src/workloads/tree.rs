//! A complete binary tree, with one launch per inner node.

use super::{Argument, Job, Recipe, Workload, number};

pub const TREE: Workload = Workload {
    name: "tree",
    size_help: "a depth from 1 to 26",
    default_size: "15",
    tiny_size: "5",
    recipe,
};

fn recipe(size: &str) -> Option<Recipe> {
    let depth = number(size, 1..=26)?;
    Some(Box::new(move || Job {
        kernel: "tree",
        items: 1,
        arguments: vec![
            ("nodes", Argument::output((0..2 << depth).collect())),
            ("depth", Argument::Uint(depth)),
        ],
        launches: Some((1 << depth) - 1),
    }))
}
