//! The files that one source needs besides itself, and the name under which clang gets it.

use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use super::Compiler;
use crate::{Error, files};

pub(super) struct Scratch(TempDir);

impl Scratch {
    /// A folder with `prelude.h`, `ranges.h` and the given headers.
    pub fn new(options: &Compiler) -> Result<Self, Error> {
        let this = Self(files::scratch_folder()?);
        std::fs::create_dir(this.given()).map_err(Error::file("write", &this.given()))?;
        let withdrawn = options.withdrawn.iter().map(|name| format!("#undef {name}\n"));
        let prelude = options.standard.prelude() + &withdrawn.collect::<String>();
        this.write("prelude.h", prelude.as_bytes())?;
        this.write("ranges.h", include_bytes!("ranges.h"))?;
        options.headers.iter().try_for_each(|(name, text)| this.give(name, text))?;
        Ok(this)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(self.0.path())
    }

    pub fn write(&self, name: &str, contents: &[u8]) -> Result<PathBuf, Error> {
        files::write(&self.file(name), contents).map(|()| self.file(name))
    }

    /// The folder of the files that were given as text.
    pub fn given(&self) -> PathBuf {
        self.file("given")
    }

    pub fn give(&self, name: &str, text: &str) -> Result<(), Error> {
        let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if name.is_empty() || !Path::new(name).components().all(stays_inside) {
            return Err(Error::Unsupported(format!("`{name}` is not a plain file name")));
        }
        let file = self.given().join(name);
        let folder = file.parent().unwrap_or(&file);
        std::fs::create_dir_all(folder).map_err(Error::file("write", folder))?;
        files::write(&file, text.as_bytes())
    }

    /// A copy of a source that clang cannot be given itself. Messages name the original.
    pub fn stand_in(&self, path: &Path, text: &[u8]) -> Result<PathBuf, Error> {
        let name = path.as_os_str().as_encoded_bytes().iter().copied().map(escape);
        let line = format!("#line 1 \"{}\"\n", name.collect::<String>());
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        self.write("stand-in.cl", &[line.as_bytes(), text].concat())
    }
}

/// Whether clang would take the file's name for that of a file of options, in whichever folder.
pub(super) fn names_options(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"))
}

/// A byte inside a literal of C.
pub(super) fn escape(byte: u8) -> String {
    format!("\\{byte:03o}")
}
