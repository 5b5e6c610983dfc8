//! Untyped images, and samplers.

use std::ptr::{null, null_mut};
use std::sync::Arc;

use cl3::memory::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};
use cl3::types::{CL_BLOCKING, cl_image_desc, cl_image_format};

use super::{Context, Handle, Kind};
use crate::Result;

pub(crate) struct RawImage {
    pub handle: Handle,
    pub context: Arc<Context>,
    region: [usize; 3],
    size: usize,
}

impl RawImage {
    /// An image of `region` pixels, padded with ones, that holds `contents`.
    ///
    /// # Safety
    /// `contents` must be as long as `region` pixels of `format`.
    pub unsafe fn new(
        context: &Arc<Context>,
        image_type: u32,
        format: cl_image_format,
        region: [usize; 3],
        contents: &[u8],
    ) -> Result<Self> {
        let description = cl_image_desc {
            image_type,
            image_width: region[0],
            image_height: region[1],
            image_depth: region[2],
            image_array_size: 0,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        };
        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        let pixels = contents.as_ptr().cast_mut().cast();
        let raw = create!(clCreateImage(context.raw(), flags, &format, &description, pixels))?;
        let handle = context.own(raw, Kind::Memory);
        Ok(Self { handle, context: context.clone(), region, size: contents.len() })
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        let mut contents = vec![0_u8; self.size];
        let (queue, raw, origin) = (self.context.queue()?, self.handle.raw(), [0_usize; 3]);
        let (origin, region, into) =
            (origin.as_ptr(), self.region.as_ptr(), contents.as_mut_ptr().cast());
        call!(clEnqueueReadImage(
            queue.raw,
            raw,
            CL_BLOCKING,
            origin,
            region,
            0,
            0,
            into,
            0,
            null(),
            null_mut()
        ))?;
        Ok(contents)
    }
}

pub(crate) fn create_sampler(
    context: &Context,
    normalised: bool,
    addressing: u32,
    filter: u32,
) -> Result<Handle> {
    let raw = create!(clCreateSampler(context.raw(), normalised.into(), addressing, filter))?;
    Ok(context.own(raw, Kind::Sampler))
}
