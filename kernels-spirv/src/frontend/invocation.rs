//! The commands that compile one source file.

use std::path::{Component, Path, PathBuf};
use std::process::Command;

use rspirv::binary::Assemble;
use rspirv::dr::Module;
use tempfile::TempDir;

use super::tools::Toolchain;
use super::type_names::DebugTypes;
use super::{Compiled, Compiler, Unit, clean_module, handles};
use crate::signature::Structs;
use crate::{Error, files, signature, validate, words};

/// The last LLVM release whose translator needs typed pointers.
const LAST_WITH_TYPED_POINTERS: u32 = 15;

/// -O2 marks nothing `optnone`, but LLVM's passes would make code that the translator rejects.
const UNOPTIMISED_LLVM: [&str; 4] = ["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm"];

pub(super) struct Invocation<'a> {
    options: &'a Compiler,
    tools: Toolchain,
    scratch: TempDir,
    source: PathBuf,
    /// Whether the source is among the given headers, and clang runs in their folder.
    in_memory: bool,
}

impl<'a> Invocation<'a> {
    pub fn for_file(options: &'a Compiler, source: &Path) -> Result<Self, Error> {
        let scratch = tempfile::tempdir().map_err(Error::file("write", &std::env::temp_dir()))?;
        // clang would take these for an option and for a file of options.
        let ambiguous = source.to_string_lossy().starts_with(['-', '@']);
        let source = if ambiguous { Path::new(".").join(source) } else { source.to_owned() };
        let this = Self { options, tools: Toolchain::find()?, scratch, source, in_memory: false };
        std::fs::create_dir(this.given()).map_err(Error::file("write", &this.given()))?;
        let withdrawn = options.withdrawn.iter().map(|name| format!("#undef {name}\n"));
        let prelude = options.standard.prelude() + &withdrawn.collect::<String>();
        files::write(&this.scratch_file("prelude.h"), prelude.as_bytes())?;
        files::write(&this.scratch_file("ranges.h"), include_bytes!("ranges.h"))?;
        for (name, text) in &options.headers {
            this.give(name, text)?;
        }
        Ok(this)
    }

    pub fn for_text(options: &'a Compiler, name: &str, text: &str) -> Result<Self, Error> {
        let this = Self { in_memory: true, ..Self::for_file(options, Path::new(name))? };
        this.give(name, text)?;
        Ok(this)
    }

    pub fn compile(self) -> Result<Compiled, Error> {
        let warnings = self.compile_to_bitcode()?;
        let mut module = clean_module(&self.translate()?)?;
        let structs = self.note_type_names(&mut module)?;
        let spirv = module.assemble();
        validate::validate(&spirv)?;
        let ((preprocessed, includes), standard) = (self.preprocess()?, self.options.standard);
        Ok(Compiled { spirv, preprocessed, standard, includes, warnings, structs })
    }

    /// Links bitcode: in SPIR-V, a declaration's pointers rarely have the types of the definition's.
    pub fn link(units: &[Unit]) -> Result<Compiled, Error> {
        let plain = Compiler::new();
        let whole = Invocation::for_text(&plain, "linked.cl", "")?;
        let mut clang = whole.clang();
        let (mut sources, mut includes, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for (number, unit) in units.iter().enumerate() {
            let bitcode = match unit {
                Unit::Source { compiler, name, text } => {
                    let source = Invocation::for_text(compiler, name, text)?;
                    warnings.push(source.compile_to_bitcode()?);
                    includes.extend(source.preprocess()?.1);
                    let bitcode = source.scratch_file("module.bc");
                    sources.push(source);
                    bitcode
                }
                Unit::Spirv(spirv) => whole.translate_back(spirv, number)?,
            };
            clang.args(["-Xclang", "-mlink-bitcode-file", "-Xclang"]).arg(bitcode);
        }
        clang.args(UNOPTIMISED_LLVM).args(["-w", "-c", "-o"]).arg(whole.scratch_file("module.bc"));
        whole.tools.clang.run(&mut clang, &whole.source)?;
        let mut module = clean_module(&whole.translate()?)?;
        for source in &sources {
            source.note_type_names(&mut module)?;
        }
        let warnings = warnings.join("\n").trim().to_owned();
        Ok(Compiled { includes, warnings, ..Compiled::from_spirv(&module.assemble())? })
    }

    fn translate_back(&self, spirv: &[u32], number: usize) -> Result<PathBuf, Error> {
        let input = self.scratch_file(&format!("{number}.spv"));
        files::write(&input, &words::to_bytes(spirv))?;
        let (mut translator, output) =
            (self.tools.translator.command(), input.with_extension("bc"));
        translator.args(["-r", "--spirv-target-env=CL2.0"]).arg(input).arg("-o").arg(&output);
        self.tools.translator.run(&mut translator, &self.source).map(|_| output)
    }

    /// Writes the bitcode, and returns clang's warnings.
    fn compile_to_bitcode(&self) -> Result<String, Error> {
        let from_source = || {
            let mut clang = self.clang();
            clang.args(["-cl-kernel-arg-info", "-gline-tables-only", "-fdebug-compilation-dir=."]);
            clang.arg("-include").arg(self.scratch_file("ranges.h")).args(UNOPTIMISED_LLVM);
            clang
        };
        let (llvm, warnings) =
            self.tools.clang.run(from_source().args(["-S", "-o", "-"]), &self.source)?;
        let mut clang = match handles::mend(&String::from_utf8_lossy(&llvm)) {
            None => from_source(),
            Some(mended) => {
                let file = self.scratch_file("module.ll");
                files::write(&file, mended.as_bytes())?;
                let mut clang = self.clang_for_spir();
                clang.args(UNOPTIMISED_LLVM).arg(file);
                clang
            }
        };
        clang.args(["-c", "-o"]).arg(self.scratch_file("module.bc"));
        self.tools.clang.run(&mut clang, &self.source)?;
        Ok(warnings)
    }

    fn translate(&self) -> Result<Vec<u32>, Error> {
        let output = self.scratch_file("module.spv");
        let mut translator = self.tools.translator.command();
        translator.arg("--spirv-max-version=1.2");
        translator.arg("--preserve-ocl-kernel-arg-type-metadata-through-string");
        translator.arg(self.scratch_file("module.bc")).arg("-o").arg(&output);
        self.tools.translator.run(&mut translator, &self.source)?;
        words::from_bytes(&files::read(&output)?)
    }

    /// Records in the module what the typedefs and structs of kernel arguments are.
    fn note_type_names(&self, module: &mut Module) -> Result<Structs, Error> {
        let names = signature::user_type_names(module);
        if names.is_empty() {
            return Ok(Structs::default());
        }
        let mut clang = self.clang();
        clang.args(["-O0", "-g", "-w", "-emit-llvm", "-S", "-o", "-"]);
        let llvm = self.tools.clang.run(&mut clang, &self.source)?.0;
        let llvm = String::from_utf8_lossy(&llvm);
        let types = DebugTypes::new(&llvm);
        for name in &names {
            if let Some(data) = types.resolve(name) {
                signature::note_type(module, name, data);
            }
        }
        Ok(types.structs(names))
    }

    pub fn preprocess(&self) -> Result<(String, Vec<PathBuf>), Error> {
        let list = self.scratch_file("includes");
        let mut clang = self.clang();
        clang.args([
            "-cl-no-stdinc",
            "-E",
            "-P",
            "-w",
            "-Xclang",
            "-header-include-file",
            "-Xclang",
        ]);
        let text = self.tools.clang.run(clang.arg(&list), &self.source)?.0;
        let list = files::read(&list)?;
        let list = String::from_utf8_lossy(&list);
        let includes = list.lines().map(|line| line.replace("\\\"", "\"").replace("\\\\", "\\"));
        let mut files: Vec<_> = includes.map(PathBuf::from).collect();
        files.retain(|path| {
            !(path.starts_with(self.scratch.path()) || self.in_memory && path.is_relative())
        });
        files.sort();
        files.dedup();
        Ok((String::from_utf8_lossy(&text).into_owned(), files))
    }

    /// clang with the source and every option that affects its meaning.
    fn clang(&self) -> Command {
        let standard = self.options.standard;
        let mut clang = self.clang_for_spir();
        clang.args([&standard.option(), "-Xclang", &standard.extension_option()]);
        clang.arg("-include").arg(self.scratch_file("prelude.h"));
        for definition in &self.options.defines {
            clang.arg(format!("-D{}", if definition.is_empty() { "=" } else { definition }));
        }
        clang.args(&self.options.flags);
        if self.in_memory {
            clang.current_dir(self.given()).arg("-I.");
        } else {
            clang.arg("-I").arg(self.given());
        }
        for folder in &self.options.include_dirs {
            let absolute = std::path::absolute(folder).ok().filter(|_| self.in_memory);
            clang.arg("-I").arg(Path::new(".").join(absolute.as_ref().unwrap_or(folder)));
        }
        clang.args(["-x", "cl"]).arg(&self.source);
        clang
    }

    fn clang_for_spir(&self) -> Command {
        let mut clang = self.tools.clang.command();
        clang.args(["-target", "spir64", "-fno-crash-diagnostics"]);
        if self.tools.llvm_version <= LAST_WITH_TYPED_POINTERS {
            clang.args(["-Xclang", "-no-opaque-pointers"]);
        }
        clang
    }

    fn give(&self, name: &str, text: &str) -> Result<(), Error> {
        let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if name.is_empty() || !Path::new(name).components().all(stays_inside) {
            return Err(Error::Unsupported(format!("`{name}` is not a plain file name")));
        }
        let file = self.given().join(name);
        let folder = file.parent().unwrap_or(&file);
        std::fs::create_dir_all(folder).map_err(Error::file("write", folder))?;
        files::write(&file, text.as_bytes())
    }

    /// The folder of the files that were given as text.
    fn given(&self) -> PathBuf {
        self.scratch_file("given")
    }

    fn scratch_file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }
}
