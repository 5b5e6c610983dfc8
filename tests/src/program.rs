//! The programs under test, and where they come from.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow};
use clspawn_spirv::lower::{Fence, Target, lower};
use clspawn_spirv::{Bundle, Compiler, validate};
use walkdir::WalkDir;

use crate::case::Case;
use crate::foreign::{PRODUCERS, Producer};
use crate::generator::Module;

/// The kernel that the suite runs.
pub const ROOT: &str = "root";

/// One source file, as one front end compiles it.
pub struct Program {
    /// Such as `launch/forms`, or `launch/forms@llvm15-O2`.
    pub name: String,
    pub case: Case,
    pub producer: Option<&'static Producer>,
    source: PathBuf,
    /// Where the bundle is, or will be.
    bundle: PathBuf,
    built: OnceLock<Result<(), String>>,
}

impl Program {
    /// Every `.cl` file under `sources`. Their bundles go under `bundles`, unless already there.
    pub fn all_in(sources: &Path, bundles: &Path) -> Result<Vec<Self>> {
        let mut programs = Vec::new();
        for entry in WalkDir::new(sources).sort_by_file_name() {
            let source = entry?.into_path();
            let relative = source.strip_prefix(sources)?.to_string_lossy();
            let Some(name) = relative.strip_suffix(".cl") else { continue };
            let text = fs::read_to_string(&source)?;
            let case = Case::parse(&text).with_context(|| source.display().to_string())?;
            // Only other producers compile C++.
            let own = (case.build.standard.as_deref() != Some("CLC++")).then_some(None);
            let foreign = PRODUCERS.iter().filter(|_| case.foreign).map(Some);
            for producer in own.into_iter().chain(foreign) {
                let name = producer.map_or(name.into(), |by| format!("{name}@{}", by.name));
                programs.push(Self {
                    bundle: bundles.join(format!("{name}.bundle")),
                    name,
                    case: case.clone(),
                    producer,
                    source: source.clone(),
                    built: OnceLock::new(),
                });
            }
        }
        Ok(programs)
    }

    /// The programs that [`pack`](Self::pack) put in `folder`.
    pub fn packed_in(folder: &Path) -> Result<Vec<Self>> {
        let mut programs = Self::all_in(folder, folder)?;
        programs.retain(|program| program.bundle.exists());
        Ok(programs)
    }

    /// Writes generated programs where `all_in` finds them.
    pub fn write_generated(folder: &Path, modules: &[Module]) -> Result<()> {
        modules.iter().try_for_each(|Module { seeds, text }| {
            let name = format!("generated/{:05}+{}.cl", seeds.start, seeds.end - seeds.start);
            write(&folder.join(name), text.as_bytes())
        })
    }

    /// How many generated programs the file holds.
    pub fn generated_count(&self) -> Option<u64> {
        self.name.strip_prefix("generated/")?.split_once('+')?.1.parse().ok()
    }

    /// The tags that `exclude` and `driver-fault` lines can name.
    pub fn tags<'a>(&self, target: &[&'a str]) -> Vec<&'a str> {
        target.iter().copied().chain(self.producer.map(|producer| producer.name)).collect()
    }

    /// The bundle's file, compiled on first use.
    pub fn bundle(&self) -> Result<&Path> {
        let built = self.built.get_or_init(|| self.build().map_err(|error| format!("{error:#}")));
        built.as_ref().map(|()| self.bundle.as_path()).map_err(|error| anyhow!("{error}"))
    }

    /// Lowers for both fallback paths, with wide workers and narrow ones, and validates the results.
    pub fn check_lowering(&self) -> Result<()> {
        let bundle = Bundle::from_bytes(&fs::read(self.bundle()?)?)?;
        validate::lower_and_validate(bundle.spirv(), bundle.kernels())?;
        let cpu =
            Target { persistent: true, fence: Fence::MemFence, width: 1, ..Target::portable() };
        Ok(validate::validate_opencl_1_2(&lower(bundle.spirv(), ROOT, &cpu)?.spirv())?)
    }

    /// Copies the source and the bundle to `folder`.
    pub fn pack(&self, folder: &Path) -> Result<()> {
        write(&folder.join(format!("{}.bundle", self.name)), &fs::read(self.bundle()?)?)?;
        let name = self.name.split('@').next().unwrap_or_default();
        write(&folder.join(format!("{name}.cl")), &fs::read(&self.source)?)
    }

    fn build(&self) -> Result<()> {
        if self.bundle.exists() {
            return Ok(());
        }
        let bundle = match self.producer {
            Some(producer) => producer.compile(&self.source, &self.case.build)?,
            None => Bundle::open(&self.source, &self.compiler()?)?.0,
        };
        write(&self.bundle, &bundle.to_bytes())
    }

    fn compiler(&self) -> Result<Compiler> {
        let build = &self.case.build;
        let mut compiler = build.defines.iter().fold(Compiler::new(), Compiler::define);
        if let Some(standard) = &build.standard {
            compiler = compiler.standard(standard.parse().map_err(anyhow::Error::msg)?);
        }
        let folders = build.include_dirs.iter().map(|name| self.source.with_file_name(name));
        Ok(folders.fold(compiler, Compiler::include_dir))
    }
}

fn write(file: &Path, contents: &[u8]) -> Result<()> {
    fs::create_dir_all(file.parent().context("a file has no folder")?)?;
    Ok(clspawn_spirv::files::write(file, contents)?)
}
