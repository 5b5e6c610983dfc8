//! `clspawn build`.

use std::path::PathBuf;

use anyhow::Result;
use clspawn_spirv::{files, words};

use crate::source::CompileOptions;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// OpenCL C, SPIR-V or a bundle
    file: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value_t = Emit::Bundle)]
    emit: Emit,
    #[command(flatten)]
    compile: CompileOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    /// All that `run` and the library need, on a machine without a compiler
    Bundle,
    /// SPIR-V with its device-side launches
    Spirv,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let bundle = options.compile.load(&options.file)?;
    let contents = match options.emit {
        Emit::Bundle => bundle.to_bytes(),
        Emit::Spirv => words::to_bytes(bundle.spirv()),
    };
    Ok(files::write(&options.output, &contents)?)
}
