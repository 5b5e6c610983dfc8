//! Prints each measurement as soon as it is made.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::rows::Row;

#[derive(Default)]
pub struct Table {
    measured: usize,
    failed: usize,
}

impl Table {
    pub fn heading(&self, title: &str) {
        println!("{title}");
        line("row", "workload", "contender", "median ms", "speed-up", "");
    }

    /// Prints a cell of `clspawn compare`, and returns its time.
    pub fn ours(&mut self, row: &Row, path: &str, cell: Result<Value>) -> Option<f64> {
        let contender = format!("clspawn {path}");
        let cell = self.keep(row, &contender, cell)?;
        let seconds = cell["seconds"].as_f64()?;
        let mut note =
            format!("launches {}, submissions {}", cell["launches"], cell["submissions"]);
        if let Some(bytes) = cell["peak_queue_bytes"].as_u64() {
            note += &format!(", peak queue {} KiB", bytes.div_ceil(1024));
        }
        line(row.name, row.workload, &contender, &milliseconds(seconds), "", &note);
        Some(seconds)
    }

    /// Prints a peer's time, and how clspawn's compares.
    pub fn peer(
        &mut self,
        row: &Row,
        name: &str,
        seconds: Result<f64>,
        ours: Option<f64>,
        targets: &[f64],
    ) {
        let Some(seconds) = self.keep(row, name, seconds) else { return };
        let (speed_up, note) = ours.map(|ours| judge(seconds / ours, targets)).unwrap_or_default();
        line(row.name, row.workload, name, &milliseconds(seconds), &speed_up, &note);
    }

    fn keep<T>(&mut self, row: &Row, contender: &str, result: Result<T>) -> Option<T> {
        self.measured += 1;
        let show = |error: &anyhow::Error| {
            self.failed += 1;
            line(row.name, row.workload, contender, "failed", "", &format!("{error:#}"));
        };
        result.inspect_err(show).ok()
    }

    /// Fails if a contender did. A missed target is a result, not a failure.
    pub fn finish(self) -> Result<()> {
        ensure!(self.measured > 0, "none of the chosen rows can run on this machine");
        ensure!(self.failed == 0, "{} of {} measurements failed", self.failed, self.measured);
        Ok(())
    }
}

fn judge(speed_up: f64, targets: &[f64]) -> (String, String) {
    let verdict =
        |&target| format!("{target}x {}", if speed_up >= target { "met" } else { "MISSED" });
    (format!("{speed_up:.2}x"), targets.iter().map(verdict).collect::<Vec<_>>().join(", "))
}

fn milliseconds(seconds: f64) -> String {
    format!("{:.3}", seconds * 1e3)
}

fn line(row: &str, workload: &str, contender: &str, time: &str, speed_up: &str, note: &str) {
    let text = format!("{row:<12} {workload:<18} {contender:<19} {time:>10} {speed_up:>9}  {note}");
    println!("{}", text.trim_end());
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_target_gets_its_verdict() {
        let (speed_up, verdicts) = super::judge(7.5, &[5.0, 10.0]);
        assert_eq!((&*speed_up, &*verdicts), ("7.50x", "5x met, 10x MISSED"));
    }
}
