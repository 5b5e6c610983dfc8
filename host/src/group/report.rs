//! What a run on a group did.

use std::fmt;

use crate::{Device, Path, Report};

/// What a run on a group did, or has done so far. Work that was thrown away is not counted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroupReport {
    /// One for each of the group's devices, in its order.
    pub devices: Vec<Contribution>,
    /// The time of the run with its chunks' transfers, without compiling or sending shared input.
    pub seconds: f64,
}

/// One device's part in a run.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Contribution {
    /// The device's name and platform.
    pub device: String,
    /// The path that it took and why; none if it ended no chunk.
    pub path: Option<(Path, String)>,
    /// Its chunks.
    pub chunks: u64,
    /// The root's work-items in them.
    pub items: u64,
    /// Their device-side launches.
    pub launches: u64,
    /// Their refused launches: 0 unless [allowed](crate::Launch::allow_refused).
    pub refused: u64,
    /// The time that they ran for.
    pub seconds: f64,
    /// Why it dropped out, if it did.
    pub failure: Option<String>,
}

impl GroupReport {
    /// The root's work-items that have ended.
    pub fn items(&self) -> u64 {
        self.devices.iter().map(|device| device.items).sum()
    }

    /// The device-side launches on all devices.
    pub fn launches(&self) -> u64 {
        self.devices.iter().map(|device| device.launches).sum()
    }
}

impl Contribution {
    pub(super) fn new(device: &Device) -> Self {
        Self { device: device.to_string(), ..Self::default() }
    }

    pub(super) fn add(&mut self, items: usize, chunk: Report) {
        self.chunks += 1;
        self.items += items as u64;
        self.launches += chunk.launches;
        self.refused += chunk.refused;
        self.seconds += chunk.seconds;
        self.path = Some((chunk.path, chunk.reason));
    }
}

impl fmt::Display for GroupReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (items, launches, milliseconds) = (self.items(), self.launches(), self.seconds * 1e3);
        write!(
            f,
            "{items} work-items and {launches} device-side launches in {milliseconds:.3} ms"
        )?;
        for Contribution { device, path, chunks, items: own, failure, .. } in &self.devices {
            write!(f, "\n{:5.1}% on {device}", 100.0 * *own as f64 / items.max(1) as f64)?;
            if let Some((path, reason)) = path {
                let noun = if *chunks == 1 { "chunk" } else { "chunks" };
                write!(f, " in {chunks} {noun}, {path} path ({reason})")?;
            }
            if let Some(failure) = failure {
                write!(f, "; dropped out: {failure}")?;
            }
        }
        Ok(())
    }
}
