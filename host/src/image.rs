//! Images and samplers.

use std::sync::Arc;

use bytemuck::Pod;
use cl3::memory as names;
use cl3::types::cl_image_format;
use clspawn_spirv::needs::Need;
use clspawn_spirv::signature::ImageKind;

use crate::cl::{self, Context, Handle, RawImage};
use crate::{Device, Error, Range, Result};

/// The channels of a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channels {
    /// Red alone.
    R,
    /// Red and green.
    Rg,
    /// Red, green, blue and alpha. Every device with images has this.
    Rgba,
}

/// How a channel is stored. `Unorm` channels are read and written as floats from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "named after Rust's types")]
pub enum ChannelType {
    Unorm8,
    Unorm16,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F16,
    F32,
}

/// What a sampler gives outside the image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Addressing {
    /// The nearest pixel of the edge.
    #[default]
    ClampToEdge,
    /// The border colour.
    Clamp,
    /// The image again. It needs normalised coordinates.
    Repeat,
    /// The image again, mirrored. It needs normalised coordinates.
    MirroredRepeat,
}

/// How a [`Sampler`] reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampling {
    /// Whether coordinates run from 0 to 1 instead of counting pixels.
    pub normalised: bool,
    /// What lies outside the image.
    pub addressing: Addressing,
    /// Whether it interpolates between pixels.
    pub linear: bool,
}

/// An `image1d_t`, `image2d_t` or `image3d_t` on a device.
pub struct Image {
    pub(crate) raw: RawImage,
    pub(crate) kind: ImageKind,
}

/// A `sampler_t` on a device.
pub struct Sampler {
    pub(crate) handle: Handle,
    pub(crate) context: Arc<Context>,
}

impl Device {
    /// An image of one to three dimensions that holds a copy of `pixels`, row after row.
    pub fn image<T: Pod>(
        &self,
        size: impl Into<Range>,
        channels: Channels,
        channel_type: ChannelType,
        pixels: &[T],
    ) -> Result<Image> {
        self.require(Need::Images)?;
        let size = size.into();
        let (image_channel_order, count) = match channels {
            Channels::R => (names::CL_R, 1),
            Channels::Rg => (names::CL_RG, 2),
            Channels::Rgba => (names::CL_RGBA, 4),
        };
        let (image_channel_data_type, bytes) = channel_type.code_and_size();
        let needed = size.sizes().iter().try_fold(count * bytes, |all, &n| n.checked_mul(all));
        let pixels: &[u8] = bytemuck::cast_slice(pixels);
        if needed != Some(pixels.len()) || pixels.is_empty() {
            return Err(Error::Size(format!(
                "{} bytes do not make an image of {size} pixels of {} bytes",
                pixels.len(),
                count * bytes
            )));
        }
        let (kind, image_type) = match size.sizes().len() {
            1 => (ImageKind::Image1d, names::CL_MEM_OBJECT_IMAGE1D),
            2 => (ImageKind::Image2d, names::CL_MEM_OBJECT_IMAGE2D),
            _ => (ImageKind::Image3d, names::CL_MEM_OBJECT_IMAGE3D),
        };
        let format = cl_image_format { image_channel_order, image_channel_data_type };
        // SAFETY: the length of `pixels` was checked above.
        let raw =
            unsafe { RawImage::new(&self.context()?, image_type, format, size.padded(1), pixels) };
        Ok(Image { raw: raw?, kind })
    }

    /// A sampler.
    pub fn sampler(&self, sampling: Sampling) -> Result<Sampler> {
        self.require(Need::Images)?;
        let addressing = match sampling.addressing {
            // OpenCL would accept it, and leave the pixels undefined.
            Addressing::Repeat | Addressing::MirroredRepeat if !sampling.normalised => {
                return Err(Error::Sampling);
            }
            Addressing::ClampToEdge => names::CL_ADDRESS_CLAMP_TO_EDGE,
            Addressing::Clamp => names::CL_ADDRESS_CLAMP,
            Addressing::Repeat => names::CL_ADDRESS_REPEAT,
            Addressing::MirroredRepeat => names::CL_ADDRESS_MIRRORED_REPEAT,
        };
        let filter =
            if sampling.linear { names::CL_FILTER_LINEAR } else { names::CL_FILTER_NEAREST };
        let context = self.context()?;
        let handle = cl::create_sampler(&context, sampling.normalised, addressing, filter)?;
        Ok(Sampler { handle, context })
    }
}

impl Image {
    /// Copies the pixels to the host, row after row.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        let bytes = self.raw.read()?;
        let (length, each) = (bytes.len(), size_of::<T>());
        if !length.is_multiple_of(each) {
            return Err(Error::Size(format!("cannot read {length} bytes as elements of {each}")));
        }
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }
}

impl ChannelType {
    fn code_and_size(self) -> (u32, usize) {
        match self {
            Self::Unorm8 => (names::CL_UNORM_INT8, 1),
            Self::Unorm16 => (names::CL_UNORM_INT16, 2),
            Self::I8 => (names::CL_SIGNED_INT8, 1),
            Self::U8 => (names::CL_UNSIGNED_INT8, 1),
            Self::I16 => (names::CL_SIGNED_INT16, 2),
            Self::U16 => (names::CL_UNSIGNED_INT16, 2),
            Self::I32 => (names::CL_SIGNED_INT32, 4),
            Self::U32 => (names::CL_UNSIGNED_INT32, 4),
            Self::F16 => (names::CL_HALF_FLOAT, 2),
            Self::F32 => (names::CL_FLOAT, 4),
        }
    }
}
