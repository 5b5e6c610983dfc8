//! One device's copy of a run's arguments, and the chunks that it runs with them.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::argument::{Given, Role};
use super::input::{Input, Original, Usage, is_zero};
use super::pace::Capacity;
use super::{GroupArgument, Merge};
use crate::launch::Options;
use crate::part::{Part, Shape};
use crate::watch::Watch;
use crate::{Buffer, DeviceKind, Error, Launch, Program, Report, Result};

/// So many bytes beside a chunk's slices, and at the start of a shared buffer, are read back and
/// compared. A kernel that does not keep to its roles nearly always changes some of them.
const GUARD_BYTES: usize = 16 << 10;
/// A CPU driver gives a thread whole work-groups, and a plain kernel's have this size.
const CPU_GROUP_ITEMS: u64 = 256;
/// So many work-items for each processing element keep a GPU busy, though it holds more.
const ITEMS_PER_ELEMENT: u64 = 4;
/// An empty chunk that takes longer than this has probably waited for a build or an upload.
const BUILDING_SECONDS: f64 = 2e-4;

/// What every device is asked to do.
pub(super) struct Request {
    pub kernel: String,
    pub inputs: Vec<Input>,
    pub options: Options,
    pub is_cancellable: bool,
    pub global: crate::Range,
}

impl Request {
    /// The buffers, with their positions among the arguments.
    pub fn originals(&self) -> impl Iterator<Item = (usize, &Original)> {
        let inputs = self.inputs.iter().enumerate();
        inputs.filter_map(|(position, input)| Some((position, input.original()?)))
    }
}

/// What a chunk made.
pub(super) struct Output {
    pub report: Report,
    /// By the position of the argument.
    pub results: Vec<(usize, Own)>,
}

/// Bytes that were read with their guards, and which of them lie between those.
pub(super) struct Own(Vec<u8>, Range<usize>);

impl Own {
    pub fn bytes(&self) -> &[u8] {
        &self.0[self.1.clone()]
    }
}

/// How a chunk is run.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub watch: Watch<'a>,
    pub timeout: Option<Duration>,
    /// The caller's memory, on the caller's thread. Inputs are then taken from there, and slices of
    /// results stay on the device for [`Replica::fetch`].
    pub lent: Option<&'a [GroupArgument<'a>]>,
}

impl<'a> Terms<'a> {
    fn contents(self, position: usize, original: &'a Original) -> Option<&'a [u8]> {
        original.contents(self.lent.map(|arguments| &arguments[position].0))
    }
}

pub(super) struct Replica<'a> {
    program: &'a Program,
    request: &'a Request,
    /// With the position of the argument.
    copies: Vec<(usize, &'a Original, Buffer<u8>)>,
}

impl<'a> Replica<'a> {
    pub fn new(program: &'a Program, request: &'a Request, terms: Terms) -> Result<Self> {
        let mut copies = Vec::new();
        for (position, original) in request.originals() {
            let copy = program.device().allocate(original.size)?;
            if matches!(original.usage, Usage::Shared | Usage::Merged(Merge::Min | Merge::Max, _)) {
                restore(&copy, terms.contents(position, original), 0..original.size)?;
            }
            copies.push((position, original, copy));
        }
        Ok(Self { program, request, copies })
    }

    /// Builds the kernel and times an empty chunk.
    pub fn prepare(&self, terms: Terms) -> Result<Capacity> {
        let time_nothing = || {
            let start = Instant::now();
            self.run_chunk(&(0..0), terms).map(|ended| (ended, start.elapsed().as_secs_f64()))
        };
        let ((Output { report, .. }, shape), mut overhead) = time_nothing()?;
        if overhead > BUILDING_SECONDS {
            overhead = overhead.min(time_nothing()?.1);
        }

        let (info, range) = (self.program.device().info(), shape.range);
        let (axis, units) = (range.axis(), u64::from(info.compute_units));
        let group_items = range.local.map_or(shape.step, |local| local.iter().product()) as u64;
        let at_once = match (report.scheduler, info.kind) {
            (None, DeviceKind::Cpu) if units == 1 => 1,
            (None, DeviceKind::Cpu) => units * CPU_GROUP_ITEMS,
            (None, _) => shape.resident_items.min(ITEMS_PER_ELEMENT * info.inventory().elements),
            (Some(_), _) => shape.resident_items,
        };
        let items_per_index = range.items() as f64 / range.global[axis] as f64;
        let wave = at_once.max(units * group_items) as f64 / items_per_index.max(1.0);
        Ok(Capacity { step: shape.step, wave, overhead })
    }

    pub fn run(&self, indices: &Range<usize>, terms: Terms) -> Result<Output> {
        self.run_chunk(indices, terms).map(|(output, _)| output)
    }

    /// Reads the slices of a chunk that has run on lent memory straight into that.
    pub fn fetch(&self, indices: &Range<usize>, arguments: &mut [GroupArgument]) -> Result<()> {
        for (position, original, copy) in &self.copies {
            if let Some(slicing) = original.written_slices()
                && let Given::Memory { role: Role::Sliced(all, _), .. } =
                    &mut arguments[*position].0
            {
                let own = slicing.bytes(indices);
                copy.memory.read(own.start, &mut all[own])?;
            }
        }
        Ok(())
    }

    fn run_chunk(&self, indices: &Range<usize>, terms: Terms) -> Result<(Output, Shape)> {
        for &(position, original, ref copy) in &self.copies {
            match original.usage {
                Usage::Sliced(slicing) => {
                    let bytes = guarded(slicing.bytes(indices), original);
                    restore(copy, terms.contents(position, original), bytes)?;
                }
                Usage::Merged(Merge::Sum, _) => restore(copy, None, 0..original.size)?,
                // A least or greatest value does no harm when it is merged again.
                Usage::Shared | Usage::Merged(..) => {}
            }
        }
        let (report, shape) = self.launch(indices, terms)?;
        let mut results = Vec::new();
        for &(position, original, ref copy) in self.copies.iter().filter(|copy| copy.1.is_writable)
        {
            let (own, broken_role) = match original.usage {
                Usage::Shared => (0..0, "is shared input, but the kernel wrote to it"),
                Usage::Sliced(slicing) => {
                    (slicing.bytes(indices), "is sliced, but a work-item wrote outside its slice")
                }
                Usage::Merged(..) => (0..original.size, ""),
            };
            let wide = guarded(own.clone(), original);
            let contents = terms.contents(position, original);
            let are_intact = |before: &[u8], after: &[u8]| {
                held(contents, wide.start, before) && held(contents, own.end, after)
            };
            let keeps_role = if terms.lent.is_some() && original.written_slices().is_some() {
                are_intact(&read(copy, wide.start..own.start)?, &read(copy, own.end..wide.end)?)
            } else {
                // One read, since each is a round trip to a distant device.
                let bytes = read(copy, wide.clone())?;
                let inner = own.start - wide.start..own.end - wide.start;
                let keeps_role = are_intact(&bytes[..inner.start], &bytes[inner.end..]);
                results.push((position, Own(bytes, inner)));
                keeps_role
            };
            if !keeps_role {
                let kernel = self.program.signature(&self.request.kernel)?;
                return Err(Error::argument(kernel, position, broken_role.to_owned()));
            }
        }
        Ok((Output { report, results }, shape))
    }

    fn launch(&self, indices: &Range<usize>, terms: Terms) -> Result<(Report, Shape)> {
        let Request { kernel, inputs, options, global, .. } = self.request;
        let mut copies = self.copies.iter().map(|(_, original, copy)| (original.as_argument)(copy));
        let arguments = inputs.iter().filter_map(|input| match input {
            Input::Value(value) => Some(value.clone()),
            Input::Memory(_) => copies.next(),
        });
        let mut launch = arguments.fold(Launch::new(self.program, kernel), Launch::arg);
        launch.options = Options { timeout: terms.timeout, ..*options };
        launch.run_part(*global, Part::new(indices), terms.watch)
    }
}

fn guarded(own: Range<usize>, original: &Original) -> Range<usize> {
    own.start.saturating_sub(GUARD_BYTES)..original.size.min(own.end + GUARD_BYTES)
}

/// Sets `bytes` of `copy` to those of `contents`, or to zeros.
fn restore(copy: &Buffer<u8>, contents: Option<&[u8]>, bytes: Range<usize>) -> Result<()> {
    match contents {
        Some(contents) => copy.memory.write(bytes.start, &contents[bytes]),
        None => copy.memory.clear(bytes),
    }
}

fn read(copy: &Buffer<u8>, bytes: Range<usize>) -> Result<Vec<u8>> {
    let mut found = vec![0; bytes.len()];
    copy.memory.read(bytes.start, &mut found).map(|()| found)
}

/// Whether `found` is what `contents`, or zeros, have from `start` on.
fn held(contents: Option<&[u8]>, start: usize, found: &[u8]) -> bool {
    contents.map_or_else(|| is_zero(found), |contents| contents[start..].starts_with(found))
}
