//! Reading and writing files, with errors that name them.

use std::io::Write;
use std::path::Path;

use crate::Error;

/// Reads a whole file.
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(Error::file("read", path))
}

/// Writes a file whole or not at all: a failure leaves what was there before.
pub fn write(path: &Path, contents: &[u8]) -> Result<(), Error> {
    replace(path, contents).map_err(Error::file("write", path))
}

fn replace(path: &Path, contents: &[u8]) -> std::io::Result<()> {
    // Renaming over a device or a pipe, such as /dev/stdout, would destroy it.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return std::fs::write(path, contents);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    // Unlike tempfile's default, this gives the file the usual permissions.
    let create = |path: &Path| std::fs::File::create_new(path);
    let mut file = tempfile::Builder::new().prefix(".clspawn").make_in(folder, create)?;
    file.write_all(contents)?;
    file.persist(&target)?;
    Ok(())
}
