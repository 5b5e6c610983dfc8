//! The files that a source may include, found without a compiler.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Compiler;
use crate::files;
use crate::limits::SOURCE_BYTES;

/// A file that an `#include` may reach. No condition is evaluated, so it may be unused.
pub(super) struct Included {
    /// Its name, the position of its folder among those searched, and where it was first found.
    pub place: String,
    pub canonical: PathBuf,
    /// Empty if it was found before.
    pub text: Vec<u8>,
}

impl Compiler {
    /// Every file that is named in `text`, in a given header or in another such file, from every
    /// folder that has it. `folder` is the source's own.
    pub(super) fn includes(&self, text: &[u8], folder: Option<&Path>) -> Vec<Included> {
        let headers = self.headers.iter().map(|(_, text)| (names(text.as_bytes()), None));
        let mut pending = vec![(names(text), folder.map(Path::to_owned))];
        pending.extend(headers);
        let (mut found, mut seen) = (Vec::new(), BTreeMap::new());
        while let Some((wanted, beside)) = pending.pop() {
            for name in wanted {
                let folders =
                    [beside.as_ref()].into_iter().chain(self.include_dirs.iter().map(Some));
                for (position, folder) in folders.enumerate() {
                    let path = folder.map_or(PathBuf::new(), PathBuf::clone).join(&name);
                    let is_there = (folder.is_some() || path.is_absolute()) && path.is_file();
                    let Some(canonical) = path.canonicalize().ok().filter(|_| is_there) else {
                        continue;
                    };
                    let text = match seen.contains_key(&canonical) {
                        true => Ok(Vec::new()),
                        false => files::read_at_most(&path, SOURCE_BYTES),
                    };
                    let Ok(text) = text else { continue };
                    pending.push((names(&text), path.parent().map(Path::to_owned)));
                    let first = *seen.entry(canonical.clone()).or_insert(found.len());
                    let place = format!("{first}:{position}:{name}");
                    found.push(Included { place, canonical, text });
                }
            }
        }
        found
    }

    /// Whether `test` holds for `text`, a macro's definition, or a file that they may include.
    /// It needs no compiler, and so misses a file whose name comes from a macro.
    pub fn may_see(&self, text: &str, test: impl Fn(&str) -> bool) -> bool {
        let headers = self.headers.iter().map(|(_, text)| text);
        let in_file = |file: &Included| test(&String::from_utf8_lossy(&file.text));
        test(text)
            || headers.chain(&self.defines).any(|text| test(text))
            || self.includes(text.as_bytes(), None).iter().any(in_file)
    }
}

/// What stands in quotes or angle brackets after `#include` and `__has_include`.
fn names(text: &[u8]) -> Vec<String> {
    let name = |after: &str| {
        let name = after.trim_start_matches([' ', '\t', '(']).strip_prefix(['"', '<'])?;
        Some(name.split(['"', '>', '\n']).next()?.to_owned())
    };
    String::from_utf8_lossy(text).split("include").skip(1).filter_map(name).collect()
}
