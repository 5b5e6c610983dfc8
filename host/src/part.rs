//! Running only a part of a launch's range, with the work-item functions of the whole.

use std::ops;
use std::time::Duration;

use crate::DeviceInfo;
use crate::launch::Resolved;
use crate::range::NdRange;
use crate::report::Outcome;

/// Whole work-groups of a range, cut along its [axis](NdRange::axis).
#[derive(Clone, Copy)]
pub(crate) struct Part {
    /// A multiple of [`Shape::step`], counted without the offset.
    first: usize,
    /// Such a multiple too, or the size of the axis.
    end: usize,
}

/// What a run of any part, even an empty one, finds out.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub range: NdRange,
    pub timeout: Option<Duration>,
    /// The range's axis may be cut at multiples of this.
    pub step: usize,
    /// The work-items that run at once.
    pub resident_items: u64,
}

impl Shape {
    pub fn new(device: &DeviceInfo, launch: &Resolved, outcome: &Outcome) -> Self {
        let Resolved { range, timeout, .. } = *launch;
        let step = outcome.root_group.map_or(1, |group| group[range.axis()].max(1));
        let resident_items = match &outcome.scheduler {
            Some(scheduler) => u64::from(scheduler.workers) * u64::from(scheduler.width),
            None => device.inventory().resident_items,
        };
        Self { range, timeout, step, resident_items }
    }
}

impl Part {
    /// A run of this checks the arguments and builds the kernel.
    pub const NOTHING: Self = Self { first: 0, end: 0 };

    pub fn new(indices: &ops::Range<usize>) -> Self {
        Self { first: indices.start, end: indices.end }
    }

    pub fn is_unwanted(self) -> bool {
        false
    }

    /// The indices of `range` before the part and after it, for each axis.
    pub fn left_out(self, range: &NdRange) -> [[u32; 3]; 2] {
        let axis = range.axis();
        let along = |count| std::array::from_fn(|each| if each == axis { count as u32 } else { 0 });
        [self.first, range.global[axis] - self.end].map(along)
    }

    /// A range of its own for a driver. It keeps the global ids, but not the sizes or group ids.
    pub fn of(self, mut range: NdRange) -> NdRange {
        let axis = range.axis();
        range.offset[axis] += self.first;
        range.global[axis] = self.end - self.first;
        range
    }
}

impl NdRange {
    /// The axis that parts are cut from: the last that is longer than 1.
    pub fn axis(&self) -> usize {
        self.global.iter().rposition(|&size| size > 1).unwrap_or(0)
    }
}
