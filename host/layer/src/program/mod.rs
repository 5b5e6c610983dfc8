//! Programs. Each is an object of the driver's, which the driver builds unless the layer must.

mod binary;
mod build;
mod executable;
mod info;
mod link;
mod options;
mod request;
mod sniff;

use std::sync::Arc;

use cl3::layer::*;
use clspawn_spirv::needs::launches_kernels;
use clspawn_spirv::{Unit, words};
use parking_lot::Mutex;

use self::binary::Binary;
pub(crate) use self::build::{build, compile};
pub(crate) use self::executable::Executable;
pub(crate) use self::info::{get_build_info, get_info};
pub(crate) use self::link::link;
use crate::boundary::{Id, In, Out, Result, guard, guard_creation};
use crate::device::{served, served_context};
use crate::registry::Registry;

static PROGRAMS: Registry<Program> = Registry::new();

/// A program of a context that the layer serves.
struct Program {
    context: Id,
    devices: Vec<Id>,
    origin: Origin,
    /// Whether the driver's object is only an empty stand-in.
    is_hollow: bool,
    state: Mutex<State>,
}

enum Origin {
    Source(String),
    Il(Vec<u32>),
    /// A binary of the layer's, or the result of linking.
    Other,
}

#[derive(Clone, Default)]
struct State {
    /// What a link needs of a compiled object or a library, even if the driver made it.
    units: Vec<Unit>,
    /// The latest build, if it was the layer's.
    own: Option<Build>,
}

#[derive(Clone)]
struct Build {
    status: cl_build_status,
    options: String,
    log: String,
    binary_type: cl_program_binary_type,
    executable: Option<Arc<Executable>>,
}

impl Build {
    fn succeeded(&self) -> bool {
        self.status == CL_BUILD_SUCCESS
    }
}

impl Program {
    /// Notes `drivers`, or without it makes a stand-in.
    fn register(
        context: Id,
        devices: Vec<Id>,
        drivers: Option<Id>,
        origin: Origin,
        state: State,
    ) -> Result<Id> {
        let (mut nothing, no_lengths) = ([c"\n".as_ptr()], In::<usize>::NULL);
        let id = match drivers {
            Some(id) => id,
            None => {
                create!(clCreateProgramWithSource(context, 1, nothing.as_mut_ptr(), no_lengths))?
            }
        };
        let is_hollow = drivers.is_none();
        PROGRAMS.insert(id, Self { context, devices, origin, is_hollow, state: state.into() });
        Ok(id)
    }
}

/// What kernels are made from, or none if they are the driver's affair.
pub(crate) fn executable(program: Id) -> Result<Option<Arc<Executable>>> {
    let Some(program) = PROGRAMS.get(program) else { return Ok(None) };
    let built = |build: &Build| build.executable.clone().filter(|_| build.succeeded());
    let state = program.state.lock();
    state.own.as_ref().map(|build| built(build).ok_or(CL_INVALID_PROGRAM_EXECUTABLE)).transpose()
}

pub(crate) extern "C" fn create_with_source(
    context: Id,
    count: u32,
    strings: In<In<u8>>,
    lengths: In<usize>,
    status: Out<i32>,
) -> Id {
    guard_creation(status, || {
        let id = create!(clCreateProgramWithSource(context, count, strings, lengths))?;
        let Some(devices) = served_context(context) else { return Ok(id) };
        let (mut source, lengths) = (Vec::new(), lengths.slice(count as usize).unwrap_or_default());
        for (index, string) in strings.list(count)?.iter().enumerate() {
            let length = lengths.get(index).filter(|&&length| length > 0);
            let bytes = length.and_then(|&length| string.slice(length));
            // Programs often count the closing zero in.
            source.extend(bytes.unwrap_or_else(|| string.c_bytes()).iter().filter(|&&b| b != 0));
        }
        let origin = Origin::Source(String::from_utf8_lossy(&source).into_owned());
        Program::register(context, devices, Some(id), origin, State::default())
    })
}

pub(crate) extern "C" fn create_with_il(
    context: Id,
    il: In<u8>,
    size: usize,
    status: Out<i32>,
) -> Id {
    guard_creation(status, || {
        let forward = || create!(clCreateProgramWithIL(context, il, size));
        let Some(devices) = served_context(context) else { return forward() };
        let takes_il =
            |&id: &Id| served(id).is_none_or(|it| it.takes_spirv && it.version >= (2, 1));
        let driver_takes_il = devices.iter().all(takes_il);
        let spirv = words::from_bytes(il.slice(size).unwrap_or_default());
        let Ok((launches, spirv)) = spirv.and_then(|spirv| Ok((launches_kernels(&spirv)?, spirv)))
        else {
            return if driver_takes_il { forward() } else { Err(CL_INVALID_VALUE) };
        };
        let drivers = (driver_takes_il && !launches).then(forward).and_then(Result::ok);
        Program::register(context, devices, drivers, Origin::Il(spirv), State::default())
    })
}

pub(crate) extern "C" fn create_with_binary(
    context: Id,
    count: u32,
    devices: In<Id>,
    sizes: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<i32>,
    status: Out<i32>,
) -> Id {
    guard_creation(status, || {
        let first = binaries.list(count).ok().zip(sizes.list(count).ok());
        let first = first.and_then(|(binaries, sizes)| binaries.first()?.slice(*sizes.first()?));
        let Some(binary) = first.and_then(Binary::read) else {
            return create!(clCreateProgramWithBinary(
                context, count, devices, sizes, binaries, statuses
            ));
        };
        statuses.set_all(&vec![binary.as_ref().err().copied().unwrap_or(0); count as usize]);
        let devices = devices.list(count)?.to_owned();
        let state = binary?.into_state(context, &devices);
        Program::register(context, devices, None, Origin::Other, state)
    })
}

pub(crate) extern "C" fn retain(program: Id) -> i32 {
    guard(|| call!(clRetainProgram(program)).map(|()| PROGRAMS.retain(program)))
}

pub(crate) extern "C" fn release(program: Id) -> i32 {
    guard(|| {
        PROGRAMS.release(program);
        call!(clReleaseProgram(program))
    })
}
