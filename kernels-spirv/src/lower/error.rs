//! Why a kernel cannot be lowered.

/// Why a kernel cannot be lowered.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program uses something that has no OpenCL 1.2 form.
    #[error("{}{what} is not supported", place.iter().map(|(file, line)| format!("{file}:{line}: ")).collect::<String>())]
    Unsupported {
        /// File and line, if the module has them.
        place: Option<(String, u32)>,
        /// The construct.
        what: String,
    },
    /// The module breaks SPIR-V's rules.
    #[error("invalid SPIR-V: {0}")]
    Malformed(String),
    /// The module has no such entry point.
    #[error("there is no kernel named `{0}`")]
    NoKernel(String),
}
