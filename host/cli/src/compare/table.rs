//! Prints each cell as soon as it has run, or all as JSON at the end.

use anyhow::Result;
use clspawn::{Device, Path};
use serde_json::{Value, json};

use super::cell::Outcome;
use crate::output;

const HEADINGS: [&str; 7] =
    ["workload", "path", "median ms", "launches", "submissions", "peak queue", "result"];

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
        path: Path,
        outcome: Outcome,
    ) -> Result<()> {
        let (status, measured, error) = match &outcome {
            Outcome::Done(measured) => ("ok", Some(measured), None),
            Outcome::Wrong(error) => ("wrong", None, Some(error)),
            Outcome::Failed(error) => ("failed", None, Some(error)),
            Outcome::Crashed(error) => ("crashed", None, Some(error)),
            Outcome::TimedOut(error) => ("timeout", None, Some(error)),
        };
        let path = measured.map_or(path.name(), |measured| &measured.path);
        let mut cell = measured.map_or(json!({ "error": error }), |measured| json!(measured));
        cell["workload"] = workload.into();
        cell["device"] = device.name().into();
        cell["device_index"] = device.index().into();
        cell["platform"] = device.platform_name().into();
        cell["path"] = path.into();
        cell["status"] = status.into();
        self.cells.push(cell);
        if self.json {
            return Ok(());
        }

        if self.device != Some(device.index()) {
            let gap = if self.device.replace(device.index()).is_some() { "\n" } else { "" };
            output::line(format_args!("{gap}{}: {device}", device.index()))?;
            row(HEADINGS)?;
        }
        let figures = [
            measured.map(|measured| format!("{:.3}", measured.seconds * 1e3)),
            measured.and_then(|measured| measured.launches).map(|count| count.to_string()),
            measured.map(|measured| measured.submissions.to_string()),
            measured.and_then(|m| m.peak_queue_bytes).map(|b| format!("{} KiB", b.div_ceil(1024))),
        ];
        let [time, launches, submissions, queue] =
            figures.each_ref().map(|f| f.as_deref().unwrap_or("-"));
        let result = error.map_or(status.to_owned(), |error| format!("FAILED: {error}"));
        row([workload, path, time, launches, submissions, queue, &result])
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

fn row([workload, path, time, launches, submissions, queue, result]: [&str; 7]) -> Result<()> {
    output::line(format_args!(
        "   {workload:<17} {path:<10} {time:>11} {launches:>10} {submissions:>11} {queue:>12}  {result}"
    ))
}
