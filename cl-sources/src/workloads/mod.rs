//! The built-in workloads: their sources, their inputs, and answers worked out without OpenCL.

mod chain;
mod fanout;
mod tree;
mod uts;

use std::str::FromStr;

/// Every file of the workloads' OpenCL C, as name and text.
pub const SOURCES: [(&str, &str); 5] = [
    ("tree.cl", include_str!("../../workloads/tree.cl")),
    ("fanout.cl", include_str!("../../workloads/fanout.cl")),
    ("chain.cl", include_str!("../../workloads/chain.cl")),
    ("uts.cl", include_str!("../../workloads/uts.cl")),
    ("uts_node.h", include_str!("../../workloads/uts_node.h")),
];

/// All workloads.
pub const ALL: [&Workload; 4] = [&tree::TREE, &fanout::FANOUT, &chain::CHAIN, &uts::UTS];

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
    job: fn(&str) -> Option<Job>,
}

impl Workload {
    /// The workload called `name`.
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|workload| workload.name == name)
    }

    /// The launch and the answer at `size`.
    pub fn job(&'static self, size: &str) -> Result<Job, Error> {
        (self.job)(size).ok_or_else(|| Error::Size { workload: self, size: size.into() })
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
        let choice = Self { workload, size };
        choice.job().map(|_| choice)
    }
}

/// One launch of a workload's root kernel, and what it must produce.
#[derive(Debug)]
pub struct Job {
    /// The root kernel.
    pub kernel: &'static str,
    /// Its one-dimensional range.
    pub items: usize,
    /// Its arguments in order, with their names.
    pub arguments: Vec<(&'static str, Argument)>,
    /// How many launches the device makes.
    pub launches: u64,
}

/// The value of a kernel argument.
#[derive(Debug)]
pub enum Argument {
    /// A `global uint*`.
    Buffer {
        /// The content before the run.
        initial: Vec<u32>,
        /// The content after it.
        expected: Expected,
    },
    /// A `uint`.
    Uint(u32),
    /// A `double`.
    Double(f64),
}

impl Argument {
    /// A buffer of zeros that must end as `words`.
    fn output(words: Vec<u32>) -> Self {
        Self::Buffer { initial: vec![0; words.len()], expected: Expected::Words(words) }
    }
}

/// What a buffer must hold after a run.
#[derive(Debug)]
pub enum Expected {
    /// Exactly these words.
    Words(Vec<u32>),
    /// Words with this sum.
    Sum(u64),
}

impl Job {
    /// Checks the content of the buffer arguments, in their order, after a run.
    pub fn check(&self, buffers: &[Vec<u32>]) -> Result<(), Error> {
        let mut buffers = buffers.iter();
        for (name, argument) in &self.arguments {
            let Argument::Buffer { initial, expected } = argument else { continue };
            let found = buffers.next().map_or(&[][..], Vec::as_slice);
            same(format_args!("the length of {name}"), found.len() as u64, initial.len() as u64)?;
            match expected {
                Expected::Words(words) => {
                    for (index, (&found, &expected)) in found.iter().zip(words).enumerate() {
                        same(format_args!("{name}[{index}]"), found.into(), expected.into())?;
                    }
                }
                Expected::Sum(sum) => {
                    let found = found.iter().copied().map(u64::from).sum();
                    same(format_args!("the sum of {name}"), found, *sum)?;
                }
            }
        }
        Ok(())
    }

    /// Checks the number of launches that a run reported.
    pub fn check_launches(&self, launches: u64) -> Result<(), Error> {
        same(format_args!("the number of launches"), launches, self.launches)
    }
}

fn same(what: std::fmt::Arguments, found: u64, expected: u64) -> Result<(), Error> {
    if found == expected {
        Ok(())
    } else {
        Err(Error::Wrong { what: what.to_string(), found, expected })
    }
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
        for text in ["trees", "tree:", "tree:-1", "tree:99", "chain:0x5", "chain:5x", "uts:T9"] {
            assert!(text.parse::<Choice>().is_err(), "{text}");
        }
    }
}
