//! The suite's command line.

use std::path::PathBuf;

use clap::Parser;

use crate::generator::Feature;

/// Runs the corpus and generated programs on every visible OpenCL device and eligible path.
///
/// A test is called FOLDER/FILE::RUNTIME/PATH, and FILTER selects the names that contain it.
#[derive(Parser)]
#[command(name = "clspawn-suite", args_override_self = true)]
pub struct Options {
    /// Only runtimes whose name contains this: intel, pocl, oclgrind, nvidia
    #[arg(long, value_name = "TEXT")]
    pub device: Option<String>,
    /// Only these paths
    #[arg(long, value_delimiter = ',')]
    pub path: Vec<clspawn::Path>,
    /// Leave out the tests that only compile
    #[arg(long)]
    pub run_only: bool,
    /// Run foreign SPIR-V on every runtime and fallback path
    #[arg(long)]
    pub foreign_everywhere: bool,
    /// Runs with tiny queues and slices in each test of a fallback path; given, in every such test
    #[arg(long, value_name = "RUNS")]
    pub stress: Option<usize>,

    /// Run this many generated programs instead of the corpus
    #[arg(long, value_name = "COUNT")]
    pub fuzz: Option<u64>,
    /// The first generated program
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// What generated programs leave out
    #[arg(long, value_delimiter = ',')]
    pub without: Vec<Feature>,
    /// Run each generated program on one runtime and path, in turn, instead of on all
    #[arg(long)]
    pub spread: bool,

    /// Add the programs, compiled, to this folder instead of running them
    #[arg(long, value_name = "FOLDER", conflicts_with = "from")]
    pub pack: Option<PathBuf>,
    /// Run the programs of a packed folder, which needs no compiler
    #[arg(long, value_name = "FOLDER", conflicts_with = "fuzz")]
    pub from: Option<PathBuf>,

    /// Count a run that takes longer as a hang
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    pub patience: u64,
    /// Stop, and fail, after this long in all
    #[arg(long, value_name = "SECONDS")]
    pub deadline: Option<u64>,

    /// Serve the jobs on standard input
    #[arg(long, hide = true)]
    pub worker: bool,

    #[command(flatten, next_help_heading = "Test options")]
    pub test: libtest_mimic::Arguments,
}
