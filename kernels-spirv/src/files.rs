//! Reading and writing files, with errors that name them.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use crate::{Error, limits};

/// Reads a whole file.
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(Error::file("read", path))
}

/// Reads a file, which may be endless, unless it has more than `allowed` bytes.
pub(crate) fn read_at_most(path: &Path, allowed: u64) -> Result<Vec<u8>, Error> {
    let bytes = File::open(path).and_then(|file| start_of(file, allowed + 1));
    let bytes = bytes.map_err(Error::file("read", path))?;
    limits::check_size(path.display(), bytes.len(), allowed).map(|()| bytes)
}

pub(crate) fn start_of(reader: impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(length).read_to_end(&mut bytes).map(|_| bytes)
}

/// Writes a file whole or not at all: a failure leaves what was there before.
pub fn write(path: &Path, contents: &[u8]) -> Result<(), Error> {
    replace(path, contents).map_err(Error::file("write", path))
}

/// Whether `path` is a device, a pipe or one of this process's open files. It cannot be replaced,
/// and cannot be read twice or by another process.
pub(crate) fn is_stream(path: &Path) -> bool {
    let open_files = ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    open_files.iter().any(|open| path.starts_with(open))
        || path.metadata().is_ok_and(|existing| !existing.is_file())
}

pub(crate) fn scratch_folder() -> Result<tempfile::TempDir, Error> {
    tempfile::tempdir().map_err(Error::file("write", &std::env::temp_dir()))
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    if is_stream(path) {
        return File::options().append(true).open(path)?.write_all(contents);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    // Unlike tempfile's default, this gives a new file the usual permissions.
    let create = |path: &Path| File::create_new(path);
    let mut file = tempfile::Builder::new().prefix(".clspawn").make_in(folder, create)?;
    if let Ok(old) = target.metadata() {
        // Some file systems have no permissions.
        file.as_file().set_permissions(old.permissions()).ok();
    }
    file.as_file_mut().write_all(contents)?;
    file.persist(&target)?;
    Ok(())
}
