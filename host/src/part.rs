//! Running only a part of a launch's range, with the work-item functions of the whole.

use std::ops;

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
    /// The range's axis may be cut at multiples of this.
    pub step: usize,
    /// The work-items that run at once.
    pub resident_items: u64,
}

impl Shape {
    pub fn new(device: &DeviceInfo, launch: &Resolved, outcome: &Outcome) -> Self {
        let range = launch.range;
        let step = outcome.root_group.map_or(1, |group| group[range.axis()].max(1));
        let resident_items = match &outcome.scheduler {
            Some(scheduler) => u64::from(scheduler.workers) * u64::from(scheduler.width),
            None => device.inventory().resident_items,
        };
        Self { range, step, resident_items }
    }
}

impl Part {
    /// A run of this checks the arguments and builds the kernel.
    pub const NOTHING: Self = Self { first: 0, end: 0 };

    pub fn new(indices: &ops::Range<usize>) -> Self {
        Self { first: indices.start, end: indices.end }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::watch::Watch;
    use crate::{Compiler, Device, Path, Program};

    /// A group decides by speed who runs what, so only this is sure to reach every runtime and path.
    #[test]
    fn parts_add_up_to_the_whole_on_every_path() {
        let source = "kernel void k(global uint* out) {
            global uint* own = &out[(get_global_id(1) - 1) * 5 + get_global_id(0)];
            uint seen = 1 + get_local_id(1) + 10 * get_global_id(1);
            enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1),
                           ^{ *own += seen; });
        }";
        let (bundle, _) = Compiler::new().bundle_text("k.cl", source).unwrap();
        let expected: Vec<u32> = (0..55).map(|i| 1 + i / 5 % 3 + 10 * (i / 5 + 1)).collect();
        for device in Device::all().unwrap() {
            let program = Program::load(&device, &bundle).unwrap();
            for path in Path::CONCRETE.into_iter().filter(|&p| device.eligibility(p).is_eligible())
            {
                let out = device.zeros::<u32>(55).unwrap();
                let launch = program.kernel("k").unwrap().arg(&out).path(path);
                let launch = launch.local_size([2, 3]).offset([0, 1]);
                for indices in [9..11, 0..0, 0..3, 3..9] {
                    let ran =
                        launch.run_part([5, 11].into(), Part::new(&indices), Watch::default());
                    let (report, shape) = ran.unwrap();
                    assert_eq!((report.launches, shape.step), (5 * indices.len() as u64, 3));
                }
                assert_eq!(out.read().unwrap(), expected, "{device} {path}");
            }
        }
    }
}
