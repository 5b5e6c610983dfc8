//! Gives the crate a digest of its own source, so that the cache forgets what another build made.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for source in ["src", "prebuilt/runtime.spv"] {
        hash(Path::new(source), &mut hasher)?;
        println!("cargo::rerun-if-changed={source}");
    }
    println!("cargo::rustc-env=CLSPAWN_SOURCE_DIGEST={:x}", hasher.finish());
    Ok(())
}

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        return fs::read(path).map(|contents| contents.hash(hasher));
    }
    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    // An editor's lock may be a link to nothing.
    entries.iter().filter(|entry| entry.exists()).try_for_each(|entry| hash(entry, hasher))
}
