//! What is measured, against what, and the goals.

use crate::row::Goal::{self, Adds, BatchedFaster, Faster, Linear, Within};
use crate::row::Peer::{self, Contender, Cuda, Native, Smaller};
use crate::row::{Limit, Machine, Row};

const CDP: Peer = Cuda("cdp", &[]);
const GRAPH: Peer = Cuda("graph", &[]);
const FLATTENED: Peer = Cuda("flattened", &[]);
const LEVELS: Peer = Cuda("levels", &[]);
const COOPERATIVE: Peer = Cuda("cooperative", &[]);
const OPENCL: Peer = Contender("opencl");
const EVENTS: Peer = Contender("events");
const QUEUE: Peer = Contender("queue");
const FLAT: Peer = Contender("flat");
const ALONE: Peer = Contender("alone");

/// The batched path beside a host loop that reads a counter after each level.
const DEEP: Goal = BatchedFaster(2.0);
const WIDE: Goal = BatchedFaster(1.0);
const NO_SLOWER: Goal = Faster(1.0);
/// Of the peer's speed.
const NINE_TENTHS: Goal = Within(11.0);
const LIKE_NATIVE: &[(Peer, &[Goal])] = &[(Native, &[NO_SLOWER])];
const LIKE_A_QUEUE: &[(Peer, &[Goal])] =
    &[(EVENTS, &[Within(5.0)]), (GRAPH, &[]), (QUEUE, &[Within(5.0)])];
const LIKE_A_COMMAND_BUFFER: &[(Peer, &[Goal])] =
    &[(Contender("command-buffer"), &[NO_SLOWER]), (EVENTS, &[]), (QUEUE, &[])];

const fn gpu(name: &'static str, workload: &'static str) -> Row {
    Row::new(Machine::Gpu, name, workload).both_paths()
}

const fn growth(name: &'static str, workload: &'static str) -> Row {
    Row::new(Machine::Gpu, name, workload)
}

const fn cpu(name: &'static str, workload: &'static str) -> Row {
    Row::new(Machine::IntelCpu, name, workload)
}

/// A scenario, in which clspawn has its default settings.
const fn scenario(machine: Machine, name: &'static str, subject: &'static str) -> Row {
    Row::new(machine, name, subject).ours(&["clspawn"])
}

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    gpu("tree", "tree:18").against(&[(LEVELS, &[WIDE]), (CDP, &[Faster(300.0), Faster(1000.0)])]),
    gpu("fanout", "fanout:16000").against(&[(FLATTENED, &[]), (LEVELS, &[WIDE]), (CDP, &[Faster(3.0), Faster(10.0)])]),
    gpu("chain-256", "chain:10000x256").against(&[(GRAPH, &[Faster(2.0)]), (LEVELS, &[DEEP]), (CDP, &[Faster(10.0)])]),
    gpu("chain-65536", "chain:10000x65536").against(&[(GRAPH, &[]), (LEVELS, &[DEEP]), (CDP, &[Faster(5.0)])]),
    // In case a tail launch costs less in a short chain.
    gpu("chain-256-short", "chain:1000x256").against(&[(CDP, &[Faster(10.0)])]),
    gpu("chain-65536-short", "chain:1000x65536").against(&[(CDP, &[Faster(5.0)])]),
    gpu("uts-t3", "uts:T3").against(&[(LEVELS, &[NO_SLOWER, DEEP]), (COOPERATIVE, &[Faster(2.0)]), (CDP, &[Faster(30.0)])]),
    gpu("uts-t3l", "uts:T3L").against(&[(LEVELS, &[DEEP]), (COOPERATIVE, &[Faster(2.0)])]),
    gpu("uts-t1l", "uts:T1L").against(&[(LEVELS, &[Faster(2.0), WIDE]), (COOPERATIVE, &[])]),
    gpu("forkjoin", "forkjoin:16").against(&[(LEVELS, &[WIDE]), (CDP, &[])]),
    gpu("nqueens", "nqueens:16").cutoffs(&[7, 8, 9]).against(&[
        (Cuda("levels", &[7, 8, 9]), &[WIDE]),
        (Cuda("flattened", &[6, 7, 8]), &[]),
        (Cuda("cdp", &[4, 5, 3, 6]), &[Faster(2.0)]),
    ]),
    gpu("mandelbrot", "mandelbrot:8192").cutoffs(&[16, 64, 256]).against(&[
        (Cuda("levels", &[4, 16, 64, 256]), &[NO_SLOWER, WIDE]),
        (Cuda("cdp", &[256, 64, 16]), &[Faster(2.0)]),
    ]),
    gpu("quicksort", "quicksort:10000000").cutoffs(&[1024, 2048, 4096, 8192]).against(&[
        (Cuda("levels", &[512, 1024, 2048, 4096, 8192]), &[NO_SLOWER, WIDE]),
        (Cuda("cdp", &[8192, 4096, 2048]), &[Faster(2.0)]),
    ]),
    gpu("bfs-kron", "bfs:kron-20").cutoffs(&[8, 32, 128, 512]).against(&[
        (Cuda("levels", &[4, 8, 16, 32, 64, 128]), &[NO_SLOWER, WIDE]),
        (Cuda("cooperative", &[4, 8, 16, 32, 64, 128]), &[]),
        (Cuda("cdp", &[16384, 4096, 2048, 1024, 512, 256]), &[Faster(2.0)]),
    ]),
    gpu("bfs-road", "bfs:road-1024").against(&[(LEVELS, &[NO_SLOWER, DEEP]), (COOPERATIVE, &[]), (CDP, &[Faster(2.0)])]),
    gpu("keccak-small", "keccak:6").and_command_line().against(&[(LEVELS, &[WIDE]), (CDP, &[])]),
    gpu("keccak-large", "keccak:11").and_command_line().against(&[(LEVELS, &[WIDE])]),
    gpu("rules-small", "rules:10").and_command_line().against(&[(LEVELS, &[WIDE])]),
    gpu("rules-large", "rules:18").and_command_line().against(&[(LEVELS, &[WIDE])]),
    gpu("factors-small", "factors:200000").and_command_line().against(&[(LEVELS, &[WIDE]), (CDP, &[])]),
    gpu("factors-large", "factors:30000000").and_command_line().against(&[(LEVELS, &[WIDE])]),
    gpu("child-compute", "child:compute-4194304").against(&[(LEVELS, &[WIDE])]),
    gpu("child-memory", "child:memory-33554432").against(&[(LEVELS, &[WIDE])]),

    scenario(Machine::Gpu, "launch-compute", "launch:compute-4194304").against(&[(OPENCL, &[Within(10.0)])]),
    scenario(Machine::Gpu, "launch-memory", "launch:memory-134217728").against(&[(OPENCL, &[Within(10.0)])]),
    scenario(Machine::Gpu, "launch-nothing", "launch:memory-0").against(&[(OPENCL, &[Adds(15e-6)])]),
    scenario(Machine::Gpu, "start", "start:memory-256").against(&[(OPENCL, &[Adds(50e-3)])]),
    scenario(Machine::Gpu, "cg-256", "cg:1000000x256").against(&[(EVENTS, &[Faster(8.0)]), (GRAPH, &[Faster(2.0)]), (QUEUE, &[Within(5.0)]), (Contender("stream"), &[])]),
    scenario(Machine::Gpu, "cg-4096", "cg:100000x4096").against(LIKE_A_QUEUE),
    scenario(Machine::Gpu, "cg-65536", "cg:100000x65536").against(&[(EVENTS, &[Faster(2.0)]), (GRAPH, &[]), (QUEUE, &[Within(5.0)])]),
    scenario(Machine::Gpu, "cg-1m", "cg:20000x1048576").against(LIKE_A_QUEUE),
    scenario(Machine::Gpu, "cg-16m", "cg:1000x16777216").against(LIKE_A_QUEUE),
    scenario(Machine::Gpu, "sets-small", "sets:1000x1000").against(&[(Contender("each"), &[Faster(100.0)]), (FLAT, &[])]),
    scenario(Machine::Gpu, "sets-large", "sets:100x2000000").against(&[(FLAT, &[NINE_TENTHS])]),
    scenario(Machine::Gpu, "sets-uneven", "sets:uneven-10000x20000").against(&[(FLAT, &[NINE_TENTHS]), (Contender("each"), &[])]),
    // Only the second is large enough for the GPU to take help.
    scenario(Machine::Gpu, "group-small", "group:1000000x1000000").against(&[(ALONE, &[Within(5.0)])]),
    scenario(Machine::Gpu, "group-large", "group:20000000x2000000").against(&[(ALONE, &[Within(5.0)])]),
    gpu("chain-million", "chain:1000000x256"),

    growth("growth-tree", "tree:22").against(&[(Smaller("tree:18", 16.0), &[Linear])]),
    growth("growth-fanout", "fanout:160000").against(&[(Smaller("fanout:16000", 10.0), &[Linear])]),
    growth("growth-chain-256", "chain:100000x256").against(&[(Smaller("chain:10000x256", 10.0), &[Linear])]),
    growth("growth-chain-65536", "chain:100000x65536").against(&[(Smaller("chain:10000x65536", 10.0), &[Linear])]),
    growth("growth-uts-t3l", "uts:T3L").against(&[(Smaller("uts:T3", 27.07), &[Linear])]),
    growth("growth-uts-t1xl", "uts:T1XL").limits(&[Limit::QueueBytes(1 << 30)]).against(&[(Smaller("uts:T1L", 16.0), &[Linear])]),
    growth("growth-forkjoin", "forkjoin:20").against(&[(Smaller("forkjoin:16", 16.0), &[Linear])]),
    // The ratio of the boards in the two searches.
    growth("growth-nqueens", "nqueens:17").against(&[(Smaller("nqueens:16", 7.03), &[Linear])]),
    growth("growth-mandelbrot", "mandelbrot:16384").against(&[(Smaller("mandelbrot:4096", 16.0), &[Linear])]),
    // The work is n log n.
    growth("growth-quicksort", "quicksort:100000000").against(&[(Smaller("quicksort:10000000", 11.4), &[Linear])]),
    growth("growth-bfs-kron", "bfs:kron-22").against(&[(Smaller("bfs:kron-19", 8.0), &[Linear])]),
    growth("growth-bfs-road", "bfs:road-3072").against(&[(Smaller("bfs:road-1024", 9.0), &[Linear])]),

    cpu("cpu-tree", "tree:18").against(&[(Native, &[Faster(5.0), Faster(10.0)])]),
    // The native peer overflows its stack at about 10,000 links.
    cpu("cpu-chain", "chain:2000x256").against(&[(Native, &[Faster(5.0), Faster(10.0)])]),
    cpu("cpu-forkjoin", "forkjoin:15").against(&[(Native, &[Faster(3.0)])]),
    cpu("cpu-fanout", "fanout:160").against(LIKE_NATIVE),
    cpu("cpu-uts-geometric", "uts:geo-small").against(LIKE_NATIVE),
    cpu("cpu-uts-binomial", "uts:bin-small").against(LIKE_NATIVE),
    cpu("cpu-nqueens", "nqueens:13").against(LIKE_NATIVE),
    cpu("cpu-mandelbrot", "mandelbrot:2048").against(LIKE_NATIVE),
    cpu("cpu-quicksort", "quicksort:1000000").against(LIKE_NATIVE),
    cpu("cpu-bfs-kron", "bfs:kron-17").against(LIKE_NATIVE),
    cpu("cpu-bfs-road", "bfs:road-512").against(LIKE_NATIVE),
    cpu("cpu-keccak", "keccak:8").and_command_line().against(LIKE_NATIVE),
    cpu("cpu-rules", "rules:14").and_command_line().against(LIKE_NATIVE),
    cpu("cpu-factors", "factors:2000000").and_command_line().against(LIKE_NATIVE),
    cpu("cpu-child-compute", "child:compute-65536").against(LIKE_NATIVE),
    cpu("cpu-child-memory", "child:memory-16777216").against(LIKE_NATIVE),
    cpu("cpu-million", "chain:1000000x256").both_paths(),
    scenario(Machine::IntelCpu, "cpu-start", "start:memory-256").against(&[(OPENCL, &[Adds(50e-3)])]),
    scenario(Machine::IntelCpu, "cpu-sets", "sets:1000x1000").against(&[(Contender("each"), &[]), (FLAT, &[])]),

    scenario(Machine::PoclCpu, "cpu-cg-256", "cg:100000x256").against(LIKE_A_COMMAND_BUFFER),
    scenario(Machine::PoclCpu, "cpu-cg-65536", "cg:10000x65536").against(LIKE_A_COMMAND_BUFFER),
    scenario(Machine::PoclCpu, "cpu-group", "group:262144x40000").against(&[(Contender("summed"), &[NINE_TENTHS]), (Contender("even"), &[]), (ALONE, &[])]),

    scenario(Machine::Host, "lowering-2000", "lines:2000").limits(&[Limit::Seconds(1.0)]),
    scenario(Machine::Host, "lowering-20000", "lines:20000").against(&[(Smaller("lines:2000", 10.0), &[Linear])]),
];

#[cfg(test)]
mod tests {
    use clspawn_cl_sources::workloads::{self, Choice};

    use super::*;

    fn workload_rows() -> impl Iterator<Item = (&'static Row, Choice)> {
        let rows = ROWS.iter().filter(|row| row.ours != ["clspawn"]);
        rows.map(|row| (row, row.subject.parse().unwrap()))
    }

    #[test]
    fn every_size_and_cutoff_is_one_that_its_workload_takes() {
        for (row, _) in workload_rows() {
            let at = |cutoffs: &[u32]| cutoffs.iter().map(|&at| row.subject_at(Some(at))).collect();
            let of_peers = row.peers.iter().flat_map(|(peer, _)| match peer {
                Cuda(_, cutoffs) => at(cutoffs),
                Smaller(subject, _) => vec![subject.to_string()],
                _ => Vec::new(),
            });
            for subject in of_peers.chain(at(row.cutoffs)) {
                assert!(subject.parse::<Choice>().is_ok(), "{subject}");
            }
        }
    }

    #[test]
    fn every_workload_meets_a_host_loop_and_the_native_path() {
        for workload in workloads::ALL {
            let rows = workload_rows().filter(|(_, choice)| choice.workload.name == workload.name);
            let peers: Vec<_> =
                rows.flat_map(|(row, _)| row.peers).map(|(peer, _)| peer.name()).collect();
            for wanted in [LEVELS, Native] {
                assert!(peers.contains(&wanted.name()), "{}", workload.name);
            }
        }
    }

    #[test]
    fn a_filter_matches_whole_words() {
        let names = |filter| -> Vec<_> {
            ROWS.iter().filter(|row| row.matches(filter)).map(|row| row.name).collect()
        };
        assert_eq!(names("uts-T3"), ["uts-t3"]);
        assert_eq!(names("chain-256"), ["chain-256", "chain-256-short"]);
    }
}
