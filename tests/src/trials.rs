//! Turns programs and targets into tests.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use libtest_mimic::{Completion, Trial};

use crate::program::Program;
use crate::stress::{Strain, Stress};
use crate::target::{Target, in_ci};
use crate::verdict::{allow_fault, judge, judge_refusal};
use crate::worker::{Job, Outcome, Worker};

/// What all tests share.
pub struct Suite {
    /// How long one run may take before it counts as a hang.
    pub patience: Duration,
    /// When the whole suite must stop.
    pub deadline: Option<Instant>,
    /// Whether foreign SPIR-V runs on every runtime, rather than on its producer's home.
    pub foreign_everywhere: bool,
    /// Whether each generated module runs on one target in turn, rather than on all.
    pub spread: bool,
    /// Whether the bundles are given, and no compiler is at hand.
    pub packed: bool,
    /// Whether to leave out the tests that only compile.
    pub run_only: bool,
    /// How many runs with tiny slices each test has, if that was asked for.
    pub stress: Option<usize>,
    pub idle_workers: Mutex<Vec<Worker>>,
    /// For each target, how many generated programs gave the model's answer.
    pub generated_passed: Mutex<BTreeMap<String, u64>>,
    /// For each target on a fallback path, what its stressed runs came to.
    pub strain: Mutex<BTreeMap<Target, Strain>>,
}

impl Suite {
    pub fn trials(self: &Arc<Self>, programs: Vec<Program>, targets: &[Target]) -> Vec<Trial> {
        let mut trials = Vec::new();
        for (index, program) in programs.into_iter().map(Arc::new).enumerate() {
            if !self.packed && !self.run_only {
                trials.push(self.trial(&program, None));
            }
            for (turn, target) in targets.iter().enumerate() {
                if self.runs_on(&program, target, turn == index % targets.len()) {
                    trials.push(self.trial(&program, Some(target.clone())));
                }
            }
        }
        trials
    }

    fn runs_on(&self, program: &Program, target: &Target, is_its_turn: bool) -> bool {
        match program.producer {
            _ if program.case.expected.compile_error.is_some() => false,
            Some(_) if self.foreign_everywhere => target.is_fallback(),
            Some(producer) => target.tags() == [producer.home, "batched"],
            None => is_its_turn || !self.spread || program.generated_count().is_none(),
        }
    }

    /// Without a target, the test only compiles.
    fn trial(self: &Arc<Self>, program: &Arc<Program>, target: Option<Target>) -> Trial {
        let place = target.as_ref().map_or("compile".into(), Target::to_string);
        let name = format!("{}::{place}", program.name);
        let (suite, program) = (self.clone(), program.clone());
        Trial::ignorable_test(name, move || {
            let tags = program.tags(&target.as_ref().map_or(vec![], |target| target.tags().into()));
            if let Some(reason) = suite.reason_to_skip(&program, &tags) {
                return Ok(Completion::ignored_with(reason));
            }
            let result = match &target {
                Some(target) => suite.run(&program, target),
                None => compile(&program),
            };
            if result.is_err() && suite.is_past_deadline() {
                return Ok(Completion::ignored_with("cut short by the suite's deadline"));
            }
            allow_fault(program.case.driver_fault(&tags), result).map_err(summary)?;
            Ok(Completion::Completed)
        })
    }

    pub fn is_past_deadline(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn reason_to_skip(&self, program: &Program, tags: &[&str]) -> Option<String> {
        let missing = program.producer.filter(|_| !self.packed && !in_ci());
        let missing = missing.and_then(|producer| producer.missing_tool());
        (program.case.exclusion(tags).map(Into::into))
            .or(missing.map(|tool| format!("{tool} is not installed")))
            .or(self.is_past_deadline().then(|| "the suite's deadline has passed".into()))
    }

    /// Runs with default settings, then on a fallback path again under stress, with the same kernels.
    fn run(&self, program: &Program, target: &Target) -> Result<()> {
        let mut job = Job {
            bundle: program.bundle()?.into(),
            input: program.case.input.clone(),
            target: target.clone(),
            stress: Stress::None,
        };
        let idle = self.idle_workers.lock().unwrap().pop();
        // A failure drops the worker, whose driver may be in any state.
        let mut worker = idle.map_or_else(Worker::start, Ok)?;
        let ordinary = self.attempt(&mut worker, &job, program)?;
        let is_slow_or_a_copy = program.name.starts_with("scale/") || program.name.contains('@');
        let count = self.stress.or((!is_slow_or_a_copy).then_some(1));
        // A run that ends at its deadline would only use up that time again.
        if let Some(count) = count.filter(|_| target.is_fallback() && job.input.timeout.is_none()) {
            for stress in Stress::series(target, count, ordinary.rounds) {
                job.stress = stress;
                let Outcome { launches, strain, .. } =
                    self.attempt(&mut worker, &job, program).context(stress)?;
                let expected = ordinary.launches;
                ensure!(launches == expected, "{stress}: {launches} launches, expected {expected}");
                *self.strain.lock().unwrap().entry(target.clone()).or_default() += strain;
            }
        }
        self.idle_workers.lock().unwrap().push(worker);
        if let Some(count) = program.generated_count() {
            *self.generated_passed.lock().unwrap().entry(target.to_string()).or_default() += count;
        }
        Ok(())
    }

    fn attempt(&self, worker: &mut Worker, job: &Job, program: &Program) -> Result<Outcome> {
        let patience = Instant::now() + self.patience;
        let (outcome, printed) =
            worker.run(job, patience.min(self.deadline.unwrap_or(patience)))?;
        judge(&program.case.expected, &outcome, &printed).map(|()| outcome)
    }
}

fn compile(program: &Program) -> Result<()> {
    let Some(refusal) = &program.case.expected.compile_error else {
        return program.check_lowering();
    };
    ensure!(program.producer.is_none(), "foreign SPIR-V has no line numbers to expect");
    judge_refusal(&program.name, refusal, program.check_lowering())
}

/// The start of what may be a flood of compiler or driver output.
fn summary(error: anyhow::Error) -> String {
    format!("{error:#}").lines().take(14).collect::<Vec<_>>().join("\n")
}
