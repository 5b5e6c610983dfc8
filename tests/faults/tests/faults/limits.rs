//! Devices of other versions, with the least that the specification allows, or with less.

use cl3::layer::*;
use clspawn::{
    Addressing, Device, DeviceGroup, Error, Graph, Local, Merge, Path, Program, Sampling, Stream,
};
use clspawn_faults::{Disguise, state, under_faults};

use crate::{BUNDLE, POCL, fan, grow, on_intel, on_pocl};

fn disguise(how: impl FnOnce(Disguise) -> Disguise) {
    state().plan.disguise = how(Disguise::default());
}

fn refusal<T>(result: clspawn::Result<T>) -> String {
    result.err().expect("it was not refused").to_string()
}

#[test]
fn a_device_is_asked_only_what_its_version_has() {
    under_faults(&[], || {
        let has_spirv = Device::select(POCL).unwrap().info().takes_spirv;
        for (version, takes_spirv) in [((1, 2), false), ((2, 0), false), ((2, 1), has_spirv)] {
            disguise(|it| {
                let it = it.version(version.0, version.1).text(CL_DEVICE_EXTENSIONS, "");
                it.number(CL_DEVICE_MAX_ON_DEVICE_QUEUES, 0_u32)
            });
            let program = on_pocl();
            let info = program.device().info();
            let seen = (info.version, info.takes_spirv, info.device_enqueue);
            assert_eq!(seen, (version, takes_spirv, false));
            grow(&program, Path::Auto).unwrap();
        }
    });
}

#[test]
fn a_driver_gets_source_if_the_spirv_is_too_new_for_it() {
    under_faults(&[], || {
        disguise(|it| it.version(2, 1).text(CL_DEVICE_IL_VERSION, "SPIR-V_1.0"));
        let Some(program) = on_intel() else { return };
        assert!(BUNDLE.spirv()[1] > 0x1_0000);
        grow(&program, Path::Native).unwrap();
        assert!(!state().live().references.contains_key("clCreateProgramWithIL"));
    });
}

#[test]
fn a_device_that_cannot_be_used_is_refused_with_the_reason() {
    under_faults(&[], || {
        let plain = Disguise::default;
        let embedded = plain().text(CL_DEVICE_PROFILE, "EMBEDDED_PROFILE");
        for (look, reason) in [
            (
                plain().number(CL_DEVICE_ADDRESS_BITS, 32_u32),
                "32-bit pointers, and clspawn needs 64",
            ),
            (plain().version(1, 1).text(CL_DEVICE_EXTENSIONS, ""), "1.1, and clspawn needs 1.2"),
            (plain().version(1, 0).text(CL_DEVICE_EXTENSIONS, ""), "1.0, and clspawn needs 1.2"),
            (plain().number(CL_DEVICE_ENDIAN_LITTLE, CL_FALSE), "big-endian"),
            (plain().number(CL_DEVICE_COMPILER_AVAILABLE, CL_FALSE), "no compiler"),
            (embedded.text(CL_DEVICE_EXTENSIONS, ""), "no 64-bit integers"),
        ] {
            disguise(|_| look);
            let device = Device::select(POCL).unwrap();
            for message in [
                refusal(Program::load(&device, &BUNDLE)),
                refusal(DeviceGroup::all().unwrap().load(&BUNDLE)),
                device.eligibility(Path::Auto).reason().to_owned(),
            ] {
                assert!(message.contains(reason), "{message}");
            }
        }
    });
}

fn selects_batched(look: Disguise, reason: &str) {
    under_faults(&[], || {
        disguise(|_| look);
        let program = on_pocl();
        let report = grow(&program, Path::Auto).unwrap();
        assert!(report.path == Path::Batched && report.reason.contains(reason), "{report}");
        assert!(matches!(grow(&program, Path::Persistent), Err(Error::Ineligible { .. })));
    });
}

#[test]
fn a_failed_self_test_selects_batched() {
    selects_batched(Disguise::default().with_stale_reads(), "stale words");
}

#[test]
fn a_self_test_that_did_not_run_selects_batched() {
    let skipped = Disguise::default().editing("uint ticket =", "return; uint ticket =");
    selects_batched(skipped, "did not run");
}

#[test]
fn a_device_with_a_watchdog_gets_no_kernel_that_cannot_be_sliced() {
    under_faults(&[], || {
        for has_watchdog in [false, true] {
            disguise(|it| {
                it.number(CL_DEVICE_TYPE, CL_DEVICE_TYPE_ACCELERATOR)
                    .number(CL_DEVICE_MAX_WORK_GROUP_SIZE, 1_usize)
                    .text(CL_DEVICE_EXTENSIONS, "cl_nv_device_attribute_query")
                    .number(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, u32::from(has_watchdog))
            });
            let program = on_pocl();
            let count = program.device().zeros::<u32>(1).unwrap();
            let report = program.kernel("add").unwrap().arg(&count).arg(1_u32).run(9).unwrap();
            assert_eq!((count.read().unwrap()[0], report.scheduler.is_some()), (9, has_watchdog));
        }
    });
}

#[test]
fn groups_keep_to_the_limit_of_each_dimension() {
    under_faults(&[], || {
        disguise(|it| it.number(CL_DEVICE_MAX_WORK_ITEM_SIZES, [16_usize, 1, 1]));
        let program = on_pocl();
        let count = program.device().zeros::<u32>(1).unwrap();
        program.kernel("add").unwrap().arg(&count).arg(1_u32).run([40, 5, 3]).unwrap();
        let tile = program.kernel("tile").unwrap().arg(&count).arg(Local(32));
        tile.local_size([2, 4]).run([4, 8]).unwrap();
        assert_eq!(count.read().unwrap(), [600 + 32]);
    });
}

#[test]
fn a_limit_is_kept_or_refused_with_both_numbers() {
    under_faults(&[], || {
        disguise(|it| {
            it.number(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 1_u64 << 20)
                .number(CL_DEVICE_LOCAL_MEM_SIZE, 1_u64 << 15)
                .number(CL_DEVICE_MAX_WORK_GROUP_SIZE, 1_usize)
        });
        let program = on_pocl();
        let (device, count) = (program.device(), program.device().zeros::<u32>(1).unwrap());
        fan(&program, 1000, |it| it).unwrap();
        let tile = |bytes| program.kernel("tile").unwrap().arg(&count).arg(Local(bytes));
        disguise(|it| it.number(CL_DEVICE_MAX_PARAMETER_SIZE, 64_usize));
        for (message, numbers) in [
            (refusal(device.zeros::<u32>(1 << 19)), "2097152, and the device allows 1048576"),
            (refusal(device.zero_set::<u32>(&[1 << 19])), "2097152, and the device allows 1048576"),
            (refusal(fan(&program, 1 << 20, |it| it)), "bytes of queue memory, and 10"),
            (refusal(tile(40_000).run(1)), "40000, and the device allows 32768"),
            (refusal(tile(4).local_size(1025).run(1025)), "1025, and the device allows 1024"),
            (refusal(grow(&on_pocl(), Path::Auto)), "for the scheduler, and the device allows 64"),
        ] {
            assert!(message.contains(numbers), "{message}");
        }
        // The scheduler's arguments are aligned, after a pointer and a `uint`.
        let Err(Error::TooManyArguments { needed, added, .. }) = grow(&on_pocl(), Path::Auto)
        else {
            panic!("it was not refused");
        };
        assert_eq!(needed - added, 16);
        let repeating = Sampling { addressing: Addressing::Repeat, ..Sampling::default() };
        assert!(refusal(device.sampler(repeating)).contains("normalised"));
    });
}

#[test]
fn empty_ranges_and_buffers_never_reach_the_driver() {
    under_faults(&[], || {
        let program = on_pocl();
        let device = program.device();
        let mut empty = device.buffer::<u32>(&[]).unwrap();
        empty.write(&[]).unwrap();
        assert_eq!(empty.read().unwrap().len(), 0);
        assert_eq!(device.zero_set::<u32>(&[0, 0]).unwrap().read_all().unwrap(), [[0_u32; 0]; 2]);

        let add = program.kernel("add").unwrap().arg(&empty).arg(1_u32);
        let (mut graph, mut stream) = (Graph::new(device).unwrap(), Stream::new(device).unwrap());
        let group = DeviceGroup::new([device.clone()]).unwrap().load(&BUNDLE).unwrap();
        for range in [[0, 5], [5, 0]] {
            assert_eq!(add.run(range).unwrap().submissions, 0);
            stream.submit(&add, range).unwrap();
            graph.add(&add, range).unwrap();
            let shared = group.kernel("add").unwrap().merged::<u32>(&mut [], Merge::Sum);
            shared.arg(1_u32).run(range).unwrap();
        }
        assert_eq!(graph.run().unwrap().submissions, 0);
    });
}

#[test]
fn a_range_past_32_bits_is_right_or_refused() {
    const FAR: usize = (1 << 32) + 255;
    let mark = |program: &Program, path, offset: usize, items: usize| {
        let id = program.device().zeros::<u64>(1)?;
        let launch = program.kernel("mark")?.arg(&id).arg(FAR as u64);
        launch.path(path).offset(offset).run(items)?;
        assert_eq!(id.read()?, [FAR as u64]);
        Ok(())
    };
    let program = on_pocl();
    mark(&program, Path::Batched, FAR - 3, 4).unwrap();
    for path in [Path::Persistent, Path::Batched] {
        let message = refusal(mark(&program, path, 0, FAR + 1));
        assert!(message.contains("4294967552") && message.contains("2147483648"), "{message}");
    }
    on_intel().iter().for_each(|program| mark(program, Path::Native, 0, FAR + 1).unwrap());
}
