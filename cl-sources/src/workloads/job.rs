//! A launch with its answer.

use super::Error;

/// One launch of a workload's root kernel, and what it must produce.
#[derive(Debug)]
pub struct Job {
    /// The root kernel.
    pub kernel: &'static str,
    /// Its one-dimensional range.
    pub items: usize,
    /// Its arguments in order, with their names.
    pub arguments: Vec<(&'static str, Argument)>,
    /// How many launches the device makes, if that is the same in every run.
    pub launches: Option<u64>,
}

/// The value of a kernel argument.
#[derive(Debug)]
pub enum Argument {
    /// A `global uint*` that the run changes.
    Buffer {
        /// The content before the run.
        initial: Vec<u32>,
        /// The content after it.
        expected: Expected,
    },
    /// A `global uint*` whose content does not matter afterwards, and which the next run may reuse.
    Unchecked(Vec<u32>),
    /// A `uint`.
    Uint(u32),
    /// A `double`.
    Double(f64),
}

impl Argument {
    /// A buffer of zeros that must end as `words`.
    pub(super) fn output(words: Vec<u32>) -> Self {
        Self::Buffer { initial: vec![0; words.len()], expected: Expected::Words(words) }
    }

    /// A buffer that is only read.
    pub(super) fn input(words: Vec<u32>) -> Self {
        Self::Unchecked(words)
    }

    /// A buffer in which every word is written before it is read.
    pub(super) fn scratch(words: usize) -> Self {
        Self::Unchecked(vec![0; words])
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
    /// Checks the content of the [`Argument::Buffer`]s, in their order, after a run.
    pub fn check(&self, buffers: &[Vec<u32>]) -> Result<(), Error> {
        let mut buffers = buffers.iter();
        for (name, argument) in &self.arguments {
            let Argument::Buffer { initial, expected } = argument else { continue };
            let found = buffers.next().map_or(&[][..], Vec::as_slice);
            same(format_args!("the length of {name}"), found.len() as u64, initial.len() as u64)?;
            match expected {
                Expected::Words(words) => {
                    if let Some(i) = found.iter().zip(words).position(|(found, word)| found != word)
                    {
                        same(format_args!("{name}[{i}]"), found[i].into(), words[i].into())?;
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
        same(format_args!("the number of launches"), launches, self.launches.unwrap_or(launches))
    }
}

fn same(what: std::fmt::Arguments, found: u64, expected: u64) -> Result<(), Error> {
    if found == expected {
        Ok(())
    } else {
        Err(Error::Wrong { what: what.to_string(), found, expected })
    }
}
