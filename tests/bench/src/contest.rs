//! One row: its contenders are prepared while other rows' are, and timed while nothing else runs.

use std::thread;

use anyhow::{Result, anyhow};
use clspawn::Device;
use clspawn_cl_sources::workloads::{self, Choice, Job, Workload};

use crate::child::Waiting;
use crate::compare::{self, Cell};
use crate::results::{Entry, RowResult, Timing};
use crate::row::{Goal, Peer, Row};
use crate::{Options, command_line, cuda, judge, lowering};

/// Where rows run.
pub struct Venue<'a> {
    /// None for the rows that time the compiler.
    pub device: Option<Device>,
    pub cuda: Option<cuda::Compiler>,
    pub options: &'a Options,
}

pub struct Contest<'a> {
    row: &'a Row,
    venue: &'a Venue<'a>,
    ours: Vec<&'static str>,
    peers: Vec<(Peer, &'static [Goal])>,
    /// Each of ours at each cutoff, then the peers that are not CUDA.
    cells: Vec<Cell>,
    opencl: Option<Result<Waiting>>,
    /// For the contenders that this process checks.
    job: Option<(&'static Workload, Job)>,
    cuda: Option<cuda::Peers>,
}

impl<'a> Contest<'a> {
    pub fn prepare(row: &'a Row, venue: &'a Venue) -> Result<Self> {
        let (options, limits) = (venue.options, venue.options.limits);
        let ours = row.contenders(&options.path);
        let takes_part = |(peer, _): &(Peer, _)| match peer {
            Peer::Smaller(..) => true,
            Peer::Cuda(..) => venue.cuda.is_some(),
            _ => !options.no_peers,
        };
        let peers: Vec<_> = row.peers.iter().copied().filter(takes_part).collect();
        let (mut cells, mut variants) = (Vec::new(), Vec::new());
        for &contender in &ours {
            cells
                .extend(cutoffs(row).into_iter().map(|cutoff| (row.subject_at(cutoff), contender)));
        }
        for (peer, _) in &peers {
            match *peer {
                Peer::Cuda(variant, cutoffs) => variants.push((variant, cutoffs)),
                Peer::Native => cells.push((row.subject.into(), "untouched")),
                Peer::Contender(name) => cells.push((row.subject.into(), name)),
                Peer::Smaller(subject, _) => cells.push((subject.into(), ours[0])),
            }
        }

        let compiler = venue.cuda.as_ref().filter(|_| !variants.is_empty());
        let choice: Option<Choice> = (compiler.is_some() || row.has_command_line)
            .then(|| choice(row.subject))
            .transpose()?;
        let (opencl, job, cuda) = thread::scope(|scope| {
            let opencl = venue
                .device
                .as_ref()
                .map(|device| scope.spawn(|| compare::prepare(device, &cells, limits)));
            let program = compiler
                .zip(choice.as_ref())
                .map(|(compiler, choice)| scope.spawn(|| compiler.build(choice.workload.name)));
            let job = choice
                .as_ref()
                .map(|choice| choice.job().map(|job| (choice.workload, job)))
                .transpose()?;
            let cuda = program.zip(job.as_ref()).map(|(program, (_, job))| {
                cuda::Peers::prepare(joined(program), job, variants, limits)
            });
            anyhow::Ok((opencl.map(joined), job, cuda.transpose()?))
        })?;
        Ok(Self { row, venue, ours, peers, cells, opencl, job, cuda })
    }

    pub fn time(self) -> RowResult {
        let Self { row, venue, ours, peers, cells, opencl, job, cuda } = self;
        let limits = venue.options.limits;
        let mut timings = match opencl {
            Some(prepared) => compare::time(prepared, cells.len(), limits),
            None => cells.iter().map(|(subject, _)| lowering::time(subject, limits)).collect(),
        }
        .into_iter();

        let (mut entries, mut times) = (Vec::new(), Vec::new());
        for &contender in &ours {
            let timing = fastest(cutoffs(row).into_iter().zip(&mut timings).collect());
            times.push((contender, timing.as_ref().ok().map(|timing| timing.seconds)));
            let name = if contender == "clspawn" {
                contender.into()
            } else {
                format!("clspawn {contender}")
            };
            let mut entry = Entry::new(name, timing);
            if let Ok(timing) = &entry.timing {
                entry.verdicts.extend(row.limits.iter().map(|&limit| judge::within(limit, timing)));
            }
            entries.push(entry);
        }
        if let (true, Some((workload, job)), Some(device)) =
            (row.has_command_line, &job, &venue.device)
        {
            let timing = command_line::time(workload, job, device, limits);
            entries.push(Entry::new("clspawn run".into(), timing));
        }

        let cuda = cuda.zip(job.as_ref()).map(|(peers, (_, job))| peers.time(row, job, limits));
        let mut cuda = cuda.into_iter().flatten();
        for (peer, goals) in peers {
            let timing = if let Peer::Cuda(..) = peer { cuda.next() } else { timings.next() };
            let mut entry =
                Entry::new(peer.name(), timing.unwrap_or_else(|| Err(anyhow!("not run"))));
            if let Ok(timing) = &entry.timing {
                entry.verdicts = judge::beside(peer, goals, timing.seconds, &times);
            }
            entries.push(entry);
        }
        RowResult { name: row.name.into(), subject: row.subject.into(), entries }
    }
}

/// `cg` is a scenario, but its CUDA peer takes a job as a workload's does.
fn choice(subject: &str) -> Result<Choice, workloads::Error> {
    match subject.strip_prefix("cg:") {
        Some(size) => Ok(Choice { workload: &workloads::cg::CG, size: Some(size.into()) }),
        None => subject.parse(),
    }
}

pub fn joined<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Those to try; none stands for the subject as it is.
fn cutoffs(row: &Row) -> Vec<Option<u32>> {
    if row.cutoffs.is_empty() {
        vec![None]
    } else {
        row.cutoffs.iter().copied().map(Some).collect()
    }
}

/// A failure at any cutoff is the contender's.
fn fastest(tried: Vec<(Option<u32>, Result<Timing>)>) -> Result<Timing> {
    let timings = tried.into_iter().map(|(cutoff, timing)| Ok(Timing { cutoff, ..timing? }));
    let timings = timings.collect::<Result<Vec<_>>>()?.into_iter();
    timings.min_by(|a, b| a.seconds.total_cmp(&b.seconds)).ok_or_else(|| anyhow!("not run"))
}
