//! Long chains of ordinary launches: recorded as a [`Graph`], or queued as a [`Stream`].

// A graph's `node`s and loops become a `plan` of `blocks`, which `hazards` sorts into waves. In each
// run the `executor` has a `walk` go through that. The `tuner` picks a mode for each block from the
// `timings`, and the `submitter` hands its launches to the `lanes`, along `routes` if they overlap.

mod blocks;
mod executor;
mod hazards;
mod lanes;
mod node;
mod plan;
mod report;
mod routes;
mod stream;
mod submitter;
mod timings;
mod tuner;
mod walk;
mod window;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use self::blocks::Entry;
use self::executor::{Executor, Settings};
use self::hazards::Resource;
use self::node::Node;
pub use self::report::GraphReport;
pub use self::stream::{Completion, Stream};
use crate::cl::Context;
use crate::{Argument, Device, DeviceKind, Error, Launch, Range, Result};

/// Recorded launches and loops, which run as one job, as often as wanted.
///
/// The result is that of running the launches one after another. Those that share no buffer that
/// either of them writes may overlap. The graph keeps its programs and buffers alive.
///
/// ```
/// # use clspawn::{Device, Graph, Program};
/// let device = Device::best()?;
/// let source = "kernel void add(global uint* sums, uint term) { sums[get_global_id(0)] += term; }";
/// let program = Program::compile(&device, source)?;
/// let sums = device.zeros::<u32>(256)?;
///
/// let mut graph = Graph::new(&device)?;
/// let add = graph.repeat(10_000, |graph| graph.add(&program.kernel("add")?.arg(&sums).arg(1_u32), 256))?;
/// graph.run()?;
/// graph.set(add, "term", 2_u32)?;
/// let report = graph.run()?;
/// assert_eq!((report.launches, sums.read()?[0]), (10_000, 30_000));
/// # Ok::<(), clspawn::Error>(())
/// ```
pub struct Graph {
    identity: u64,
    context: Arc<Context>,
    kind: DeviceKind,
    nodes: Vec<Node>,
    /// The body of the loop that is being recorded, or else the whole graph.
    entries: Vec<Entry>,
    /// The loops that are being recorded.
    depth: usize,
    settings: Settings,
    /// Made by the first run after a change of structure.
    executor: Option<Executor>,
}

/// One recorded launch of a [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    graph: u64,
    index: usize,
}

impl Graph {
    /// An empty graph.
    pub fn new(device: &Device) -> Result<Self> {
        static GRAPHS: AtomicU64 = AtomicU64::new(0);
        let (identity, context) = (GRAPHS.fetch_add(1, Ordering::Relaxed), device.context()?);
        let (nodes, entries, depth, settings, executor) = Default::default();
        let kind = device.info().kind;
        Ok(Self { identity, context, kind, nodes, entries, depth, settings, executor })
    }

    /// Records `launch` over `range`, and checks it as [`Launch::run`] would.
    pub fn add(&mut self, launch: &Launch, range: impl Into<Range>) -> Result<Step> {
        check_device(&self.context, launch)?;
        let index = self.nodes.len();
        self.nodes.push(Node::new(launch.prepare(range)?)?);
        self.entries.push(Entry::Node(index));
        self.executor = None;
        Ok(Step { graph: self.identity, index })
    }

    /// Records a loop. `body` is called once, and what it records runs `count` times.
    pub fn repeat<T>(
        &mut self,
        count: u64,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::take(&mut self.entries);
        self.depth += 1;
        let result = body(self);
        self.depth -= 1;
        let body = std::mem::replace(&mut self.entries, outer);
        self.entries.extend(result.is_ok().then_some(Entry::Loop { count, body }));
        self.executor = None;
        result
    }

    /// Makes `later` wait for `earlier`, which was recorded before it, whatever their buffers are.
    pub fn order(&mut self, earlier: Step, later: Step) -> Result<()> {
        let (earlier, later) = (self.index(earlier)?, self.index(later)?);
        if earlier >= later {
            return Err(Error::Graph("a step can wait only for one recorded before it".to_owned()));
        }
        for node in [earlier, later] {
            self.nodes[node].claim(Resource::Order(earlier, later));
        }
        self.executor = None;
        Ok(())
    }

    /// Gives the number, vector or struct called `parameter` a new value for the runs to come.
    pub fn set<'a>(
        &mut self,
        step: Step,
        parameter: &str,
        value: impl Into<Argument<'a>>,
    ) -> Result<()> {
        let index = self.index(step)?;
        self.nodes[index].set(parameter, value.into(), &self.context)?;
        if let Some(executor) = &mut self.executor {
            executor.changed.insert(index);
        }
        Ok(())
    }

    /// Makes a run that takes longer than `limit`, without compiling, end with an error.
    pub fn timeout(&mut self, limit: Duration) {
        self.settings.timeout = Some(limit);
    }

    /// Fuses every launch that can be fused, or none, instead of measuring which way is faster.
    pub fn fuse(&mut self, all: bool) {
        self.settings.fuse = Some(all);
    }

    /// Spreads independent launches over several queues always, or never, instead of measuring which
    /// way is faster. [`fuse(true)`](Self::fuse) comes first.
    pub fn overlap(&mut self, always: bool) {
        self.settings.overlap = Some(always);
    }

    /// Runs all launches and waits for them. The first run compiles.
    pub fn run(&mut self) -> Result<GraphReport> {
        if self.depth != 0 {
            return Err(Error::Graph("a graph cannot run inside its own `repeat`".to_owned()));
        }
        let mut executor = match self.executor.take() {
            Some(executor) => executor,
            None => Executor::new(&self.context, self.kind, &self.nodes, &self.entries)?,
        };
        let report = executor.run(&self.nodes, self.settings)?;
        self.executor = Some(executor);
        Ok(report)
    }

    fn index(&self, step: Step) -> Result<usize> {
        let foreign = || Error::Graph("the step belongs to another graph".to_owned());
        (step.graph == self.identity).then_some(step.index).ok_or_else(foreign)
    }
}

impl std::fmt::Debug for Graph {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Graph").field("steps", &self.nodes.len()).finish_non_exhaustive()
    }
}

fn check_device(context: &Arc<Context>, launch: &Launch) -> Result<()> {
    match Arc::ptr_eq(context, &launch.program.device().context()?) {
        true => Ok(()),
        false => Err(Error::Graph(format!("`{}` was loaded for another `Device`", launch.kernel))),
    }
}
