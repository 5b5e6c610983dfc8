//! The `clspawn` program.

mod array;
mod build;
mod compare;
mod devices;
mod launch;
mod npy;
mod npz;
mod number;
mod output;
mod role;
mod run;
mod source;
mod value;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Runs OpenCL C 2.0 kernels that launch kernels on any OpenCL 1.2 device.
#[derive(Parser)]
#[command(name = "clspawn", version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_STATUS: &str = "Exit status: 0 done, 1 failed, 2 wrong usage.";

#[derive(Subcommand)]
enum Command {
    /// List the devices, and the paths that each can take
    Devices(devices::Options),
    /// Compile and validate a program
    Build(build::Options),
    /// Run one kernel and all that it launches
    Run(Box<run::Options>),
    /// Run workloads, or your own kernel, on every device and path, checked and timed
    Compare(Box<compare::Options>),
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Devices(options) => devices::run(options),
        Command::Build(options) => build::run(options),
        Command::Run(options) => run::run(*options),
        Command::Compare(options) => compare::run(*options),
    };
    result.map_or_else(|error| output::fail(&error), |()| ExitCode::SUCCESS)
}
