//! The arguments of a run, in a form that the devices' threads own.
//!
//! A thread may never come back from a lost device, so it cannot borrow the caller's memory.

use std::ops::Range;
use std::sync::OnceLock;

use clspawn_spirv::signature::{Data, Parameter, ParameterKind};

use super::Merge;
use super::argument::{AsArgument, Given, Role};
use super::merge::Merger;
use crate::Argument;
use crate::range::NdRange;

pub(super) enum Input {
    Value(Argument<'static>),
    Memory(Original),
}

/// A buffer as it was before the run.
pub(super) struct Original {
    /// Whether every chunk starts from zeros, so that there is nothing to copy.
    is_zero: bool,
    /// Made only when a device's thread may need it.
    kept: OnceLock<Vec<u8>>,
    pub size: usize,
    pub usage: Usage,
    /// Whether the kernel's type lets it write.
    pub is_writable: bool,
    pub as_argument: AsArgument,
}

#[derive(Clone, Copy)]
pub(super) enum Usage {
    Shared,
    Sliced(Slicing),
    Merged(Merge, Merger),
}

#[derive(Clone, Copy)]
pub(super) struct Slicing {
    /// The slices before that of the range's first index.
    skipped: usize,
    slice_bytes: usize,
    size: usize,
}

impl Input {
    /// The error ends the sentence "argument X of kernel K ...".
    pub fn new(given: &Given, parameter: &Parameter, range: &NdRange) -> Result<Self, String> {
        let (role, element_bytes, as_argument) = match given {
            Given::Value(value) => return Ok(Self::Value(value.clone())),
            Given::Memory { role, element_bytes, as_argument } => {
                (role, *element_bytes, *as_argument)
            }
        };
        let element = parameter.kind.buffer_element();
        if element == Some(Data::Pointer) {
            return Err("holds pointers, which mean nothing to another device".to_owned());
        }
        let element_bytes = element.and_then(Data::size).unwrap_or(element_bytes).max(1);
        let (bytes, usage) = match role {
            Role::Shared(bytes) => (*bytes, Usage::Shared),
            Role::Sliced(bytes, elements) => {
                let slicing = Slicing::new(bytes.len(), element_bytes, *elements, range)?;
                (&**bytes, Usage::Sliced(slicing))
            }
            Role::Merged(bytes, how) => (&**bytes, Usage::Merged(*how, how.merger(parameter)?)),
        };
        let is_writable = matches!(parameter.kind, ParameterKind::Global { read_only: false, .. });
        let is_zero = matches!(usage, Usage::Merged(Merge::Sum, _)) || is_zero(bytes);
        let (kept, size) = (OnceLock::new(), bytes.len());
        Ok(Self::Memory(Original { is_zero, kept, size, usage, is_writable, as_argument }))
    }

    pub fn original(&self) -> Option<&Original> {
        if let Self::Memory(original) = self { Some(original) } else { None }
    }

    /// Puts what the chunk of `indices` made of this argument into the caller's memory.
    pub fn deliver(&self, given: &mut Given, indices: &Range<usize>, result: &[u8]) {
        let (Self::Memory(original), Given::Memory { role, .. }) = (self, given) else { return };
        match (original.usage, role) {
            (Usage::Sliced(slicing), Role::Sliced(all, _)) => {
                all[slicing.bytes(indices)].copy_from_slice(result);
            }
            (Usage::Merged(_, merger), Role::Merged(all, _)) => merger(all, result),
            _ => {}
        }
    }
}

impl Original {
    pub fn is_kept(&self) -> bool {
        self.is_zero || self.kept.get().is_some()
    }

    pub fn keep(&self, bytes: &[u8]) {
        self.kept.get_or_init(|| bytes.to_vec());
    }

    /// The caller's memory if that is `lent`, or else the copy. None stands for zeros.
    pub fn contents<'a>(&'a self, lent: Option<&'a Given>) -> Option<&'a [u8]> {
        let kept = || self.kept.get().expect("a thread is called only when all inputs are kept");
        (!self.is_zero).then(|| lent.map_or_else(|| &kept()[..], Given::bytes))
    }

    /// How it is sliced, if the kernel can change it.
    pub fn written_slices(&self) -> Option<Slicing> {
        match self.usage {
            Usage::Sliced(slicing) if self.is_writable => Some(slicing),
            _ => None,
        }
    }
}

impl Slicing {
    fn new(
        size: usize,
        element_bytes: usize,
        elements: Option<usize>,
        range: &NdRange,
    ) -> Result<Self, String> {
        let (axis, length) = (range.axis(), size / element_bytes);
        let (offset, indices) = (range.offset[axis], range.global[axis]);
        let evenly = |skipped: usize| {
            let slices = (skipped + indices).max(1);
            length.is_multiple_of(slices).then_some((skipped, length / slices))
        };
        // A kernel with an offset indexes either by its global id or by its place in the range.
        let (skipped, elements) = match elements {
            Some(0) => return Err("cannot have slices of 0 elements".to_owned()),
            Some(elements) => (offset, elements),
            None => evenly(offset).or(evenly(0)).ok_or_else(|| {
                format!(
                    "has {length} elements, which do not make {indices} equal slices for dimension \
                     {axis} of the range: say how many elements an index has"
                )
            })?,
        };
        Ok(Self { skipped, slice_bytes: elements.saturating_mul(element_bytes), size })
    }

    /// The bytes that belong to `indices`.
    pub fn bytes(self, indices: &Range<usize>) -> Range<usize> {
        let at = |index: usize| (self.skipped + index).saturating_mul(self.slice_bytes);
        at(indices.start).min(self.size)..at(indices.end).min(self.size)
    }
}

pub(super) fn is_zero(bytes: &[u8]) -> bool {
    static ZEROS: [u8; 4096] = [0; 4096];
    bytes.chunks(ZEROS.len()).all(|chunk| ZEROS.starts_with(chunk))
}
