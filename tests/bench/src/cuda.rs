//! Builds and runs the CUDA peers. `cuda/peer.cuh` describes their command line.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow};
use clspawn_cl_sources::workloads::{Argument, Job};

use crate::{Limits, child};

const BUILD_SECONDS: u32 = 120;

pub const SOURCES: [(&str, &str); 5] = [
    ("peer.cuh", include_str!("../cuda/peer.cuh")),
    ("tree.cu", include_str!("../cuda/tree.cu")),
    ("fanout.cu", include_str!("../cuda/fanout.cu")),
    ("chain.cu", include_str!("../cuda/chain.cu")),
    ("uts.cu", include_str!("../cuda/uts.cu")),
];

/// The peers of one workload, built when first needed.
pub struct Program {
    nvcc: PathBuf,
    path: PathBuf,
    built: OnceLock<Result<(), String>>,
}

impl Program {
    /// `folder` holds the sources.
    pub fn new(nvcc: &Path, folder: &Path, workload: &str) -> Self {
        Self { nvcc: nvcc.into(), path: folder.join(workload), built: OnceLock::new() }
    }

    /// Builds the program, or waits for the thread that is doing so.
    pub fn build(&self) -> Result<()> {
        let built = self.built.get_or_init(|| {
            let mut nvcc = child::with_deadline(&self.nvcc, BUILD_SECONDS);
            nvcc.args(["-O3", "-std=c++17", "-arch=native", "-rdc=true", "-lcudadevrt", "-o"]);
            nvcc.arg(&self.path).arg(self.path.with_extension("cu"));
            child::output(&mut nvcc).map(drop).map_err(|error| format!("{error:#}"))
        });
        built.clone().map_err(|error| anyhow!("nvcc: {error}"))
    }

    /// The median time of `variant`, if its answer is right.
    pub fn time(&self, variant: &str, job: &Job, limits: Limits) -> Result<f64> {
        self.build()?;
        let mut command = child::with_deadline(&self.path, limits.timeout);
        command.arg(variant).arg(limits.repeat.to_string()).arg(job.items.to_string());
        let mut files = Vec::new();
        for (name, argument) in &job.arguments {
            command.arg(match argument {
                Argument::Uint(value) => value.to_string(),
                Argument::Double(value) => value.to_string(),
                Argument::Buffer { initial, .. } | Argument::Unchecked(initial) => {
                    let file = self.path.with_extension(name);
                    fs::write(&file, bytemuck::cast_slice(initial))?;
                    let text = format!("@{}", file.display());
                    files.push(file);
                    text
                }
            });
        }
        let seconds = child::output(&mut command)?.parse().context("the peer printed no time")?;
        let read = |file| Ok(bytemuck::pod_collect_to_vec(&fs::read(file)?));
        job.check(&files.iter().map(read).collect::<Result<Vec<_>>>()?)?;
        Ok(seconds)
    }
}
