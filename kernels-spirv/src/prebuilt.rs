//! The built-in workloads, compiled ahead of time by `cargo xtask prebuilt`.

use clspawn_cl_sources::workloads::Workload;

use crate::{Bundle, Error};

/// The bundle of a built-in workload. It needs no outside tool.
pub fn workload(workload: &Workload) -> Result<Bundle, Error> {
    Bundle::from_bytes(match workload.name {
        "tree" => include_bytes!("../prebuilt/tree.clspawn"),
        "fanout" => include_bytes!("../prebuilt/fanout.clspawn"),
        "chain" => include_bytes!("../prebuilt/chain.clspawn"),
        "uts" => include_bytes!("../prebuilt/uts.clspawn"),
        name => return Err(Error::Unsupported(format!("the workload `{name}` is not prebuilt"))),
    })
}
