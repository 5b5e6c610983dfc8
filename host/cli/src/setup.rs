//! `clspawn setup`, and running with what it installed.

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};
use clspawn_setup::Toolchain;
use serde_json::json;

use crate::output;

const ABOUT: &str =
    "With micromamba, mamba or conda on PATH, this installs one pinned conda-forge \
environment of about 1 GB in the user's cache folder, without root. Otherwise it uses apt. It \
does nothing if all is there.

Example:
  clspawn setup && clspawn devices";

#[derive(clap::Args)]
#[command(after_help = ABOUT)]
pub(crate) struct Options {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let toolchain = Toolchain::ensure()?;
    let (clang, llvm_spirv) = toolchain.compilers();
    let runtimes: Vec<_> = toolchain.default_runtimes().iter().map(ToString::to_string).collect();
    if options.json {
        return output::line(json!({
            "clang": clang.to_string_lossy(),
            "llvm_spirv": llvm_spirv.to_string_lossy(),
            "runtimes": runtimes,
        }));
    }
    output::line(format_args!(
        "Compiler: {}\nCPU runtimes: {}\nAll is ready. Try `clspawn compare`.",
        clang.display(),
        runtimes.join(", ")
    ))
}

/// Starts this program again with the runtimes that setup installed, unless the user has chosen
/// the drivers. The dynamic linker reads its variables only when a program starts.
pub(crate) fn use_installed_runtimes() -> Result<()> {
    let is_chosen = std::env::var_os("OCL_ICD_VENDORS").is_some();
    let Some(toolchain) = Toolchain::installed().filter(|_| !is_chosen) else { return Ok(()) };
    let (program, mut arguments) = (std::env::current_exe()?, std::env::args_os());
    let name = arguments.next().unwrap_or_default();
    let environment = toolchain.runtime_environment()?;
    let error = Command::new(&program).arg0(name).args(arguments).envs(environment).exec();
    Err(error).with_context(|| format!("cannot run {}", program.display()))
}
