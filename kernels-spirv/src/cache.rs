//! A content-addressed cache on disk, for what is slow to compile.
//!
//! It lives in `CLSPAWN_CACHE`, or else in `clspawn/compiled` under the user's cache folder, and may
//! be deleted at any time. An entry appears whole or not at all and has a checksum, so processes
//! share it without locks, and what a crash leaves behind is a miss. It never causes an error.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::files;

/// Past this size the cache loses its oldest entries, down to half of it.
const MOST_BYTES: u64 = 1 << 30;
/// One store in this many measures the cache.
const STORES_PER_TRIM: u8 = 16;

/// Everything that an entry depends on.
#[derive(Clone)]
pub struct Key(Sha256);

impl Key {
    /// A key for one kind of entry, by this build of the compiler.
    pub fn new(kind: &str) -> Self {
        Self(Sha256::new()).with(env!("CLSPAWN_SOURCE_DIGEST")).with(kind)
    }

    /// Adds one more thing.
    pub fn with(mut self, part: impl AsRef<[u8]>) -> Self {
        self.0.update(part.as_ref().len().to_le_bytes());
        self.0.update(part);
        self
    }

    /// The entry, if it is there and intact.
    pub fn load(&self) -> Option<Vec<u8>> {
        let stored = fs::read(self.file()?).ok()?;
        let (contents, checksum) = stored.split_last_chunk()?;
        (crc32fast::hash(contents).to_le_bytes() == *checksum).then(|| contents.to_owned())
    }

    /// Writes or replaces the entry.
    pub fn store(&self, contents: &[u8]) {
        let (Some(folder), Some(file)) = (folder(), self.file()) else { return };
        let stored = [contents, &crc32fast::hash(contents).to_le_bytes()].concat();
        let created = fs::create_dir_all(&folder).map_err(crate::Error::file("write", &folder));
        if let Err(error) = created.and_then(|()| files::write(&file, &stored)) {
            tracing::warn!(%error, "nothing is cached");
        }
        if self.0.clone().finalize()[0].is_multiple_of(STORES_PER_TRIM) {
            trim(&folder, MOST_BYTES);
        }
    }

    /// The value in the entry, or else what `make` gives, which is then stored.
    pub fn remember<T: Serialize + DeserializeOwned, E>(
        &self,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some(known) = self.load().and_then(|json| serde_json::from_slice(&json).ok()) {
            return Ok(known);
        }
        make().inspect(|value| serde_json::to_vec(value).iter().for_each(|json| self.store(json)))
    }

    pub(crate) fn name(&self) -> String {
        self.0.clone().finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }

    fn file(&self) -> Option<PathBuf> {
        Some(folder()?.join(self.name()).with_extension(EXTENSION))
    }
}

/// Only files with this ending are ever removed, since the user may choose the folder.
const EXTENSION: &str = "clspawn-cache";

/// Where `clspawn setup` and the cache keep their files.
pub(crate) fn home() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("clspawn"))
}

fn folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("CLSPAWN_CACHE").filter(|folder| !folder.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(home()?.join("compiled")))
}

fn trim(folder: &Path, most_bytes: u64) {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let paths = paths.filter(|path| path.extension().is_some_and(|ending| ending == EXTENSION));
    let mut entries: Vec<_> = paths
        .filter_map(|path| {
            path.metadata().map(|file| (file.modified().ok(), file.len(), path)).ok()
        })
        .collect();
    let mut total: u64 = entries.iter().map(|entry| entry.1).sum();
    if total <= most_bytes {
        return;
    }
    entries.sort();
    for (_, bytes, path) in entries {
        if total > most_bytes / 2 && fs::remove_file(path).is_ok() {
            total -= bytes;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    #[test]
    fn a_full_cache_loses_its_oldest_entries_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["notes.txt", "c.clspawn-cache", "b.clspawn-cache", "a.clspawn-cache"];
        for (age, name) in (0..).zip(names) {
            let file = fs::File::create(folder.path().join(name)).unwrap();
            file.set_len(100).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(age)).unwrap();
        }
        let kept = |most_bytes| {
            trim(folder.path(), most_bytes);
            names.map(|name| folder.path().join(name).exists())
        };
        assert_eq!(kept(300), [true; 4]);
        assert_eq!(kept(299), [true, false, false, true]);
    }
}
