//! What can go wrong between a source file and a bundle.

use std::io;
use std::path::{Path, PathBuf};

/// An error of the front end, the validator, or the bundle reader.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("cannot {action} {}: {cause}", path.display())]
    File {
        /// "read" or "write".
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// The operating system's reason.
        cause: io::Error,
    },
    /// clang, llvm-spirv or spirv-val is not installed.
    #[error("cannot run {tool}: {remedy}")]
    MissingTool {
        /// The program that was looked for.
        tool: String,
        /// What to do about it.
        remedy: String,
    },
    /// clang or llvm-spirv rejected the source, or a tool crashed or ran into its limits.
    #[error("{tool} could not compile {file}:\n{diagnostics}")]
    Compile {
        /// The program that failed.
        tool: &'static str,
        /// The source file.
        file: String,
        /// What the program said.
        diagnostics: String,
    },
    /// A source, a module or a bundle is past the limit for its size.
    #[error("{what} is larger than the limit of {} MiB", allowed / crate::limits::MIB)]
    TooLarge {
        /// The input.
        what: String,
        /// The limit in bytes.
        allowed: u64,
    },
    /// The words are not a valid SPIR-V module.
    #[error("invalid SPIR-V: {0}")]
    InvalidSpirv(String),
    /// The program is valid, but uses something that clspawn cannot run.
    #[error("{0}")]
    Unsupported(String),
    /// A kernel cannot be lowered to OpenCL 1.2.
    #[error(transparent)]
    Lower(#[from] crate::lower::Error),
    /// The bytes are not an intact bundle.
    #[error("not a usable bundle: {0}")]
    CorruptBundle(String),
    /// The bundle was written by a later release.
    #[error("the bundle has format version {found}, and this clspawn reads up to {supported}")]
    BundleVersion {
        /// The bundle's version.
        found: u32,
        /// The latest version that this release reads.
        supported: u32,
    },
    /// [`Builder`](crate::Builder) was used outside a build script.
    #[error("OUT_DIR is not set: call Builder::build from build.rs, or give it an out_dir")]
    NoOutDir,
}

impl Error {
    pub(crate) fn invalid(reason: impl ToString) -> Self {
        Self::InvalidSpirv(reason.to_string())
    }

    pub(crate) fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { action, path: path.to_owned(), cause }
    }
}
