//! The kernels of the programs that the layer has built. The driver never sees these objects.

mod arguments;
mod info;

use std::sync::Arc;

use cl3::layer::*;
use clspawn::signature::Signature;
use parking_lot::Mutex;

use self::arguments::Value;
pub(crate) use self::arguments::{set_argument, set_exec_info, set_pointer};
pub(crate) use self::info::{
    get_argument_info, get_group_info, get_info, get_sub_group_info, max_group_size,
};
use crate::boundary::{Id, In, Out, Result, guard, guard_creation};
use crate::driver::{ENTRIES, check};
use crate::program::{self, Executable};

/// Answers any call that reaches one of these kernels past the hooks.
static REFUSALS: Refusals = [refuse; ENTRIES];

type Refusals = [extern "C" fn() -> i32; ENTRIES];

extern "C" fn refuse() -> i32 {
    CL_INVALID_KERNEL
}

/// A `cl_kernel` is a pointer to one of these, inside an `Arc` that counts its references.
#[repr(C)]
pub(crate) struct Kernel {
    /// Every OpenCL object starts with its dispatch table, so this tells ours from a driver's.
    table: &'static Refusals,
    /// Where a driver's extension function would look for its own marks.
    blank: [usize; 16],
    program: Id,
    pub executable: Arc<Executable>,
    pub signature: Signature,
    values: Mutex<Vec<Option<Value>>>,
}

impl Kernel {
    fn new(program: Id, executable: &Arc<Executable>, signature: &Signature) -> Result<Self> {
        check(program::retain(program))?;
        Ok(Self {
            table: &REFUSALS,
            blank: [0; 16],
            program,
            executable: executable.clone(),
            signature: signature.clone(),
            values: Mutex::new(vec![None; signature.parameters.len()]),
        })
    }

    fn hand_out(self) -> Id {
        Id::of(Arc::into_raw(Arc::new(self)))
    }

    /// It takes no lock, since every launch of every program comes through here.
    #[inline]
    pub fn is_own(id: Id) -> bool {
        // SAFETY: a handle is null or points to an object, whose first word the loader reads too.
        let table = unsafe { id.raw().cast::<*const Refusals>().as_ref() };
        table.is_some_and(|&table| std::ptr::eq(table, &REFUSALS))
    }

    /// The kernel with this handle, if it is one of the layer's.
    pub fn behind(id: Id) -> Option<Arc<Self>> {
        Self::is_own(id).then(|| {
            let kernel = id.raw().cast::<Self>().cast_const();
            // SAFETY: only `hand_out` gives out objects with that table, and the program has a reference.
            unsafe {
                Arc::increment_strong_count(kernel);
                Arc::from_raw(kernel)
            }
        })
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        program::release(self.program);
    }
}

pub(crate) extern "C" fn create(program: Id, name: In<u8>, status: Out<i32>) -> Id {
    guard_creation(status, || {
        let Some(executable) = program::executable(program)? else {
            return create!(clCreateKernel(program, name));
        };
        let missing = if name.is_null() { CL_INVALID_VALUE } else { CL_INVALID_KERNEL_NAME };
        let signature = executable.bundle.kernel(&name.text()).ok_or(missing)?;
        Kernel::new(program, &executable, signature).map(Kernel::hand_out)
    })
}

pub(crate) extern "C" fn create_all(program: Id, room: u32, into: Out<Id>, count: Out<u32>) -> i32 {
    guard(|| {
        let Some(executable) = program::executable(program)? else {
            return call!(clCreateKernelsInProgram(program, room, into, count));
        };
        let signatures = executable.bundle.kernels();
        if !into.is_null() {
            if (room as usize) < signatures.len() {
                return Err(CL_INVALID_VALUE);
            }
            let create = |signature| Kernel::new(program, &executable, signature);
            let all = signatures.iter().map(create).collect::<Result<Vec<_>>>()?;
            into.set_all(&all.into_iter().map(Kernel::hand_out).collect::<Vec<_>>());
        }
        count.set(signatures.len() as u32);
        Ok(())
    })
}

pub(crate) extern "C" fn clone(kernel: Id, status: Out<i32>) -> Id {
    guard_creation(status, || {
        let Some(own) = Kernel::behind(kernel) else { return create!(clCloneKernel(kernel)) };
        let copy = Kernel::new(own.program, &own.executable, &own.signature)?;
        copy.values.lock().clone_from(&own.values.lock());
        Ok(copy.hand_out())
    })
}

pub(crate) extern "C" fn retain(kernel: Id) -> i32 {
    guard(|| {
        let Some(own) = Kernel::behind(kernel) else { return call!(clRetainKernel(kernel)) };
        std::mem::forget(own);
        Ok(())
    })
}

pub(crate) extern "C" fn release(kernel: Id) -> i32 {
    guard(|| {
        let Some(own) = Kernel::behind(kernel) else { return call!(clReleaseKernel(kernel)) };
        // SAFETY: the program gives up a reference that `hand_out` or `retain` made for it.
        unsafe { Arc::decrement_strong_count(Arc::as_ptr(&own)) };
        Ok(())
    })
}
