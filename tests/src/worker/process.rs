//! The suite's side of a worker process.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Instant;
use std::{env, thread};

use anyhow::{Context, Result, bail};

use super::{Job, Outcome, REPLY_MARK};

/// A running worker, which is ended when dropped.
pub struct Worker {
    child: Child,
    /// Its standard output and standard error, in order.
    lines: Receiver<String>,
}

impl Worker {
    pub fn start() -> Result<Self> {
        let (reader, writer) = io::pipe()?;
        let child = Command::new(env::current_exe()?)
            .arg("--worker")
            .env("OCLGRIND_DATA_RACES", "1")
            .env("OCLGRIND_MAX_ERRORS", "5")
            .env_remove("OCLGRIND_LOG")
            .stdin(Stdio::piped())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Ok(Self { child, lines })
    }

    /// The job's outcome, and the lines that were printed while it ran.
    pub fn run(&mut self, job: &Job, deadline: Instant) -> Result<(Outcome, Vec<String>)> {
        let input = self.child.stdin.as_mut().context("the worker has no input")?;
        input.write_all((serde_json::to_string(job)? + "\n").as_bytes())?;
        let mut printed = Vec::new();
        loop {
            match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(line) => match line.strip_prefix(REPLY_MARK) {
                    Some(reply) => return Ok((serde_json::from_str(reply)?, printed)),
                    None if line.is_empty() => {}
                    None => printed.push(line),
                },
                Err(RecvTimeoutError::Timeout) => {
                    bail!("no result in time\n{}", printed.join("\n"))
                }
                Err(RecvTimeoutError::Disconnected) => {
                    bail!("crashed ({})\n{}", self.child.wait()?, printed.join("\n"))
                }
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Both fail only if it has already ended.
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
