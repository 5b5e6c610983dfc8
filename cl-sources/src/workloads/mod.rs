//! The built-in workloads: their sources, their inputs, and answers worked out without OpenCL.

mod bfs;
pub mod cg;
mod chain;
mod child;
mod factors;
mod fanout;
mod forkjoin;
mod job;
mod keccak;
mod mandelbrot;
mod nqueens;
mod quicksort;
mod random;
mod rules;
mod tree;
mod uts;

use std::str::FromStr;

pub use child::CHILD;
pub use job::{Argument, Expected, Job};
pub use mandelbrot::mandelbrot_colours;

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../workloads/", $name)))),*] };
}

/// The headers that the workloads share with their peers, as name and text.
pub const HEADERS: &[(&str, &str)] = files![
    "bfs_graph.h",
    "cg_steps.h",
    "child_items.h",
    "keccak_state.h",
    "mandelbrot_pixels.h",
    "nqueens_board.h",
    "quicksort_steps.h",
    "rules_steps.h",
    "sets_tile.h",
    "uts_node.h"
];

/// All workloads.
pub const ALL: [&Workload; 13] = [
    &tree::TREE,
    &fanout::FANOUT,
    &chain::CHAIN,
    &uts::UTS,
    &forkjoin::FORKJOIN,
    &nqueens::NQUEENS,
    &mandelbrot::MANDELBROT,
    &quicksort::QUICKSORT,
    &bfs::BFS,
    &keccak::KECCAK,
    &rules::RULES,
    &factors::FACTORS,
    &child::CHILD,
];

/// Those that `clspawn compare` runs unless it is told which.
pub const BASIC: [&Workload; 4] = [&tree::TREE, &fanout::FANOUT, &chain::CHAIN, &uts::UTS];

/// Makes a job. That can take seconds, so it is apart from reading the size.
type Recipe = Box<dyn FnOnce() -> Job>;

/// A program that can be run at many sizes.
#[derive(Debug)]
pub struct Workload {
    /// Also the stem of its source file.
    pub name: &'static str,
    /// How a size is written.
    pub size_help: &'static str,
    /// A size that takes a CPU a fraction of a second.
    pub default_size: &'static str,
    /// A size that suits a simulator.
    pub tiny_size: &'static str,
    recipe: fn(&str) -> Option<Recipe>,
}

impl Workload {
    /// The workload called `name`.
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|workload| workload.name == name)
    }

    /// The launch and the answer at `size`.
    pub fn job(&'static self, size: &str) -> Result<Job, Error> {
        Ok(self.recipe(size)?())
    }

    /// Whether `size` is one of its sizes.
    pub fn takes_size(&self, size: &str) -> bool {
        (self.recipe)(size).is_some()
    }

    fn recipe(&'static self, size: &str) -> Result<Recipe, Error> {
        (self.recipe)(size).ok_or_else(|| Error::Size { workload: self, size: size.into() })
    }
}

/// A workload and perhaps a size, written `NAME` or `NAME:SIZE`.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The workload.
    pub workload: &'static Workload,
    /// The size, if one was given.
    pub size: Option<String>,
}

impl Choice {
    /// The launch and the answer, at the default size unless one was given.
    pub fn job(&self) -> Result<Job, Error> {
        self.workload.job(self.size.as_deref().unwrap_or(self.workload.default_size))
    }
}

impl FromStr for Choice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, size) = text.split_once(':').map_or((text, None), |(n, s)| (n, Some(s.into())));
        let workload = Workload::named(name).ok_or_else(|| Error::Name(name.into()))?;
        size.as_deref().map(|size| workload.recipe(size)).transpose()?;
        Ok(Self { workload, size })
    }
}

/// Splits `SIZE/CUTOFF`.
fn split_cutoff(text: &str) -> (&str, Option<&str>) {
    text.split_once('/').map_or((text, None), |(size, cutoff)| (size, Some(cutoff)))
}

/// A whole number within `range`.
fn number(text: &str, range: std::ops::RangeInclusive<u32>) -> Option<u32> {
    text.parse().ok().filter(|number| range.contains(number))
}

/// Why a workload could not be chosen, or gave a wrong answer.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No workload has this name.
    #[error("there is no workload `{0}`; there are {names}", names = ALL.map(|w| w.name).join(", "))]
    Name(String),
    /// The size is not one that the workload takes.
    #[error("`{size}` is not a size of {}, which takes {}", workload.name, workload.size_help)]
    Size {
        /// The workload.
        workload: &'static Workload,
        /// The size as given.
        size: String,
    },
    /// A result differs from the answer.
    #[error("wrong answer: {what} is {found}, not {expected}")]
    Wrong {
        /// Which value.
        what: String,
        /// What the run produced.
        found: u64,
        /// What it should have.
        expected: u64,
    },
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(text: &str) -> Job {
        text.parse::<Choice>().unwrap().job().unwrap()
    }

    #[test]
    fn an_untouched_buffer_fails_every_workload() {
        for workload in ALL {
            for size in [workload.default_size, workload.tiny_size] {
                let job = workload.job(size).unwrap();
                let initial = job.arguments.iter().filter_map(|(_, argument)| match argument {
                    Argument::Buffer { initial, .. } => Some(initial.clone()),
                    _ => None,
                });
                assert!(job.check(&initial.collect::<Vec<_>>()).is_err(), "{}", workload.name);
            }
        }
    }

    #[test]
    fn a_wrong_word_is_named() {
        let tree = job("tree:1");
        assert!(tree.check(&[vec![0, 1, 2, 3]]).is_ok());
        let error = tree.check(&[vec![0, 1, 0, 3]]).unwrap_err();
        assert_eq!(error.to_string(), "wrong answer: nodes[2] is 0, not 2");
        assert!(tree.check(&[vec![0, 1]]).is_err());
    }

    #[test]
    fn bad_names_and_sizes_are_refused() {
        for text in ["trees", "tree:", "tree:-1", "tree:99", "chain:0x5", "chain:5x", "uts:T9"]
            .into_iter()
            .chain(["nqueens:8/9", "mandelbrot:100", "quicksort:9/1", "bfs:kron", "bfs:road-9/"])
        {
            assert!(text.parse::<Choice>().is_err(), "{text}");
        }
    }
}
