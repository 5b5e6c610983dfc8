//! A launch from the host whose kernel needs no scheduler.

use std::sync::Arc;
use std::time::Instant;

use clspawn_cl_sources::layout::{Launch, TASK_DIRECT, TASK_GROUPED};
use clspawn_spirv::lower::{DirectLaunch, Plan};
use parking_lot::Mutex;

use super::direct::{DirectKernel, any_groups, covering};
use super::job::{Binding, Job};
use super::prepare;
use crate::cl::{Event, Kernel, Queue};
use crate::launch::Resolved;
use crate::range::NdRange;
use crate::report::Outcome;
use crate::set::Slab;
use crate::{Argument, Error, Path, Result};

/// Local memory for each item's collectives, and for the driver itself.
const EXCHANGE_BYTES: u64 = 8;
const DRIVER_LOCAL_BYTES: u64 = 1024;

/// Whether the launch's options let it be queued and left alone, if its kernel does too.
pub(crate) fn needs_no_host(launch: &crate::Launch, request: &Resolved) -> bool {
    let is_native = request.untouched || launch.options.path == Some(Path::Native);
    !is_native && !request.must_be_stoppable() && request.range.items() != 0
}

/// `request` as a bare kernel, if it needs no scheduler and nothing else from the host.
pub(crate) fn plain(launch: &crate::Launch, request: &Resolved) -> Result<Option<PlainLaunch>> {
    if !needs_no_host(launch, request) {
        return Ok(None);
    }
    crate::parameters::check(launch.program.device().info(), request, Path::Batched)?;
    let (job, lowered) = prepare(launch.program, request, Path::Batched)?;
    let bare = PlainLaunch::shaped(&job, &lowered.plan, Some(request.range.dimensions as u32))?;
    if bare.is_some() {
        // A bare kernel cannot tell if the driver runs it, so one full kernel answers for all.
        launch
            .program
            .fallback
            .trial
            .get((), || PlainLaunch::new(&job, &lowered.plan).map(drop))?;
    }
    Ok(bare)
}

/// A launch from the host that needs no scheduler, ready to be queued any number of times.
pub(crate) struct PlainLaunch {
    /// Shared with all launches of the same shape.
    direct: Arc<Mutex<DirectKernel>>,
    /// A kernel object that has this launch's arguments already.
    bound: Option<Kernel>,
    pub(super) binding: Binding,
    range: NdRange,
}

impl PlainLaunch {
    /// None unless the root launches nothing and the device can run its groups as they are.
    pub(super) fn new(job: &Job, plan: &Plan) -> Result<Option<Self>> {
        Self::shaped(job, plan, None)
    }

    fn shaped(job: &Job, plan: &Plan, bare: Option<u32>) -> Result<Option<Self>> {
        let Launch { size, group, local_bytes, before, after, .. } = job.binding.launch;
        let mut shape = DirectLaunch { task: plan.root_word, bare, ..Default::default() };
        if shape.task & TASK_DIRECT == 0 || plan.single_worker {
            return Ok(None);
        }
        if shape.task & TASK_GROUPED != 0 {
            let (info, items) = (job.program.device().info(), group.iter().product::<u32>());
            let memory = u64::from(local_bytes) + u64::from(items) * EXCHANGE_BYTES;
            let fits = (1..=info.max_group_size).contains(&(items as usize))
                && (0..3).all(|axis| group[axis] as usize <= info.max_group_sides[axis])
                && memory + DRIVER_LOCAL_BYTES <= info.local_memory;
            if !fits || (0..3).any(|axis| size[axis] % group[axis] != 0) {
                return Ok(None);
            }
            (shape.group, shape.local_bytes) = (group, local_bytes);
        }
        // Some drivers compile anew for each shape, so all parts of a range get the same.
        let group = if shape.task & TASK_GROUPED != 0 { group } else { any_groups(size) };
        let (whole, is_rounded_up) = covering(size, group, job.request.range.offset);
        shape.is_rounded_up = is_rounded_up || (job.request.part.is_some() && shape.group != group);
        let direct = DirectKernel::of(job, shape, &whole)?;
        let part = std::array::from_fn(|axis| size[axis] - before[axis] - after[axis]);
        let first = std::array::from_fn(|axis| whole.offset[axis] + before[axis] as usize);
        let mut range = direct.lock().fitted(covering(part, group, first).0);
        range.dimensions = bare.map_or(range.dimensions, |dimensions| dimensions as usize);
        Ok(Some(Self { direct, bound: None, binding: job.binding.clone(), range }))
    }

    /// The same for launches that a driver compiles only once.
    pub fn code(&self) -> (usize, Option<[usize; 3]>) {
        (Arc::as_ptr(&self.direct) as usize, self.range.local)
    }

    /// Sets the arguments of all launches to come, which must have no pins.
    pub fn bind(&mut self, arguments: &[Argument]) -> Result<()> {
        let direct = self.direct.lock();
        let kernel = match &mut self.bound {
            Some(kernel) => kernel,
            unbound => unbound.insert(direct.kernel.twin()?),
        };
        self.binding.set_arguments(kernel, arguments, &[])?;
        direct.extras.set_buffers(kernel, &[])?;
        direct.extras.set_launch(kernel, &self.binding.launch)
    }

    /// `arguments` are those that it was made for. Unless it is bound, their values may differ.
    pub fn enqueue(
        &self,
        queue: &Queue,
        arguments: &[Argument],
        pins: &[&Slab],
        watched: bool,
    ) -> Result<Option<Event>> {
        if let Some(kernel) = &self.bound {
            return queue.launch(kernel, &self.range, watched);
        }
        let direct = &mut *self.direct.lock();
        self.binding.set_arguments(&mut direct.kernel, arguments, pins)?;
        direct.extras.set_launch(&mut direct.kernel, &self.binding.launch)?;
        queue.launch(&direct.kernel, &self.range, watched)
    }

    /// Waits for the context's queue, and fails if a launch has found its pins elsewhere.
    pub fn check_pins(&self) -> Result<()> {
        if self.direct.lock().flags()?.moved == 0 { Ok(()) } else { Err(Error::BuffersMoved) }
    }

    pub(super) fn run(&self, job: &Job, plan: &Plan) -> Result<Outcome> {
        let (start, context) = (Instant::now(), job.program.device().context()?);
        let (arguments, pins) = (&job.request.arguments, &job.request.pins);
        let submissions = u64::from(self.range.items() != 0);
        let launch = || self.enqueue(&Queue::of(&context), arguments, pins, true);
        let event = (submissions != 0).then(launch).transpose()?.flatten();
        if pins.is_empty() {
            context.finish()?;
        } else {
            self.check_pins()?;
        }
        event.iter().try_for_each(Event::check)?;
        Ok(Outcome {
            submissions,
            peak_queue_bytes: Some(0),
            seconds: start.elapsed().as_secs_f64(),
            root_group: self.range.local.filter(|_| plan.root_word & TASK_GROUPED != 0),
            ..Outcome::default()
        })
    }
}
