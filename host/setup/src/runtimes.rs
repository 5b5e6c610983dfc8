//! The OpenCL runtimes that setup installs, and the driver lists that the loader reads.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use anyhow::Result;
use clap::ValueEnum;

/// Debian registers no driver for Oclgrind, but ships one.
const OCLGRIND_DRIVER: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";

/// An OpenCL runtime that needs no GPU.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Runtime {
    /// Intel's CPU runtime, which has device enqueue
    Intel,
    /// PoCL from conda-forge, which takes SPIR-V
    Pocl,
    /// The distribution's PoCL
    SystemPocl,
    /// An OpenCL 1.2 simulator that finds races and bad accesses
    Oclgrind,
}

impl Runtime {
    /// Every runtime.
    pub const ALL: [Self; 4] = [Self::Intel, Self::Pocl, Self::SystemPocl, Self::Oclgrind];

    pub(super) fn apt_package(self) -> Option<&'static str> {
        match self {
            Self::Intel | Self::Pocl => None,
            Self::SystemPocl => Some("pocl-opencl-icd"),
            Self::Oclgrind => Some("oclgrind"),
        }
    }

    /// The driver's library, as the loader wants it named, if the runtime is installed.
    pub(super) fn library(self, prefix: Option<&Path>) -> Option<String> {
        let in_prefix = |file| read_icd(&prefix?.join("etc/OpenCL/vendors").join(file));
        match self {
            Self::Intel => in_prefix("intel-ocl-cpu.icd"),
            Self::Pocl => in_prefix("pocl.icd"),
            Self::SystemPocl => read_icd(Path::new("/etc/OpenCL/vendors/pocl.icd")),
            Self::Oclgrind => Path::new(OCLGRIND_DRIVER).exists().then(|| OCLGRIND_DRIVER.into()),
        }
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

fn read_icd(file: &Path) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.trim().to_owned())
}

/// The drivers that a program started without us would see.
pub fn machine_drivers() -> Vec<String> {
    // Khronos's loader reads this variable, and ours does not.
    let named = env::var("OCL_ICD_FILENAMES").unwrap_or_default();
    let named = named.split(':').filter(|library| !library.is_empty()).map(str::to_owned);
    named.chain(listed_drivers()).collect()
}

fn listed_drivers() -> Vec<String> {
    let vendors = env::var("OCL_ICD_VENDORS").ok().filter(|value| !value.is_empty());
    let vendors = vendors.unwrap_or_else(|| "/etc/OpenCL/vendors".into());
    let is_icd = |path: &Path| path.extension().is_some_and(|extension| extension == "icd");
    // The loader takes a folder of .icd files, one such file, or a library.
    match fs::read_dir(&vendors) {
        Ok(entries) => {
            let files = entries.flatten().map(|entry| entry.path());
            files.filter(|file| is_icd(file)).filter_map(|file| read_icd(&file)).collect()
        }
        Err(_) if is_icd(vendors.as_ref()) => {
            read_icd(&Path::new("/etc/OpenCL/vendors").join(vendors)).into_iter().collect()
        }
        Err(_) if vendors.contains(".so") => vec![vendors],
        Err(_) => Vec::new(),
    }
}

/// The machine's drivers, except second copies of the runtimes that setup chooses among.
pub fn other_machine_drivers() -> impl Iterator<Item = String> {
    let is_copy = |driver: &str| driver.contains("libpocl") || driver.contains("liboclgrind");
    machine_drivers().into_iter().filter(move |driver| !is_copy(driver))
}

/// A folder for `OCL_ICD_VENDORS` that lists exactly `drivers`.
pub fn vendors_folder(cache: &Path, mut drivers: Vec<String>) -> Result<PathBuf> {
    drivers.sort();
    drivers.dedup();
    // Named after its content, so that it never changes under a running program.
    let mut hasher = DefaultHasher::new();
    drivers.hash(&mut hasher);
    let folder = cache.join(format!("vendors-{:016x}", hasher.finish()));
    if !folder.exists() {
        let staged = tempfile::tempdir_in(cache)?;
        for (index, driver) in drivers.iter().enumerate() {
            fs::write(staged.path().join(format!("{index}.icd")), format!("{driver}\n"))?;
        }
        if let Err(error) = fs::rename(staged.path(), &folder) {
            // Another process may have made the same folder meanwhile.
            anyhow::ensure!(folder.exists(), "cannot create {}: {error}", folder.display());
        }
    }
    Ok(folder)
}
