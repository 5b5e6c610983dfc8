//! The language that sources are compiled as: its version and its predefined macros.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The extensions whose macros are defined.
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_subgroups",
];

/// The OpenCL C 3.0 features whose macros are defined: all of 2.0 except pipes.
pub const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// What clang's own header defines for SPIR, whatever `-cl-ext` says.
const WITHDRAWN: &[&str] = &[
    "cl_ext_float_atomics",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_kernel_clock",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "__opencl_c_ext_image_raw10_raw12",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_kernel_clock_scope_device",
    "__opencl_c_kernel_clock_scope_sub_group",
    "__opencl_c_kernel_clock_scope_work_group",
];

/// A version of OpenCL C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standard {
    /// OpenCL C 2.0.
    #[default]
    Cl20,
    /// OpenCL C 3.0 with [`FEATURES`].
    Cl30,
}

impl Standard {
    /// The compiler option that selects this version.
    pub fn option(self) -> String {
        format!("-cl-std={self}")
    }

    /// clang's option for the extensions and features.
    pub(super) fn extension_option(self) -> String {
        let enabled: String = EXTENSIONS.iter().chain(FEATURES).map(|e| format!(",+{e}")).collect();
        format!("-cl-ext=-all{enabled}")
    }

    /// A header that leaves the same macros defined with and without clang's own header.
    pub(super) fn prelude(self) -> String {
        let version = if self == Self::Cl20 { 200 } else { 300 };
        let mut text = format!("#define __OPENCL_VERSION__ {version}\n");
        for name in EXTENSIONS.iter().chain(FEATURES) {
            text += &format!("#ifndef {name}\n#define {name} 1\n#endif\n");
        }
        for name in WITHDRAWN {
            text += &format!("#undef {name}\n");
        }
        for bits in [16, 32, 64] {
            for space in ["global", "local"] {
                for operation in ["add", "load_store", "min_max"] {
                    text += &format!("#undef __opencl_c_ext_fp{bits}_{space}_atomic_{operation}\n");
                }
            }
        }
        text
    }
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Cl20 { "CL2.0" } else { "CL3.0" })
    }
}

impl FromStr for Standard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        [Self::Cl20, Self::Cl30]
            .into_iter()
            .find(|standard| standard.to_string().eq_ignore_ascii_case(text))
            .ok_or_else(|| format!("`{text}` is neither CL2.0 nor CL3.0"))
    }
}
