//! What is compared: built-in workloads, or the user's own file.

use std::path::Path;

use anyhow::Result;
use clspawn::Bundle;
use clspawn_cl_sources::workloads::{self, Choice, Workload};
use clspawn_spirv::prebuilt;

use super::Options;
use crate::output::wrong_usage;

pub(super) enum Subject {
    Workload {
        choice: Choice,
        bundle: Bundle,
    },
    /// `buffers` names those on which the cells must agree.
    File {
        name: String,
        bundle: Bundle,
        buffers: Vec<String>,
    },
}

impl Subject {
    /// What the command line names. Mistakes in it show here, before any cell runs.
    pub fn all(options: &Options) -> Result<Vec<Self>> {
        let launch = &options.launch;
        let describes_a_launch = launch.global.or(launch.local).or(launch.offset).is_some()
            || launch.kernel.is_some()
            || !launch.arguments.is_empty()
            || !options.check.is_empty()
            || !options.compile.defines.is_empty();
        match options.subjects.as_slice() {
            [file] if is_file(file) => Ok(vec![Self::file(file, options)?]),
            names if describes_a_launch || names.iter().any(|name| is_file(name)) => Err(
                wrong_usage("give either workloads, as NAME:SIZE, or one FILE with launch options"),
            ),
            [] => workloads::BASIC.iter().map(|workload| Self::workload(workload.name)).collect(),
            [all] if all == "all" => {
                workloads::ALL.iter().map(|workload| Self::workload(workload.name)).collect()
            }
            names => names.iter().map(|name| Self::workload(name)).collect(),
        }
    }

    fn workload(text: &str) -> Result<Self> {
        let choice: Choice = text.parse().map_err(wrong_usage)?;
        Ok(Self::Workload { bundle: prebuilt::workload(choice.workload)?, choice })
    }

    fn file(name: &str, options: &Options) -> Result<Self> {
        let bundle = options.compile.load(name.as_ref())?;
        let plan = options.launch.plan(&bundle)?;
        let mut buffers = options.check.clone();
        buffers.iter().try_for_each(|name| plan.buffer(name).map(drop))?;
        if buffers.is_empty() {
            let names = plan.kernel.parameters.iter().map(|parameter| parameter.name.clone());
            buffers.extend(names.filter(|name| plan.buffer(name).is_ok()));
        }
        Ok(Self::File { name: name.to_owned(), bundle, buffers })
    }

    pub fn bundle(&self) -> &Bundle {
        let (Self::Workload { bundle, .. } | Self::File { bundle, .. }) = self;
        bundle
    }

    /// Whether the user chose how much work it is.
    pub fn has_own_size(&self) -> bool {
        !matches!(self, Self::Workload { choice: Choice { size: None, .. }, .. })
    }

    /// The file's name, or `NAME:SIZE`.
    pub fn name(&self, tiny_by_default: bool) -> String {
        match self {
            Self::File { name, .. } => name.clone(),
            Self::Workload { choice: Choice { workload, size }, .. } => {
                let default =
                    if tiny_by_default { workload.tiny_size } else { workload.default_size };
                format!("{}:{}", workload.name, size.as_deref().unwrap_or(default))
            }
        }
    }
}

/// A workload's name wins over a file's, which can be written `./tree`.
fn is_file(text: &str) -> bool {
    let name = text.split(':').next().unwrap_or(text);
    Workload::named(name).is_none() && (text.contains(['.', '/']) || Path::new(text).is_file())
}

/// The workloads and their sizes, for `--help`.
pub(super) fn help() -> String {
    let line = |workload: &Workload| {
        let Workload { name, size_help, default_size, .. } = workload;
        format!("  {name:<10} {size_help} [default: {default_size}]")
    };
    format!("Workloads and their sizes:\n{}", workloads::ALL.map(line).join("\n"))
}
