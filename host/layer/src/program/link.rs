//! Linking: by the driver if it compiled all inputs, and else by the layer, from their sources.

use cl3::layer::*;

use super::request::{Callback, Notify, Request};
use super::{Origin, PROGRAMS, Program, State};
use crate::boundary::{Id, In, Out, Result, contain};
use crate::device::served_context;

const DRIVER_BINARY: &str = "an input is not compiled, or comes from a driver's own binary, \
    which cannot be linked with code that uses device enqueue: compile it from its source";

/// A program and a status. A failed link may still give a program, for its log.
type Linked = (Id, i32);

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
    let forward = |Callback(notify, data)| {
        let mut status = 0;
        let place = &raw mut status;
        let id = driver!(clLinkProgram(
            context,
            count,
            devices,
            options,
            input_count,
            inputs,
            notify,
            data,
            place
        ));
        Ok((Id::of(id), status))
    };
    let linked = contain(|| {
        let callback = Callback::new(notify, data)?;
        let Some(all) = served_context(context) else { return forward(callback) };
        let devices = if count == 0 { all } else { devices.list(count)?.to_owned() };
        let options = options.text();
        let binary_type = match options.contains("-create-library") {
            true => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            false => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        };
        let request = Request { context, devices, options, binary_type };
        let linked = request.link(inputs.list(input_count)?, || forward(Callback::NONE));
        linked.inspect(|&(program, _)| callback.call(program))
    });
    let (program, code) = linked.unwrap_or_else(|code| (Id::NULL, code));
    status.set(code);
    program
}

impl Request {
    /// `forward` has the driver do it.
    fn link(self, inputs: &[Id], forward: impl FnOnce() -> Result<Linked>) -> Result<Linked> {
        let state = |&id: &Id| PROGRAMS.get(id).map(|program| program.state.lock().clone());
        let states: Vec<_> = inputs.iter().map(|id| state(id).unwrap_or_default()).collect();
        let has_sources = states.iter().all(|state| !state.units.is_empty());
        let units: Vec<_> = states.iter().flat_map(|state| state.units.clone()).collect();
        let register = |drivers, own| {
            let state = State { units: units.clone(), own };
            Program::register(self.context, self.devices.clone(), drivers, Origin::Other, state)
        };
        let by_driver = states.iter().all(|state| state.own.is_none()).then(forward).transpose()?;
        let build = match by_driver {
            Some((id, CL_SUCCESS)) if has_sources => {
                return Ok((register(Some(id), None)?, CL_SUCCESS));
            }
            // Some drivers notice only now that they lack a function of OpenCL C 2.0.
            None | Some((_, CL_LINK_PROGRAM_FAILURE)) if has_sources => {
                self.carry_out(&units, None)
            }
            Some(linked) => return Ok(linked),
            None => self.failure(DRIVER_BINARY),
        };
        let status = if build.succeeded() { CL_SUCCESS } else { CL_LINK_PROGRAM_FAILURE };
        match by_driver {
            Some(linked) if !build.succeeded() => return Ok(linked),
            Some((id, _)) if id != Id::NULL => call!(clReleaseProgram(id))?,
            _ => {}
        }
        Ok((register(None, Some(build))?, status))
    }
}
