//! What devices and their queues report, and when the layer keeps out.

use std::process::Command;

use opencl3::command_queue::{
    CL_QUEUE_ON_DEVICE, CL_QUEUE_ON_DEVICE_DEFAULT, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
    CL_QUEUE_PROPERTIES, CommandQueue, create_command_queue_with_properties,
};
use opencl3::device::set_default_device_command_queue;
use opencl3::error_codes::{CL_INVALID_COMMAND_QUEUE, CL_INVALID_DEVICE_QUEUE, CL_INVALID_VALUE};
use opencl3::kernel::Kernel;

use crate::{Session, TREE, code, enqueue, read, set, under_layer};

const ON_DEVICE: u64 = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
const DEFAULT: u64 = ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

#[test]
fn a_device_gains_device_enqueue_and_queues_for_it() {
    under_layer(&[], || {
        let session = Session::on_pocl();
        let Session { device, context, queue } = &session;
        assert_ne!(device.device_enqueue_capabilities().unwrap(), 0);
        assert!(device.opencl_c_version().unwrap().starts_with("OpenCL C 2.0"));
        assert!(device.driver_version().unwrap().contains(" (clspawn "));
        let versions = device.opencl_c_all_versions().unwrap();
        assert_eq!(versions.iter().filter(|listed| listed.version == 2 << 22).count(), 1);
        let features = device.opencl_c_features().unwrap();
        assert!(features.iter().any(|it| it.name.starts_with(b"__opencl_c_device_enqueue\0")));

        let default_queue = || queue.device_default().unwrap() as usize;
        assert_eq!(default_queue(), 0);
        let [first, again] = [DEFAULT; 2].map(|flags| session.queue_with(flags).unwrap());
        assert_eq!([again.get() as usize, default_queue()], [first.get() as usize; 2]);
        drop(again);
        assert_eq!(first.properties().unwrap(), DEFAULT);
        let other =
            CommandQueue::create_default_with_properties(context, ON_DEVICE, 20_000).unwrap();
        assert_eq!(other.size().unwrap(), 20_000);
        set_default_device_command_queue(context.get(), device.id(), other.get()).unwrap();
        assert_eq!(default_queue(), other.get() as usize);
        assert_eq!(code(session.queue_with(CL_QUEUE_ON_DEVICE)), CL_INVALID_VALUE);
        let unknown = [CL_QUEUE_PROPERTIES.into(), ON_DEVICE, 1, 1, 0];
        // SAFETY: the list ends with a zero.
        let created = unsafe {
            create_command_queue_with_properties(context.get(), device.id(), unknown.as_ptr())
        };
        assert_eq!(created, Err(CL_INVALID_VALUE));

        let source = "kernel void with(global uint* out, queue_t queue) {
            enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(5), ^{ atomic_inc(out); });
        }";
        let (kernel, out) =
            (Kernel::create(&session.build(source), "with").unwrap(), session.zero());
        set(&kernel, 0, &out).unwrap();
        assert_eq!(code(set(&kernel, 1, &queue.get())), CL_INVALID_DEVICE_QUEUE);
        set(&kernel, 1, &other.get()).unwrap();
        assert_eq!(code(enqueue(&other, &kernel, &[])), CL_INVALID_COMMAND_QUEUE);
        enqueue(queue, &kernel, &[]).unwrap();
        assert_eq!(read(queue, &out), Ok(5));
        drop(other);
        assert_eq!(default_queue(), 0);
    });
}

/// Whether clspawn ran a small tree on `platform`.
fn runs_through_clspawn(options: &[&str], runtime: &str, platform: &str) -> Option<bool> {
    let printed = under_layer(&[options, &["--verbose"]].concat(), || {
        let Some(session) = Session::of_runtime(runtime, platform) else { return };
        let _default = session.queue_with(DEFAULT).unwrap();
        assert_eq!(session.count(&session.build(TREE), 3), 15);
        println!("counted");
    });
    printed
        .filter(|it| it.contains("counted"))
        .map(|it| it.contains("`grow`: 7 device-side launches"))
}

#[test]
fn a_driver_with_device_enqueue_is_left_alone_unless_a_path_is_forced() {
    assert_ne!(runs_through_clspawn(&[], "intel", "Intel"), Some(true));
    assert_ne!(runs_through_clspawn(&["--path", "batched"], "intel", "Intel"), Some(false));
}

#[test]
fn an_opencl_1_2_driver_is_served_too() {
    assert_ne!(runs_through_clspawn(&[], "oclgrind", "Oclgrind"), Some(false));
}

#[test]
fn the_library_under_the_layer_sees_the_driver_as_it_is() {
    under_layer(&[], || {
        let device = clspawn::Device::select(crate::POCL).unwrap();
        assert!(!device.info().device_enqueue);
    });
}

#[test]
fn a_loader_without_layers_gets_its_cure_named() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("loader.c"), "int clGetPlatformIDs() { return 0; }").unwrap();
    let mut compile = Command::new("cc");
    compile.args(["-shared", "loader.c", "-o", "libOpenCL.so.1"]).current_dir(&folder);
    assert!(compile.status().unwrap().success());

    let mut exec = Command::new(env!("CARGO_BIN_EXE_clspawn"));
    exec.args(["exec", "sh", "-c", "exit 7"]).env("XDG_CACHE_HOME", folder.path());
    let warning = |exec: &mut Command| {
        let output = exec.output().unwrap();
        assert_eq!(output.status.code(), Some(7));
        String::from_utf8(output.stderr).unwrap()
    };
    assert_eq!(warning(&mut exec), "");
    assert!(warning(exec.env("LD_LIBRARY_PATH", folder.path())).contains("Install ocl-icd"));
}
