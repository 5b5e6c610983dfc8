//! The `clspawn` program.

mod array;
mod build;
mod compare;
mod devices;
mod exec;
mod interrupt;
mod launch;
mod npy;
mod npz;
mod number;
mod output;
mod progress;
mod role;
mod run;
mod setup;
mod soak;
mod source;
mod value;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Runs OpenCL C 2.0 kernels that launch kernels on any OpenCL 1.2 device.
#[derive(Parser)]
#[command(name = "clspawn", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "Examples:
  clspawn setup
  clspawn compare
  clspawn run tree.cl --global 1 --arg count=zeros:1 --arg depth=18 --print count
  clspawn exec -- ./their_program

Exit status: 0 done, 1 failed, 2 wrong usage.";

const COMPLETIONS_EXAMPLES: &str = "Examples:
  source <(clspawn completions bash)
  clspawn completions fish > ~/.config/fish/completions/clspawn.fish";

#[derive(Subcommand)]
enum Command {
    /// Install the compiler tools and the CPU runtimes
    Setup(setup::Options),
    /// List the devices, and the paths that each can take
    #[command(after_help = "Example:\n  clspawn devices --measure")]
    Devices(devices::Options),
    /// Compile and validate a program
    Build(build::Options),
    /// Run one kernel and all that it launches
    Run(Box<run::Options>),
    /// Run workloads, or your own kernel, on every device and path, checked and timed
    Compare(Box<compare::Options>),
    /// Run mixed workloads with varied queues for a long time, and check every result
    Soak(soak::Options),
    /// Run an unmodified OpenCL program, with device enqueue on drivers that lack it
    Exec(exec::Options),
    /// Print a script that completes commands and options in a shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    run(Cli::parse().command).map_or_else(|error| output::fail(&error), |()| ExitCode::SUCCESS)
}

fn run(command: Command) -> anyhow::Result<()> {
    if !matches!(command, Command::Setup(_) | Command::Build(_) | Command::Completions { .. }) {
        setup::use_installed_runtimes()?;
    }
    match command {
        Command::Setup(options) => setup::run(options),
        Command::Devices(options) => devices::run(options),
        Command::Build(options) => build::run(options),
        Command::Run(options) => run::run(*options),
        Command::Compare(options) => compare::run(*options),
        Command::Soak(options) => soak::run(options),
        Command::Exec(options) => exec::run(options),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "clspawn", &mut script);
            output::line(String::from_utf8_lossy(&script).trim_end())
        }
    }
}
