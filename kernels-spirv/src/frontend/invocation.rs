//! The commands that compile one source file.

use std::path::{Path, PathBuf};
use std::process::Command;

use rspirv::binary::Assemble;
use rspirv::dr::Module;

use super::scratch::{Scratch, names_options};
use super::tools::Toolchain;
use super::type_names::DebugTypes;
use super::{Compiled, Compiler, Unit, clean_module, handles, overloads, preprocessed};
use crate::limits::{self, BINARY_BYTES, SOURCE_BYTES};
use crate::signature::Structs;
use crate::{Error, files, signature, validate, words};

/// The last LLVM release whose translator needs typed pointers.
const LAST_WITH_TYPED_POINTERS: u32 = 15;

/// -O2 marks nothing `optnone`, but LLVM's passes would make code that the translator rejects.
const UNOPTIMISED_LLVM: [&str; 4] = ["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm"];

pub(super) struct Invocation<'a> {
    options: &'a Compiler,
    tools: Toolchain,
    scratch: Scratch,
    source: PathBuf,
    /// What clang reads in the source's place.
    stand_in: Option<PathBuf>,
    /// Whether the source is among the given headers, and clang runs in their folder.
    in_memory: bool,
}

impl<'a> Invocation<'a> {
    /// `text` is what the file holds.
    pub fn for_file(options: &'a Compiler, source: &Path, text: &[u8]) -> Result<Self, Error> {
        Self::new(options, source, text, files::is_stream(source))
    }

    pub fn for_text(options: &'a Compiler, name: &str, text: &str) -> Result<Self, Error> {
        let this = Self::new(options, Path::new(name), text.as_bytes(), false)?;
        this.scratch.give(name, text)?;
        Ok(Self { in_memory: true, ..this })
    }

    fn new(
        options: &'a Compiler,
        source: &Path,
        text: &[u8],
        is_stream: bool,
    ) -> Result<Self, Error> {
        limits::check_size(source.display(), text.len(), SOURCE_BYTES)?;
        if text.starts_with(&[0xff, 0xfe]) || text.starts_with(&[0xfe, 0xff]) {
            let path = source.display();
            return Err(Error::Unsupported(format!("{path} is UTF-16: save it as UTF-8")));
        }
        let (tools, scratch) = (Toolchain::find()?, Scratch::new(options)?);
        let stand_in = (is_stream || names_options(source)).then(|| scratch.stand_in(source, text));
        // clang would take these for an option and for a file of options.
        let ambiguous = source.to_string_lossy().starts_with(['-', '@']);
        let source = if ambiguous { Path::new(".").join(source) } else { source.to_owned() };
        Ok(Self {
            options,
            tools,
            scratch,
            source,
            stand_in: stand_in.transpose()?,
            in_memory: false,
        })
    }

    pub fn compile(self) -> Result<Compiled, Error> {
        // First, since it is the quickest way to find that a source expands too far.
        let ((preprocessed, includes), standard) = (self.preprocess()?, self.options.standard);
        let warnings = self.write_bitcode(
            || self.clang_for_code(),
            |llvm| {
                let mended = handles::mend(llvm);
                overloads::mend(mended.as_deref().unwrap_or(llvm)).or(mended)
            },
        )?;
        let mut module = clean_module(&self.translate()?)?;
        let structs = self.note_type_names(&mut module)?;
        let spirv = module.assemble();
        validate::validate(&spirv)?;
        Ok(Compiled { spirv, preprocessed, standard, includes, warnings, structs })
    }

    /// Links bitcode: in SPIR-V, a declaration's pointers rarely have the types of the definition's.
    pub fn link(units: &[Unit]) -> Result<Compiled, Error> {
        let plain = Compiler::new();
        let whole = Invocation::for_text(&plain, "linked.cl", "")?;
        let mut inputs = Vec::new();
        let (mut sources, mut includes, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for (number, unit) in units.iter().enumerate() {
            let bitcode = match unit {
                Unit::Source { compiler, name, text } => {
                    let source = Invocation::for_text(compiler, name, text)?;
                    includes.extend(source.preprocess()?.1);
                    warnings.push(source.write_bitcode(|| source.clang_for_code(), handles::mend)?);
                    let bitcode = source.scratch.file("module.bc");
                    sources.push(source);
                    bitcode
                }
                Unit::Spirv(spirv) => whole.translate_back(spirv, number)?,
            };
            inputs.push(bitcode);
        }
        let linker = || {
            let mut clang = whole.clang();
            for bitcode in &inputs {
                clang.args(["-Xclang", "-mlink-bitcode-file", "-Xclang"]).arg(bitcode);
            }
            clang.args(UNOPTIMISED_LLVM).arg("-w");
            clang
        };
        // Only now, since one unit may call what another defines.
        whole.write_bitcode(linker, overloads::mend)?;
        let mut module = clean_module(&whole.translate()?)?;
        for source in &sources {
            source.note_type_names(&mut module)?;
        }
        let warnings = warnings.join("\n").trim().to_owned();
        Ok(Compiled { includes, warnings, ..Compiled::from_spirv(&module.assemble())? })
    }

    fn translate_back(&self, spirv: &[u32], number: usize) -> Result<PathBuf, Error> {
        let input = self.scratch.write(&format!("{number}.spv"), &words::to_bytes(spirv))?;
        let (mut translator, output) =
            (self.tools.translator.command(), input.with_extension("bc"));
        translator.args(["-r", "--spirv-target-env=CL2.0"]).arg(input).arg("-o").arg(&output);
        self.tools.translator.run(&mut translator, &self.source).map(|_| output)
    }

    fn clang_for_code(&self) -> Command {
        let mut clang = self.clang();
        clang.args(["-cl-kernel-arg-info", "-gline-tables-only", "-fdebug-compilation-dir=."]);
        clang.arg("-include").arg(self.scratch.file("ranges.h")).args(UNOPTIMISED_LLVM);
        clang
    }

    /// Writes what `clang` makes, after `mend` has seen it as text, and returns clang's warnings.
    fn write_bitcode(
        &self,
        clang: impl Fn() -> Command,
        mend: impl Fn(&str) -> Option<String>,
    ) -> Result<String, Error> {
        let (llvm, warnings) =
            self.tools.clang.run(clang().args(["-S", "-o", "-"]), &self.source)?;
        let mut clang = match mend(&String::from_utf8_lossy(&llvm)) {
            None => clang(),
            Some(mended) => {
                let file = self.scratch.write("module.ll", mended.as_bytes())?;
                let mut clang = self.clang_for_spir();
                clang.args(UNOPTIMISED_LLVM).arg(file);
                clang
            }
        };
        clang.args(["-c", "-o"]).arg(self.scratch.file("module.bc"));
        self.tools.clang.run(&mut clang, &self.source)?;
        Ok(warnings)
    }

    fn translate(&self) -> Result<Vec<u32>, Error> {
        let output = self.scratch.file("module.spv");
        let mut translator = self.tools.translator.command();
        translator.arg("--spirv-max-version=1.2");
        translator.arg("--preserve-ocl-kernel-arg-type-metadata-through-string");
        translator.arg(self.scratch.file("module.bc")).arg("-o").arg(&output);
        self.tools.translator.run(&mut translator, &self.source)?;
        words::from_bytes(&files::read_at_most(&output, BINARY_BYTES)?)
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
        let list = self.scratch.file("includes");
        let mut clang = self.clang();
        clang.args(["-cl-no-stdinc", "-E", "-P", "-w"]);
        clang.args(["-Xclang", "-header-include-file", "-Xclang"]).arg(&list);
        let text = self.tools.clang.run_within(&mut clang, &self.source, SOURCE_BYTES)?.0;
        let mut files = preprocessed::included_files(&files::read(&list)?);
        files.retain(|path| !(self.scratch.holds(path) || self.in_memory && path.is_relative()));
        Ok((preprocessed::text(&text), files))
    }

    /// clang with the source and every option that affects its meaning.
    fn clang(&self) -> Command {
        let standard = self.options.standard;
        let mut clang = self.clang_for_spir();
        clang.args([&standard.option(), "-Xclang", &standard.extension_option()]);
        clang.arg("-include").arg(self.scratch.file("prelude.h"));
        for definition in &self.options.defines {
            // Without the space, an empty one would take the next option, and `@x` read a file.
            clang.arg(format!("-D {definition}"));
        }
        clang.args(&self.options.flags);
        if self.in_memory {
            clang.current_dir(self.scratch.given()).arg("-I.");
        } else {
            clang.arg("-I").arg(self.scratch.given());
        }
        for folder in &self.options.include_dirs {
            let absolute = std::path::absolute(folder).ok().filter(|_| self.in_memory);
            clang.arg("-I").arg(Path::new(".").join(absolute.as_ref().unwrap_or(folder)));
        }
        if let (Some(_), Some(folder)) = (&self.stand_in, self.source.parent()) {
            clang.arg("-iquote").arg(Path::new(".").join(folder));
        }
        clang.args(["-x", "cl"]).arg(self.stand_in.as_ref().unwrap_or(&self.source));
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
}
