//! Whichever call fails, there is a typed error, nothing leaks, and the device goes on.

use std::collections::BTreeSet;
use std::time::Duration;

use clspawn::{
    ChannelType, Channels, Device, DeviceGroup, Error, Graph, Merge, Path, Program, Result,
    Sampling, Stream,
};
use clspawn_faults::{Effect, Fault, Target, state, sweep, under_faults};

use crate::{BUNDLE, POCL, fan, grow, on_intel, on_pocl};

/// Sweeps `work` from its first run, which builds, and then warm. Each of `expected` must be among
/// the calls that failed.
fn survives<T>(subject: T, expected: &[&str], work: impl Fn(&T) -> Result<()>) {
    let mut struck = BTreeSet::new();
    // A fault that is only passed over must not let a cache fill, and so hide the calls behind it.
    struck.extend(sweep(Effect::Each, || work(&subject), names_the_cause));
    for effect in [Effect::Once, Effect::LostWithReleases] {
        let recovers = |error| {
            names_the_cause(error);
            work(&subject).unwrap();
        };
        struck.extend(sweep(effect, || work(&subject), recovers));
    }
    assert!(expected.iter().all(|function| struck.contains(function)), "{struck:?}");

    let loss = Fault(Target::Call("clCreateBuffer".to_owned(), 0), Effect::LostWithReleases);
    state().set_fault(Some(loss));
    assert!(work(&subject).is_err());
    drop(subject);
    state().set_fault(None);
}

fn names_the_cause(error: Error) {
    let message = error.to_string();
    let statuses = ["CL_OUT_OF_RESOURCES", "CL_MEM_OBJECT_ALLOCATION_FAILURE", "CL_BUILD_PROGRAM"];
    let is_named = statuses.iter().any(|status| message.contains(status));
    assert!(is_named || matches!(error, Error::DeviceLost { .. }), "{message}");
}

const RUN: [&str; 4] = ["clCreateBuffer", "clBuildProgram", "clEnqueueNDRangeKernel", "clFinish"];

#[test]
fn the_native_path_survives_every_failed_call() {
    under_faults(&[], || {
        let Some(program) = on_intel() else { return };
        survives(program, &RUN, |program| {
            grow(program, Path::Native)?;
            fan(program, 5, |it| it.path(Path::Native).timeout(Duration::from_secs(99))).map(drop)
        });
    });
}

#[test]
fn the_persistent_path_survives_every_failed_call() {
    under_faults(&[], || {
        survives(on_pocl(), &[&RUN[..], &["clEnqueueCopyBuffer"]].concat(), |program| {
            fan(program, 3000, |it| it.path(Path::Persistent).initial_queue_memory(0))?;
            // Another size, so that the next run has to grow its queue again.
            fan(program, 1, |it| it.path(Path::Persistent).initial_queue_memory(1)).map(drop)
        });
    });
}

#[test]
fn the_batched_path_survives_every_failed_call() {
    under_faults(&[], || {
        survives(on_pocl(), &RUN, |program| grow(program, Path::Batched).map(drop))
    });
}

#[test]
fn graphs_and_streams_survive_every_failed_call() {
    under_faults(&[], || {
        survives(on_pocl(), &["clEnqueueMarkerWithWaitList", "clFlush"], |program| {
            let count = program.device().zeros::<u32>(1)?;
            let add = program.kernel("add")?.arg(&count).arg(1_u32);
            let mut stream = Stream::new(program.device())?;
            (0..20).try_for_each(|_| stream.submit(&add, 2))?;
            stream.completion()?.wait()?;
            let mut graph = Graph::new(program.device())?;
            graph.fuse(false);
            graph.repeat(20, |graph| graph.add(&add, 2))?;
            graph.run()?;
            assert_eq!(count.read()?, [80]);
            Ok(())
        });
    });
}

#[test]
fn a_fused_graph_survives_every_failed_call() {
    under_faults(&[], || {
        let program = on_pocl();
        let count = program.device().zeros::<u32>(1).unwrap();
        let mut graph = Graph::new(program.device()).unwrap();
        let add = program.kernel("add").unwrap().arg(&count).arg(1_u32);
        graph.repeat(20, |graph| graph.add(&add, 2)).unwrap();
        graph.fuse(true);
        // A graph builds again after any failure, so one sweep is both cold and warm.
        let work = || {
            let before = count.read()?[0];
            assert_eq!(graph.run()?.fused, 20);
            assert_eq!(count.read()?, [before + 40]);
            Ok(())
        };
        assert!(sweep(Effect::Each, work, names_the_cause).contains("clGetEventProfilingInfo"));
    });
}

#[test]
fn a_graph_that_failed_leaves_no_launch_running() {
    under_faults(&[], || {
        let program = on_pocl();
        let count = program.device().zeros::<u32>(1).unwrap();
        let mut graph = Graph::new(program.device()).unwrap();
        graph.add(&program.kernel("add").unwrap().arg(&count).arg(1_u32), 1 << 22).unwrap();
        graph.fuse(false);
        graph.run().unwrap();
        // The launch has been queued by then, but its event is lost.
        state().set_fault(Some(Fault(Target::Call("clFlush".to_owned(), 0), Effect::Once)));
        assert!(graph.run().is_err());
        assert_eq!(count.read().unwrap(), [2 << 22]);
    });
}

#[test]
fn sets_and_images_survive_every_failed_call() {
    under_faults(&[], || {
        survives(on_pocl(), &["clCreateSubBuffer", "clCreateImage"], |program| {
            let device = program.device();
            let mut set = device.buffer_set(&[vec![1_u32; 3], vec![2]])?;
            // All or none.
            set.push(&vec![3; 1 << 19]).inspect_err(|_| assert_eq!(set.len(), 2))?;
            program.kernel("members")?.arg(&set).run(3)?;
            set.remove(2)?;
            assert_eq!(set.read_all()?, [vec![2, 1, 1], vec![3]]);
            assert_eq!(set.member(1)?.read()?, [3]);
            let image = device.image(1, Channels::Rgba, ChannelType::U8, &[7_u32])?;
            assert_eq!(image.read::<u32>()?, [7]);
            device.sampler(Sampling::default()).map(drop)
        });
    });
}

#[test]
fn a_group_survives_every_failed_call() {
    under_faults(&[], || {
        let device = Device::select(POCL).unwrap();
        let parts = device.split(device.info().compute_units.min(2) as usize).unwrap();
        let program = DeviceGroup::new(parts).unwrap().load(&BUNDLE).unwrap();
        let work = || {
            let mut count = [0_u32];
            program.kernel("add")?.merged(&mut count, Merge::Sum).arg(1_u32).run(1000)?;
            assert_eq!(count, [1000]);
            Ok(())
        };
        for effect in [Effect::Each, Effect::Once, Effect::LostWithReleases] {
            assert!(sweep(effect, work, names_the_cause).contains("clEnqueueNDRangeKernel"));
        }
    });
}

#[test]
fn finding_and_sharing_a_device_survive_every_failed_call() {
    under_faults(&[], || {
        let work = || {
            let (context, queue) = Device::select(POCL)?.to_opencl3()?;
            let adopted = Device::adopt(&queue);
            drop((queue, context));
            let device = adopted?;
            let shared = device.buffer(&[4_u32])?.to_opencl3()?;
            assert_eq!(device.adopt_buffer(&shared)?.read()?, [4]);
            Program::load(&device, &BUNDLE).map(drop)
        };
        let is_typed = |error| match error {
            // One broken driver does not hide the others.
            Error::NoSuchDevice { .. } | Error::NoDevice => {}
            other => names_the_cause(other),
        };
        assert!(sweep(Effect::Once, work, is_typed).contains("clRetainCommandQueue"));
    });
}

#[test]
fn a_kernel_that_the_driver_aborts_is_an_error_although_no_call_fails() {
    under_faults(&[], || {
        let (pocl, intel) = (on_pocl(), on_intel());
        state().plan.aborts = true;
        // A kernel that launches nothing, a child that runs as a kernel of its own, and native.
        let fallback = [("add", 1_u32), ("wide", 1 << 22)].map(|run| (&pocl, Path::Batched, run));
        let native = intel.iter().map(|intel| (intel, Path::Native, ("grow", 3)));
        for (program, path, (kernel, number)) in fallback.into_iter().chain(native) {
            let count = program.device().zeros::<u32>(1).unwrap();
            let result = program.kernel(kernel).unwrap().arg(&count).arg(number).path(path).run(1);
            let message = result.unwrap_err().to_string();
            assert!(message.contains("a queued command"), "{kernel}: {message}");
        }
    });
}
