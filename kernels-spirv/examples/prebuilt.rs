//! Compiles the scheduler and the workloads into `prebuilt/`. `cargo xtask` runs this.
//!
//! The arguments are `write`, `check` or `validate`, then the names to handle, if not all.

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, thread};

use anyhow::{Result, anyhow, bail, ensure};
use clspawn_cl_sources::{layout, workloads};
use clspawn_spirv::{Bundle, Compiled, Compiler, files, words};

const RUNTIME: &str = "runtime";
/// The programs of `clspawn compare`'s scenarios.
const SCENARIOS: [&str; 3] = ["cg", "sets", "group"];

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let Some((mode, chosen)) = arguments.split_first() else {
        bail!("expected write, check or validate");
    };
    let mut names = workloads::ALL.map(|workload| workload.name).to_vec();
    names.extend(SCENARIOS.into_iter().chain([RUNTIME]));
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        bail!("`{unknown}` is none of {}", names.join(", "));
    }
    names.retain(|name| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name));

    thread::scope(|scope| {
        let threads: Vec<_> =
            names.iter().map(|name| scope.spawn(|| refresh(name, mode))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().map_err(|_| anyhow!("panicked"))?)
    })
}

fn refresh(name: &str, mode: &str) -> Result<()> {
    let (file, bytes) = if name == RUNTIME {
        let compiler = Compiler::new().header("layout.h", layout::header());
        let compiled = compile(compiler, Path::new("cl-sources/runtime"), name)?;
        (format!("{name}.spv"), words::to_bytes(&compiled.spirv))
    } else {
        let compiled = compile(Compiler::new(), Path::new("cl-sources/workloads"), name)?;
        (format!("{name}.clspawn"), Bundle::from_compiled(compiled)?.to_bytes())
    };
    let file = Path::new("kernels-spirv/prebuilt").join(file);
    // A file that is already right is left alone, or cargo would rebuild all that embeds it.
    let is_fresh = fs::read(&file).is_ok_and(|old| old == bytes);
    match mode {
        "write" if !is_fresh => {
            files::write(&file, &bytes)?;
            eprintln!("Updated {}", file.display());
        }
        "check" => ensure!(is_fresh, "{} is stale: run `cargo xtask prebuilt`", file.display()),
        "write" | "validate" => {}
        _ => bail!("`{mode}` is not write, check or validate"),
    }
    Ok(())
}

/// Compiles `name.cl` from texts, not paths, so that the result is the same in every checkout.
fn compile(mut compiler: Compiler, folder: &Path, name: &str) -> Result<Compiled> {
    let main = format!("{name}.cl");
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let file = entry.file_name().to_string_lossy().into_owned();
        if file != main && (file.ends_with(".h") || file.ends_with(".cl")) {
            compiler = compiler.header(file, fs::read_to_string(entry.path())?);
        }
    }
    let compiled = compiler.compile_text(&main, &fs::read_to_string(folder.join(&main))?)?;
    eprint!("{}", compiled.warnings);
    Ok(compiled)
}
