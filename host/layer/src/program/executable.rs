//! A built program, and the library's form of it on each device.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use cl3::layer::CL_INVALID_PROGRAM_EXECUTABLE;
use clspawn::{Bundle, Device, Error, Program};
use clspawn_spirv::cache::Key;
use clspawn_spirv::lower::{self, Target};
use parking_lot::Mutex;

use crate::boundary::{self, Id};
use crate::driver::Owned;

pub(crate) struct Executable {
    pub bundle: Bundle,
    pub context: Id,
    pub devices: Vec<Id>,
    /// Empty until it is built, as is `loaded`.
    local_bytes: BTreeMap<String, u32>,
    loaded: BTreeMap<Id, (Program, Arc<Device>)>,
}

impl Executable {
    pub(super) fn new(bundle: Bundle, context: Id, devices: &[Id]) -> Self {
        let (local_bytes, loaded) = Default::default();
        Self { bundle, context, devices: devices.to_owned(), local_bytes, loaded }
    }

    /// Loads the program for each device.
    pub(super) fn build(mut self) -> Result<Self, Error> {
        self.local_bytes = lower_all(&self.bundle)?;
        for &id in &self.devices {
            let device = open(self.context, id)?;
            self.loaded.insert(id, (Program::load(&device, &self.bundle)?, device));
        }
        Ok(self)
    }

    /// The program on one of the devices that it was built for.
    pub fn on(&self, device: Id) -> boundary::Result<Program> {
        let program = self.loaded.get(&device).map(|(program, _)| program.clone());
        program.ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }

    /// The local variables of one of its kernels.
    pub fn local_bytes(&self, kernel: &str) -> u32 {
        self.local_bytes.get(kernel).copied().unwrap_or(0)
    }
}

/// Lowers every kernel, so that what cannot run is in the build log, and gives their local memory.
fn lower_all(bundle: &Bundle) -> Result<BTreeMap<String, u32>, Error> {
    Key::new("local-bytes").with(bytemuck::cast_slice(bundle.spirv())).remember(|| {
        let program = lower::Program::read(bundle.spirv())?;
        let lowered = bundle.kernels().iter().map(|kernel| {
            let plan = program.lower(&kernel.name, &Target::portable())?.plan;
            Ok((kernel.name.clone(), plan.root_local_bytes))
        });
        lowered.collect()
    })
}

/// The library's `Device`, with a queue of its own in the program's context. Executables share
/// it, and it keeps the context alive no longer than they do.
fn open(context: Id, device: Id) -> Result<Arc<Device>, Error> {
    static OPEN: Mutex<BTreeMap<(Id, Id), Weak<Device>>> = Mutex::new(BTreeMap::new());
    let mut open = OPEN.lock();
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
