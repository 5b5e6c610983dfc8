//! What the program prints, and the status that it exits with.

use std::fmt::{self, Display};
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};

/// A command line that asks for something impossible.
#[derive(Debug)]
struct WrongUsage(String);

impl Display for WrongUsage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for WrongUsage {}

/// An error that ends the program with status 2.
pub(crate) fn wrong_usage(message: impl Display) -> anyhow::Error {
    WrongUsage(message.to_string()).into()
}

/// Prints `error`, and gives the exit status for it.
pub(crate) fn fail(error: &anyhow::Error) -> ExitCode {
    use clspawn::Error::{Environment, Size};
    eprintln!("error: {error:#}");
    let is_usage = error.is::<WrongUsage>()
        || matches!(error.downcast_ref(), Some(Size(_) | Environment { .. }));
    ExitCode::from(if is_usage { 2 } else { 1 })
}

/// Prints a line. A reader that has seen enough, such as `head`, is no error.
pub(crate) fn line(text: impl Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}
