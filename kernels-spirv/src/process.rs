//! Runs an outside tool under limits, since a few lines of source can ask it for any amount of work.

use std::io::{self, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use crate::files::start_of;
use crate::limits::{MIB, TOOL_MEMORY, TOOL_SECONDS};

/// More diagnostics than this help nobody.
const DIAGNOSTIC_BYTES: u64 = 64 << 10;
/// How LLVM's programs begin the backtrace of a crash.
const CRASH_REPORT: &str = "PLEASE submit a bug report to http";
/// What LLVM and the C++ library say before they abort.
const OUT_OF_MEMORY: [&str; 2] = ["LLVM ERROR: out of memory", "std::bad_alloc"];

/// How a tool ended.
#[derive(Debug)]
pub enum Ended {
    Done {
        output: Vec<u8>,
        warnings: String,
    },
    /// It refused its input with these diagnostics.
    Refused(String),
    /// It crashed or ran into a limit, as this says.
    Stopped(String),
    TooMuchOutput,
}

/// Runs `command`, which may print up to `most_output` bytes.
pub fn run(command: &mut Command, most_output: u64) -> io::Result<Ended> {
    run_for(command, most_output, TOOL_SECONDS)
}

fn run_for(command: &mut Command, most_output: u64, seconds: u64) -> io::Result<Ended> {
    let (mut errors, start) = (tempfile::tempfile()?, Instant::now());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(errors.try_clone()?);
    let mut child = command.spawn()?;
    let memory = restrict(child.id(), seconds);
    let output = child.stdout.as_mut().map_or(Ok(Vec::new()), |out| start_of(out, most_output + 1));
    let is_whole = output.as_ref().is_ok_and(|output| output.len() as u64 <= most_output);
    if !is_whole {
        child.kill()?;
    }
    let (status, output) = (child.wait()?, output?);
    errors.rewind()?;
    let said = String::from_utf8_lossy(&start_of(errors, DIAGNOSTIC_BYTES)?).trim_end().to_owned();
    Ok(match status.code() {
        _ if !is_whole => Ended::TooMuchOutput,
        Some(0) => Ended::Done { output, warnings: said },
        Some(_) if !said.is_empty() && crash_report(&said).is_none() => Ended::Refused(said),
        _ if OUT_OF_MEMORY.iter().any(|sign| said.contains(sign)) => Ended::Stopped(format!(
            "it needs more than its limit of {} MiB of memory",
            memory / MIB
        )),
        _ if start.elapsed().as_secs_f64() > 0.9 * seconds as f64 => {
            Ended::Stopped(format!("it needs more than its limit of {seconds} s of processor time"))
        }
        _ => Ended::Stopped(crash(&said, status)),
    })
}

fn crash_report(said: &str) -> Option<usize> {
    let mut reports = said.match_indices(CRASH_REPORT).map(|(start, _)| start);
    // Further along a line, it is a quotation from the source.
    reports.find(|&start| start == 0 || said[..start].ends_with('\n'))
}

fn crash(said: &str, status: ExitStatus) -> String {
    let before = &said[..crash_report(said).unwrap_or(said.len())];
    let what =
        format!("it crashed on something in this file, which is a fault of its own ({status})");
    format!("{}\n{what}", before.trim_end()).trim_start().to_owned()
}

/// Lowers a child's limits, and returns that on its memory.
///
/// To set them before the child starts would take a `fork`, which can fail or deadlock in a large
/// program with threads. A child that has ended already needs none.
#[cfg(target_os = "linux")]
fn restrict(child: u32, seconds: u64) -> u64 {
    let lower = |resource, most: u64| {
        let (child, mut old) =
            (child as libc::pid_t, libc::rlimit64 { rlim_cur: most, rlim_max: most });
        // SAFETY: the pointers are null or point to a limit.
        unsafe { libc::prlimit64(child, resource, std::ptr::null(), &mut old) };
        let most = most.min(old.rlim_cur);
        let new = libc::rlimit64 { rlim_cur: most, rlim_max: most };
        // SAFETY: as above.
        unsafe { libc::prlimit64(child, resource, &new, std::ptr::null_mut()) };
        most
    };
    lower(libc::RLIMIT_CPU, seconds);
    lower(libc::RLIMIT_CORE, 0);
    lower(libc::RLIMIT_FSIZE, TOOL_MEMORY);
    lower(libc::RLIMIT_AS, TOOL_MEMORY)
}

#[cfg(not(target_os = "linux"))]
fn restrict(_: u32, _: u64) -> u64 {
    TOOL_MEMORY
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    fn shell(script: &str) -> String {
        format!("{:?}", run_for(Command::new("sh").args(["-c", script]), 100, 1).unwrap())
    }

    #[test]
    fn a_tool_has_limits_on_its_memory_time_and_output() {
        let report = "while [ $(ulimit -v) = unlimited ]; do :; done; ulimit -v >&2; exit 1";
        assert_eq!(shell(report), format!("Refused(\"{}\")", TOOL_MEMORY >> 10));
        assert!(shell("while :; do :; done").contains("limit of 1 s of processor time"));
        assert_eq!(shell("exec yes"), "TooMuchOutput");
    }
}
