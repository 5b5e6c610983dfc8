//! `clspawn exec`.

use std::env;
use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clspawn::Path;
use clspawn_setup::Toolchain;

const EXAMPLES: &str = "Examples:
  clspawn exec -- ./their_program input.txt
  clspawn exec --verbose --path batched -- python3 their_script.py";

const LAYERS: &str = "OPENCL_LAYERS";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// Take this path, also on a driver with device enqueue of its own [default: CLSPAWN_PATH, or auto]
    #[arg(long)]
    path: Option<Path>,
    /// Fail a launch that, without compiling, takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = crate::launch::seconds)]
    timeout: Option<std::time::Duration>,
    /// The most memory that the queues of a launch may take
    #[arg(long, value_name = "BYTES")]
    queue_memory: Option<u64>,
    /// Let a launch succeed although enqueue_kernel refused some of its children
    #[arg(long)]
    allow_refused: bool,
    /// Report each launch that clspawn runs, on standard error
    #[arg(short, long)]
    verbose: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

/// Becomes the program, which so keeps its input, its signals and its exit status.
pub(crate) fn run(options: Options) -> Result<()> {
    let mut command = Command::new(&options.command[0]);
    command.args(&options.command[1..]).env(LAYERS, layers()?);
    command.envs(options.path.map(|path| ("CLSPAWN_PATH", path.name())));
    command.envs(options.timeout.map(|limit| ("CLSPAWN_TIMEOUT", limit.as_secs_f64().to_string())));
    command.envs(options.queue_memory.map(|bytes| ("CLSPAWN_QUEUE_MEMORY", bytes.to_string())));
    command.envs(options.allow_refused.then_some(("CLSPAWN_ALLOW_REFUSED", "1")));
    command.envs(options.verbose.then_some(("CLSPAWN_VERBOSE", "1")));
    if let Some(toolchain) = Toolchain::installed() {
        command.envs(toolchain.loader_environment()?);
    } else if let Some(loader) = loader_without_layers() {
        // The program may bring a loader of its own, as pyopencl's wheels do.
        eprintln!(
            "warning: the OpenCL loader {} has no layers, so a program that uses it gets no device \
             enqueue. Install ocl-icd 2.3 or later (Debian: ocl-icd-libopencl1) and put its folder \
             first in LD_LIBRARY_PATH, or run `clspawn setup` with micromamba or conda on PATH.",
            loader.display()
        );
    }
    Err(command.exec()).with_context(|| format!("cannot run {}", options.command[0].display()))
}

/// The list of layers, with ours nearest to the driver so that the others see what it adds.
fn layers() -> Result<OsString> {
    let layer = env::current_exe()?.with_file_name("clspawn-layer");
    ensure!(layer.is_file(), "{} is missing: it must stay beside this program", layer.display());
    let listed = env::var_os(LAYERS).unwrap_or_default();
    let others = env::split_paths(&listed).filter(|other| *other != layer && other != "");
    env::join_paths([layer.clone()].into_iter().chain(others))
        .with_context(|| format!("{LAYERS} cannot hold {}", layer.display()))
}

/// The loader that a program would get, if it never mentions the variable that names layers.
fn loader_without_layers() -> Option<PathBuf> {
    // SAFETY: the names are C strings, each result is checked before it is used, and the library
    // stays loaded.
    let file = unsafe {
        let library = libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_LAZY).as_mut()?;
        let function = libc::dlsym(library, c"clGetPlatformIDs".as_ptr());
        let mut place = std::mem::zeroed();
        (libc::dladdr(function, &raw mut place) != 0).then(|| CStr::from_ptr(place.dli_fname))?
    };
    let file = PathBuf::from(OsStr::from_bytes(file.to_bytes()));
    let code = std::fs::read(&file).ok()?;
    code.windows(LAYERS.len()).all(|window| window != LAYERS.as_bytes()).then_some(file)
}
