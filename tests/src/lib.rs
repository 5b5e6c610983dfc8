//! One suite for every runtime and path. `docs/testing.md` describes it.

mod case;
mod foreign;
mod generator;
mod options;
mod program;
mod stress;
mod target;
mod trials;
mod verdict;
mod worker;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Result, ensure};
use clap::Parser;
use libtest_mimic::Trial;

use options::Options;
use program::Program;
use trials::Suite;

/// How many generated programs run beside the corpus.
const QUICK_BATCH: u64 = 10;

/// Does what the command line asks.
pub fn main() -> Result<ExitCode> {
    let options = Options::parse();
    if options.worker {
        return worker::serve().map(|()| ExitCode::SUCCESS);
    }
    let scratch = tempfile::tempdir()?;
    let programs = match (&options.from, &options.pack) {
        (Some(packed), _) => Program::packed_in(packed)?,
        (_, Some(folder)) => return pack(&options, scratch.path(), folder),
        _ => sources(&options, scratch.path())?,
    };
    run(&options, programs)
}

fn sources(options: &Options, scratch: &Path) -> Result<Vec<Program>> {
    let seeds = options.seed..options.seed + options.fuzz.unwrap_or(QUICK_BATCH);
    Program::write_generated(scratch, &generator::generate(seeds, &options.without))?;
    let mut programs = Program::all_in(scratch, scratch)?;
    if options.fuzz.is_none() {
        let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
        programs.extend(Program::all_in(&corpus, scratch)?);
    }
    Ok(programs)
}

fn run(options: &Options, programs: Vec<Program>) -> Result<ExitCode> {
    let suite = Arc::new(Suite {
        patience: Duration::from_secs(options.patience),
        deadline: options.deadline.map(|seconds| Instant::now() + Duration::from_secs(seconds)),
        foreign_everywhere: options.foreign_everywhere,
        spread: options.spread,
        packed: options.from.is_some(),
        run_only: options.run_only,
        stress: options.stress,
        strain: Default::default(),
        idle_workers: Default::default(),
        generated_passed: Default::default(),
    });
    let targets = target::select(options.device.as_deref(), &options.path)?;
    let conclusion = libtest_mimic::run(&options.test, suite.trials(programs, &targets));
    suite.idle_workers.lock().unwrap().clear();
    for (target, count) in suite.generated_passed.lock().unwrap().iter() {
        println!("{target}: {count} generated programs gave the model's answer");
    }
    let strains = suite.strain.lock().unwrap();
    strains.iter().for_each(|(target, strain)| println!("{target}: {strain}"));
    ensure!(!suite.is_past_deadline(), "stopped at the deadline");
    let is_whole_corpus = options.test.filter.is_none() && options.fuzz.is_none();
    if is_whole_corpus && !suite.packed && options.stress != Some(0) && !conclusion.has_failed() {
        strains.iter().try_for_each(|(target, strain)| strain.require_plenty(target))?;
    }
    let ran = conclusion.num_passed + conclusion.num_failed;
    // Cargo hands one filter to every test program, so a filter alone may match nothing.
    let unmatched = conclusion.num_ignored == 0 && conclusion.num_filtered_out > 0;
    ensure!(ran > 0 || unmatched || options.test.list, "no test ran");
    Ok(conclusion.exit_code())
}

/// Compiles in parallel by treating each program as a test, which the filter can so select.
fn pack(options: &Options, scratch: &Path, folder: &Path) -> Result<ExitCode> {
    let mut programs = sources(options, scratch)?;
    programs.retain(|Program { case, .. }| case.expected.compile_error.is_none());
    programs.retain(|program| program.case.exclusion(&program.tags(&[])).is_none());
    let trial = |program: Program| {
        let folder = folder.to_owned();
        Trial::test(program.name.clone(), move || Ok(program.pack(&folder)?))
    };
    let conclusion = libtest_mimic::run(&options.test, programs.into_iter().map(trial).collect());
    fs::create_dir_all(folder)?;
    fs::copy(env::current_exe()?, folder.join("clspawn-suite"))?;
    Ok(conclusion.exit_code())
}
