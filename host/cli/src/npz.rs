//! NumPy's .npz files: ZIP archives of .npy files.

use std::io::{Cursor, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use clspawn_spirv::files;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::array::Array;
use crate::npy::{self, Stored};

/// Named arrays, in the order of the archive.
pub(crate) type Arrays = Vec<(String, Array)>;

pub(crate) fn read(path: &Path) -> Result<Vec<(String, Stored)>> {
    decode(&files::read(path)?).with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn write(path: &Path, arrays: &Arrays) -> Result<()> {
    Ok(files::write(path, &encode(arrays)?)?)
}

fn decode(file: &[u8]) -> Result<Vec<(String, Stored)>> {
    anyhow::ensure!(file.starts_with(b"PK"), "it is not a .npz file");
    let mut archive = ZipArchive::new(Cursor::new(file)).context("it is damaged or cut short")?;
    let (mut arrays, mut bytes) = (Vec::with_capacity(archive.len()), Vec::new());
    let mut headers = npy::Headers::default();
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let name = entry.name()?.into_owned();
        // Zipping a folder adds entries for folders, and on a Mac for their hidden files.
        if entry.is_dir() || name.starts_with("__MACOSX/") || name.ends_with(".DS_Store") {
            continue;
        }
        bytes.clear();
        let which = || format!("its entry `{name}`");
        entry.read_to_end(&mut bytes).with_context(which)?;
        let array = npy::decode(&bytes, &mut headers).with_context(which)?;
        arrays.push((name.strip_suffix(".npy").unwrap_or(&name).to_owned(), array));
    }
    Ok(arrays)
}

fn encode(arrays: &Arrays) -> Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, array) in arrays {
        let bytes = npy::encode(array)?;
        archive.start_file(
            format!("{name}.npy"),
            stored.large_file(bytes.len() >= u32::MAX as usize),
        )?;
        archive.write_all(&bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}

#[cfg(test)]
mod tests {
    use clspawn::signature::Scalar;

    use super::*;

    fn arrays() -> Arrays {
        let array =
            |rows| Array { scalar: Scalar::U16, shape: vec![rows, 2], bytes: vec![7; 4 * rows] };
        [("z", 3), ("arr_10", 0), ("arr_9", 1)]
            .map(|(name, rows)| (name.into(), array(rows)))
            .into()
    }

    #[test]
    fn names_order_and_shapes_survive_writing() {
        let read = decode(&encode(&arrays()).unwrap()).unwrap().into_iter();
        assert_eq!(Vec::from_iter(read.map(|(name, stored)| (name, stored.array))), arrays());
    }

    #[test]
    fn bad_files_name_their_fault() {
        let fault = |file: &[u8]| format!("{:#}", decode(file).unwrap_err());
        let whole = encode(&arrays()).unwrap();
        assert!(fault(b"\x93NUMPY").contains("not a .npz file"));
        assert!(fault(&whole[..whole.len() - 30]).contains("cut short"));
        let mut flipped = whole.clone();
        flipped[whole.windows(4).position(|bytes| bytes == [7; 4]).unwrap()] = 8;
        assert!(fault(&flipped).contains("its entry `z.npy`"));
    }
}
