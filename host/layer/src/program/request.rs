//! What a call to build, compile or link asks for, and the layer's own way of doing it.

use std::ffi::c_void;
use std::sync::Arc;

use cl3::layer::*;
use clspawn::Error;
use clspawn_spirv::Unit;

use super::{Build, Executable};
use crate::boundary::Id;

pub(super) type Notify = Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>;

/// The function that a program wants called at the end, and its data.
#[derive(Clone, Copy)]
pub(super) struct Callback(pub Notify, pub Id);

impl Callback {
    /// Makes the driver's call a blocking one, whose outcome the layer can act on.
    pub const NONE: Self = Self(None, Id::NULL);

    /// Data without a function is an error.
    pub fn new(notify: Notify, data: Id) -> Result<Self, i32> {
        (notify.is_some() || data == Id::NULL).then_some(Self(notify, data)).ok_or(CL_INVALID_VALUE)
    }

    pub fn call(self, program: Id) {
        if let Some(notify) = self.0.filter(|_| program != Id::NULL) {
            // SAFETY: the program gave the function for this purpose, with these arguments.
            unsafe { notify(program.raw(), self.1.raw()) };
        }
    }
}

pub(super) struct Request {
    pub context: Id,
    pub devices: Vec<Id>,
    pub options: String,
    /// What is to come of it.
    pub binary_type: cl_program_binary_type,
}

impl Request {
    pub fn wants_executable(&self) -> bool {
        self.binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE
    }

    /// Builds `units`, or else the binary that was `loaded`.
    pub fn carry_out(&self, units: &[Unit], loaded: Option<Arc<Executable>>) -> Build {
        match self.attempt(units, loaded.as_deref()) {
            Ok((executable, log)) => Build {
                status: CL_BUILD_SUCCESS,
                options: self.options.clone(),
                log,
                binary_type: self.binary_type,
                executable,
            },
            Err(error) => Build { executable: loaded, ..self.failure(error) },
        }
    }

    pub fn failure(&self, log: impl ToString) -> Build {
        Build {
            status: CL_BUILD_ERROR,
            options: self.options.clone(),
            log: log.to_string(),
            binary_type: CL_PROGRAM_BINARY_TYPE_NONE,
            executable: None,
        }
    }

    fn attempt(
        &self,
        units: &[Unit],
        loaded: Option<&Executable>,
    ) -> Result<(Option<Arc<Executable>>, String), Error> {
        let (bundle, warnings) = match loaded.filter(|_| units.is_empty()) {
            Some(executable) => (executable.bundle.clone(), String::new()),
            None => clspawn_spirv::link(units)?,
        };
        if !self.wants_executable() {
            return Ok((None, warnings));
        }
        let executable = Executable::new(bundle, self.context, &self.devices).build()?;
        Ok((Some(Arc::new(executable)), warnings))
    }
}
