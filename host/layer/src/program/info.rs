//! What a program that the layer has built says about itself.

use cl3::layer::*;
use clspawn_spirv::words;

use super::binary::Binary;
use super::{Origin, PROGRAMS, Program, executable};
use crate::boundary::{Answer, Id, Out, Result, guard, number, numbers, text};

pub(crate) extern "C" fn get_info(
    id: Id,
    name: u32,
    size: usize,
    value: Out<u8>,
    needed: Out<usize>,
) -> i32 {
    guard(|| {
        let forward = || call!(clGetProgramInfo(id, name, size, value, needed));
        let Some(program) = PROGRAMS.get(id) else { return forward() };
        let answer = Answer(size, value, needed);
        match (name == CL_PROGRAM_BINARIES).then(|| program.binary()).flatten() {
            Some(binary) => give_binaries(answer, &binary, program.devices.len()),
            None => answer.give_or(program.info(id, name)?, forward),
        }
    })
}

/// Unlike any other answer, these go where the pointers in the room point.
fn give_binaries(Answer(room, value, needed): Answer, binary: &[u8], devices: usize) -> Result {
    let size = devices * size_of::<Out<u8>>();
    if !value.is_null() && room < size {
        return Err(CL_INVALID_VALUE);
    }
    value.as_pointers().slice(devices).into_iter().flatten().for_each(|to| to.set_all(binary));
    needed.set(size);
    Ok(())
}

impl Program {
    fn binary(&self) -> Option<Vec<u8>> {
        let state = self.state.lock();
        Some(Binary::write(state.own.as_ref()?, &state.units))
    }

    fn info(&self, id: Id, name: u32) -> Result<Option<Vec<u8>>> {
        Ok(match name {
            CL_PROGRAM_NUM_KERNELS => executable(id)?.map(|it| number(it.bundle.kernels().len())),
            CL_PROGRAM_KERNEL_NAMES => executable(id)?.map(|executable| {
                let names = executable.bundle.kernels().iter().map(|kernel| kernel.name.as_str());
                text(&names.collect::<Vec<_>>().join(";"))
            }),
            CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
                executable(id)?.map(|_| number(CL_FALSE))
            }
            CL_PROGRAM_BINARY_SIZES => {
                self.binary().map(|binary| numbers(&vec![binary.len(); self.devices.len()]))
            }
            _ if !self.is_hollow => None,
            CL_PROGRAM_NUM_DEVICES => Some(number(self.devices.len() as u32)),
            CL_PROGRAM_DEVICES => Some(numbers(&self.devices)),
            CL_PROGRAM_SOURCE => Some(text("")),
            CL_PROGRAM_IL => Some(match &self.origin {
                Origin::Il(spirv) => words::to_bytes(spirv),
                _ => Vec::new(),
            }),
            _ => None,
        })
    }
}

pub(crate) extern "C" fn get_build_info(
    id: Id,
    device: Id,
    name: u32,
    size: usize,
    value: Out<u8>,
    needed: Out<usize>,
) -> i32 {
    guard(|| {
        let program = PROGRAMS.get(id).filter(|program| program.devices.contains(&device));
        let Some(build) = program.and_then(|program| program.state.lock().own.clone()) else {
            return call!(clGetProgramBuildInfo(id, device, name, size, value, needed));
        };
        Answer(size, value, needed).give(match name {
            CL_PROGRAM_BUILD_STATUS => number(build.status),
            CL_PROGRAM_BUILD_OPTIONS => text(&build.options),
            CL_PROGRAM_BUILD_LOG => text(&build.log),
            CL_PROGRAM_BINARY_TYPE => number(build.binary_type),
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
                let spirv = build.executable.as_ref().map(|executable| executable.bundle.spirv());
                let read = spirv.and_then(|spirv| clspawn_spirv::lower::Program::read(spirv).ok());
                number(read.map_or(0, |program| program.data().size))
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
