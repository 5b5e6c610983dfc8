//! Building and compiling, by the driver where it can and by the layer where it must.
//!
//! The layer takes a program that uses device enqueue, and one for OpenCL C 2.0 or later that the
//! driver rejects. If it cannot build the second kind either, the driver's verdict stands.

use std::sync::Arc;

use cl3::layer::*;
use clspawn_spirv::{Compiler, Unit};

use super::options::Options;
use super::request::{Callback, Notify, Request};
use super::sniff::uses_device_enqueue;
use super::{Origin, PROGRAMS, Program, State};
use crate::boundary::{Id, In, Result, guard};
use crate::device::served;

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

/// How a driver says that it lacks the language version, or something in the source.
const REJECTIONS: [i32; 4] = [
    CL_BUILD_PROGRAM_FAILURE,
    CL_COMPILE_PROGRAM_FAILURE,
    CL_INVALID_BUILD_OPTIONS,
    CL_INVALID_COMPILER_OPTIONS,
];

/// Who builds a program.
#[derive(Clone, Copy, PartialEq)]
enum Builder {
    Driver,
    DriverOrElseLayer,
    Layer,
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
        let forward = |Callback(notify, data)| {
            call!(clBuildProgram(id, count, devices, options, notify, data))
        };
        let Some(program) = PROGRAMS.get(id) else { return forward(Callback(notify, data)) };
        let request =
            program.request(devices.list(count)?, options, CL_PROGRAM_BINARY_TYPE_EXECUTABLE)?;
        program.make(id, &request, &[], Callback::new(notify, data)?, forward)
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
        let forward = |Callback(notify, data)| {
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
        let Some(program) = PROGRAMS.get(id) else { return forward(Callback(notify, data)) };
        let header = |(&id, name): (&Id, &In<u8>)| match &PROGRAMS.get(id)?.origin {
            Origin::Source(text) => Some((name.text(), text.clone())),
            _ => None,
        };
        let headers = headers.list(header_count)?.iter().zip(names.list(header_count)?);
        let headers = headers.map(header).collect::<Option<Vec<_>>>().ok_or(CL_INVALID_PROGRAM)?;
        let object = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
        let request = program.request(devices.list(count)?, options, object)?;
        program.make(id, &request, &headers, Callback::new(notify, data)?, forward)
    })
}

impl Program {
    fn request(&self, devices: &[Id], options: In<u8>, binary_type: u32) -> Result<Request> {
        if !devices.iter().all(|device| self.devices.contains(device)) {
            return Err(CL_INVALID_DEVICE);
        }
        let state = self.state.lock();
        let executable = state.own.as_ref().and_then(|build| build.executable.as_ref());
        let has_kernels = executable.is_some_and(|executable| Arc::strong_count(executable) > 1);
        if has_kernels {
            return Err(CL_INVALID_OPERATION);
        }
        // A program may build for one device after the other.
        let built = executable.into_iter().flat_map(|executable| &executable.devices);
        let is_wanted = |id: &&Id| {
            devices.is_empty() || devices.contains(id) || built.clone().any(|it| it == *id)
        };
        let devices = self.devices.iter().filter(is_wanted).copied().collect();
        Ok(Request { context: self.context, devices, options: options.text(), binary_type })
    }

    /// Builds or compiles. `forward` has the driver do it.
    fn make(
        &self,
        id: Id,
        request: &Request,
        headers: &[(String, String)],
        callback: Callback,
        forward: impl FnOnce(Callback) -> Result,
    ) -> Result {
        let (units, builder) = self.inputs(request, headers)?;
        let fresh = State { units: units.clone(), own: None };
        let earlier = std::mem::replace(&mut *self.state.lock(), fresh);
        let rejection = match builder {
            Builder::Driver => return forward(callback),
            Builder::DriverOrElseLayer => match forward(Callback::NONE) {
                Err(status) if REJECTIONS.contains(&status) => Some(status),
                outcome => return outcome.inspect(|()| callback.call(id)),
            },
            Builder::Layer => None,
        };
        let build = request.carry_out(&units, earlier.own.and_then(|build| build.executable));
        let outcome = match rejection {
            _ if build.succeeded() => Ok(()),
            Some(status) => Err(status),
            None if request.wants_executable() => Err(CL_BUILD_PROGRAM_FAILURE),
            None => Err(CL_COMPILE_PROGRAM_FAILURE),
        };
        self.state.lock().own = (build.succeeded() || rejection.is_none()).then_some(build);
        callback.call(id);
        outcome
    }

    fn inputs(
        &self,
        request: &Request,
        headers: &[(String, String)],
    ) -> Result<(Vec<Unit>, Builder)> {
        let builder = if self.is_hollow { Builder::Layer } else { Builder::DriverOrElseLayer };
        Ok(match &self.origin {
            Origin::Source(text) => source_unit(request, text, headers),
            Origin::Il(spirv) => (vec![Unit::Spirv(spirv.clone())], builder),
            Origin::Other if request.wants_executable() => {
                (self.state.lock().units.clone(), builder)
            }
            Origin::Other => return Err(CL_INVALID_OPERATION),
        })
    }
}

fn source_unit(
    request: &Request,
    text: &str,
    headers: &[(String, String)],
) -> (Vec<Unit>, Builder) {
    let Options { compiler, is_modern } = Options::parse(&request.options);
    let add = |compiler: Compiler, (name, text): &(String, String)| compiler.header(name, text);
    // Of two headers with one name, the first counts.
    let mut compiler = headers.iter().rev().fold(compiler, add);
    let devices: Vec<_> = request.devices.iter().filter_map(|&device| served(device)).collect();
    let builder = match is_modern && !devices.is_empty() {
        false => Builder::Driver,
        true if needs_layer(&compiler, text) => Builder::Layer,
        true => Builder::DriverOrElseLayer,
    };
    // A program of OpenCL C 1.2 matters only if it is an object that may be linked with ours.
    if builder == Builder::Driver && request.wants_executable() {
        return (Vec::new(), builder);
    }
    for (name, extension) in OPTIONAL {
        let is_lacking = devices.iter().any(|device| !device.has_extension(extension));
        // A source that never asks stays one entry in the cache for all devices.
        if is_lacking && compiler.may_see(text, |text| text.contains(name)) {
            compiler = compiler.without(name);
        }
    }
    let (name, text) = (SOURCE_NAME.to_owned(), text.to_owned());
    (vec![Unit::Source { compiler, name, text }], builder)
}

fn needs_layer(compiler: &Compiler, text: &str) -> bool {
    // Portable sources keep device enqueue behind a macro, and only the preprocessor can tell.
    let is_switched_off = || {
        compiler.may_see(text, |text| text.contains("endif"))
            && compiler.preprocess_text(SOURCE_NAME, text).is_ok_and(|it| !uses_device_enqueue(&it))
    };
    compiler.may_see(text, uses_device_enqueue) && !is_switched_off()
}
