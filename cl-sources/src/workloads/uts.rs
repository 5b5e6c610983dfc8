//! Unbalanced Tree Search, with one launch per inner node.

use super::{Argument, Expected, Job, Recipe, Workload};

pub const UTS: Workload = Workload {
    name: "uts",
    size_help: "a tree: T1, T1L, T1XL, T3, T3L, geo-small, geo-tiny, bin-small or bin-tiny",
    default_size: "bin-small",
    tiny_size: "bin-tiny",
    recipe,
};

/// `COUNTERS` of `uts_node.h`.
const COUNTERS: usize = 4096;
const TWO_TO_31: f64 = 2_147_483_648.0;

#[derive(Clone, Copy)]
enum Shape {
    /// The root has `root` children, any other node `inner` with probability `chance`.
    Binomial { root: u32, chance: f64, inner: u32 },
    /// A node above `depth` has `mean` children on average.
    Geometric { mean: f64, depth: u32 },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Totals {
    nodes: u64,
    inner_nodes: u64,
    /// Nodes below the root whose digest starts with 12 zero bits.
    goals: u32,
}

struct Tree {
    name: &'static str,
    shape: Shape,
    seed: u32,
    /// For trees too large to search before each run. The node counts are the published ones, and
    /// the other two come from `search`.
    known: Option<Totals>,
}

const fn binomial(root: u32, chance: f64, inner: u32) -> Shape {
    Shape::Binomial { root, chance, inner }
}

const fn geometric(depth: u32) -> Shape {
    Shape::Geometric { mean: 4.0, depth }
}

const fn known(nodes: u64, inner_nodes: u64, goals: u32) -> Option<Totals> {
    Some(Totals { nodes, inner_nodes, goals })
}

#[rustfmt::skip]
const TREES: [Tree; 9] = [
    Tree { name: "T1", shape: geometric(10), seed: 19, known: known(4_130_071, 824_953, 1_004) },
    Tree { name: "T1L", shape: geometric(13), seed: 29, known: known(102_181_082, 20_434_705, 24_796) },
    Tree { name: "T1XL", shape: geometric(15), seed: 29, known: known(1_635_119_272, 327_019_209, 399_664) },
    Tree { name: "T3", shape: binomial(2000, 0.124875, 8), seed: 42, known: known(4_112_897, 513_863, 1_015) },
    Tree { name: "T3L", shape: binomial(2000, 0.200014, 5), seed: 7, known: known(111_345_631, 22_268_727, 27_096) },
    Tree { name: "geo-small", shape: geometric(7), seed: 19, known: None },
    Tree { name: "geo-tiny", shape: geometric(3), seed: 19, known: None },
    Tree { name: "bin-small", shape: binomial(2000, 0.122, 8), seed: 42, known: None },
    Tree { name: "bin-tiny", shape: binomial(40, 0.1, 8), seed: 42, known: None },
];

fn recipe(size: &str) -> Option<Recipe> {
    let tree = TREES.iter().find(|tree| tree.name.eq_ignore_ascii_case(size))?;
    Some(Box::new(|| job(tree)))
}

fn job(tree: &Tree) -> Job {
    let totals = tree.known.unwrap_or_else(|| search(tree));
    let counts =
        Argument::Buffer { initial: vec![0; COUNTERS], expected: Expected::Sum(totals.nodes - 1) };
    let mut arguments = vec![
        ("counts", counts),
        ("goals", Argument::output(vec![totals.goals])),
        ("seed", Argument::Uint(tree.seed)),
    ];
    let kernel = match tree.shape {
        Shape::Binomial { root, chance, inner } => {
            arguments.extend([
                ("root_children", Argument::Uint(root)),
                ("inner_children", Argument::Uint(inner)),
                ("threshold", Argument::Uint((chance * TWO_TO_31).ceil() as u32)),
            ]);
            "uts_binomial"
        }
        Shape::Geometric { mean, depth } => {
            arguments.extend([
                ("depth", Argument::Uint(depth)),
                ("log_ratio", Argument::Double(log_ratio(mean))),
            ]);
            "uts_geometric"
        }
    };
    Job { kernel, items: 1, arguments, launches: Some(totals.inner_nodes) }
}

fn log_ratio(mean: f64) -> f64 {
    (1.0 - 1.0 / (1.0 + mean)).ln()
}

/// Searches the tree depth first.
fn search(tree: &Tree) -> Totals {
    let hash = |head: &[u8], tail: u32| {
        let mut sha1 = sha1_smol::Sha1::from(head);
        sha1.update(&tail.to_be_bytes());
        sha1.digest().bytes()
    };
    let mut totals = Totals::default();
    let mut stack = vec![(hash(&[0; 16], tree.seed), 0)];
    while let Some((node, level)) = stack.pop() {
        let last_word = u32::from_be_bytes([node[16], node[17], node[18], node[19]]);
        let uniform = f64::from(last_word & 0x7fff_ffff) / TWO_TO_31;
        let children = match tree.shape {
            Shape::Binomial { root, .. } if level == 0 => root,
            Shape::Binomial { chance, inner, .. } if uniform < chance => inner,
            Shape::Geometric { mean, depth } if level < depth => {
                (((1.0 - uniform).ln() / log_ratio(mean)) as u32).min(100)
            }
            _ => 0,
        };
        totals.nodes += 1;
        totals.inner_nodes += u64::from(children > 0);
        totals.goals += u32::from(level > 0 && node[0] == 0 && node[1] < 16);
        stack.extend((0..children).map(|index| (hash(&node, index), level + 1)));
    }
    totals
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_finds_the_published_trees() {
        for tree in TREES.iter().filter(|tree| ["T1", "T3"].contains(&tree.name)) {
            assert_eq!(Some(search(tree)), tree.known, "{}", tree.name);
        }
    }
}
