//! Calling what lies below the layer: the next layer, or the drivers.

use std::sync::OnceLock;

use cl3::layer::{CL_OUT_OF_HOST_MEMORY, cl_icd_dispatch};

use crate::boundary::{Id, Result};

/// Calls an OpenCL function and gives what it returns.
macro_rules! driver {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let function = $crate::driver::below()?.$function;
        let function = function.ok_or(cl3::layer::CL_INVALID_OPERATION)?;
        // SAFETY: the arguments are the program's own, or are made as the specification asks.
        unsafe { function($($crate::boundary::ToC::to_c($argument)),*) }
    }};
}

/// Leaves a call to the driver, in a hook that launch-bound loops go through. Nothing in it can
/// panic, so it needs no guard and becomes a jump.
macro_rules! pass {
    ($function:ident($($argument:expr),* $(,)?)) => {
        match $crate::driver::below().map(|table| table.$function) {
            // SAFETY: the arguments are the program's own.
            Ok(Some(function)) => unsafe { function($($crate::boundary::ToC::to_c($argument)),*) },
            _ => cl3::layer::CL_INVALID_OPERATION,
        }
    };
}

/// Calls an OpenCL function that returns a status.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::check(driver!($function($($argument),*)))
    };
}

/// Calls an OpenCL function that returns an object, and takes a place for its status last.
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut status = 0;
        let object = driver!($function($($argument,)* &raw mut status));
        $crate::driver::check(status).map(|()| $crate::boundary::Id::of(object))
    }};
}

/// Calls a `clGet...Info` function, and gives the answer as a list of the type that is wanted.
macro_rules! query_list {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::list(|answer| call!($function($($argument,)* answer.0, answer.1, answer.2)))
    };
}

/// The same for an answer of one value.
macro_rules! query {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::one(|answer| call!($function($($argument,)* answer.0, answer.1, answer.2)))
    };
}

/// The number of functions in a dispatch table.
pub(crate) const ENTRIES: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();

/// A dispatch table, as the addresses of its functions.
#[repr(transparent)]
pub(crate) struct Table([usize; ENTRIES]);

impl Table {
    pub const EMPTY: Self = Self([0; ENTRIES]);

    pub fn set(&mut self, offset: usize, function: *const ()) {
        self.0[offset / size_of::<usize>()] = function as usize;
    }

    pub fn functions(&self) -> &cl_icd_dispatch {
        // SAFETY: that is as many optional function pointers, for which any bits are valid.
        unsafe { &*(&raw const self.0).cast() }
    }
}

static BELOW: OnceLock<Table> = OnceLock::new();

/// A second loader in the process shares the first one's table, which reaches the same drivers.
pub(crate) fn set(addresses: &[usize]) {
    let copy = || Table(std::array::from_fn(|entry| addresses.get(entry).copied().unwrap_or(0)));
    let table = BELOW.get_or_init(copy).functions();
    // SAFETY: the table is the loader's, and no hook can have run before the layer was started.
    unsafe { clspawn::layer_support::call_through(table) };
}

#[inline]
pub(crate) fn below() -> Result<&'static cl_icd_dispatch> {
    BELOW.get().map(Table::functions).ok_or(CL_OUT_OF_HOST_MEMORY)
}

pub(crate) fn check(status: i32) -> Result {
    if status == 0 { Ok(()) } else { Err(status) }
}

/// The last three arguments of a query: the room, where the answer goes, and where its size goes.
pub(crate) type Room = (usize, *mut std::ffi::c_void, *mut usize);

pub(crate) fn one<T: bytemuck::Pod>(ask: impl FnOnce(Room) -> Result) -> Result<T> {
    let mut answer = T::zeroed();
    ask((size_of::<T>(), (&raw mut answer).cast(), std::ptr::null_mut())).map(|()| answer)
}

pub(crate) fn list<T: bytemuck::Pod>(ask: impl Fn(Room) -> Result) -> Result<Vec<T>> {
    let mut size = 0;
    ask((0, std::ptr::null_mut(), &raw mut size))?;
    let mut answer = vec![T::zeroed(); size.div_ceil(size_of::<T>())];
    if size > 0 {
        ask((size, answer.as_mut_ptr().cast(), std::ptr::null_mut()))?;
    }
    Ok(answer)
}

/// A reference to one of the driver's objects, released on drop.
pub(crate) struct Owned {
    pub id: Id,
    release: fn(Id) -> Result,
}

impl Owned {
    /// Takes over a reference to an event.
    pub fn event(id: Id) -> Self {
        Self { id, release: |id| call!(clReleaseEvent(id)) }
    }

    /// Takes over a reference to a queue.
    pub fn queue(id: Id) -> Self {
        Self { id, release: |id| call!(clReleaseCommandQueue(id)) }
    }

    /// Takes over a reference to a buffer.
    pub fn memory(id: Id) -> Self {
        Self { id, release: |id| call!(clReleaseMemObject(id)) }
    }

    pub fn shared_event(id: Id) -> Result<Self> {
        call!(clRetainEvent(id)).map(|()| Self::event(id))
    }

    pub fn shared_queue(id: Id) -> Result<Self> {
        call!(clRetainCommandQueue(id)).map(|()| Self::queue(id))
    }

    /// Passes the reference on to the program.
    pub fn hand_out(self) -> Id {
        std::mem::ManuallyDrop::new(self).id
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // Nobody could act on a failure.
        let _ = (self.release)(self.id);
    }
}
