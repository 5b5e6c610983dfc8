//! `clspawn build`.

use std::path::PathBuf;

use anyhow::Result;
use clspawn_spirv::validate::lower_and_validate;
use clspawn_spirv::{files, words};

use crate::output::wrong_usage;
use crate::source::{CompileOptions, choose_kernel};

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
    /// The kernel for spirv-1.2 and opencl-c; needed if the program has several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[command(flatten)]
    compile: CompileOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    /// All that `run` and the library need, on a machine without a compiler
    Bundle,
    /// SPIR-V with its device-side launches
    Spirv,
    /// One kernel with its scheduler, as SPIR-V for OpenCL 1.2
    #[value(name = "spirv-1.2")]
    Spirv12,
    /// The same as OpenCL C 1.2
    OpenclC,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let bundle = options.compile.load(&options.file)?;
    let kernels = match options.emit {
        Emit::Spirv12 | Emit::OpenclC => {
            std::slice::from_ref(choose_kernel(&bundle, options.kernel.as_deref())?)
        }
        _ if options.kernel.is_some() => {
            return Err(wrong_usage("--kernel goes only with --emit spirv-1.2 or opencl-c"));
        }
        _ => bundle.kernels(),
    };
    let lowered = lower_and_validate(bundle.spirv(), kernels)?;
    let contents = match options.emit {
        Emit::Bundle => bundle.to_bytes(),
        Emit::Spirv => words::to_bytes(bundle.spirv()),
        Emit::Spirv12 => words::to_bytes(&lowered[0].spirv()),
        Emit::OpenclC => lowered[0].opencl_c().into_bytes(),
    };
    Ok(files::write(&options.output, &contents)?)
}
