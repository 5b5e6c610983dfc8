//! Builds and runs the CUDA peers. `cuda/peer.cuh` describes their command line.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow};
use clspawn_cl_sources::workloads::{self, Argument, Choice, Job};
use tempfile::TempDir;

use crate::Limits;
use crate::child::{self, Waiting};
use crate::results::Timing;
use crate::row::Row;

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../cuda/", $name)))),*] };
}

#[rustfmt::skip]
const SOURCES: &[(&str, &str)] = files![
    "levels.cuh", "opencl_c.cuh", "peer.cuh", "bfs.cu", "cg.cu", "chain.cu", "child.cu",
    "factors.cu", "fanout.cu", "forkjoin.cu", "keccak.cu", "mandelbrot.cu", "nqueens.cu",
    "quicksort.cu", "rules.cu", "tree.cu", "uts.cu"
];

/// A variant's name, and the cutoffs to try.
pub type Variant = (&'static str, &'static [u32]);

/// Builds each program when it is first needed.
pub struct Compiler {
    nvcc: PathBuf,
    folder: TempDir,
    /// By source file.
    built: HashMap<&'static str, OnceLock<Result<(), String>>>,
}

/// The peers of one row, with their inputs on the device.
pub struct Peers {
    waiting: Result<Waiting>,
    variants: Vec<Variant>,
    folder: TempDir,
}

impl Compiler {
    /// None if `nvcc` does not run.
    pub fn new(nvcc: &Path) -> Result<Option<Self>> {
        if Command::new(nvcc).arg("--version").output().is_err() {
            return Ok(None);
        }
        let folder = tempfile::tempdir()?;
        for (name, text) in workloads::HEADERS.iter().chain(SOURCES) {
            fs::write(folder.path().join(name), text)?;
        }
        let built = SOURCES.iter().map(|&(name, _)| (name, OnceLock::new())).collect();
        Ok(Some(Self { nvcc: nvcc.into(), folder, built }))
    }

    /// Builds the program, or waits for the thread that is doing so.
    pub fn build(&self, name: &str) -> Result<PathBuf> {
        let (program, source) = (self.folder.path().join(name), format!("{name}.cu"));
        let built =
            self.built.get(source.as_str()).with_context(|| format!("there is no {source}"))?;
        let built = built.get_or_init(|| {
            let mut nvcc = child::with_deadline(&self.nvcc, child::PREPARING_SECONDS);
            nvcc.args(["-O3", "-std=c++17", "-arch=native", "-rdc=true", "-lcudadevrt", "-o"]);
            nvcc.arg(&program).arg(self.folder.path().join(&source));
            child::output(&mut nvcc).map(drop).map_err(|error| format!("{error:#}"))
        });
        built.clone().map(|()| program).map_err(|error| anyhow!("nvcc: {error}"))
    }
}

impl Peers {
    pub fn prepare(
        program: Result<PathBuf>,
        job: &Job,
        variants: Vec<Variant>,
        limits: Limits,
    ) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut arguments =
            vec![limits.repeat.to_string(), job.kernel.into(), job.items.to_string()];
        for (name, argument) in &job.arguments {
            let file = |mark, words| {
                fs::write(folder.path().join(name), bytemuck::cast_slice::<u32, u8>(words))
                    .map(|()| format!("{mark}{name}"))
            };
            arguments.push(match argument {
                Argument::Uint(value) => value.to_string(),
                Argument::Double(value) => value.to_string(),
                Argument::Buffer { initial, .. } => file('@', initial)?,
                Argument::Unchecked(initial) => file('+', initial)?,
            });
        }
        arguments.push("--".into());
        for (variant, cutoffs) in &variants {
            let cutoffs: Vec<_> = cutoffs.iter().map(u32::to_string).collect();
            arguments.push(format!("{variant}={}", cutoffs.join(",")).trim_end_matches('=').into());
        }
        let start =
            |program| Waiting::start(Command::new(program).current_dir(&folder).args(arguments));
        Ok(Self { waiting: program.and_then(start), variants, folder })
    }

    /// The median time of each variant, if its answer is right.
    pub fn time(self, row: &Row, job: &Job, limits: Limits) -> Vec<Result<Timing>> {
        let Self { waiting, variants, folder } = self;
        let lines = Waiting::results(waiting, variants.len(), limits.timeout);
        let timing = |(line, (variant, cutoffs)): (Result<String>, Variant)| {
            let line = line?;
            let (seconds, last) = line.split_once(' ').context("the peer printed no time")?;
            let cutoff = (!cutoffs.is_empty()).then(|| last.parse()).transpose()?;
            let changed =
                job.arguments.iter().filter(|(_, given)| matches!(given, Argument::Buffer { .. }));
            let files =
                changed.map(|(name, _)| fs::read(folder.path().join(format!("{name}.{variant}"))));
            let results = files.map(|bytes| Ok(bytemuck::pod_collect_to_vec(&bytes?)));
            let results = results.collect::<Result<Vec<_>>>()?;
            // Only some answers depend on the cutoff, and working out another takes a while.
            if job.check(&results).is_err() {
                row.subject_at(cutoff).parse::<Choice>()?.job()?.check(&results)?;
            }
            Ok(Timing { seconds: seconds.parse()?, cutoff, ..Timing::default() })
        };
        lines.into_iter().zip(variants).map(timing).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::row::Peer;
    use crate::rows::ROWS;

    #[test]
    fn every_variant_of_a_row_is_in_its_program() {
        for row in ROWS {
            for (peer, _) in row.peers {
                let Peer::Cuda(variant, _) = peer else { continue };
                let file = format!("{}.cu", row.subject.split(':').next().unwrap());
                let (_, source) = SOURCES.iter().find(|(name, _)| *name == file).unwrap();
                assert!(source.contains(&format!("= \"{variant}\"")), "{file} lacks {variant}");
            }
        }
    }
}
