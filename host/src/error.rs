//! What can go wrong on the host.

use std::time::Duration;

use clspawn_spirv::needs::Need;
use clspawn_spirv::signature::Signature;
use opencl3::error_codes::error_text;

use crate::Path;

/// The result of this crate's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error of this crate. Each message names its cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The OpenCL loader library is not installed.
    #[error("no OpenCL device: the OpenCL loader is missing ({0}); install an OpenCL driver")]
    NoLoader(String),
    /// No driver offers a device.
    #[error("no OpenCL device found: install your GPU's OpenCL driver, or PoCL for the CPU")]
    NoDevice,
    /// No device has the index or the name that was asked for.
    #[error("no device matches `{wanted}`; there are: {}", available.join(", "))]
    NoSuchDevice {
        /// The index or the text.
        wanted: String,
        /// The devices that there are.
        available: Vec<String>,
    },
    /// An environment variable has a value that makes no sense.
    #[error("{variable}: {problem}")]
    Environment {
        /// The variable.
        variable: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// A bundle could not be made or read.
    #[error(transparent)]
    Bundle(#[from] clspawn_spirv::Error),
    /// No path can run on the device.
    #[error("cannot use {name}: {reason}")]
    Unusable {
        /// The device's name.
        name: String,
        /// Why not.
        reason: String,
    },
    /// The program uses a feature that the device lacks.
    #[error("the program uses {need}, which {device} does not have")]
    MissingFeature {
        /// The feature.
        need: Need,
        /// The device's name.
        device: String,
    },
    /// The program has no kernel of that name.
    #[error(
        "there is no kernel `{wanted}`; {}the program has {}",
        suggestion(wanted, available),
        list_or_none(available)
    )]
    NoSuchKernel {
        /// The name that was asked for.
        wanted: String,
        /// The program's kernels.
        available: Vec<String>,
    },
    /// A launch has too few or too many arguments.
    #[error("kernel `{signature}` takes {expected} arguments, but was given {given}")]
    ArgumentCount {
        /// The kernel's name and parameters.
        signature: String,
        /// The number of parameters.
        expected: usize,
        /// The number of arguments.
        given: usize,
    },
    /// An argument does not fit its parameter.
    #[error("argument `{parameter}` of kernel `{kernel}` {problem}")]
    Argument {
        /// The kernel's name.
        kernel: String,
        /// The parameter's type and name.
        parameter: String,
        /// What is wrong.
        problem: String,
    },
    /// A kernel's arguments take more room than the device has for them.
    #[error(
        "the arguments of kernel `{kernel}` need {needed} bytes{}, and the device allows {allowed}: \
         pass many buffers as one buffer set, `global T* global*`",
        if *added > 0 { format!(", {added} of them for the scheduler") } else { String::new() }
    )]
    TooManyArguments {
        /// The kernel's name.
        kernel: String,
        /// The bytes that they need.
        needed: usize,
        /// How many of those the path adds.
        added: usize,
        /// The device's limit.
        allowed: usize,
    },
    /// An index is beyond a buffer set's members.
    #[error("there is no member {index} in a buffer set of {members}")]
    NoSuchMember {
        /// The index.
        index: usize,
        /// The number of members.
        members: usize,
    },
    /// The run was given up on request.
    #[error("the run was cancelled")]
    Cancelled,
    /// The same on the native path. The device cannot be used again.
    #[error("the run was cancelled{STILL_RUNNING}")]
    CancelledButRunning,
    /// A range, a group size, or the size of some data is not usable.
    #[error("{0}")]
    Size(String),
    /// A sampler's settings do not go together.
    #[error("a sampler that repeats the image needs normalised coordinates")]
    Sampling,
    /// Something is larger than the device allows.
    #[error("{what} is {asked}, and the device allows {allowed}")]
    Limit {
        /// What is too large, with its unit.
        what: &'static str,
        /// What was asked for.
        asked: u128,
        /// The most that is allowed.
        allowed: u64,
    },
    /// The path that was asked for cannot run on the device.
    #[error("the {path} path cannot run on {device}: {reason}")]
    Ineligible {
        /// The path.
        path: Path,
        /// The device's name.
        device: String,
        /// Why not.
        reason: String,
    },
    /// `enqueue_kernel` failed, so the result is incomplete.
    #[error("{refused} of {attempted} device-side launches were refused{} on the {path} path", refusal(*status))]
    LaunchesRefused {
        /// The path that ran.
        path: Path,
        /// How many calls failed.
        refused: u64,
        /// How many calls there were.
        attempted: u64,
        /// What one of them returned.
        status: i32,
    },
    /// Launches were accepted but did not run, so the result is incomplete.
    #[error(
        "{never_started} of {accepted} device-side launches never started on the {path} path: \
         they wait for an event that failed or that nothing completes, or the driver lost them"
    )]
    LaunchesNeverStarted {
        /// The path that ran.
        path: Path,
        /// How many did not start.
        never_started: u64,
        /// How many were accepted.
        accepted: u64,
    },
    /// Launches wait for events that nothing is left to complete.
    #[error("deadlock: {waiting} device-side launches wait for an event that nothing can complete")]
    Deadlock {
        /// How many, markers included.
        waiting: u64,
    },
    /// A user event was given a negative status, which cancelled the launches behind it.
    #[error(
        "an event failed with status {status}, so {cancelled} device-side launches never started"
    )]
    EventFailed {
        /// The status; one of them if several events failed.
        status: i32,
        /// How many launches were cancelled.
        cancelled: u64,
    },
    /// The pending launches do not fit the queues.
    #[error("the pending launches need {needed} bytes of queue memory, and {allowed} are allowed")]
    QueueMemory {
        /// The size that the queues would grow to.
        needed: u64,
        /// The limit, or what the device's largest buffer leaves of it.
        allowed: u64,
    },
    /// The driver gave a buffer another address between two launches of one run.
    #[error(
        "the driver moved a buffer, so the pointers that launches captured or that a buffer set holds are void"
    )]
    BuffersMoved,
    /// The driver accepted a kernel, but the kernel left no trace.
    #[error(
        "the driver reported success but did not run the kernel; its compiler or linker may be incomplete"
    )]
    KernelDidNotRun,
    /// A kernel has no OpenCL 1.2 form.
    #[error(transparent)]
    Lowering(#[from] clspawn_spirv::lower::Error),
    /// The run did not end within its time limit.
    #[error("timed out after {} s{}", limit.as_secs_f64(), if *still_running { STILL_RUNNING } else { "" })]
    Timeout {
        /// The limit.
        limit: Duration,
        /// Whether the device is still at it. It cannot be used again then.
        still_running: bool,
    },
    /// An earlier run was given up on the native path and still occupies the device.
    #[error(
        "the device is still running a kernel that timed out or was cancelled on the native path"
    )]
    DeviceAbandoned,
    /// The driver could not build a program.
    #[error("the driver could not build the program ({}):\n{log}", error_text(*status))]
    Build {
        /// OpenCL's error code.
        status: i32,
        /// The driver's build log.
        log: String,
    },
    /// An OpenCL call failed.
    #[error("{function} failed with {} ({status})", error_text(*status))]
    Driver {
        /// The call.
        function: &'static str,
        /// OpenCL's error code.
        status: i32,
    },
    /// A graph was misused.
    #[error("{0}")]
    Graph(String),
    /// The work-groups of a graph did not all run at once.
    #[error("the work-groups of a graph waited a minute for each other, and gave up")]
    Stalled,
    /// An OpenCL object that other code made cannot be used.
    #[error("cannot adopt an OpenCL object: {0}")]
    Foreign(&'static str),
    /// A device of a group can no longer be reached.
    #[error("{device} is no longer available")]
    DeviceLost {
        /// Its name.
        device: String,
    },
    /// A device cannot be split into sub-devices.
    #[error("cannot split {device} into {parts} sub-devices: {reason}")]
    Split {
        /// Its name.
        device: String,
        /// How many were asked for.
        parts: usize,
        /// Why not.
        reason: String,
    },
    /// The thread that drives a device could not be started, or panicked.
    #[error("the thread for {device} failed: {cause}")]
    Thread {
        /// Its name.
        device: String,
        /// What happened.
        cause: String,
    },
    /// The OpenCL loader lacks a function.
    #[error("the OpenCL loader has no {0}: install a newer one")]
    MissingFunction(&'static str),
}

impl Error {
    /// `problem` ends the sentence "argument X of kernel K ...".
    pub(crate) fn argument(kernel: &Signature, position: usize, problem: String) -> Self {
        let parameter = kernel.parameters[position].to_string();
        Self::Argument { kernel: kernel.name.clone(), parameter, problem }
    }
}

const STILL_RUNNING: &str = "; the native path cannot stop a kernel, so it is still running";

/// "did you mean `NAME`? " for the one of `names` that `wanted` may be a slip for, or nothing.
pub fn suggestion(wanted: &str, names: &[impl AsRef<str>]) -> String {
    let distance = |name: &str| strsim::osa_distance(&wanted.to_lowercase(), &name.to_lowercase());
    let nearest = names.iter().map(AsRef::as_ref).min_by_key(|name| distance(name));
    let close = nearest.filter(|name| 3 * distance(name) <= name.len().max(wanted.len()));
    close.map(|name| format!("did you mean `{name}`? ")).unwrap_or_default()
}

fn list_or_none(names: &[String]) -> String {
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

/// The name of one of `enqueue_kernel`'s return codes, in brackets.
fn refusal(status: i32) -> String {
    let name = match status {
        -101 => "CLK_ENQUEUE_FAILURE",
        -102 => "CLK_INVALID_QUEUE",
        -160 => "CLK_INVALID_NDRANGE",
        -57 => "CLK_INVALID_EVENT_WAIT_LIST",
        -161 => "CLK_DEVICE_QUEUE_FULL",
        -51 => "CLK_INVALID_ARG_SIZE",
        -100 => "CLK_EVENT_ALLOCATION_FAILURE",
        -5 => "CLK_OUT_OF_RESOURCES",
        _ => return format!(" (status {status})"),
    };
    format!(" ({name})")
}
