//! The defaults that environment variables set.

use crate::{Error, Path, Result};

/// `CLSPAWN_DEVICE`: an index, or part of a name.
pub(crate) fn device() -> Option<String> {
    value("CLSPAWN_DEVICE")
}

/// `CLSPAWN_PATH`.
pub(crate) fn path() -> Result<Path> {
    const VARIABLE: &str = "CLSPAWN_PATH";
    let path = value(VARIABLE).map_or(Ok(Path::Auto), |text| text.parse());
    path.map_err(|problem| Error::Environment { variable: VARIABLE, problem })
}

/// `CLSPAWN_OPENCL_C`: whether drivers get OpenCL C even if they take SPIR-V.
pub(crate) fn opencl_c() -> bool {
    value("CLSPAWN_OPENCL_C").is_some_and(|text| text != "0")
}

fn value(variable: &str) -> Option<String> {
    let text = std::env::var_os(variable)?.to_string_lossy().trim().to_owned();
    (!text.is_empty()).then_some(text)
}
