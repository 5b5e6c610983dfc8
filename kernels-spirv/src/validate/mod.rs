//! Checks modules with spirv-val, and for what spirv-val leaves out.

mod opencl12;

use std::process::Command;

use rspirv::dr::{Module, Operand};
use rspirv::spirv::{AddressingModel, MemoryModel};

use crate::frontend::find_program;
use crate::index::Index;
use crate::limits::BINARY_BYTES;
use crate::lower::{self, Lowered, Target};
use crate::parse::parse;
use crate::process::{self, Ended};
use crate::signature::Signature;
use crate::{Error, files, words};

/// SPIR-V's universal limit on parameters, which OpenCL programs may exceed.
const UNIVERSAL_MAX_PARAMETERS: usize = 255;

/// Checks that `spirv` is a valid module for 64-bit OpenCL devices.
pub fn validate(spirv: &[u32]) -> Result<(), Error> {
    checked_module(spirv, "spv1.6").map(drop)
}

/// Checks that `spirv` is valid in the OpenCL 1.2 environment.
pub fn validate_opencl_1_2(spirv: &[u32]) -> Result<(), Error> {
    let module = checked_module(spirv, "opencl1.2")?;
    opencl12::check(&Index::new(&module)).map_err(Error::invalid)
}

/// Lowers each of `kernels` for any OpenCL 1.2 device and validates the result, so that code
/// which a fallback path cannot run is an error now rather than at its launch.
pub fn lower_and_validate(spirv: &[u32], kernels: &[Signature]) -> Result<Vec<Lowered>, Error> {
    let program = lower::Program::read(spirv)?;
    let lower = |kernel: &Signature| {
        let lowered = program.lower(&kernel.name, &Target::portable())?;
        validate_opencl_1_2(&lowered.spirv()).map_err(|error| match error {
            Error::InvalidSpirv(reason) => {
                Error::invalid(format!("clspawn's own form of kernel `{}`: {reason}", kernel.name))
            }
            other => other,
        })?;
        Ok(lowered)
    };
    kernels.iter().map(lower).collect()
}

fn checked_module(spirv: &[u32], environment: &str) -> Result<Module, Error> {
    let module = parse(spirv)?;
    check_memory_model(&module)?;
    let parameters = module.functions.iter().map(|f| f.parameters.len()).max().unwrap_or(0);
    run_validator(spirv, environment, parameters.max(UNIVERSAL_MAX_PARAMETERS))?;
    Ok(module)
}

pub(crate) fn check_memory_model(module: &Module) -> Result<(), Error> {
    let refusal = match module.memory_model.as_ref().map(|model| model.operands.as_slice()) {
        Some([Operand::AddressingModel(addressing), Operand::MemoryModel(MemoryModel::OpenCL)]) => {
            if *addressing == AddressingModel::Physical64 {
                return Ok(());
            }
            "the SPIR-V is not for 64-bit devices: compile it for spir64"
        }
        Some(_) => "the SPIR-V is a Vulkan or OpenGL shader, not an OpenCL program",
        None => return Err(Error::invalid("it has no memory model")),
    };
    Err(Error::Unsupported(refusal.to_owned()))
}

fn run_validator(spirv: &[u32], environment: &str, limit: usize) -> Result<(), Error> {
    let folder = files::scratch_folder()?;
    let input = folder.path().join("module.spv");
    files::write(&input, &words::to_bytes(spirv))?;
    let mut validator = Command::new(find_program("spirv-val").ok_or_else(missing_validator)?);
    validator.args(["--target-env", environment, "--max-function-args", &limit.to_string()]);
    match process::run(validator.arg(input), BINARY_BYTES).map_err(|_| missing_validator())? {
        Ended::Done { .. } => Ok(()),
        Ended::Refused(reason) => Err(Error::invalid(reason)),
        Ended::TooMuchOutput => Err(Error::invalid("spirv-val finds no end of faults")),
        Ended::Stopped(diagnostics) => {
            Err(Error::Compile { tool: "spirv-val", file: "the SPIR-V".to_owned(), diagnostics })
        }
    }
}

fn missing_validator() -> Error {
    Error::MissingTool {
        tool: "spirv-val".to_owned(),
        remedy: "it is not on PATH; run `clspawn setup`, or install spirv-tools".to_owned(),
    }
}
