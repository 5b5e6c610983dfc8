//! SPIR-V that clspawn's own front end did not make.

use std::path::Path;

use anyhow::Result;
use clspawn_spirv::{Bundle, Compiler};
use xshell::{Shell, cmd};

use crate::case::Build;

/// A release of clang and llvm-spirv, used as anybody might use them.
pub struct Producer {
    pub name: &'static str,
    llvm: u32,
    optimisation: &'static str,
    /// The latest SPIR-V version that it may write.
    spirv: &'static str,
    /// The runtime that tests its output, since trying them all takes too long for every change.
    pub home: &'static str,
}

pub const PRODUCERS: [Producer; 4] = [
    Producer { name: "llvm19-O0", llvm: 19, optimisation: "-O0", spirv: "1.4", home: "oclgrind" },
    Producer { name: "llvm19-O2", llvm: 19, optimisation: "-O2", spirv: "1.2", home: "intel" },
    Producer { name: "llvm15-O0", llvm: 15, optimisation: "-O0", spirv: "1.0", home: "oclgrind" },
    Producer { name: "llvm15-O2", llvm: 15, optimisation: "-O2", spirv: "1.2", home: "oclgrind" },
];

impl Producer {
    fn tools(&self) -> [String; 2] {
        ["clang", "llvm-spirv"].map(|tool| format!("{tool}-{}", self.llvm))
    }

    pub fn missing_tool(&self) -> Option<String> {
        self.tools().into_iter().find(|tool| which::which(tool).is_err())
    }

    pub fn compile(&self, source: &Path, build: &Build) -> Result<Bundle> {
        let sh = Shell::new()?;
        let scratch = sh.create_temp_dir()?;
        let [bitcode, spirv] = ["module.bc", "module.spv"].map(|name| scratch.path().join(name));
        let [clang, translator] = self.tools();
        let standard = build.standard.as_deref().unwrap_or("CL2.0");
        let pointers: &[_] =
            if self.llvm == 15 { &["-Xclang", "-no-opaque-pointers"] } else { &[] };
        let language = cmd!(sh, "{clang} -target spir64 -cl-std={standard} {pointers...}");
        let compile = language
            .arg(self.optimisation)
            .args(["-emit-llvm", "-c", "-o"])
            .args([&bitcode, source]);
        let version = self.spirv;
        let translate = cmd!(sh, "{translator} --spirv-max-version={version} {bitcode} -o {spirv}");
        for command in [compile, translate] {
            let output = command.ignore_status().output()?;
            anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
        Ok(Bundle::open(spirv, &Compiler::new())?.0)
    }
}
