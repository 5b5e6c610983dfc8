//! The index space of a launch.

use std::fmt;

use crate::{Error, Result};

/// The most work-items in a group on the fallback paths, whatever the device allows. Each has a
/// frame in every worker's home.
pub const LARGEST_GROUP: usize = 8192;

/// Sizes or offsets in one to three dimensions. Make one from `n`, `[x, y]` or `[x, y, z]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    values: [usize; 3],
    dimensions: usize,
}

impl Range {
    /// A range whose number of dimensions is known only at run time.
    pub fn new(sizes: &[usize]) -> Result<Self> {
        match *sizes {
            [x] => Ok(x.into()),
            [x, y] => Ok([x, y].into()),
            [x, y, z] => Ok([x, y, z].into()),
            _ => Err(Error::Size(format!("a range has 1 to 3 dimensions, not {}", sizes.len()))),
        }
    }

    /// One value for each dimension.
    pub fn sizes(&self) -> &[usize] {
        &self.values[..self.dimensions]
    }

    pub(crate) fn padded(&self, unused: usize) -> [usize; 3] {
        std::array::from_fn(|axis| self.sizes().get(axis).copied().unwrap_or(unused))
    }
}

impl From<usize> for Range {
    fn from(x: usize) -> Self {
        [x].into()
    }
}

impl<const N: usize> From<[usize; N]> for Range {
    fn from(sizes: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "a range has 1 to 3 dimensions") };
        let values = std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(0));
        Self { values, dimensions: N }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes: Vec<_> = self.sizes().iter().map(usize::to_string).collect();
        f.write_str(&sizes.join("x"))
    }
}

/// A checked index space. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NdRange {
    pub dimensions: usize,
    pub global: [usize; 3],
    /// None leaves the choice to the path. It need not divide `global`.
    pub local: Option<[usize; 3]>,
    pub offset: [usize; 3],
}

impl NdRange {
    /// A range of one dimension.
    pub fn linear(items: usize, group: Option<usize>) -> Self {
        let local = group.map(|size| [size, 1, 1]);
        Self { dimensions: 1, global: [items, 1, 1], local, offset: [0; 3] }
    }

    /// Checks what a user asked for. `required` is the kernel's `reqd_work_group_size`.
    pub fn new(
        global: Range,
        local: Option<Range>,
        offset: Option<Range>,
        required: Option<[usize; 3]>,
    ) -> Result<Self> {
        let invalid = |problem: String| Err(Error::Size(problem));
        for (name, other) in [("local size", local), ("offset", offset)] {
            if let Some(other) = other.filter(|other| other.dimensions != global.dimensions) {
                return invalid(format!(
                    "the {name} {other} and the global size {global} differ in their number of dimensions"
                ));
            }
        }
        let range = Self {
            dimensions: global.dimensions,
            global: global.padded(1),
            local: local.map(|local| local.padded(1)).or(required),
            offset: offset.map_or([0; 3], |offset| offset.padded(0)),
        };
        if let Some(required) = required.map(Range::from)
            && (range.local != Some(required.values)
                || required.values[global.dimensions..].iter().any(|&size| size != 1))
        {
            return invalid(format!("the kernel requires a local size of {required}"));
        }
        if range.local.is_some_and(|local| local.contains(&0)) {
            return invalid("a local size cannot be 0".to_owned());
        }
        let ends_fit =
            (0..3).all(|axis| range.global[axis].checked_add(range.offset[axis]).is_some());
        if !ends_fit
            || checked_product(range.global)
                .and(checked_product(range.local.unwrap_or([1; 3])))
                .is_none()
        {
            return invalid(format!("the range {global} does not fit in a size_t"));
        }
        Ok(range)
    }

    /// The number of work-items.
    pub fn items(&self) -> usize {
        self.global.iter().product()
    }
}

fn checked_product(sizes: [usize; 3]) -> Option<usize> {
    sizes.into_iter().try_fold(1, usize::checked_mul)
}
