//! What a run of a graph did.

use std::fmt;

/// What a finished run of a [`Graph`](super::Graph) did, and how long it took.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct GraphReport {
    /// Recorded launches that ran, counted once for each turn of their loops.
    pub launches: u64,
    /// Those among them that ran inside clspawn's resident kernel, not as kernels of their own.
    pub fused: u64,
    /// Those among them that went to another queue, to run beside independent ones.
    pub overlapped: u64,
    /// The launches that they made from the device.
    pub device_launches: u64,
    /// Kernels that the host submitted.
    pub submissions: u64,
    /// The share of the time in which the device ran a kernel, from 0 to 1, by the device's clock.
    /// Of the launches that go to the driver only a sample is timed, and those that overlap count
    /// each for itself.
    pub busy: f64,
    /// The time of the run alone, without compiling.
    pub seconds: f64,
}

impl fmt::Display for GraphReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { launches, fused, overlapped, submissions, .. } = self;
        let (milliseconds, busy) = (self.seconds * 1e3, self.busy * 100.0);
        write!(
            f,
            "{launches} launches ({fused} fused, {overlapped} overlapped) in {milliseconds:.3} ms"
        )?;
        write!(f, ", {submissions} submissions, device {busy:.0}% busy")
    }
}
