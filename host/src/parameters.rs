//! The limit on the size of a kernel's arguments.

use clspawn_cl_sources::layout;
use clspawn_spirv::lower::Extra;
use clspawn_spirv::signature::{Data, ParameterKind};

use crate::launch::Resolved;
use crate::{DeviceInfo, Error, Path, Result};

const POINTER_BYTES: usize = 8;

/// The bytes that `path` adds to a kernel's own arguments.
fn added_bytes(path: Path, pins: usize) -> usize {
    match path {
        Path::Native => 0,
        _ => size_of::<layout::Launch>() + (Extra::COUNT - 1 + pins) * POINTER_BYTES,
    }
}

pub(crate) fn pointers_that_fit(info: &DeviceInfo, path: Path) -> usize {
    info.max_parameter_size.saturating_sub(added_bytes(path, 0)) / POINTER_BYTES
}

/// A driver refuses too many arguments with no numbers, late, or not at all.
pub(crate) fn check(info: &DeviceInfo, launch: &Resolved, path: Path) -> Result<()> {
    let own = launch.kernel.parameters.iter().fold(0_usize, |end, parameter| {
        let (size, alignment) = match parameter.kind {
            ParameterKind::Value(Data::Struct { size }) => (size, POINTER_BYTES),
            ParameterKind::Value(data) if let Some(size) = data.size() => (size, size),
            _ => (POINTER_BYTES, POINTER_BYTES),
        };
        end.next_multiple_of(alignment) + size
    });
    let own = if path == Path::Native { own } else { own.next_multiple_of(POINTER_BYTES) };
    let (added, allowed) = (added_bytes(path, launch.pins.len()), info.max_parameter_size);
    if own + added <= allowed {
        return Ok(());
    }
    let kernel = launch.kernel.name.clone();
    Err(Error::TooManyArguments { kernel, needed: own + added, added, allowed })
}
