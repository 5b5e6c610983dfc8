//! A complete binary tree, with one launch per inner node.

use super::{Argument, Job, Workload, number};

pub const TREE: Workload = Workload {
    name: "tree",
    size_help: "a depth from 1 to 26",
    default_size: "15",
    tiny_size: "5",
    job,
};

fn job(size: &str) -> Option<Job> {
    let depth = number(size, 1..=26)?;
    Some(Job {
        kernel: "tree",
        items: 1,
        arguments: vec![
            ("nodes", Argument::output((0..2 << depth).collect())),
            ("depth", Argument::Uint(depth)),
        ],
        launches: (1 << depth) - 1,
    })
}
