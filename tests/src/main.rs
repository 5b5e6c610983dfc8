//! The suite as a program, and as the test that Cargo runs.

use std::process::ExitCode;

fn main() -> ExitCode {
    clspawn_tests::main().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
