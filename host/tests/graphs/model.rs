//! Random launches of `steps.cl`, and what they do one after another.

use clspawn::{Argument, Buffer, Launch, Local, Program, Range};
use fastrand::Rng;

pub const BUFFERS: usize = 5;
pub const WORDS: usize = 96;
const KERNELS: [&str; 6] =
    ["reverse", "rotate_groups", "sum_groups", "unpack", "count_calls", "from_a_child"];

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub kernel: &'static str,
    pub term: u32,
    from: usize,
    to: usize,
    items: usize,
    group: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub buffers: Vec<Vec<u32>>,
    calls: u32,
}

fn scramble(value: u32, other: u32) -> u32 {
    (value ^ other >> 3).wrapping_mul(0x9e37_79b1).wrapping_add(other)
}

impl State {
    pub fn new(rng: &mut Rng) -> Self {
        let buffers = (0..BUFFERS).map(|_| (0..WORDS).map(|_| rng.u32(..)).collect());
        Self { buffers: buffers.collect(), calls: 5 }
    }
}

impl Call {
    /// A launch of one of the first `kinds` kernels.
    pub fn random(rng: &mut Rng, kinds: usize) -> Self {
        let (kernel, from) = (KERNELS[rng.usize(..kinds)], rng.usize(..BUFFERS));
        let items = if kernel == "count_calls" { 1 } else { [16, 48, WORDS][rng.usize(..3)] };
        let (to, group) = ((from + rng.usize(1..BUFFERS)) % BUFFERS, [8, 16][rng.usize(..2)]);
        Self { kernel, term: rng.u32(..), from, to, items, group }
    }

    pub fn launch<'a>(
        &self,
        program: &'a Program,
        buffers: &'a [Buffer<u32>],
    ) -> (Launch<'a>, Range) {
        let launch =
            Launch::new(program, self.kernel).arg(&buffers[self.from]).arg(&buffers[self.to]);
        let launch = match self.kernel {
            "rotate_groups" => {
                launch.arg(self.term).arg(Local(4 * self.group)).local_size(self.group)
            }
            "sum_groups" => launch.arg(self.term).local_size(self.group),
            "unpack" => launch.arg(Argument::value(&[3, 0, 0, 0, 0, 0, self.term, 0, 0, 7, 0, 0])),
            _ => launch.arg(self.term),
        };
        let is_plane = self.kernel == "reverse" && self.group == 8;
        (launch, if is_plane { [self.items / 4, 4].into() } else { self.items.into() })
    }

    pub fn apply(&self, state: &mut State) {
        let Self { term, items, group, .. } = *self;
        let (from, to) = (state.buffers[self.from].clone(), &mut state.buffers[self.to]);
        for item in 0..items {
            let target = if self.kernel == "sum_groups" { 0 } else { item };
            to[target] = match self.kernel {
                "reverse" => scramble(to[item], from[items - 1 - item].wrapping_add(term)),
                "rotate_groups" => {
                    let neighbour = item / group * group + (item + 1) % group;
                    scramble(from[neighbour], term.wrapping_add((item / group) as u32))
                }
                "sum_groups" => to[0].wrapping_add(from[item]).wrapping_add(term),
                "unpack" => to[item].wrapping_add((from[item] >> 3) + 7).wrapping_add(term),
                "count_calls" => {
                    state.calls = scramble(state.calls, from[0].wrapping_add(term));
                    to[0] ^ state.calls
                }
                _ => to[item].wrapping_sub(from[item / 16 * 16] ^ term),
            };
        }
    }
}
