//! What the layer is asked to do.

use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::Disguise;

const VARIABLE: &str = "CLSPAWN_FAULTS";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub fault: Option<Fault>,
    pub disguise: Disguise,
    /// No call fails, but every event says that its command was aborted.
    pub aborts: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault(pub Target, pub Effect);

/// The call that fails.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Target {
    /// This function's, after so many that succeed.
    Call(String, u32),
    /// The first whose call stack has not failed before. Unlike a count, this does not shift when
    /// a cache fills or a wait polls.
    NewSite,
}

/// What follows it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    /// Nothing.
    Once,
    /// Every further target fails too.
    Each,
    /// Every call fails, except releases.
    Lost,
    /// Releases too say that they failed.
    LostWithReleases,
}

impl Plan {
    /// Starts `command` with the layer and this plan.
    pub fn apply_to<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let plan = serde_json::to_string(self).unwrap();
        command.env("OPENCL_LAYERS", crate::layer()).env(VARIABLE, plan)
    }

    pub(crate) fn of_process() -> Self {
        std::env::var(VARIABLE).map(|plan| serde_json::from_str(&plan).unwrap()).unwrap_or_default()
    }
}
