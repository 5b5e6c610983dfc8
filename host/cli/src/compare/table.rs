//! Prints each cell as soon as it has run, or all as JSON at the end.

use anyhow::Result;
use clspawn::Device;
use serde_json::{Value, json};

use super::cell::Outcome;
use super::measured::Measured;
use crate::output;

type Figure = fn(&Measured) -> Option<String>;

/// Each column of figures: its heading, its width and its content.
const FIGURES: [(&str, usize, Figure); 8] = [
    ("median ms", 10, |run| Some(format!("{:.3}", run.seconds * 1e3))),
    ("launches", 10, |run| Some(run.launches?.to_string())),
    ("submissions", 11, |run| Some(run.submissions?.to_string())),
    ("idle", 5, |run| Some(run.wrong_guesses?.to_string())),
    ("lane use", 8, |run| Some(format!("{:.0}%", run.lane_use? * 100.0))),
    ("busy", 4, |run| Some(format!("{:.0}%", run.busy? * 100.0))),
    ("steals", 7, |run| Some(run.steals?.to_string())),
    ("peak queue", 11, |run| Some(format!("{} KiB", run.peak_queue_bytes?.div_ceil(1024)))),
];

pub(super) struct Table {
    json: bool,
    cells: Vec<Value>,
    /// The device whose heading was printed last.
    device: Option<usize>,
}

impl Table {
    pub fn new(json: bool) -> Self {
        Self { json, cells: Vec::new(), device: None }
    }

    pub fn add(
        &mut self,
        device: &Device,
        workload: &str,
        contender: &str,
        outcome: &Outcome,
    ) -> Result<()> {
        let (measured, error) = (outcome.measured(), outcome.error());
        let path = measured.and_then(|measured| measured.path.as_deref());
        let mut cell = measured.map_or(json!({ "error": error }), |measured| json!(measured));
        cell.as_object_mut().map(|cell| cell.remove("slices"));
        cell["workload"] = workload.into();
        cell["device"] = device.name().into();
        cell["device_index"] = device.index().into();
        cell["platform"] = device.platform_name().into();
        cell["contender"] = contender.into();
        cell["status"] = outcome.status().into();
        self.cells.push(cell);
        if self.json {
            return Ok(());
        }

        if self.device != Some(device.index()) {
            let gap = if self.device.replace(device.index()).is_some() { "\n" } else { "" };
            output::line(format_args!("{gap}{}: {device}", device.index()))?;
            row("workload", "contender", FIGURES.map(|(heading, ..)| heading.into()), "result")?;
        }
        let figures = FIGURES.map(|(.., figure)| measured.and_then(figure).unwrap_or("-".into()));
        let result = match (error, path.filter(|&path| path != contender)) {
            (Some(error), _) => format!("FAILED: {error}"),
            (None, Some(path)) => format!("ok, {path} path"),
            (None, None) => "ok".to_owned(),
        };
        row(workload, contender, figures, &result)
    }

    /// Ends the output, and returns the number of cells and how many of them failed.
    pub fn finish(self, reference: Option<&str>) -> Result<(usize, usize)> {
        if self.json {
            output::line(json!({ "cells": self.cells, "reference": reference }))?;
        } else if let Some(reference) = reference {
            output::line(format_args!("\nok: the buffers are as {reference} left them."))?;
        }
        Ok((self.cells.len(), self.cells.iter().filter(|cell| cell["status"] != "ok").count()))
    }
}

fn row(workload: &str, contender: &str, figures: [String; 8], result: &str) -> Result<()> {
    let aligned =
        figures.iter().zip(FIGURES).map(|(text, (_, width, _))| format!("{text:>width$}"));
    let figures = aligned.collect::<Vec<_>>().join(" ");
    output::line(format_args!("   {workload:<20} {contender:<14} {figures}  {result}"))
}
