//! A graph's plan with all that it keeps from run to run.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::GraphReport;
use super::blocks::Entry;
use super::lanes::Lanes;
use super::node::Node;
use super::plan::Plan;
use super::submitter::{DeviceState, Submitter};
use super::timings::Timings;
use super::walk::Walk;
use crate::cl::Context;
use crate::{DeviceKind, Result};

/// What is none is left to measurement.
#[derive(Clone, Copy, Default)]
pub(super) struct Settings {
    pub timeout: Option<Duration>,
    pub fuse: Option<bool>,
    pub overlap: Option<bool>,
}

pub(super) struct Executor {
    context: Arc<Context>,
    plan: Plan,
    device: DeviceState,
    /// The nodes that have had a new value since the last run.
    pub changed: BTreeSet<usize>,
}

impl Executor {
    pub fn new(
        context: &Arc<Context>,
        kind: DeviceKind,
        nodes: &[Node],
        entries: &[Entry],
    ) -> Result<Self> {
        let plan = Plan::new(kind, nodes, entries)?;
        let device = DeviceState {
            lanes: Lanes::new(context, kind)?,
            timings: Timings::new(plan.kinds, plan.tuners),
            runners: plan.tables.iter().map(|_| None).collect(),
            is_cold: vec![true; plan.codes],
        };
        Ok(Self { context: context.clone(), plan, device, changed: BTreeSet::new() })
    }

    pub fn run(&mut self, nodes: &[Node], settings: Settings) -> Result<GraphReport> {
        let Self { context, plan, device, changed } = self;
        for (table, runner) in device.runners.iter().enumerate().filter(|_| !changed.is_empty()) {
            runner.as_ref().map(|runner| runner.write(&plan.steps(table, nodes))).transpose()?;
        }
        std::mem::take(changed).into_iter().try_for_each(|node| plan.bind(node, nodes))?;
        // The graph's other queues are not ordered with the one that fills and writes buffers.
        context.finish()?;

        let submitter = Submitter::new(plan, nodes, device, settings.timeout);
        let mut walk = Walk { plan, settings, submitter };
        walk.items(&plan.items)?;
        walk.submitter.finish()
    }
}
