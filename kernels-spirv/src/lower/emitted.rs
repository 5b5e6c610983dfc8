//! All that a host needs of a lowered kernel, in a form that can be cached.

use rspirv::spirv::AccessQualifier;
use serde::{Deserialize, Serialize};

use super::{Extra, Lowered, Plan};
use crate::ir::Parameter;

/// A lowered kernel, written out for a driver.
#[derive(Serialize, Deserialize)]
pub struct Emitted {
    /// What the host must provide.
    pub plan: Plan,
    /// The position of the first [`Extra`] parameter.
    pub first_extra: usize,
    parameters: usize,
    /// What the driver builds.
    pub code: Code,
}

/// The two forms that drivers take.
#[derive(Serialize, Deserialize)]
pub enum Code {
    /// See [`Lowered::opencl_c`].
    OpenClC {
        /// The text.
        source: String,
        /// The options to build it with.
        options: String,
    },
    /// See [`Lowered::spirv`].
    Spirv(Vec<u32>),
}

impl Emitted {
    /// Whether it has this parameter. A [bare](super::DirectLaunch::bare) kernel has none of them,
    /// only the first, or all.
    pub fn takes(&self, extra: Extra) -> bool {
        self.first_extra + (extra as usize) < self.parameters
    }
}

impl Lowered {
    /// The kernel as OpenCL C, or else as SPIR-V.
    pub fn emit(&self, opencl_c: bool) -> Emitted {
        let code = match opencl_c {
            true => Code::OpenClC { source: self.opencl_c(), options: self.build_options() },
            false => Code::Spirv(self.spirv()),
        };
        let (first_extra, parameters) = (self.first_extra, self.parameters.len());
        Emitted { plan: self.plan.clone(), first_extra, parameters, code }
    }

    fn build_options(&self) -> String {
        let is_read_write = |parameter: &Parameter| matches!(parameter, Parameter::Image(image) if image.access == AccessQualifier::ReadWrite);
        // Such an image has no other spelling, and a driver that has one knows this option.
        let version = if self.parameters.iter().any(is_read_write) { "3.0" } else { "1.2" };
        format!("-w -cl-std=CL{version}")
    }
}
