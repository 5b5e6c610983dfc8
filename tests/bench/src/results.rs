//! What the benchmark found, as `--json` stores it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use clspawn_spirv::files;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Number, Value};

#[derive(Default, Serialize, Deserialize)]
pub struct Results {
    pub sections: Vec<Section>,
}

#[derive(Serialize, Deserialize)]
pub struct Section {
    pub hardware: String,
    pub rows: Vec<RowResult>,
}

#[derive(Serialize, Deserialize)]
pub struct RowResult {
    pub name: String,
    pub subject: String,
    pub entries: Vec<Entry>,
}

/// One contender in one row.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub contender: String,
    pub timing: Result<Timing, String>,
    pub verdicts: Vec<Verdict>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Timing {
    pub seconds: f64,
    /// The best of those that were tried.
    pub cutoff: Option<u32>,
    /// The whole of `clspawn run`.
    pub process_seconds: Option<f64>,
    /// The other numbers that `clspawn compare` or `clspawn run` reported, under their JSON keys.
    #[serde(flatten, deserialize_with = "only_numbers")]
    pub counts: BTreeMap<String, Number>,
}

fn only_numbers<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<String, Number>, D::Error> {
    let all = BTreeMap::<String, Value>::deserialize(from)?.into_iter();
    Ok(all.filter_map(|(key, value)| Some((key, value.as_number()?.clone()))).collect())
}

impl Timing {
    pub fn count(&self, key: &str) -> Option<u64> {
        self.counts.get(key)?.as_u64()
    }

    pub fn share(&self, key: &str) -> Option<f64> {
        self.counts.get(key)?.as_f64()
    }
}

/// How a contender of ours fared beside the entry's, or against a limit.
#[derive(Serialize, Deserialize)]
pub struct Verdict {
    /// None for the row's first contender.
    pub path: Option<String>,
    pub figure: String,
    /// The peer's time over ours.
    pub speed_up: Option<f64>,
    pub targets: Vec<Target>,
}

#[derive(Serialize, Deserialize)]
pub struct Target {
    pub text: String,
    /// The least speed-up that meets it.
    pub speed_up: Option<f64>,
    pub is_met: bool,
}

impl Results {
    pub fn read(file: &Path) -> Result<Self> {
        serde_json::from_slice(&files::read(file)?)
            .with_context(|| format!("{} holds no results of clspawn-bench", file.display()))
    }

    pub fn write(&self, file: &Path) -> Result<()> {
        Ok(files::write(file, &serde_json::to_vec_pretty(self)?)?)
    }

    /// Adds a row, in place of an earlier one of that name on that hardware.
    pub fn add(&mut self, hardware: &str, row: RowResult) {
        let Some(section) = self.sections.iter_mut().find(|each| each.hardware == hardware) else {
            return self.sections.push(Section { hardware: hardware.into(), rows: vec![row] });
        };
        match section.rows.iter_mut().find(|earlier| earlier.name == row.name) {
            Some(earlier) => *earlier = row,
            None => section.rows.push(row),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.sections.iter().flat_map(|section| &section.rows).flat_map(|row| &row.entries)
    }
}

impl Entry {
    pub fn new(contender: String, timing: Result<Timing>) -> Self {
        let timing = timing.map_err(|error| format!("{error:#}"));
        Self { contender, timing, verdicts: Vec::new() }
    }
}
