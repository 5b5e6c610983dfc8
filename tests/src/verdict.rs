//! Compares what happened with what a corpus file expects.

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::case::{Expected, Numbers};
use crate::worker::Outcome;

/// The `checks` buffer of `check.h`.
#[derive(Clone, Copy, bytemuck::AnyBitPattern)]
#[repr(C)]
struct Assertions {
    run: u32,
    failed: u32,
    failed_line: u32,
    always_zero: u32,
    actual: i64,
    expected: i64,
}

/// `printed` is everything that the kernel and the driver wrote, and so Oclgrind's findings too.
pub fn judge(expected: &Expected, outcome: &Outcome, printed: &[String]) -> Result<()> {
    match (&expected.run_error, &outcome.error) {
        (None, Some(error)) => bail!("{error}"),
        (Some(words), None) => bail!("the run succeeded, but should fail with `{words}`"),
        (Some(words), Some(error)) if !error.contains(words) => {
            bail!("the error should say `{words}`: {error}")
        }
        _ => {}
    }
    let buffer = |name: &str| {
        outcome.buffers.get(name).with_context(|| format!("`{name}` was not read back"))
    };
    if let Some(count) = expected.checks {
        judge_assertions(count, bytemuck::pod_read_unaligned(buffer("checks")?))?;
    }
    for (name, numbers) in &expected.buffers {
        judge_buffer(name, numbers, buffer(name)?)?;
    }
    if let Some(count) = expected.launches {
        ensure!(outcome.launches == count, "{} launches, expected {count}", outcome.launches);
    }
    let mut lines = [printed.to_vec(), expected.printed.clone()];
    lines.iter_mut().for_each(|lines| lines.sort());
    ensure!(lines[0] == lines[1], "the output is not as expected:\n{}", printed.join("\n"));
    Ok(())
}

fn judge_assertions(count: u64, assertions: Assertions) -> Result<()> {
    let Assertions { run, failed, failed_line, actual, expected, .. } = assertions;
    ensure!(
        failed == 0,
        "line {failed_line}: got {actual}, expected {expected} ({failed} of {run} checks failed)"
    );
    ensure!(u64::from(run) == count, "{run} checks ran, expected {count}");
    Ok(())
}

fn judge_buffer(name: &str, expected: &Numbers, actual: &[u8]) -> Result<()> {
    ensure!(actual.len() >= expected.bytes.len(), "`{name}` is shorter than its expected values");
    let pairs = actual.chunks(expected.scalar.size()).zip(expected.elements()).enumerate();
    let mut wrong = pairs.filter(|(_, (actual, expected))| actual != expected);
    let Some((index, (got, wanted))) = wrong.next() else { return Ok(()) };
    let (got, wanted) = (expected.show(got), expected.show(wanted));
    bail!("{name}[{index}] is {got}, expected {wanted} ({} wrong in all)", wrong.count() + 1)
}

/// A compile error must name the file, the line and the construct.
pub fn judge_refusal(file: &str, (line, words): &(usize, String), got: Result<()>) -> Result<()> {
    let message = format!("{:#}", got.err().context("the program should not compile")?);
    let place = format!("{file}.cl:{line}:");
    let explanation = message.split_once(&place).map(|(_, explanation)| explanation);
    ensure!(
        explanation.is_some_and(|explanation| explanation.contains(words)),
        "the error should say `{place}`, then `{words}`: {message}"
    );
    Ok(())
}

/// Turns the failure that a driver is known to cause into a pass, and a pass into a failure.
pub fn allow_fault(fault: Option<&str>, result: Result<()>) -> Result<()> {
    match (fault, result) {
        (Some(words), Ok(())) => Err(anyhow!("passed, but the driver fault `{words}` is expected")),
        (Some(words), Err(error)) if format!("{error:#}").contains(words) => Ok(()),
        (_, result) => result,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::Case;

    fn complaint(change: impl FnOnce(&mut Outcome, &mut Vec<String>)) -> Option<String> {
        let text = "//! arg out = uchar[2]\n//! expect out = 1 2\n//! checks 1\n//! launches 3";
        let checks = bytemuck::cast_slice(&[1u32, 0, 0, 0, 0, 0, 0, 0]).to_vec();
        let buffers = [("out".into(), vec![1, 2]), ("checks".into(), checks)].into();
        let (mut outcome, mut printed) =
            (Outcome { launches: 3, buffers, ..Outcome::default() }, vec![]);
        change(&mut outcome, &mut printed);
        judge(&Case::parse(text).unwrap().expected, &outcome, &printed).err().map(|e| e.to_string())
    }

    #[test]
    fn every_kind_of_difference_fails() {
        let poke = |name: &str, index: usize| {
            complaint(|outcome, _| outcome.buffers.get_mut(name).unwrap()[index] = 9).unwrap()
        };
        assert_eq!(complaint(|_, _| {}), None);
        assert_eq!(poke("out", 1), "out[1] is 9, expected 2 (1 wrong in all)");
        assert_eq!(poke("checks", 0), "9 checks ran, expected 1");
        assert!(poke("checks", 4).contains("9 of 1 checks failed"));
        assert!(complaint(|outcome, _| outcome.launches = 4).is_some());
        assert!(complaint(|outcome, _| outcome.error = Some("lost".into())).is_some());
        assert!(complaint(|_, printed| printed.push("Read-write data race".into())).is_some());
    }

    #[test]
    fn only_the_named_driver_fault_passes() {
        assert!(allow_fault(Some("lost"), Err(anyhow!("a launch was lost"))).is_ok());
        assert!(allow_fault(Some("lost"), Err(anyhow!("a crash"))).is_err());
        assert!(allow_fault(Some("lost"), Ok(())).is_err());
    }
}
