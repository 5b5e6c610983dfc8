//! `clspawn soak`.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use clspawn::{Device, DeviceKind, Launch, Path, Program};
use clspawn_cl_sources::workloads::{self, Choice, Job};
use clspawn_spirv::prebuilt;
use fastrand::Rng;

use crate::compare::staged::Staged;
use crate::output;

/// Sizes that fill a GPU, with buffers that the host can check quickly. All get the same time, so
/// the one with the most launches a second is here twice.
const FOR_A_GPU: &str = "uts:T1XL uts:T1XL uts:T1L uts:T3L uts:T3 tree:20 fanout:16000 \
    chain:2000x256 chain:300x65536 forkjoin:18 nqueens:13/8 mandelbrot:2048 quicksort:1000000 \
    bfs:kron-16 bfs:road-256 keccak:8 rules:16 factors:2000000 child:memory-4000000";
/// A change of settings allocates the queues anew, which takes longer than most runs.
const RUNS_IN_A_TURN: u32 = 3;
const QUEUE_BYTES: [Option<u64>; 5] = [None, None, Some(0), Some(64 << 10), Some(1 << 20)];
/// Given to some runs, as it changes how they are sliced.
const DEADLINE: Duration = Duration::from_secs(600);

const EXAMPLE: &str = "Examples:
  clspawn soak 10000000000 --device nvidia
  clspawn soak 1000000 tree:12 forkjoin --path batched";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub(crate) struct Options {
    /// Go on until so many device-side launches have run
    launches: u64,
    /// As for `compare` [default: all, at sizes that suit the device]
    #[arg(value_name = "WORKLOAD[:SIZE]")]
    workloads: Vec<Choice>,
    /// An index, or part of a platform's or device's name [default: CLSPAWN_DEVICE, or the fastest]
    #[arg(long, value_name = "INDEX|TEXT")]
    device: Option<String>,
    /// Only these paths [default: the eligible ones of persistent and batched]
    #[arg(long, value_delimiter = ',')]
    path: Vec<Path>,
    /// Chooses the settings of the runs
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// A workload on the device.
struct Subject {
    name: String,
    program: Program,
    job: Job,
}

/// What one subject has done so far.
#[derive(Default)]
struct Tally {
    turns: usize,
    runs: u64,
    launches: u64,
    growths: u64,
    most_workers: u32,
    /// With checking.
    time: Duration,
}

#[derive(Clone, Copy, Debug)]
struct Settings {
    path: Path,
    queue_bytes: Option<u64>,
    stress: Option<u32>,
    deadline: Option<Duration>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let device = options.device.as_deref().map_or_else(Device::best, Device::select)?;
    let mut paths = options.path;
    if paths.is_empty() {
        let has_persistent = device.eligibility(Path::Persistent).is_eligible();
        paths.extend(has_persistent.then_some(Path::Persistent).into_iter().chain([Path::Batched]));
    }
    let choices = if options.workloads.is_empty() { mix(&device)? } else { options.workloads };
    let subjects = prepare(&device, &choices, &paths)?;
    let stage = |subject| Ok((subject, Subject::stage(subject)?, Tally::default()));
    let mut all = subjects.iter().map(stage).collect::<Result<Vec<_>>>()?;

    let (mut rng, mut launches) = (Rng::with_seed(options.seed), 0);
    let (start, memory_at_start) = (Instant::now(), resident_mebibytes());
    // Each subject has a turn on each path first, however few launches are asked for.
    while let Some((subject, staged, tally)) =
        all.iter_mut().min_by_key(|(.., tally)| (tally.turns.min(paths.len()), tally.time))
        && (tally.turns < paths.len() || launches < options.launches)
    {
        let settings = Settings::choose(paths[tally.turns % paths.len()], &mut rng);
        let turn = subject.turn(staged, settings, tally);
        launches += turn.with_context(|| format!("{} with {settings:?}", subject.name))?;
    }

    for (Subject { name, .. }, _, Tally { runs, launches, growths, most_workers, .. }) in &all {
        output::line(format_args!(
            "{name:<22} {launches:>12} launches {runs:>7} runs {growths:>7} growths {most_workers:>5} workers"
        ))?;
    }
    let (runs, seconds) = (all.iter().map(|(.., tally)| tally.runs).sum::<u64>(), start.elapsed());
    output::line(format_args!(
        "{launches} launches in {runs} runs and {:.1} s on {device}, all right\n\
         host memory: {memory_at_start} MiB at the start, {} MiB at the end",
        seconds.as_secs_f64(),
        resident_mebibytes()
    ))
}

fn mix(device: &Device) -> Result<Vec<Choice>> {
    let all = |size: fn(&workloads::Workload) -> &'static str| {
        workloads::ALL.map(|workload| Choice { workload, size: Some(size(workload).into()) }).into()
    };
    Ok(match device.info().kind {
        DeviceKind::Gpu => FOR_A_GPU.split(' ').map(str::parse).collect::<Result<_, _>>()?,
        DeviceKind::Cpu => all(|workload| workload.default_size),
        _ => all(|workload| workload.tiny_size),
    })
}

/// Works out the answers and builds the kernels, side by side.
fn prepare(device: &Device, choices: &[Choice], paths: &[Path]) -> Result<Vec<Subject>> {
    thread::scope(|scope| {
        let start = |choice| scope.spawn(move || Subject::new(device, choice, paths));
        let threads: Vec<_> = choices.iter().map(start).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results.map(|result| result.map_err(|_| anyhow!("a thread panicked"))?).collect()
    })
}

impl Subject {
    fn new(device: &Device, choice: &Choice, paths: &[Path]) -> Result<Self> {
        let Choice { workload, size } = choice;
        let name =
            format!("{}:{}", workload.name, size.as_deref().unwrap_or(workload.default_size));
        let program = Program::load(device, &prebuilt::workload(workload)?)?;
        let subject = Self { name, program, job: choice.job()? };
        ensure!(subject.job.launches != Some(0), "{} launches nothing", subject.name);
        for &path in paths {
            subject.stage()?.run(|launch| launch.path(path)).context(subject.name.clone())?;
        }
        Ok(subject)
    }

    fn stage(&self) -> Result<Staged<'_>> {
        Staged::new(&self.program, &self.job)
    }

    /// A few checked runs. Returns their launches.
    fn turn(&self, staged: &mut Staged, settings: Settings, tally: &mut Tally) -> Result<u64> {
        let (start, earlier) = (Instant::now(), tally.launches);
        for _ in 0..RUNS_IN_A_TURN {
            let report = staged.run(|launch| settings.apply(launch))?;
            self.job.check_launches(report.launches)?;
            staged.results()?;
            staged.refill()?;
            let stats = report.scheduler.unwrap_or_default();
            tally.runs += 1;
            tally.launches += report.launches;
            tally.growths += stats.growths;
            tally.most_workers = tally.most_workers.max(stats.workers);
        }
        tally.turns += 1;
        tally.time += start.elapsed();
        Ok(tally.launches - earlier)
    }
}

impl Settings {
    fn choose(path: Path, rng: &mut Rng) -> Self {
        Self {
            path,
            queue_bytes: rng.choice(QUEUE_BYTES).flatten(),
            stress: (rng.u8(..8) == 0).then(|| rng.u32(16..256)),
            deadline: (rng.u8(..4) == 0).then_some(DEADLINE),
        }
    }

    fn apply(self, launch: Launch) -> Launch {
        let launch = self.stress.into_iter().fold(launch.path(self.path), Launch::stress);
        let launch = self.queue_bytes.into_iter().fold(launch, Launch::initial_queue_memory);
        self.deadline.into_iter().fold(launch, Launch::timeout)
    }
}

fn resident_mebibytes() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem >> 20)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_workload_takes_part_on_a_gpu() {
        let mix: Vec<Choice> = FOR_A_GPU.split(' ').map(|text| text.parse().unwrap()).collect();
        for workload in workloads::ALL {
            assert!(mix.iter().any(|it| it.workload.name == workload.name), "{}", workload.name);
        }
    }
}
