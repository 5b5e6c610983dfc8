//! Renames the source's own `overloadable` functions in clang's LLVM IR. The translator takes one
//! that is called `min` for the built-in function, although it has a body.

use rustc_hash::FxHashSet;

/// The mended form of a textual module; none if it needs no mending.
pub(super) fn mend(llvm: &str) -> Option<String> {
    let definitions = llvm.lines().filter(|line| line.starts_with("define "));
    let names = definitions.filter_map(|line| Some(symbol(line.split_once('@')?.1)));
    let own: FxHashSet<_> =
        names.filter(|name| name.starts_with("_Z") && !name.contains("__clspawn_")).collect();
    let rename = |line: &str| {
        // Elsewhere the name would be part of a string.
        let is_code = line.starts_with("define ") || line.starts_with("  ");
        let prefix = |part| if is_code && own.contains(symbol(part)) { "own" } else { "" };
        let parts: Vec<_> = line.split('@').map(|part| prefix(part).to_owned() + part).collect();
        parts.join("@") + "\n"
    };
    (!own.is_empty()).then(|| llvm.lines().map(rename).collect())
}

fn symbol(text: &str) -> &str {
    text.split('(').next().unwrap_or(text)
}
