//! One device's copy of a run's arguments, and the chunks that it runs with them.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use super::Merge;
use super::input::{Input, Original, Usage};
use super::pace::Capacity;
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

pub(super) struct Replica<'a> {
    program: &'a Program,
    request: &'a Request,
    /// With the position of the argument.
    copies: Vec<(usize, &'a Original, Buffer<u8>)>,
    unwanted: &'a AtomicBool,
}

impl<'a> Replica<'a> {
    pub fn new(
        program: &'a Program,
        request: &'a Request,
        unwanted: &'a AtomicBool,
    ) -> Result<Self> {
        let mut copies = Vec::new();
        for (position, input) in request.inputs.iter().enumerate() {
            let Input::Memory(original) = input else { continue };
            let copy = program.device().allocate(original.size)?;
            if matches!(original.usage, Usage::Shared | Usage::Merged(Merge::Min | Merge::Max, _)) {
                restore(&copy, original.contents.as_deref(), 0..original.size)?;
            }
            copies.push((position, original, copy));
        }
        Ok(Self { program, request, copies, unwanted })
    }

    /// Builds the kernel and times an empty chunk.
    pub fn prepare(&self) -> Result<Capacity> {
        let time_nothing = || {
            let start = Instant::now();
            self.run_chunk(&(0..0)).map(|ended| (ended, start.elapsed().as_secs_f64()))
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

    pub fn run(&self, indices: &Range<usize>) -> Result<Output> {
        self.run_chunk(indices).map(|(output, _)| output)
    }

    fn run_chunk(&self, indices: &Range<usize>) -> Result<(Output, Shape)> {
        for (_, original, copy) in &self.copies {
            match original.usage {
                Usage::Sliced(slicing) => {
                    let bytes = guarded(slicing.bytes(indices), original);
                    restore(copy, original.contents.as_deref(), bytes)?;
                }
                Usage::Merged(Merge::Sum, _) => restore(copy, None, 0..original.size)?,
                // A least or greatest value does no harm when it is merged again.
                Usage::Shared | Usage::Merged(..) => {}
            }
        }
        let (report, shape) = self.launch(indices)?;
        let mut results = Vec::new();
        for (position, original, copy) in self.copies.iter().filter(|copy| copy.1.is_writable) {
            let (own, broken_role) = match original.usage {
                Usage::Shared => (0..0, "is shared input, but the kernel wrote to it"),
                Usage::Sliced(slicing) => {
                    (slicing.bytes(indices), "is sliced, but a work-item wrote outside its slice")
                }
                Usage::Merged(..) => (0..original.size, ""),
            };
            let bytes = read_own(copy, original, own)?;
            results.push((*position, bytes.ok_or_else(|| self.misused(*position, broken_role))?));
        }
        Ok((Output { report, results }, shape))
    }

    fn launch(&self, indices: &Range<usize>) -> Result<(Report, Shape)> {
        let Request { kernel, inputs, options, is_cancellable, global } = self.request;
        let mut copies = self.copies.iter().map(|(_, original, copy)| (original.as_argument)(copy));
        let arguments = inputs.iter().filter_map(|input| match input {
            Input::Value(value) => Some(value.clone()),
            Input::Memory(_) => copies.next(),
        });
        let mut launch = arguments.fold(Launch::new(self.program, kernel), Launch::arg);
        launch.options = *options;
        let watch = Watch { is_cancellable: *is_cancellable, ..Watch::giving_up_on(self.unwanted) };
        launch.run_part(*global, Part::new(indices), watch)
    }

    fn misused(&self, position: usize, problem: &str) -> Error {
        match self.program.signature(&self.request.kernel) {
            Ok(kernel) => Error::argument(kernel, position, problem.to_owned()),
            Err(error) => error,
        }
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

/// The bytes `own` of `copy`; none if those around them have changed.
fn read_own(copy: &Buffer<u8>, original: &Original, own: Range<usize>) -> Result<Option<Own>> {
    let wide = guarded(own.clone(), original);
    let mut bytes = vec![0; wide.len()];
    copy.memory.read(wide.start, &mut bytes)?;
    let (before, after) = (own.start - wide.start, own.end - wide.start);
    let is_intact =
        original.held(wide.start, &bytes[..before]) && original.held(own.end, &bytes[after..]);
    Ok(is_intact.then_some(Own(bytes, before..after)))
}
