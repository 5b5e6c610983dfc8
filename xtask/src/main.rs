//! Sets up, builds, tests and packs clspawn.

mod dist;
mod install;
mod test;
mod workspace;

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::Parser;
use clspawn_setup::{Environment, Runtime, Toolchain};

use workspace::Workspace;

/// Sets up, builds, tests and packs clspawn. Every task first installs what is missing.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the compiler tools and the CPU runtimes
    Setup {
        /// Also install what only the tests use
        #[arg(long)]
        tests: bool,
    },
    /// Compile and validate all kernels, and build target/release/clspawn
    Build,
    /// Build, then run the workloads on every device and path
    #[command(disable_help_flag = true)]
    Compare {
        /// Passed to `clspawn compare`
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Lint, check the prebuilt kernels, and run all tests on every runtime
    Test,
    /// Check only what `cargo install` and `cargo package` give a user, and the examples
    TestInstall,
    /// Build, then time the workloads beside their CUDA and native peers
    #[command(disable_help_flag = true)]
    Bench {
        /// Passed to `clspawn-bench`
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Check random launch programs against a model, on every runtime and path
    #[command(disable_help_flag = true)]
    Fuzz {
        /// Passed to `clspawn-suite`, after `--fuzz 1000`
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Recompile the scheduler and the workloads into kernels-spirv/prebuilt
    Prebuilt {
        /// Only these: `runtime`, or a workload's name
        names: Vec<String>,
    },
    /// Pack the programs into dist/, for a machine with no Rust and no clang
    Dist,
    /// Run a command with the toolchain and the OpenCL runtimes
    Exec {
        /// Show the command these runtimes only
        #[arg(long, value_delimiter = ',')]
        runtime: Vec<Runtime>,
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(task: Task) -> Result<()> {
    let toolchain = Toolchain::ensure()?;
    if matches!(task, Task::Setup { tests: true }) {
        toolchain.ensure_test_tools()?;
    }
    let workspace = Workspace::open(toolchain)?;
    let toolchain = &workspace.toolchain;
    let build_and_exec = |packages: &[&str], program, first: &[&str], rest: Vec<OsString>| {
        workspace.build(packages)?;
        let arguments: Vec<_> = first.iter().map(OsString::from).chain(rest).collect();
        exec(workspace.program(program).as_ref(), &arguments, toolchain.environment()?)
    };
    match task {
        Task::Setup { .. } => {
            eprintln!(
                "The toolchain is ready. `cargo xtask exec -- COMMAND` runs a command with it."
            );
            Ok(())
        }
        Task::Build => workspace.build(&["clspawn-cli"]),
        Task::Compare { arguments } => {
            build_and_exec(&["clspawn-cli"], "clspawn", &["compare"], arguments)
        }
        Task::Test => test::run(&workspace),
        Task::TestInstall => {
            install::check(&workspace, toolchain.ensure_test_tools()?.python.as_deref())
        }
        Task::Bench { arguments } => {
            build_and_exec(&["clspawn-cli", "clspawn-bench"], "clspawn-bench", &[], arguments)
        }
        Task::Fuzz { arguments } => {
            build_and_exec(&["clspawn-tests"], "clspawn-suite", &["--fuzz", "1000"], arguments)
        }
        Task::Prebuilt { names } => Ok(workspace.prebuilt("write").args(names).run()?),
        Task::Dist => dist::run(&workspace),
        Task::Exec { runtime, command } => {
            let environment = match runtime.as_slice() {
                [] => toolchain.environment()?,
                chosen => toolchain.environment_with(chosen)?,
            };
            exec(&command[0], &command[1..], environment)
        }
    }
}

/// Becomes `program`, which so keeps the user's folder, input, signals and its own exit status.
fn exec(program: &OsStr, arguments: &[OsString], environment: Environment) -> Result<()> {
    let error = Command::new(program).args(arguments).envs(environment).exec();
    Err(error).with_context(|| format!("cannot run {}", program.display()))
}
