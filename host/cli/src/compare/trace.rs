//! `--trace`: timelines in the Trace Event format, which Perfetto opens.

use std::path::Path;

use anyhow::Result;
use clspawn_spirv::files;
use serde_json::{Value, json};

use super::measured::Measured;

/// Each run is shown as a process, and all start at zero.
#[derive(Default)]
pub(crate) struct Trace {
    events: Vec<Value>,
    runs: usize,
}

impl Trace {
    pub(super) fn add(&mut self, name: &str, run: &Measured) {
        self.runs += 1;
        let mut event = |phase, name: &str, start: f64, seconds: Option<f64>, arguments| {
            let mut event = json!({
                "ph": phase, "name": name, "pid": self.runs, "tid": self.runs,
                "ts": (start * 1e9).round() / 1e3, "args": arguments,
            });
            if let Some(seconds) = seconds {
                // Rounded down, since spans that overlap are dropped.
                event["dur"] = (((seconds * 1e9).floor() - 1.0).max(0.0) / 1e3).into();
            }
            self.events.push(event);
        };
        event("M", "process_name", 0.0, None, json!({ "name": name }));
        let totals = json!({
            "path": run.path, "reason": run.reason, "launches": run.launches,
            "lane use": run.lane_use, "steals": run.steals, "wrong guesses": run.wrong_guesses,
        });
        event("X", "run", 0.0, Some(run.seconds), totals);
        let mut launches_before = 0;
        for slice in &run.slices {
            let launches = slice.launches.saturating_sub(launches_before);
            launches_before = slice.launches;
            let counts = json!({ "submissions": slice.submissions, "launches": launches });
            event("X", "slice", slice.start, Some(slice.seconds), counts);
            for (name, value) in [
                ("launches", slice.launches),
                ("busy workers", slice.busy_workers.into()),
                ("queue bytes", slice.queue_bytes),
            ] {
                event("C", name, slice.start + slice.seconds, None, json!({ "value": value }));
            }
        }
    }

    pub(crate) fn write(&self, file: &Path) -> Result<()> {
        Ok(files::write(file, &serde_json::to_vec(&json!({ "traceEvents": self.events }))?)?)
    }
}

impl From<&clspawn::Report> for Trace {
    fn from(report: &clspawn::Report) -> Self {
        let mut trace = Self::default();
        trace.add(&format!("{} path on {}", report.path, report.device), &report.into());
        trace
    }
}
