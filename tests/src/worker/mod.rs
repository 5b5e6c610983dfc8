//! Kernels run in worker processes, so that a driver's crash or hang ends only one test.
//!
//! A worker reads one job per line, and answers with one marked line. Whatever else appears on its
//! output was printed by the kernel or the driver.

mod process;
mod serve;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use process::Worker;
pub use serve::serve;

use crate::case::Input;
use crate::stress::{Strain, Stress};
use crate::target::Target;

const REPLY_MARK: &str = "clspawn-suite reply: ";

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub bundle: PathBuf,
    pub input: Input,
    pub target: Target,
    pub stress: Stress,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub error: Option<String>,
    /// Of the last run.
    pub launches: u64,
    /// The scheduler's, over all workers.
    pub rounds: u64,
    pub strain: Strain,
    /// Every buffer and image by name, also after a failed run.
    pub buffers: BTreeMap<String, Vec<u8>>,
}
