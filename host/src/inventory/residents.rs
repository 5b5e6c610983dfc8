//! How many of one kernel's work-items are under way at once.

use clspawn_spirv::signature::{ImageKind, ParameterKind};

use crate::part::Part;
use crate::watch::Watch;
use crate::{Argument, ChannelType, Channels, DefaultQueue, Launch, Local, Path, Program, Range};
use crate::{Result, Sampling};

impl Program {
    /// How many work-items of `kernel` and its descendants the scheduler runs at once.
    ///
    /// That depends on the registers and the local memory that the kernel takes, so this builds
    /// it, and on a GPU counts the groups that start together. None of the kernel's code runs.
    pub fn resident_items(&self, kernel: &str) -> Result<u64> {
        let (device, signature) = (self.device(), self.signature(kernel)?);
        let kinds = || signature.parameters.iter().map(|parameter| parameter.kind);
        let buffer = device.zeros::<u8>(0)?;
        let images = kinds().map(|kind| {
            let dimensions = match kind {
                ParameterKind::Image(ImageKind::Image1d) => 1,
                ParameterKind::Image(ImageKind::Image3d) => 3,
                ParameterKind::Image(_) => 2,
                _ => return Ok(None),
            };
            let (size, pixels) = (Range::new(&[2; 3][..dimensions])?, vec![0_u32; 1 << dimensions]);
            device.image(size, Channels::Rgba, ChannelType::Unorm8, &pixels).map(Some)
        });
        let images = images.collect::<Result<Vec<_>>>()?;
        let needs_sampler = kinds().any(|kind| kind == ParameterKind::Sampler);
        let sampler = needs_sampler.then(|| device.sampler(Sampling::default())).transpose()?;

        let stand_ins = kinds().zip(&images).map(|(kind, image)| match kind {
            ParameterKind::Value(data) => Argument::bytes(&vec![0; data.size().unwrap_or(0)]),
            ParameterKind::Local(_) => Local(1).into(),
            ParameterKind::Queue => DefaultQueue.into(),
            ParameterKind::Sampler if let Some(sampler) = &sampler => sampler.into(),
            _ => image.as_ref().map_or(Argument::untyped(&buffer), Argument::from),
        });
        let is_persistent = device.eligibility(Path::Persistent).is_eligible();
        let launch = stand_ins
            .fold(Launch::new(self, kernel), Launch::arg)
            // With a deadline, even a kernel that launches nothing gets the scheduler.
            .timeout(std::time::Duration::MAX)
            .path(if is_persistent { Path::Persistent } else { Path::Batched });
        let (_, shape) = launch.run_part([1; 3].into(), Part::NOTHING, Watch::default())?;
        Ok(shape.resident_items)
    }
}
