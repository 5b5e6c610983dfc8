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
    is_set("CLSPAWN_OPENCL_C")
}

/// `CLSPAWN_WATCHDOG`: whether to assume a watchdog where the driver reports none.
pub(crate) fn watchdog() -> bool {
    is_set("CLSPAWN_WATCHDOG")
}

/// `CLSPAWN_BUILD_OPTIONS`: more options for the driver's compiler on the fallback paths.
pub(crate) fn build_options() -> String {
    value("CLSPAWN_BUILD_OPTIONS").unwrap_or_default()
}

/// `CLSPAWN_WORKERS`: the number of worker groups on the fallback paths.
pub(crate) fn workers() -> Result<Option<u32>> {
    number("CLSPAWN_WORKERS")
}

/// `CLSPAWN_WORKER_WIDTH`: the work-items in each of them.
pub(crate) fn worker_width() -> Result<Option<u32>> {
    number("CLSPAWN_WORKER_WIDTH")
}

fn is_set(variable: &str) -> bool {
    value(variable).is_some_and(|text| text != "0")
}

fn number(variable: &'static str) -> Result<Option<u32>> {
    let problem =
        |text| Error::Environment { variable, problem: format!("`{text}` is not a number") };
    value(variable).map(|text| text.parse().map_err(|_| problem(text))).transpose()
}

fn value(variable: &str) -> Option<String> {
    let text = std::env::var_os(variable)?.to_string_lossy().trim().to_owned();
    (!text.is_empty()).then_some(text)
}
