//! What a program computes, in plain sequential Rust.

use std::array;
use std::collections::BTreeMap;

use super::program::{FUEL, Flag, Launch, Link, Program, Step, Task};

/// Programs outside this many work-items are dull, or slow on an interpreter.
const ITEMS: std::ops::Range<u32> = 10..300;

pub struct Answer {
    /// For each task, the sum of its items' values.
    pub sums: Vec<u32>,
    pub launches: u32,
    /// The cells and tallies that the launches take from the heap.
    pub heap_words: u32,
}

/// The program's answer, unless it is too large or too small.
pub fn solve(program: &Program) -> Option<Answer> {
    let answer = Answer { sums: vec![0; program.tasks.len()], launches: 0, heap_words: 0 };
    let mut model = Model { program, answer };
    model.run(&program.start, program.seed as u32, 0, FUEL)?;
    (model.answer.launches > 1 && ITEMS.contains(&model.answer.heap_words)).then_some(model.answer)
}

fn mix(value: u32, other: u32) -> u32 {
    let product = (value ^ other).wrapping_mul(0x9e37_79b1).wrapping_add(other);
    product ^ (product >> 15)
}

struct Item {
    value: u32,
    group: [u32; 3],
    memory: [u32; 4],
    /// The private, global and local word of `SwapThroughGeneric`.
    swapped: [u32; 3],
}

struct Model<'a> {
    program: &'a Program,
    answer: Answer,
}

impl Model<'_> {
    /// Runs a launch and its descendants, and returns what they add to their tally.
    fn run(&mut self, launch: &Launch, seed: u32, watched: u32, fuel: u32) -> Option<u32> {
        let task = &self.program.tasks[launch.task];
        let mut items = first_values(task, launch, seed, watched);
        self.answer.launches += 1;
        self.answer.heap_words += items.len() as u32;
        if self.answer.heap_words >= ITEMS.end {
            return None;
        }
        // In the order of their linear ids, which is that of their local linear ids too.
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, item) in items.iter().enumerate() {
            groups.entry(item.group).or_default().push(index);
        }
        let mut before_steps = Vec::new();
        for step in &task.steps {
            before_steps.push(items.iter().map(|item| item.value).collect::<Vec<_>>());
            groups.values().for_each(|members| compute(task, step, members, &mut items));
        }
        let mut tally = items.iter().fold(0u32, |sum, item| sum.wrapping_add(item.value));
        self.answer.sums[launch.task] = self.answer.sums[launch.task].wrapping_add(tally);

        for (step, values) in task.steps.iter().zip(before_steps) {
            for (index, value) in values.into_iter().enumerate() {
                let watched = |flag| match flag {
                    Flag::WaitKernel => items[(index * 7 + 3) % items.len()].value,
                    Flag::WaitWorkGroup if task.grouped => {
                        items[groups[&items[index].group][0]].value
                    }
                    _ => items[index].value,
                };
                let launcher = Launcher { task: launch.task, index: index as u32, value, fuel };
                tally = tally.wrapping_add(self.spawn(step, &launcher, watched)?);
            }
        }
        Some(tally)
    }

    fn spawn(&mut self, step: &Step, by: &Launcher, watched: impl Fn(Flag) -> u32) -> Option<u32> {
        let Step::Spawn { period, remainder, repeats, launch, join } = step else {
            return Some(0);
        };
        let cost = step.fuel_cost(by.task);
        if by.index % period != *remainder || by.fuel < cost {
            return Some(0);
        }
        let fuel = by.fuel - cost;
        let mut tally = 0u32;
        for repeat in 0..*repeats {
            let added = self.run(launch, mix(by.value, repeat), watched(launch.flag), fuel)?;
            tally = tally.wrapping_add(added);
        }
        let Some(join) = join else { return Some(tally) };
        self.answer.heap_words += 1;
        self.answer.launches += u32::from(matches!(join.link, Link::UserEvent));
        self.run(&join.launch, by.value, tally ^ watched(join.launch.flag), fuel)
    }
}

struct Launcher {
    task: usize,
    index: u32,
    value: u32,
    fuel: u32,
}

fn first_values(task: &Task, launch: &Launch, seed: u32, watched: u32) -> Vec<Item> {
    let size = [1 + seed % launch.size[0], launch.size[1], launch.size[2]];
    let group_size: [u32; 3] = array::from_fn(|axis| launch.group_size[axis].min(size[axis]));
    let item = |index: u32| {
        let id = [index % size[0], index / size[0] % size[1], index / size[0] / size[1]];
        let group = array::from_fn(|axis| id[axis] / group_size[axis]);
        let mut value = mix(mix(seed, watched), index);
        for axis in 0..launch.dimensions {
            value = mix(value, id[axis] + launch.offset[axis] + (size[axis] << 16));
            if task.grouped {
                let local_id = id[axis] % group_size[axis];
                let local_size = group_size[axis].min(size[axis] - (id[axis] - local_id));
                value = mix(value, local_id + (local_size << 10) + (group[axis] << 20));
            }
        }
        Item { value, group, memory: [value, 1, 2, 3], swapped: [4, 0, 5] }
    };
    (0..size.iter().product()).map(item).collect()
}

/// Takes one group through one step.
fn compute(task: &Task, step: &Step, members: &[usize], items: &mut [Item]) {
    let rounds = match step {
        Step::Exchange { distance } => (items[members[0]].group[0] + distance) % 3,
        _ => 1,
    };
    for _ in 0..rounds {
        let values: Vec<_> = members.iter().map(|&member| items[member].value).collect();
        let sum = |values: &[u32]| values.iter().fold(0u32, |sum, &value| sum.wrapping_add(value));
        for (lane, &member) in members.iter().enumerate() {
            let Item { value, memory, swapped, .. } = &mut items[member];
            let other = match step {
                Step::Mix(constant) => *constant,
                Step::Remember => {
                    memory[*value as usize % 4] ^= *value;
                    memory[(*value >> 8) as usize % 4]
                }
                Step::SwapThroughGeneric => {
                    let spaces = if task.has_local { 3 } else { 2 };
                    std::mem::replace(&mut swapped[*value as usize % spaces], *value)
                }
                Step::Exchange { distance } => values[(lane + *distance as usize) % values.len()],
                Step::Reduce => sum(&values),
                Step::Scan => sum(&values[..=lane]),
                Step::Spawn { .. } => continue,
            };
            *value = mix(*value, other);
        }
    }
}
