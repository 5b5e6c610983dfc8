//! What is compared: built-in workloads and scenarios, or the user's own file.

use std::path::Path;

use anyhow::Result;
use clspawn::Bundle;
use clspawn_cl_sources::workloads::{self, Choice};
use clspawn_spirv::prebuilt;

use super::cell::Work;
use super::scenarios::{self, Scenario};
use super::{Options, picture};
use crate::output::wrong_usage;

pub(super) enum Subject {
    Workload {
        choice: Choice,
        bundle: Bundle,
    },
    Scenario {
        scenario: &'static Scenario,
        size: Option<String>,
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
        let is_picture = |name: &str| name.split(':').next() == Some(picture::WORKLOAD);
        match options.subjects.as_slice() {
            names if options.png.is_some() && !matches!(names, [name] if is_picture(name)) => Err(
                wrong_usage(format_args!("--png needs the workload {} alone", picture::WORKLOAD)),
            ),
            [file] if is_file(file) => Ok(vec![Self::file(file, options)?]),
            names if describes_a_launch || names.iter().any(|name| is_file(name)) => Err(
                wrong_usage("give either workloads, as NAME:SIZE, or one FILE with launch options"),
            ),
            [] => workloads::BASIC.iter().map(|workload| Self::built_in(workload.name)).collect(),
            [all] if all == "all" => built_ins().map(|[name, ..]| Self::built_in(name)).collect(),
            names => names.iter().map(|name| Self::built_in(name)).collect(),
        }
    }

    fn built_in(text: &str) -> Result<Self> {
        match scenarios::named(text) {
            Some((Scenario { name, size_help, takes_size, .. }, Some(size)))
                if !takes_size(size) =>
            {
                Err(wrong_usage(format_args!("`{size}` is not a size of {name} ({size_help})")))
            }
            Some((scenario, size)) => Ok(Self::Scenario { scenario, size: size.map(Into::into) }),
            None => {
                let choice: Choice = text.parse().map_err(|error| match error {
                    workloads::Error::Name(name) => {
                        let names: Vec<_> = built_ins().map(|[name, ..]| name).collect();
                        let names = names.join(", ");
                        wrong_usage(format_args!(
                            "there is no workload `{name}`; there are {names}"
                        ))
                    }
                    error => wrong_usage(error),
                })?;
                Ok(Self::Workload { bundle: prebuilt::workload(choice.workload)?, choice })
            }
        }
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

    pub fn bundle(&self) -> Option<&Bundle> {
        match self {
            Self::Workload { bundle, .. } | Self::File { bundle, .. } => Some(bundle),
            Self::Scenario { .. } => None,
        }
    }

    /// Whether the user chose how much work it is.
    pub fn has_own_size(&self) -> bool {
        !matches!(
            self,
            Self::Workload { choice: Choice { size: None, .. }, .. }
                | Self::Scenario { size: None, .. }
        )
    }

    /// The file's name, or `NAME:SIZE`.
    pub fn name(&self, tiny_by_default: bool) -> String {
        let (name, size, usual, tiny) = match self {
            Self::File { name, .. } => return name.clone(),
            Self::Workload { choice: Choice { workload, size }, .. } => {
                (workload.name, size, workload.default_size, workload.tiny_size)
            }
            Self::Scenario { scenario, size } => {
                (scenario.name, size, scenario.default_size, scenario.tiny_size)
            }
        };
        format!("{name}:{}", size.as_deref().unwrap_or(if tiny_by_default { tiny } else { usual }))
    }

    /// What a cell does with the subject, under the [name](Self::name) that it has there.
    pub fn work(&self, name: &str) -> Work {
        match self {
            Self::Workload { .. } => Work::Workload(name.to_owned()),
            Self::Scenario { .. } => Work::Scenario { name: name.to_owned(), is_fresh: false },
            Self::File { buffers, .. } => Work::File { buffers: buffers.clone() },
        }
    }
}

/// The name, the help on sizes and the default size of each workload and scenario.
fn built_ins() -> impl Iterator<Item = [&'static str; 3]> {
    let workloads = workloads::ALL.map(|each| [each.name, each.size_help, each.default_size]);
    let scenarios =
        scenarios::ALL.iter().map(|each| [each.name, each.size_help, each.default_size]);
    workloads.into_iter().chain(scenarios)
}

/// A workload's name wins over a file's, which can be written `./tree`.
fn is_file(text: &str) -> bool {
    let is_built_in = built_ins().any(|[name, ..]| text.split(':').next() == Some(name));
    !is_built_in && (text.contains(['.', '/']) || Path::new(text).is_file())
}

/// The workloads and their sizes, for `--help`.
pub(super) fn help() -> String {
    let lines =
        built_ins().map(|[name, help, size]| format!("\n  {name:<10} {help} [default: {size}]"));
    format!("Workloads and their sizes:{}", lines.collect::<String>())
}
