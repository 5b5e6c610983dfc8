//! Contenders run in processes of their own, since they can crash or hang.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, anyhow, bail};

/// For compiling and for working out answers, on a machine that does several such things at once.
pub const PREPARING_SECONDS: u32 = 300;

/// The `clspawn` program beside this one.
pub fn clspawn() -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name("clspawn"))
}

/// A command that is killed after `seconds`.
pub fn with_deadline(program: impl AsRef<OsStr>, seconds: u32) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--foreground", "--kill-after=2"]).arg(seconds.to_string()).arg(program);
    command
}

/// The command's output, or what it said about its failure.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| cannot_run(command))?;
    let said = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
        Some(124 | 137) => bail!("no result by the deadline"),
        Some(_) if !said.trim().is_empty() => bail!("{}", said.trim()),
        _ => bail!("crashed ({})", output.status),
    }
}

fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}

/// A process that prints `ready`, waits for a line of input, and then prints a line per result.
pub struct Waiting {
    child: Child,
    lines: Receiver<String>,
    complaints: File,
}

impl Waiting {
    /// Returns when the process is ready.
    pub fn start(command: &mut Command) -> Result<Self> {
        let complaints = tempfile::tempfile()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(complaints.try_clone()?);
        let mut child = command.spawn().with_context(|| cannot_run(command))?;
        let output = BufReader::new(child.stdout.take().context("the process has no output")?);
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut waiting = Self { child, lines, complaints };
        while waiting.line(PREPARING_SECONDS)? != "ready" {}
        Ok(waiting)
    }

    /// Lets a process that could be started go on. It has `seconds` for each of `count` lines.
    pub fn results(started: Result<Self>, count: usize, seconds: u32) -> Vec<Result<String>> {
        let mut lines = Vec::new();
        let ended = started.and_then(|mut waiting| {
            // If it has died, reading says how.
            waiting.child.stdin.take().map(|mut input| writeln!(input));
            (0..count).try_for_each(|_| waiting.line(seconds).map(|line| lines.push(Ok(line))))
        });
        if let Err(error) = ended {
            lines.push(Err(error));
            lines.resize_with(count, || Err(anyhow!("not run, after the failure before it")));
        }
        lines
    }

    fn line(&mut self, seconds: u32) -> Result<String> {
        match self.lines.recv_timeout(Duration::from_secs(seconds.into())) {
            Ok(line) => Ok(line),
            Err(RecvTimeoutError::Timeout) => bail!("no result in {seconds} s"),
            Err(RecvTimeoutError::Disconnected) => {
                let status = self.child.wait()?;
                self.complaints.rewind()?;
                let said = io::read_to_string(&self.complaints).unwrap_or_default();
                bail!("{}", format!("{} ({status})", said.trim()).trim_start())
            }
        }
    }
}

impl Drop for Waiting {
    /// Nothing may be left on the device when the next contender is timed.
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn results(script: &str) -> Vec<String> {
        let waiting = Waiting::start(Command::new("sh").args(["-c", script]));
        let lines = Waiting::results(waiting, 3, 1).into_iter();
        lines.map(|line| line.unwrap_or_else(|error| error.to_string())).collect()
    }

    #[test]
    fn a_failure_keeps_the_results_before_it() {
        let lines = results("echo ready; read go; echo 1; echo broken >&2; exit 3");
        assert_eq!(lines, ["1", "broken (exit status: 3)", "not run, after the failure before it"]);
        assert_eq!(results("echo ready; read go; exec sleep 60")[0], "no result in 1 s");
    }
}
