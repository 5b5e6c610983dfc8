//! The random choices that make a program.

use clap::ValueEnum;
use fastrand::Rng;

use super::program::{Capture, Flag, Join, Launch, Link, Program, Step, Task};

/// Something that generated programs may use.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Feature {
    /// Wait lists, markers and user events
    Events,
    /// Flags other than NO_WAIT
    Flags,
    /// Barriers and local memory
    Barriers,
    /// 2D and 3D ranges, and offsets
    Dimensions,
    /// Work-group reductions and scans
    Collectives,
    /// Pointers whose address space is known only at run time
    Generic,
}

impl Feature {
    pub(super) fn some(rng: &mut Rng, without: &[Self]) -> Vec<Self> {
        let all = Self::value_variants().iter().copied();
        all.filter(|feature| rng.u32(..4) > 0 && !without.contains(feature)).collect()
    }
}

pub fn program(seed: u64, rng: &mut Rng, features: &[Feature]) -> Program {
    let mut chooser = Chooser { rng, features, tasks: Vec::new() };
    for _ in 0..chooser.rng.usize(2..=3) {
        let has_local = chooser.maybe(Feature::Barriers);
        let grouped = has_local || chooser.rng.bool();
        chooser.tasks.push(Task { grouped, has_local, steps: Vec::new() });
    }
    for task in 0..chooser.tasks.len() {
        chooser.tasks[task].steps = chooser.steps(task);
    }
    let start = chooser.launch(0);
    Program { seed, tasks: chooser.tasks, start }
}

struct Chooser<'a> {
    rng: &'a mut Rng,
    features: &'a [Feature],
    tasks: Vec<Task>,
}

impl Chooser<'_> {
    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    fn maybe(&mut self, feature: Feature) -> bool {
        self.rng.bool() && self.has(feature)
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn steps(&mut self, task: usize) -> Vec<Step> {
        let mut steps: Vec<_> = (0..self.rng.u32(1..=4)).map(|_| self.computation(task)).collect();
        if task + 1 < self.tasks.len() {
            steps.push(self.spawn(task + 1));
        }
        if self.rng.u32(..3) == 0 {
            let target = self.any_task();
            steps.push(self.spawn(target));
        }
        self.rng.shuffle(&mut steps);
        steps
    }

    fn any_task(&mut self) -> usize {
        self.rng.usize(..self.tasks.len())
    }

    fn computation(&mut self, task: usize) -> Step {
        let Task { grouped, has_local, .. } = self.tasks[task];
        let collective = grouped && self.has(Feature::Collectives);
        match self.rng.u32(..9) {
            0..3 if has_local => Step::Exchange { distance: self.rng.u32(1..5) },
            3 if collective => Step::Reduce,
            4 if collective => Step::Scan,
            5 if self.has(Feature::Generic) => Step::SwapThroughGeneric,
            6 | 7 => Step::Remember,
            _ => Step::Mix(self.rng.u32(..)),
        }
    }

    fn spawn(&mut self, target: usize) -> Step {
        let period = self.pick(&[1, 2, 3, 5, 11, 40]);
        let join = self.maybe(Feature::Events).then(|| {
            let target = self.any_task();
            let link = self.pick(&[Link::WaitList, Link::WaitList, Link::Marker, Link::UserEvent]);
            Join { launch: self.launch(target), link }
        });
        Step::Spawn {
            period,
            remainder: self.rng.u32(..period.min(2)),
            repeats: self.pick(&[1, 1, 2, 3]),
            launch: self.launch(target),
            join,
        }
    }

    fn launch(&mut self, task: usize) -> Launch {
        let flags = [Flag::NoWait, Flag::WaitWorkGroup, Flag::WaitKernel];
        let flag = if self.has(Feature::Flags) { self.pick(&flags) } else { Flag::NoWait };
        let capture =
            self.pick(&[Capture::Word, Capture::Scalars, Capture::Vector, Capture::Struct]);
        let dimensions = if self.maybe(Feature::Dimensions) { self.rng.usize(2..=3) } else { 1 };
        let has_offset = self.tasks[task].grouped && self.maybe(Feature::Dimensions);
        let (mut size, mut group_size, mut offset) = ([1; 3], [1; 3], [0; 3]);
        for axis in 0..dimensions {
            let sizes: &[u32] =
                if dimensions == 1 { &[1, 2, 4, 9, 40, 150] } else { &[1, 2, 3, 5] };
            size[axis] = self.pick(sizes);
            group_size[axis] = self.rng.u32(1..=size[axis]);
            offset[axis] = if has_offset { self.rng.u32(..1000) } else { 0 };
        }
        Launch { task, flag, capture, dimensions, size, group_size, offset }
    }
}
