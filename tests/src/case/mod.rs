//! What a corpus file says about itself in its `//!` lines.

mod arguments;
mod numbers;

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

pub use arguments::{Argument, Value};
pub use numbers::Numbers;

/// The words of the `checks` buffer that `check.h` uses.
const CHECK_WORDS: usize = 8;

#[derive(Clone, Default)]
pub struct Case {
    pub build: Build,
    pub input: Input,
    pub expected: Expected,
    /// Whether it is also compiled by other producers of SPIR-V.
    pub foreign: bool,
    exclusions: Vec<Rule>,
    driver_faults: Vec<Rule>,
}

#[derive(Clone, Default)]
pub struct Build {
    pub standard: Option<String>,
    pub defines: Vec<String>,
    pub include_dirs: Vec<String>,
}

/// How to run the kernel called `root`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Input {
    pub arguments: Vec<Argument>,
    pub global: Option<Vec<usize>>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
    /// Present if the program has state, so that each test must load it anew.
    pub runs: Option<u32>,
    pub timeout: Option<Duration>,
    pub queue_limit: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Expected {
    /// How each named buffer starts after the run.
    pub buffers: Vec<(String, Numbers)>,
    pub checks: Option<u64>,
    pub launches: Option<u64>,
    /// In any order.
    pub printed: Vec<String>,
    pub run_error: Option<String>,
    /// A line number, and words of the message.
    pub compile_error: Option<(usize, String)>,
}

/// Text that applies to the tests that have all of the tags: a runtime, a path or a producer.
#[derive(Clone)]
struct Rule {
    tags: Vec<String>,
    text: String,
}

impl Case {
    pub fn parse(text: &str) -> Result<Self> {
        let mut case = Self::default();
        for (line, number) in text.lines().zip(1..) {
            let Some((_, directive)) = line.split_once("//! ") else { continue };
            let (key, value) = directive.split_once(' ').unwrap_or((directive, ""));
            case.apply(key, value.trim(), number).with_context(|| format!("line {number}"))?;
        }
        let Expected { buffers, checks, printed, run_error, compile_error, .. } = &case.expected;
        ensure!(
            !(buffers.is_empty() && printed.is_empty())
                || checks.is_some()
                || run_error.is_some()
                || compile_error.is_some(),
            "the file expects nothing"
        );
        Ok(case)
    }

    /// Why the test with these tags is not run.
    pub fn exclusion(&self, tags: &[&str]) -> Option<&str> {
        Rule::find(&self.exclusions, tags)
    }

    /// Words of the failure that a driver's fault causes in the test with these tags.
    pub fn driver_fault(&self, tags: &[&str]) -> Option<&str> {
        Rule::find(&self.driver_faults, tags)
    }

    fn apply(&mut self, key: &str, value: &str, line: usize) -> Result<()> {
        let Self { build, input, expected, .. } = self;
        let sizes = || value.split_whitespace().map(str::parse).collect::<Result<_, _>>();
        match key {
            "std" => build.standard = Some(value.into()),
            "define" => build.defines.push(value.into()),
            "include" => build.include_dirs.push(value.into()),
            "foreign" => self.foreign = true,
            "arg" => input.arguments.push(value.parse()?),
            "global" => input.global = Some(sizes()?),
            "local" => input.local = Some(sizes()?),
            "offset" => input.offset = Some(sizes()?),
            "runs" => input.runs = Some(value.parse()?),
            "timeout" => input.timeout = Some(Duration::from_secs(value.parse()?)),
            "queue-limit" => input.queue_limit = Some(value.parse()?),
            "expect" => self.expect(value)?,
            "checks" => {
                expected.checks = Some(numbers::count(value)?);
                input.arguments.insert(0, format!("checks = uint[{CHECK_WORDS}]").parse()?);
            }
            "launches" => expected.launches = Some(numbers::count(value)?),
            "prints" => expected.printed.push(value.into()),
            "run-error" => expected.run_error = Some(value.into()),
            "compile-error" => expected.compile_error = Some((line, value.into())),
            "exclude" => self.exclusions.push(Rule::parse(value)?),
            "driver-fault" => self.driver_faults.push(Rule::parse(value)?),
            _ => bail!("`{key}` is not a directive"),
        }
        Ok(())
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        let (name, values) = text.split_once(" = ").context("expected NAME = VALUES")?;
        let argument = self.input.arguments.iter().find(|argument| argument.name == name);
        let contents = argument.and_then(|argument| argument.value.contents());
        let contents = contents.with_context(|| format!("no buffer so far is called `{name}`"))?;
        let numbers = Numbers::parse(contents.scalar, values)?;
        match self.expected.buffers.iter_mut().find(|(earlier, _)| earlier == name) {
            Some((_, earlier)) => earlier.bytes.extend(numbers.bytes),
            None => self.expected.buffers.push((name.into(), numbers)),
        }
        Ok(())
    }
}

impl Rule {
    fn parse(text: &str) -> Result<Self> {
        let (tags, text) = text.split_once(": ").context("expected TAG/TAG: TEXT")?;
        Ok(Self { tags: tags.split('/').map(Into::into).collect(), text: text.into() })
    }

    fn find<'a>(rules: &'a [Self], tags: &[&str]) -> Option<&'a str> {
        let applies = |rule: &&Self| rule.tags.iter().all(|tag| tags.contains(&tag.as_str()));
        rules.iter().find(applies).map(|rule| rule.text.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_cannot_fail_is_refused() {
        assert!(Case::parse("//! global 4\nkernel void root() {}").is_err());
        assert!(Case::parse("//! checks 1\n//! expcet out = 1").is_err());
        assert!(Case::parse("//! expect out = 1").is_err());
    }

    #[test]
    fn a_rule_needs_all_of_its_tags() {
        let case = Case::parse("//! checks 1\n//! exclude intel/native: crashes").unwrap();
        assert_eq!(case.exclusion(&["intel", "native"]), Some("crashes"));
        assert_eq!(case.exclusion(&["intel", "batched"]), None);
    }
}
