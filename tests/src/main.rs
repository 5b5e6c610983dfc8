//! The suite as a program, and as the test that Cargo runs.

fn main() -> anyhow::Result<std::process::ExitCode> {
    clspawn_tests::main()
}
