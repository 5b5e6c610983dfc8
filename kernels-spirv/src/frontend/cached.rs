//! Compiling at run time, through the cache.

use std::path::Path;

use super::includes::Included;
use super::invocation::Invocation;
use super::tools::Toolchain;
use super::{Compiled, Compiler, Unit};
use crate::cache::Key;
use crate::limits::SOURCE_BYTES;
use crate::{Bundle, Error, files};

/// A source for the cache: its text, and the folder of its file if it has one.
type Source<'a> = (&'a Compiler, &'a str, &'a [u8], Option<&'a Path>);

impl Compiler {
    /// Like [`compile_text`](Self::compile_text), through the [cache](crate::cache). Returns the
    /// bundle and clang's warnings.
    ///
    /// An entry is used if the text, its includes, the options and the tools are the same. On a
    /// machine without the tools, an entry by any tools is used.
    ///
    /// ```
    /// let compiler = clspawn_spirv::Compiler::new().define("VALUE=7");
    /// let (bundle, _) = compiler.bundle_text("fill.cl", "kernel void fill(global int* p) { *p = VALUE; }")?;
    /// assert_eq!(bundle.kernels()[0].to_string(), "fill(global int* p)");
    /// # Ok::<(), clspawn_spirv::Error>(())
    /// ```
    pub fn bundle_text(&self, name: &str, text: &str) -> Result<(Bundle, String), Error> {
        let key = || key(Key::new("text"), (self, name, text.as_bytes(), None));
        through_cache(key, || self.compile_text(name, text))
    }

    /// Like [`bundle_text`](Self::bundle_text), for a file.
    pub fn bundle_file(&self, path: &Path) -> Result<(Bundle, String), Error> {
        self.bundle_contents(path, &files::read_at_most(path, SOURCE_BYTES)?)
    }

    /// The same for a file that has been read, which a pipe allows only once.
    pub(crate) fn bundle_contents(
        &self,
        path: &Path,
        text: &[u8],
    ) -> Result<(Bundle, String), Error> {
        let name = path.to_string_lossy();
        let key = || {
            let is_edited = !files::is_stream(path)
                && files::read_at_most(path, SOURCE_BYTES).ok().as_deref() != Some(text);
            let kind = Key::new(if is_edited { "edited file" } else { "file" });
            key(kind, (self, &name, text, path.parent()))
        };
        through_cache(key, || Invocation::for_file(self, path, text)?.compile())
    }
}

/// Compiles `units` and links them into one program, through the [cache](crate::cache). Returns the
/// bundle and clang's warnings.
pub fn link(units: &[Unit]) -> Result<(Bundle, String), Error> {
    let key = || {
        let (mut whole, mut all) = (Key::new("linked"), Vec::new());
        for unit in units {
            let (part, includes) = match unit {
                Unit::Source { compiler, name, text } => {
                    key(whole, (compiler, name, text.as_bytes(), None))
                }
                Unit::Spirv(spirv) => (whole.with(bytemuck::cast_slice(spirv)), Vec::new()),
            };
            whole = part;
            all.extend(includes);
        }
        (whole, all)
    };
    match units {
        [Unit::Source { compiler, name, text }] => compiler.bundle_text(name, text),
        [Unit::Spirv(spirv)] => through_cache(key, || Compiled::from_spirv(spirv)),
        _ => through_cache(key, || Invocation::link(units)),
    }
}

fn key(start: Key, (compiler, name, text, folder): Source) -> (Key, Vec<Included>) {
    let Compiler { standard, defines, flags, withdrawn, headers, include_dirs: _ } = compiler;
    let options = format!("{:?}", (standard, defines, flags, withdrawn, headers));
    let key = start.with(options);
    let includes = compiler.includes(text, folder);
    let add = |key: Key, file: &Included| key.with(&file.place).with(&file.text);
    (includes.iter().fold(key.with(name).with(text), add), includes)
}

fn through_cache(
    key: impl Fn() -> (Key, Vec<Included>),
    compile: impl FnOnce() -> Result<Compiled, Error>,
) -> Result<(Bundle, String), Error> {
    let ((before, includes), tools) = (key(), Toolchain::identity());
    if let Some(found) = before.load().and_then(|entry| read_entry(&entry, tools.as_deref())) {
        tracing::debug!("found a compiled program in the cache");
        return Ok(found);
    }
    let mut compiled = compile()?;
    let warnings = std::mem::take(&mut compiled.warnings);
    // The key misses a file whose name comes from a macro, and one that was edited meanwhile.
    let is_in_key = |path: &Path| {
        let path = path.canonicalize().ok();
        includes.iter().any(|file| Some(&file.canonical) == path.as_ref())
    };
    let sound = compiled.includes.iter().all(|path| is_in_key(path));
    let bundle = Bundle::from_compiled(compiled)?;
    if sound && key().0.name() == before.name() {
        let head = serde_json::json!([tools.unwrap_or_default(), warnings]);
        before.store(&[format!("{head}\n").into_bytes(), bundle.to_bytes()].concat());
    }
    Ok((bundle, warnings))
}

/// An entry is a line of JSON, with the tools and the warnings, and then a bundle.
fn read_entry(entry: &[u8], tools: Option<&str>) -> Option<(Bundle, String)> {
    let (head, bundle) = entry.split_at(entry.iter().position(|&byte| byte == b'\n')? + 1);
    let (made_by, warnings): (String, String) = serde_json::from_slice(head).ok()?;
    let bundle = Bundle::from_bytes(bundle).ok()?;
    tools.is_none_or(|tools| tools == made_by).then_some((bundle, warnings))
}
