//! Breadth-first search of a Kronecker graph, which is wide, or of a road-like grid, which is deep.

use std::collections::VecDeque;

use super::random::random;
use super::{Argument, Expected, Job, Recipe, Workload, number, split_cutoff};

pub const BFS: Workload = Workload {
    name: "bfs",
    size_help: "kron-SCALE or road-SIDE, then [/CUTOFF]: 2^SCALE (to 24) or SIDE^2 (to 8192) \
                vertices, and the most neighbours that launch no child (32)",
    default_size: "kron-14",
    tiny_size: "kron-5",
    recipe,
};

const UNSEEN: u32 = u32::MAX;

fn recipe(size: &str) -> Option<Recipe> {
    let (graph, cutoff) = split_cutoff(size);
    let cutoff = number(cutoff.unwrap_or("32"), 0..=u32::MAX)?;
    Some(match graph.split_once('-')? {
        ("kron", scale) => {
            let scale = number(scale, 2..=24)?;
            Box::new(move || job(1 << scale, &kronecker(scale), cutoff))
        }
        ("road", side) => {
            let side = number(side, 2..=8192)?;
            Box::new(move || job(side * side, &roads(side), cutoff))
        }
        _ => return None,
    })
}

/// Graph500's generator: 16 edges per vertex, each falling into the quadrants of the adjacency
/// matrix with chances 0.57, 0.19, 0.19 and 0.05, again and again.
fn kronecker(scale: u32) -> Vec<[u32; 2]> {
    const LIMITS: [u16; 3] = [37_356, 49_807, 62_259];
    // Without it the hubs would be the first vertices.
    let shuffle = |vertex: u32| {
        let mixed = vertex.wrapping_add(1).wrapping_mul(0x9e37_79b9) % (1 << scale);
        mixed ^ mixed >> (scale / 2)
    };
    let edge = |edge: u64| {
        let (mut row, mut column, mut draws) = (0, 0, 0);
        for bit in 0..u64::from(scale) {
            draws = if bit % 4 == 0 { random(32 * edge + bit) } else { draws >> 16 };
            let quadrant = LIMITS.map(|limit| u32::from(draws as u16 >= limit)).iter().sum::<u32>();
            (row, column) = (2 * row + quadrant / 2, 2 * column + quadrant % 2);
        }
        [shuffle(row), shuffle(column)]
    };
    (0..16 << scale).map(edge).collect()
}

/// A grid in which every eighth street is whole, and the others lack a third of their stretches.
fn roads(side: u32) -> Vec<[u32; 2]> {
    let mut edges = Vec::new();
    for vertex in 0..side * side {
        let (x, y) = (vertex % side, vertex / side);
        for (along, street, step) in [(x, y, 1), (y, x, side)] {
            let draw = random(u64::from(vertex) << 32 | u64::from(step));
            if along + 1 < side && (street % 8 == 0 || !draw.is_multiple_of(3)) {
                edges.push([vertex, vertex + step]);
            }
        }
    }
    edges
}

fn job(vertices: u32, edges: &[[u32; 2]], cutoff: u32) -> Job {
    let mut starts = vec![0; vertices as usize + 1];
    edges.as_flattened().iter().for_each(|&vertex| starts[vertex as usize] += 1);
    // Each counts down from the end of its list to the start.
    (1..starts.len()).for_each(|vertex| starts[vertex] += starts[vertex - 1]);
    let mut neighbours = vec![0; 2 * edges.len()];
    for (from, to) in edges.iter().flat_map(|&[a, b]| [(a as usize, b), (b as usize, a)]) {
        starts[from] -= 1;
        neighbours[starts[from] as usize] = to;
    }

    let source = edges[0][0];
    let initial = vec![UNSEEN; vertices as usize];
    let mut distances = initial.clone();
    distances[source as usize] = 0;
    let (mut found, mut levels, mut children) = (0, 0, 0);
    let mut queue = VecDeque::from([source as usize]);
    while let Some(vertex) = queue.pop_front() {
        let around = &neighbours[starts[vertex] as usize..starts[vertex + 1] as usize];
        found += 1;
        levels = distances[vertex] + 1;
        children += u64::from(around.len() > cutoff as usize);
        for &next in around {
            if distances[next as usize] == UNSEEN {
                distances[next as usize] = levels;
                queue.push_back(next as usize);
            }
        }
    }
    Job {
        kernel: "bfs",
        items: 1,
        arguments: vec![
            ("starts", Argument::input(starts)),
            ("neighbours", Argument::input(neighbours)),
            ("distances", Argument::Buffer { initial, expected: Expected::Words(distances) }),
            ("found", Argument::scratch(vertices as usize)),
            ("found_count", Argument::output(vec![found])),
            ("source", Argument::Uint(source)),
            ("cutoff", Argument::Uint(cutoff)),
        ],
        launches: Some(2 * u64::from(levels) + children),
    }
}
