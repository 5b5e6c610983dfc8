//! Arrays from files, checked against a parameter's type.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clspawn::signature::{Data, Parameter};

use super::Layout;
use crate::array::{Array, resize_rows};
use crate::npy::{self, Stored};

pub(super) fn read_file(
    file: &Path,
    parameter: &Parameter,
    element: Data,
) -> Result<(Layout, Vec<u8>)> {
    let stored = npy::read_stored(file).with_context(|| needs(parameter, element))?;
    for_device(stored, &file.display(), parameter, element)
}

/// What a file must hold for `parameter`, in NumPy's words too.
pub(super) fn needs(parameter: &Parameter, element: Data) -> String {
    match element {
        Data::Number { scalar, .. } => {
            format!("argument `{parameter}` needs {} ({scalar})", npy::type_name(scalar))
        }
        Data::Struct { size } => format!("argument `{parameter}` needs records of {size} bytes"),
        Data::Pointer | Data::Unknown => format!("argument `{parameter}`"),
    }
}

/// Checks an array from `source` against the kernel's type, and lays it out for the device.
pub(super) fn for_device(
    Stored { array, has_records }: Stored,
    source: &dyn Display,
    parameter: &Parameter,
    element: Data,
) -> Result<(Layout, Vec<u8>)> {
    let Array { scalar, shape, mut bytes } = array;
    // The size of a record, or of a row of them.
    let last_axes = |count| shape.iter().rev().take(count).product::<usize>();
    let fits = match element {
        Data::Number { scalar: wanted, .. } => parameter.accepts(wanted, scalar),
        Data::Struct { size } if has_records => last_axes(1) == size || last_axes(2) == size,
        _ => true,
    };
    let held = || match has_records {
        true => format!("records of {} bytes", last_axes(1)),
        false => format!("{} ({scalar})", npy::type_name(scalar)),
    };
    ensure!(fits, "{source} holds {}, but {}", held(), needs(parameter, element));
    let padded = matches!(element, Data::Number { lanes: 3, .. }) && shape.last() == Some(&3);
    if padded {
        bytes = resize_rows(&bytes, 3 * scalar.size(), 4 * scalar.size());
    }
    Ok((Layout { scalar, shape, padded, size: bytes.len() }, bytes))
}
