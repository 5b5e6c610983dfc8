//! The binaries of the layer's programs. They suit every device.

use std::sync::Arc;

use cl3::layer::*;
use clspawn::Bundle;
use clspawn_spirv::Unit;
use serde::{Deserialize, Serialize};

use super::{Build, Executable, State};
use crate::boundary::{Id, Result};
use crate::settings::say;

/// How an [`Unlinked`] starts. The rest is JSON.
const UNLINKED: &[u8] = b"\x8aclspawn";

pub(super) enum Binary {
    /// The same as `clspawn build` writes.
    Executable(Bundle),
    Unlinked(Unlinked),
}

/// A compiled object or a library. It holds the sources, which are compiled again when it is linked.
#[derive(Serialize, Deserialize)]
pub(super) struct Unlinked {
    binary_type: cl_program_binary_type,
    units: Vec<Unit>,
}

impl Binary {
    /// None if `bytes` are a driver's.
    pub fn read(bytes: &[u8]) -> Option<Result<Self>> {
        let read = match bytes.strip_prefix(UNLINKED) {
            Some(json) => serde_json::from_slice(json).map(Self::Unlinked).map_err(say),
            None if Bundle::is_bundle(bytes) => {
                Bundle::from_bytes(bytes).map(Self::Executable).map_err(say)
            }
            None => return None,
        };
        Some(read.or(Err(CL_INVALID_BINARY)))
    }

    /// The binary of a program that the layer has built; empty if that failed.
    pub fn write(build: &Build, units: &[Unit]) -> Vec<u8> {
        let unlinked = Unlinked { binary_type: build.binary_type, units: units.to_owned() };
        match &build.executable {
            Some(executable) => executable.bundle.to_bytes(),
            None if build.binary_type == CL_PROGRAM_BINARY_TYPE_NONE => Vec::new(),
            None => [UNLINKED, &serde_json::to_vec(&unlinked).unwrap_or_default()].concat(),
        }
    }

    /// The state of a program that was just created from this.
    pub fn into_state(self, context: Id, devices: &[Id]) -> State {
        let (binary_type, units, executable) = match self {
            Self::Unlinked(Unlinked { binary_type, units }) => (binary_type, units, None),
            Self::Executable(bundle) => {
                let executable = Arc::new(Executable::new(bundle, context, devices));
                (CL_PROGRAM_BINARY_TYPE_EXECUTABLE, Vec::new(), Some(executable))
            }
        };
        let (options, log) = Default::default();
        let build = Build { status: CL_BUILD_NONE, options, log, binary_type, executable };
        State { units, own: Some(build) }
    }
}
