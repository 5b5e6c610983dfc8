//! What is measured, against what, and the speed-ups to reach.

#[derive(Clone, Copy, PartialEq)]
pub enum Machine {
    Gpu,
    IntelCpu,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Peer {
    /// A variant of the workload's program under `cuda/`.
    Cuda(&'static str),
    /// The driver's own `enqueue_kernel` on the untouched source.
    Native,
}

pub struct Row {
    pub name: &'static str,
    pub machine: Machine,
    /// As `clspawn compare` takes it.
    pub workload: &'static str,
    /// Each peer, with the speed-ups over it to reach.
    pub peers: &'static [(Peer, &'static [f64])],
}

const CDP: Peer = Peer::Cuda("cdp");
const GRAPH: Peer = Peer::Cuda("graph");
const FLATTENED: Peer = Peer::Cuda("flattened");
const LEVELS: Peer = Peer::Cuda("levels");
const COOPERATIVE: Peer = Peer::Cuda("cooperative");

const fn gpu(name: &'static str, workload: &'static str, peers: &'static [(Peer, &[f64])]) -> Row {
    Row { name, machine: Machine::Gpu, workload, peers }
}

const fn cpu(name: &'static str, workload: &'static str, peers: &'static [(Peer, &[f64])]) -> Row {
    Row { name, machine: Machine::IntelCpu, workload, peers }
}

pub const ROWS: [Row; 23] = [
    gpu("tree", "tree:18", &[(CDP, &[300.0, 1000.0])]),
    gpu("fanout", "fanout:16000", &[(CDP, &[3.0, 10.0]), (FLATTENED, &[])]),
    gpu("chain-256", "chain:10000x256", &[(CDP, &[10.0]), (GRAPH, &[2.0])]),
    gpu("chain-65536", "chain:10000x65536", &[(CDP, &[5.0]), (GRAPH, &[])]),
    gpu("uts-t3", "uts:T3", &[(CDP, &[30.0]), (LEVELS, &[1.0]), (COOPERATIVE, &[2.0])]),
    gpu("uts-t3l", "uts:T3L", &[(LEVELS, &[]), (COOPERATIVE, &[2.0])]),
    gpu("uts-t1l", "uts:T1L", &[(LEVELS, &[2.0]), (COOPERATIVE, &[])]),
    gpu("nqueens", "nqueens:16", &[]),
    gpu("mandelbrot", "mandelbrot:8192", &[]),
    gpu("quicksort", "quicksort:10000000", &[]),
    gpu("bfs-kron", "bfs:kron-20", &[]),
    gpu("bfs-road", "bfs:road-1024", &[]),
    gpu("child-compute", "child:compute-4194304", &[]),
    gpu("child-memory", "child:memory-134217728", &[]),
    cpu("cpu-nqueens", "nqueens:13", &[(Peer::Native, &[1.0])]),
    cpu("cpu-mandelbrot", "mandelbrot:2048", &[(Peer::Native, &[1.0])]),
    cpu("cpu-quicksort", "quicksort:1000000", &[(Peer::Native, &[1.0])]),
    cpu("cpu-bfs-kron", "bfs:kron-17", &[(Peer::Native, &[1.0])]),
    cpu("cpu-bfs-road", "bfs:road-512", &[(Peer::Native, &[1.0])]),
    cpu("cpu-tree", "tree:18", &[(Peer::Native, &[5.0, 10.0])]),
    // The native peer overflows its stack at about 10,000 links.
    cpu("cpu-chain", "chain:2000x256", &[(Peer::Native, &[5.0, 10.0])]),
    cpu("cpu-fanout", "fanout:160", &[(Peer::Native, &[1.0])]),
    cpu("cpu-uts", "uts:geo-small", &[(Peer::Native, &[1.0])]),
];

impl Row {
    /// Whether `filter` is the row's name, or the name up to a hyphen.
    pub fn matches(&self, filter: &str) -> bool {
        let filter = filter.to_lowercase();
        self.name.strip_prefix(&filter).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    }
}

impl Peer {
    pub fn name(self) -> String {
        match self {
            Self::Cuda(variant) => format!("CUDA {variant}"),
            Self::Native => "native enqueue".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use clspawn_cl_sources::workloads::Choice;

    use super::*;

    #[test]
    fn every_row_names_a_workload() {
        for row in ROWS {
            assert!(row.workload.parse::<Choice>().is_ok(), "{}", row.name);
        }
    }

    #[test]
    fn a_filter_matches_whole_words() {
        let names = |filter| -> Vec<_> {
            ROWS.iter().filter(|row| row.matches(filter)).map(|row| row.name).collect()
        };
        assert_eq!(names("uts-T3"), ["uts-t3"]);
        assert_eq!(names("chain"), ["chain-256", "chain-65536"]);
    }
}
