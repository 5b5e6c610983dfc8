//! What the environment asks of the layer, and what the layer says to the user.

use std::fmt::Display;
use std::io::Write;
use std::time::Duration;

use clspawn::{Error, Launch};

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}

fn number<T>(
    variable: &'static str,
    unit: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, Error> {
    let Some(text) = std::env::var_os(variable).filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    let text = text.to_string_lossy();
    let problem = || format!("`{text}` is not a number of {unit}");
    parse(text.trim()).map(Some).ok_or_else(|| Error::Environment { variable, problem: problem() })
}

/// The options of a launch, which OpenCL's own calls have no words for.
pub(crate) fn apply(launch: Launch) -> Result<Launch, Error> {
    let seconds = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let timeout = number("CLSPAWN_TIMEOUT", "seconds", seconds)?;
    let memory = number("CLSPAWN_QUEUE_MEMORY", "bytes", |text| text.parse().ok())?;
    let launch = timeout.into_iter().fold(launch, Launch::timeout);
    let launch = memory.into_iter().fold(launch, Launch::queue_memory_limit);
    Ok(if is_set("CLSPAWN_ALLOW_REFUSED") { launch.allow_refused() } else { launch })
}

/// Names a cause that OpenCL's error codes have no room for.
pub(crate) fn say(message: impl Display) {
    // The program may have closed standard error.
    let _ = std::io::stderr().write_all(format!("clspawn: {message}\n").as_bytes());
}

/// Says what the layer does, if it was asked to.
pub(crate) fn tell(message: impl Display) {
    if is_set("CLSPAWN_VERBOSE") {
        say(message);
    }
}
