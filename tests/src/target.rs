//! The devices and paths that tests run on.

use std::{env, fmt};

use anyhow::{Result, ensure};
use clspawn::{Device, Eligibility, Path};
use serde::{Deserialize, Serialize};

/// Words of a platform's name, the runtime's name here, and the paths that it is known to have.
const RUNTIMES: [(&str, &str, &[Path]); 4] = [
    ("Intel(R) OpenCL", "intel", &Path::CONCRETE),
    ("Portable Computing Language", "pocl", &[Path::Persistent, Path::Batched]),
    ("Oclgrind", "oclgrind", &[Path::Batched]),
    ("NVIDIA", "nvidia", &[Path::Persistent, Path::Batched]),
];

/// One path on one device.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Target {
    /// The index in `Device::all`.
    pub device: usize,
    pub runtime: String,
    pub path: String,
}

impl Target {
    pub fn tags(&self) -> [&str; 2] {
        [&self.runtime, &self.path]
    }

    pub fn is_simulator(&self) -> bool {
        self.runtime == "oclgrind"
    }

    pub fn is_fallback(&self) -> bool {
        self.path != Path::Native.name()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.runtime, self.path)
    }
}

pub fn in_ci() -> bool {
    env::var_os("CI").is_some()
}

/// The eligible paths among `paths`, or all of them, on the runtimes whose name contains `text`.
pub fn select(text: Option<&str>, paths: &[Path]) -> Result<Vec<Target>> {
    let mut targets = Vec::new();
    for device in Device::all()? {
        let runtime = runtime_name(&device);
        if !runtime.contains(&text.unwrap_or_default().to_lowercase()) {
            continue;
        }
        for &path in if paths.is_empty() { &Path::CONCRETE } else { paths } {
            let target =
                Target { device: device.index(), runtime: runtime.clone(), path: path.to_string() };
            match device.eligibility(path) {
                Eligibility::Yes(_) => targets.push(target),
                Eligibility::OnlyIfForced(_) if !paths.is_empty() => targets.push(target),
                refusal => eprintln!("Not testing {target}: {}", refusal.reason()),
            }
        }
    }
    ensure!(!targets.is_empty(), "no device has an eligible path that was asked for");
    if text.is_none() && paths.is_empty() {
        require_named_runtimes(&targets)?;
    }
    Ok(targets)
}

fn runtime_name(device: &Device) -> String {
    let platform = device.platform_name();
    match RUNTIMES.iter().find(|(words, ..)| platform.contains(words)) {
        Some((_, name, _)) => (*name).into(),
        None => platform.to_lowercase().replace(' ', "-"),
    }
}

fn require_named_runtimes(targets: &[Target]) -> Result<()> {
    let named = env::var("CLSPAWN_TEST_RUNTIMES").unwrap_or_default();
    for (_, runtime, paths) in RUNTIMES.iter().filter(|(_, name, _)| named.contains(name)) {
        for path in *paths {
            let found = targets.iter().any(|target| target.tags() == [*runtime, path.name()]);
            ensure!(found, "CLSPAWN_TEST_RUNTIMES requires {runtime}/{path}, which is missing");
        }
    }
    Ok(())
}
