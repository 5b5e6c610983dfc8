//! Reads what clang's preprocessor wrote.

use std::path::PathBuf;

use super::scratch::escape;

/// The source as UTF-8. Other bytes can only be in literals, which must keep them.
pub(super) fn text(output: &[u8]) -> String {
    let mut text = String::with_capacity(output.len());
    for chunk in output.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().copied().map(escape));
    }
    text
}

/// The files of `-header-include-file`, which writes one on each line with C's escapes.
pub(super) fn included_files(list: &[u8]) -> Vec<PathBuf> {
    let unescape = |line: &str| {
        let parts = line.split("\\\\").map(|part| part.replace("\\\"", "\"").replace("\\n", "\n"));
        PathBuf::from(parts.collect::<Vec<_>>().join("\\"))
    };
    let mut files: Vec<_> = String::from_utf8_lossy(list).lines().map(unescape).collect();
    files.sort();
    files.dedup();
    files
}
