//! `clspawn build`.

use std::path::PathBuf;

use anyhow::Result;
use clspawn::signature::{Parameter, Signature};
use clspawn_spirv::validate::lower_and_validate;
use clspawn_spirv::{files, words};
use serde_json::json;

use crate::output::{self, wrong_usage};
use crate::progress::Meter;
use crate::source::{CompileOptions, choose_kernel};

const EXAMPLES: &str = "Examples:
  clspawn build tree.cl -D FANOUT=2 -o tree.clspawn
  clspawn build tree.cl --kernel grow --emit opencl-c -o /dev/stdout";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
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
    /// Print one JSON object that describes OUT
    #[arg(long)]
    json: bool,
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
    let meter = Meter::new("checking the kernels");
    let lowered = lower_and_validate(bundle.spirv(), kernels)?;
    drop(meter);
    let contents = match options.emit {
        Emit::Bundle => bundle.to_bytes(),
        Emit::Spirv => words::to_bytes(bundle.spirv()),
        Emit::Spirv12 => words::to_bytes(&lowered[0].spirv()),
        Emit::OpenclC => lowered[0].opencl_c().into_bytes(),
    };
    files::write(&options.output, &contents)?;
    if !options.json {
        return Ok(());
    }
    let describe = |kernel: &Signature| {
        let parameter =
            |each: &Parameter| json!({"name": each.name, "declaration": each.to_string()});
        json!({"name": kernel.name, "parameters": Vec::from_iter(kernel.parameters.iter().map(parameter))})
    };
    output::line(json!({
        "output": options.output.to_string_lossy(),
        "bytes": contents.len(),
        "kernels": Vec::from_iter(kernels.iter().map(describe)),
    }))
}
