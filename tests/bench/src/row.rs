//! What a row of the benchmark can ask for.

use clspawn::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Machine {
    Gpu,
    IntelCpu,
    /// PoCL on the CPU, which has command buffers.
    PoclCpu,
    /// No device: the row times the compiler.
    Host,
}

pub struct Row {
    pub name: &'static str,
    pub machine: Machine,
    /// A workload or a scenario, as `clspawn compare` takes it.
    pub subject: &'static str,
    /// clspawn's contenders. The goals are the first one's, unless they say otherwise.
    pub ours: &'static [&'static str],
    /// Each contender of ours gets the best of these.
    pub cutoffs: &'static [u32],
    pub limits: &'static [Limit],
    pub peers: &'static [(Peer, &'static [Goal])],
    /// Whether to time `clspawn run` too.
    pub has_command_line: bool,
}

#[derive(Clone, Copy)]
pub enum Peer {
    /// A variant of the workload's program under `cuda/`, at the best of these cutoffs. They run in
    /// the row's order, and one that fails takes the rest with it.
    Cuda(&'static str, &'static [u32]),
    /// The driver's own `enqueue_kernel` on the untouched source.
    Native,
    /// Another contender of the row's scenario.
    Contender(&'static str),
    /// clspawn itself on this subject, which is that many times less work.
    Smaller(&'static str, f64),
}

/// What to reach beside a peer.
#[derive(Clone, Copy)]
pub enum Goal {
    Faster(f64),
    BatchedFaster(f64),
    /// At most this many percent slower.
    Within(f64),
    /// At most this many seconds slower.
    Adds(f64),
    /// Hardly more time per unit of work than on a smaller subject.
    Linear,
}

/// What to stay below, whatever the peers do.
#[derive(Clone, Copy)]
pub enum Limit {
    Seconds(f64),
    QueueBytes(u64),
}

const PERSISTENT: &str = "persistent";
pub const BATCHED: &str = "batched";

impl Row {
    pub const fn new(machine: Machine, name: &'static str, subject: &'static str) -> Self {
        let ours = &[PERSISTENT];
        Self {
            name,
            machine,
            subject,
            ours,
            cutoffs: &[],
            limits: &[],
            peers: &[],
            has_command_line: false,
        }
    }

    pub const fn both_paths(self) -> Self {
        Self { ours: &[PERSISTENT, BATCHED], ..self }
    }

    pub const fn ours(self, ours: &'static [&'static str]) -> Self {
        Self { ours, ..self }
    }

    pub const fn cutoffs(self, cutoffs: &'static [u32]) -> Self {
        Self { cutoffs, ..self }
    }

    pub const fn limits(self, limits: &'static [Limit]) -> Self {
        Self { limits, ..self }
    }

    pub const fn against(self, peers: &'static [(Peer, &'static [Goal])]) -> Self {
        Self { peers, ..self }
    }

    pub const fn and_command_line(self) -> Self {
        Self { has_command_line: true, ..self }
    }

    /// Whether `filter` is the row's name, or the name up to a hyphen.
    pub fn matches(&self, filter: &str) -> bool {
        let filter = filter.to_lowercase();
        self.name.strip_prefix(&filter).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    }

    /// Our contenders, with the `chosen` paths in place of the row's own.
    pub fn contenders(&self, chosen: &[Path]) -> Vec<&'static str> {
        if chosen.is_empty() || self.ours[0] != PERSISTENT {
            return self.ours.to_vec();
        }
        chosen.iter().map(|path| path.name()).collect()
    }

    pub fn subject_at(&self, cutoff: Option<u32>) -> String {
        cutoff.map_or(self.subject.to_owned(), |cutoff| format!("{}/{cutoff}", self.subject))
    }
}

impl Peer {
    pub fn name(self) -> String {
        match self {
            Self::Cuda(variant, _) => format!("CUDA {variant}"),
            Self::Native => "native enqueue".into(),
            Self::Contender(name) => name.into(),
            Self::Smaller(subject, _) => format!("at {subject}"),
        }
    }
}
