//! Runs one cell in a child process, so that a driver's crash or hang costs that cell only.
//!
//! The child is this program with the same command line. A variable tells it which cell it is, and
//! it leaves its results in the cell's folder, since kernels and drivers print what they like.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use clspawn::Bundle;
use clspawn_cl_sources::workloads;
use clspawn_spirv::files;
use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

use super::measured::Measured;
use crate::array::Array;
use crate::npy;

const VARIABLE: &str = "CLSPAWN_COMPARE_CELL";
const BUNDLE: &str = "bundle";
const OUTCOME: &str = "outcome.json";

#[derive(Serialize, Deserialize)]
pub(super) struct Cell {
    pub work: Work,
    pub device: usize,
    /// A path, `untouched`, or one of a scenario's.
    pub contender: String,
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Work {
    /// `NAME:SIZE`.
    Workload(String),
    /// `NAME:SIZE`, and whether this process was started for one of its runs.
    Scenario { name: String, is_fresh: bool },
    /// The cell's bundle, and the buffers to save after its first run.
    File { buffers: Vec<String> },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Outcome {
    Done(Measured),
    Wrong(String),
    Failed(String),
    Crashed(String),
    TimedOut(String),
}

impl Outcome {
    pub fn status(&self) -> &'static str {
        match self {
            Self::Done(_) => "ok",
            Self::Wrong(_) => "wrong",
            Self::Failed(_) => "failed",
            Self::Crashed(_) => "crashed",
            Self::TimedOut(_) => "timeout",
        }
    }

    pub fn measured(&self) -> Option<&Measured> {
        if let Self::Done(measured) = self { Some(measured) } else { None }
    }

    pub fn error(&self) -> Option<&str> {
        match self {
            Self::Done(_) => None,
            Self::Wrong(error) | Self::Failed(error) => Some(error),
            Self::Crashed(error) | Self::TimedOut(error) => Some(error),
        }
    }
}

impl From<Result<Measured>> for Outcome {
    fn from(result: Result<Measured>) -> Self {
        match result {
            Ok(measured) => Self::Done(measured),
            Err(error) if error.is::<workloads::Error>() => Self::Wrong(error.to_string()),
            Err(error) => Self::Failed(format!("{error:#}")),
        }
    }
}

impl Cell {
    pub fn new(work: Work, device: usize, contender: &str, folder: &Path) -> Self {
        Self { work, device, contender: contender.to_owned(), folder: folder.into() }
    }

    pub fn store_bundle(&self, bundle: &Bundle) -> Result<()> {
        Ok(files::write(&self.folder.join(BUNDLE), &bundle.to_bytes())?)
    }

    pub fn run(&self, deadline: Duration) -> Result<Outcome> {
        let mut child = Command::new(env::current_exe()?)
            .args(env::args_os().skip(1))
            .env(VARIABLE, serde_json::to_string(self)?)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .spawn()
            .context("cannot start a process for a cell")?;
        let Some(status) = child.wait_timeout(deadline)? else {
            child.kill()?;
            child.wait()?;
            let seconds = deadline.as_secs_f64();
            return Ok(Outcome::TimedOut(format!("no result in {seconds} s (--timeout)")));
        };
        match fs::read(self.folder.join(OUTCOME)) {
            Ok(outcome) if status.success() => Ok(serde_json::from_slice(&outcome)?),
            _ => Ok(Outcome::Crashed(format!("the process crashed, {status}"))),
        }
    }

    /// The buffers that the child saved.
    pub fn buffers(&self, names: &[String]) -> Result<Vec<(String, Array)>> {
        let read =
            |(index, name): (_, &String)| Ok((name.clone(), npy::read(&self.buffer_file(index))?));
        names.iter().enumerate().map(read).collect()
    }

    pub fn buffer_file(&self, index: usize) -> PathBuf {
        self.folder.join(format!("{index}.npy"))
    }

    /// The cell that this process is to run, if it is a child.
    pub fn of_this_process() -> Result<Option<Self>> {
        Ok(env::var(VARIABLE).ok().map(|cell| serde_json::from_str(&cell)).transpose()?)
    }

    pub fn bundle(&self) -> Result<Bundle> {
        Ok(Bundle::from_bytes(&files::read(&self.folder.join(BUNDLE))?)?)
    }

    /// Hands the child's result to its parent.
    pub fn report(&self, outcome: &Outcome) -> Result<()> {
        Ok(files::write(&self.folder.join(OUTCOME), &serde_json::to_vec(outcome)?)?)
    }
}
