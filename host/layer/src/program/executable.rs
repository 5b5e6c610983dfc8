//! A built program, and the library's form of it on each device.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use cl3::layer::CL_INVALID_PROGRAM_EXECUTABLE;
use clspawn::{Bundle, Device, Error, Program};
use clspawn_spirv::cache::Key;
use clspawn_spirv::lower::{self, Target};

use crate::boundary::{self, Id, lock};
use crate::driver::Owned;

pub(crate) struct Executable {
    pub bundle: Bundle,
    pub context: Id,
    pub devices: Vec<Id>,
    loaded: Mutex<BTreeMap<Id, (Program, Arc<Device>)>>,
}

impl Executable {
    pub(super) fn new(bundle: Bundle, context: Id, devices: &[Id]) -> Self {
        Self { bundle, context, devices: devices.to_owned(), loaded: Mutex::default() }
    }

    /// Loads the program for each device, and checks that every kernel can be lowered, so
    /// that what cannot run is in the build log.
    pub(super) fn build(&self) -> Result<(), Error> {
        let checked = Key::new("lowers").with(bytemuck::cast_slice(self.bundle.spirv()));
        if checked.load().is_none() {
            let program = lower::Program::read(self.bundle.spirv())?;
            for kernel in self.bundle.kernels() {
                program.lower(&kernel.name, &Target::portable())?;
            }
            checked.store(&[]);
        }
        for &id in &self.devices {
            let device = open(self.context, id)?;
            lock(&self.loaded).insert(id, (Program::load(&device, &self.bundle)?, device));
        }
        Ok(())
    }

    /// The program on one of the devices that it was built for.
    pub fn on(&self, device: Id) -> boundary::Result<Program> {
        let program = lock(&self.loaded).get(&device).map(|(program, _)| program.clone());
        program.ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }
}

/// The library's `Device`, with a queue of its own in the program's context. Executables share
/// it, and it keeps the context alive no longer than they do.
fn open(context: Id, device: Id) -> Result<Arc<Device>, Error> {
    static OPEN: Mutex<BTreeMap<(Id, Id), Weak<Device>>> = Mutex::new(BTreeMap::new());
    let mut open = lock(&OPEN);
    open.retain(|_, device| device.strong_count() > 0);
    if let Some(device) = open.get(&(context, device)).and_then(Weak::upgrade) {
        return Ok(device);
    }
    let create = || create!(clCreateCommandQueue(context, device, 0)).map(Owned::queue);
    let queue =
        create().map_err(|status| Error::Driver { function: "clCreateCommandQueue", status })?;
    // SAFETY: the queue was just made.
    let opened = Arc::new(unsafe { Device::from_raw_queue(queue.id.raw()) }?);
    open.insert((context, device), Arc::downgrade(&opened));
    Ok(opened)
}
