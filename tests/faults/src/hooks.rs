//! The layer as the loader sees it.
//!
//! Every argument of OpenCL is an integer or a pointer, and takes one register or one word of the
//! stack. So the hooks pass all of them on as `usize`.

use std::mem::offset_of;
use std::sync::{MutexGuard, OnceLock};

use cl3::layer::*;

use crate::State;
use crate::state::CLSPAWN_FAULTS_STATE;

const ENTRIES: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();
type Table = [usize; ENTRIES];

static BELOW: OnceLock<Table> = OnceLock::new();

#[derive(Clone, Copy)]
pub(crate) struct Function {
    pub name: &'static str,
    pub role: Role,
    /// The version of OpenCL that brought it, if that is after 1.2.
    pub since: Option<(u32, u32)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Plain,
    /// It needs no device, so it works on a lost one.
    OnHost,
    /// It returns an object, and takes a place for its status last.
    Creates,
    /// It takes a place for an event last.
    Enqueues,
    /// It returns an address, and takes places for an event and its status last.
    Maps,
    Retains,
    Releases,
}

macro_rules! hooks {
    ($($role:ident $name:ident($($argument:ident)*) $(since $since:expr)?;)*) => {
        fn hooks() -> Table {
            let mut table = [0; ENTRIES];
            $({
                const ENTRY: usize = offset_of!(cl_icd_dispatch, $name) / size_of::<usize>();
                extern "C" fn hook($($argument: usize),*) -> usize {
                    type Below = extern "C" fn($($argument: usize),*) -> usize;
                    let (name, since) = (stringify!($name), None$(.or(Some($since)))?);
                    let function = Function { name, role: Role::$role, since };
                    intercept(function, [$($argument),*], |[$($argument),*]| {
                        // SAFETY: see the module's comment.
                        let below = unsafe { std::mem::transmute::<usize, Below>(BELOW.wait()[ENTRY]) };
                        below($($argument),*)
                    })
                }
                table[ENTRY] = hook as *const () as usize;
            })*
            table
        }
    };
}

hooks! {
    Plain clGetPlatformInfo(a b c d e);
    Plain clGetDeviceIDs(a b c d e);
    Plain clGetDeviceInfo(a b c d e);
    Plain clGetContextInfo(a b c d e);
    Plain clGetCommandQueueInfo(a b c d e);
    Plain clGetMemObjectInfo(a b c d e);
    Plain clGetProgramInfo(a b c d e);
    Plain clGetProgramBuildInfo(a b c d e f);
    Plain clGetKernelInfo(a b c d e);
    Plain clGetKernelWorkGroupInfo(a b c d e f);
    Plain clGetKernelSubGroupInfo(a b c d e f g h) since (2, 1);
    Plain clGetEventInfo(a b c d e);
    Plain clGetEventProfilingInfo(a b c d e);
    Plain clCreateSubDevices(a b c d e);
    Plain clBuildProgram(a b c d e f);
    Plain clSetKernelArg(a b c d);
    Plain clSetKernelArgSVMPointer(a b c) since (2, 0);
    Plain clWaitForEvents(a b);
    Plain clFlush(a);
    Plain clFinish(a);
    OnHost clSetUserEventStatus(a b);
    Creates clCreateContext(a b c d e f);
    Creates clCreateCommandQueue(a b c d);
    Creates clCreateCommandQueueWithProperties(a b c d) since (2, 0);
    Creates clCreateBuffer(a b c d e);
    Creates clCreateSubBuffer(a b c d e);
    Creates clCreateImage(a b c d e f);
    Creates clCreateSampler(a b c d e);
    Creates clCreateProgramWithSource(a b c d e);
    Creates clCreateProgramWithBinary(a b c d e f g);
    Creates clCreateProgramWithIL(a b c d) since (2, 1);
    Creates clCreateKernel(a b c);
    Creates clCreateUserEvent(a b);
    Enqueues clEnqueueNDRangeKernel(a b c d e f g h i);
    Enqueues clEnqueueReadBuffer(a b c d e f g h i);
    Enqueues clEnqueueWriteBuffer(a b c d e f g h i);
    Enqueues clEnqueueCopyBuffer(a b c d e f g h i);
    Enqueues clEnqueueFillBuffer(a b c d e f g h i);
    Enqueues clEnqueueReadImage(a b c d e f g h i j k);
    Enqueues clEnqueueUnmapMemObject(a b c d e f);
    Enqueues clEnqueueMarkerWithWaitList(a b c d);
    Enqueues clEnqueueBarrierWithWaitList(a b c d);
    Maps clEnqueueMapBuffer(a b c d e f g h i j);
    Retains clRetainContext(a);
    Retains clRetainCommandQueue(a);
    Retains clRetainMemObject(a);
    Retains clRetainSampler(a);
    Retains clRetainProgram(a);
    Retains clRetainKernel(a);
    Retains clRetainEvent(a);
    Releases clReleaseContext(a);
    Releases clReleaseCommandQueue(a);
    Releases clReleaseMemObject(a);
    Releases clReleaseSampler(a);
    Releases clReleaseProgram(a);
    Releases clReleaseKernel(a);
    Releases clReleaseEvent(a);
}

fn own_state() -> MutexGuard<'static, State> {
    CLSPAWN_FAULTS_STATE.lock().unwrap()
}

fn intercept<const N: usize>(
    function: Function,
    mut arguments: [usize; N],
    forward: impl Fn([usize; N]) -> usize,
) -> usize {
    let Function { name, role, .. } = function;
    let mut state = own_state();
    let failure = state.fails(function).then(|| status_of(name));
    // SAFETY: these are the arguments of a call of that function.
    let verdict = unsafe { state.plan.disguise.judge(function, &arguments) };
    // SAFETY: as above.
    let _source = unsafe { state.plan.disguise.edit_source(name, &mut arguments) };
    let refusal = verdict.clone().err().map(|(status, violation)| {
        state.violations.push(format!("{name}: {violation}"));
        status
    });
    // Before the driver's release, after which a new object may have the same handle.
    if role == Role::Releases {
        state.released(arguments[0], name);
    }
    drop(state);

    let places = |from_end: usize| arguments[N - from_end];
    if let Some(status) = failure.or(refusal) {
        // A device is not lost while it still writes to the host's memory.
        if role == Role::Releases || name == "clFinish" {
            forward(arguments);
        }
        if !matches!(role, Role::Creates | Role::Maps) {
            return status as usize;
        }
        // SAFETY: see `Role`.
        unsafe { put(places(1), &[status]) };
        return 0;
    }
    if verdict == Ok(true) {
        return CL_SUCCESS as usize;
    }
    let result = forward(arguments);
    let (mut state, succeeded) = (own_state(), result as i32 == CL_SUCCESS);
    let asks_status = name == "clGetEventInfo"
        && places(4) as u32 == cl3::event::CL_EVENT_COMMAND_EXECUTION_STATUS;
    if asks_status && state.plan.aborts {
        // SAFETY: the caller gave room for a status.
        unsafe { put(places(2), &[CL_OUT_OF_RESOURCES]) };
    }
    let event = match role {
        Role::Enqueues if succeeded => places(1),
        Role::Maps if result != 0 => places(2),
        _ => 0,
    };
    // SAFETY: see `Role`.
    if let Some(&event) = unsafe { (event as *const usize).as_ref() } {
        state.created(event, name, 0);
    }
    match role {
        Role::Creates if result != 0 => {
            state.created(result, name, if name == "clCreateBuffer" { arguments[2] } else { 0 });
        }
        Role::Retains if succeeded => state.retained(arguments[0]),
        _ => {}
    }
    result
}

fn status_of(function: &str) -> i32 {
    match function {
        "clCreateBuffer" | "clCreateImage" => CL_MEM_OBJECT_ALLOCATION_FAILURE,
        "clBuildProgram" => CL_BUILD_PROGRAM_FAILURE,
        _ => CL_OUT_OF_RESOURCES,
    }
}

/// # Safety
/// `place` must be null or have room for `values`.
pub(crate) unsafe fn put<T: Copy>(place: usize, values: &[T]) {
    if place != 0 {
        // SAFETY: the caller vouches for it.
        unsafe { (place as *mut T).copy_from(values.as_ptr(), values.len()) };
    }
}

#[unsafe(export_name = "clGetLayerInfo")]
unsafe extern "C" fn get_layer_info(name: u32, _room: usize, value: usize, size: usize) -> i32 {
    if name != CL_LAYER_API_VERSION {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the loader gives room for a version and for a size.
    unsafe {
        put(value, &[CL_LAYER_API_VERSION_100]);
        put(size, &[size_of_val(&CL_LAYER_API_VERSION_100)]);
    }
    CL_SUCCESS
}

#[unsafe(export_name = "clInitLayer")]
unsafe extern "C" fn init_layer(
    entries: u32,
    below: *const usize,
    count: usize,
    own: usize,
) -> i32 {
    static HOOKS: OnceLock<Table> = OnceLock::new();
    let entries = ENTRIES.min(entries as usize);
    // SAFETY: the loader gives a table of that length, and room for a length and an address.
    unsafe {
        let below = std::slice::from_raw_parts(below, entries);
        BELOW.get_or_init(|| std::array::from_fn(|entry| below.get(entry).copied().unwrap_or(0)));
        put(count, &[entries as u32]);
        put(own, &[HOOKS.get_or_init(hooks).as_ptr()]);
    }
    CL_SUCCESS
}

/// Newer loaders start a layer through this one. Its last argument, the properties, is not needed.
#[unsafe(export_name = "clInitLayerWithProperties")]
unsafe extern "C" fn init_with_properties(a: u32, b: *const usize, c: usize, d: usize) -> i32 {
    // SAFETY: the arguments are the same.
    unsafe { init_layer(a, b, c, d) }
}

#[unsafe(export_name = "clDeinitLayer")]
extern "C" fn deinit_layer() -> i32 {
    CL_SUCCESS
}
