//! The built-in workloads, compiled ahead of time by `cargo xtask prebuilt`.

use clspawn_cl_sources::workloads::Workload;

use crate::{Bundle, Error};

/// The bundle of a built-in workload. It needs no outside tool.
pub fn workload(workload: &Workload) -> Result<Bundle, Error> {
    program(workload.name)
}

/// The same by the stem of its source file, which may also be a scenario's.
pub fn program(name: &str) -> Result<Bundle, Error> {
    macro_rules! files {
        ($($name:literal),*) => {
            match name {
                $($name => Bundle::from_bytes(include_bytes!(concat!("../prebuilt/", $name, ".clspawn"))),)*
                name => Err(Error::Unsupported(format!("the workload `{name}` is not prebuilt"))),
            }
        };
    }
    files!(
        "tree",
        "fanout",
        "chain",
        "uts",
        "nqueens",
        "mandelbrot",
        "quicksort",
        "bfs",
        "child",
        "forkjoin",
        "keccak",
        "rules",
        "factors",
        "cg",
        "sets",
        "group"
    )
}
