//! What the environment asks of the layer, and what the layer says to the user.

use std::fmt::Display;
use std::io::Write;

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}

/// Whether the program's kernels handle `enqueue_kernel`'s return code themselves.
pub(crate) fn allows_refused() -> bool {
    is_set("CLSPAWN_ALLOW_REFUSED")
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
