//! Building, compiling and linking, by the driver where it can and by the layer where it must.
//!
//! The layer takes a program that uses device enqueue, and one for OpenCL C 2.0 or later that the
//! driver rejects. If it cannot build the second kind either, the driver's verdict stands.

use std::ffi::c_void;
use std::sync::Arc;

use cl3::layer::*;
use clspawn::Error;
use clspawn_spirv::{Compiler, Unit};

use super::options::Options;
use super::sniff::uses_device_enqueue;
use super::{Build, Executable, Origin, PROGRAMS, Program, State};
use crate::boundary::{Id, In, Out, Result, guard, guard_creation, lock};
use crate::device::{served, served_context};
use crate::driver::check;

type Notify = Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>;

/// What diagnostics call a program's source.
const SOURCE_NAME: &str = "source.cl";

/// The macros that say what a device has and clspawn cannot supply, with the extension for each.
const OPTIONAL: [(&str, &str); 5] = [
    ("cl_khr_fp16", "cl_khr_fp16"),
    ("cl_khr_fp64", "cl_khr_fp64"),
    ("__opencl_c_fp64", "cl_khr_fp64"),
    ("cl_khr_int64_base_atomics", "cl_khr_int64_base_atomics"),
    ("cl_khr_int64_extended_atomics", "cl_khr_int64_extended_atomics"),
];

/// Who builds a program.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Builder {
    Driver,
    DriverOrElseLayer,
    Layer,
}

/// One call of `clBuildProgram`, `clCompileProgram` or `clLinkProgram`.
struct Request {
    context: Id,
    devices: Vec<Id>,
    options: String,
    /// What is to come of it.
    binary_type: cl_program_binary_type,
}

pub(crate) extern "C" fn build(
    id: Id,
    count: u32,
    devices: In<Id>,
    options: In<u8>,
    notify: Notify,
    data: Id,
) -> i32 {
    guard(|| {
        let forward = |notify: Notify, data: Id| {
            call!(clBuildProgram(id, count, devices, options, notify, data))
        };
        let Some(program) = PROGRAMS.get(id) else { return forward(notify, data) };
        let request =
            program.request(devices.list(count)?, options, CL_PROGRAM_BINARY_TYPE_EXECUTABLE)?;
        program.make(id, &request, &[], (notify, data), forward)
    })
}

pub(crate) extern "C" fn compile(
    id: Id,
    count: u32,
    devices: In<Id>,
    options: In<u8>,
    header_count: u32,
    headers: In<Id>,
    names: In<In<u8>>,
    notify: Notify,
    data: Id,
) -> i32 {
    guard(|| {
        let forward = |notify: Notify, data: Id| {
            call!(clCompileProgram(
                id,
                count,
                devices,
                options,
                header_count,
                headers,
                names,
                notify,
                data
            ))
        };
        let Some(program) = PROGRAMS.get(id) else { return forward(notify, data) };
        let header = |(&id, name): (&Id, &In<u8>)| match &PROGRAMS.get(id)?.origin {
            Origin::Source(text) => Some((name.text(), text.clone())),
            _ => None,
        };
        let headers = headers.list(header_count)?.iter().zip(names.list(header_count)?);
        let headers = headers.map(header).collect::<Option<Vec<_>>>().ok_or(CL_INVALID_PROGRAM)?;
        let object = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
        let request = program.request(devices.list(count)?, options, object)?;
        program.make(id, &request, &headers, (notify, data), forward)
    })
}

pub(crate) extern "C" fn link(
    context: Id,
    count: u32,
    devices: In<Id>,
    options: In<u8>,
    input_count: u32,
    inputs: In<Id>,
    notify: Notify,
    data: Id,
    status: Out<i32>,
) -> Id {
    // A failed link still gives a program, for its log.
    let mut linked = Id::NULL;
    guard_creation(status, || {
        let forward = |notify: Notify, data: Id| -> Result<(Id, Result)> {
            let mut status = 0;
            let id = driver!(clLinkProgram(
                context,
                count,
                devices,
                options,
                input_count,
                inputs,
                notify,
                data,
                &raw mut status
            ));
            Ok((Id::of(id), check(status)))
        };
        let outcome;
        (linked, outcome) = match served_context(context) {
            None => forward(notify, data)?,
            Some(all) => {
                let devices = if count == 0 { all } else { devices.list(count)?.to_owned() };
                let (options, mut binary_type) =
                    (options.text(), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
                if options.contains("-create-library") {
                    binary_type = CL_PROGRAM_BINARY_TYPE_LIBRARY;
                }
                let request = Request { context, devices, options, binary_type };
                let result = request.link(inputs.list(input_count)?, || forward(None, Id::NULL))?;
                call_back(result.0, (notify, data));
                result
            }
        };
        outcome.map(|()| linked)
    });
    linked
}

fn call_back(program: Id, (notify, data): (Notify, Id)) {
    if let Some(notify) = notify.filter(|_| program != Id::NULL) {
        // SAFETY: the program gave the function for this purpose, with these arguments.
        unsafe { notify(program.raw(), data.raw()) };
    }
}

impl Program {
    fn request(&self, devices: &[Id], options: In<u8>, binary_type: u32) -> Result<Request> {
        if !devices.iter().all(|device| self.devices.contains(device)) {
            return Err(CL_INVALID_DEVICE);
        }
        let state = lock(&self.state);
        let executable = state.own.as_ref().and_then(|build| build.executable.as_ref());
        if executable.is_some_and(|executable| Arc::strong_count(executable) > 1) {
            // It still has kernels.
            return Err(CL_INVALID_OPERATION);
        }
        let devices = if devices.is_empty() { &self.devices } else { devices }.to_owned();
        Ok(Request { context: self.context, devices, options: options.text(), binary_type })
    }

    /// Builds or compiles. `forward` has the driver do it.
    fn make(
        &self,
        id: Id,
        request: &Request,
        headers: &[(String, String)],
        callback: (Notify, Id),
        forward: impl FnOnce(Notify, Id) -> Result,
    ) -> Result {
        let is_build = request.binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
        let failure = if is_build { CL_BUILD_PROGRAM_FAILURE } else { CL_COMPILE_PROGRAM_FAILURE };
        let (units, builder) = match &self.origin {
            Origin::Source(text) => request.source_unit(text, headers),
            Origin::Il(spirv) => (vec![Unit::Spirv(spirv.clone())], Builder::DriverOrElseLayer),
            Origin::Other if !self.is_hollow => return forward(callback.0, callback.1),
            Origin::Other if is_build => (lock(&self.state).units.clone(), Builder::Layer),
            Origin::Other => return Err(CL_INVALID_OPERATION),
        };
        let earlier =
            std::mem::replace(&mut *lock(&self.state), State { units: units.clone(), own: None });
        if builder == Builder::Driver {
            return forward(callback.0, callback.1);
        }
        let by_driver =
            (builder < Builder::Layer && !self.is_hollow).then(|| forward(None, Id::NULL));
        let outcome = match by_driver {
            Some(outcome)
                if outcome != Err(failure)
                    && outcome != Err(CL_INVALID_BUILD_OPTIONS)
                    && outcome != Err(CL_INVALID_COMPILER_OPTIONS) =>
            {
                outcome
            }
            _ => {
                let loaded =
                    earlier.own.and_then(|build| build.executable).filter(|_| units.is_empty());
                let build = request.carry_out(&units, loaded);
                let succeeded = build.status == CL_BUILD_SUCCESS;
                lock(&self.state).own = (succeeded || by_driver.is_none()).then_some(build);
                if succeeded { Ok(()) } else { by_driver.unwrap_or(Err(failure)) }
            }
        };
        call_back(id, callback);
        outcome
    }
}

impl Request {
    fn source_unit(&self, text: &str, headers: &[(String, String)]) -> (Vec<Unit>, Builder) {
        let Options { compiler, is_modern } = Options::parse(&self.options);
        let add = |compiler: Compiler, (name, text): &(String, String)| compiler.header(name, text);
        // Of two headers with one name, the first counts.
        let mut compiler = headers.iter().rev().fold(compiler, add);
        let is_served = self.devices.iter().any(|&device| served(device).is_some());
        let builder = match is_modern && is_served {
            false => Builder::Driver,
            true if compiler.may_see(text, uses_device_enqueue) => Builder::Layer,
            true => Builder::DriverOrElseLayer,
        };
        for (name, extension) in OPTIONAL {
            let lacks = |&id: &Id| served(id).is_some_and(|info| !info.has_extension(extension));
            // A source that never asks stays one entry in the cache for all devices.
            if self.devices.iter().any(lacks) && compiler.may_see(text, |text| text.contains(name))
            {
                compiler = compiler.without(name);
            }
        }
        let (name, text) = (SOURCE_NAME.to_owned(), text.to_owned());
        (vec![Unit::Source { compiler, name, text }], builder)
    }

    /// The layer's own build of `units`, or of a binary that was `loaded`.
    fn carry_out(&self, units: &[Unit], loaded: Option<Arc<Executable>>) -> Build {
        let attempt = || -> std::result::Result<_, Error> {
            let (bundle, warnings) = match &loaded {
                Some(executable) => (executable.bundle.clone(), String::new()),
                None => clspawn_spirv::link(units)?,
            };
            if self.binary_type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE {
                return Ok((None, warnings));
            }
            let executable = Executable::new(bundle, self.context, &self.devices);
            executable.build(&self.devices).map(|()| (Some(Arc::new(executable)), warnings))
        };
        let (status, binary_type, (executable, log)) = match attempt() {
            Ok(made) => (CL_BUILD_SUCCESS, self.binary_type, made),
            Err(error) => {
                (CL_BUILD_ERROR, CL_PROGRAM_BINARY_TYPE_NONE, (loaded, error.to_string()))
            }
        };
        Build { status, options: self.options.clone(), log, binary_type, executable }
    }

    /// The linked program and the outcome. `forward` has the driver do it.
    fn link(
        self,
        inputs: &[Id],
        forward: impl FnOnce() -> Result<(Id, Result)>,
    ) -> Result<(Id, Result)> {
        let (mut units, mut is_complete, mut is_own) = (Vec::new(), true, false);
        for program in inputs.iter().map(|&id| PROGRAMS.get(id)) {
            let state = program.as_ref().map(|program| lock(&program.state));
            is_complete &= state.as_ref().is_some_and(|state| !state.units.is_empty());
            is_own |= state.as_ref().is_some_and(|state| state.own.is_some());
            units.extend(state.iter().flat_map(|state| state.units.clone()));
        }
        if !is_own {
            let (id, outcome) = forward()?;
            if outcome.is_ok() && is_complete {
                let state = State { units, own: None };
                Program::register(self.context, self.devices, Some(id), Origin::Other, state)?;
                return Ok((id, outcome));
            }
            // Some drivers notice only now that they lack a function of OpenCL C 2.0.
            let is_worth_trying = outcome == Err(CL_LINK_PROGRAM_FAILURE) && is_complete;
            let build = is_worth_trying.then(|| self.carry_out(&units, None));
            let Some(build) = build.filter(|build| build.status == CL_BUILD_SUCCESS) else {
                return Ok((id, outcome));
            };
            if id != Id::NULL {
                call!(clReleaseProgram(id))?;
            }
            return self.linked(units, build);
        }
        let build = match is_complete {
            true => self.carry_out(&units, None),
            false => Build {
                status: CL_BUILD_ERROR,
                options: self.options.clone(),
                log: DRIVER_BINARY.to_owned(),
                binary_type: CL_PROGRAM_BINARY_TYPE_NONE,
                executable: None,
            },
        };
        self.linked(units, build)
    }

    fn linked(self, units: Vec<Unit>, build: Build) -> Result<(Id, Result)> {
        let outcome =
            (build.status == CL_BUILD_SUCCESS).then_some(()).ok_or(CL_LINK_PROGRAM_FAILURE);
        let state = State { units, own: Some(build) };
        Ok((Program::register(self.context, self.devices, None, Origin::Other, state)?, outcome))
    }
}

const DRIVER_BINARY: &str = "an input is not compiled, or comes from a driver's own binary, \
    which cannot be linked with code that uses device enqueue: compile it from its source";
