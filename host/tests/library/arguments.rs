//! Arguments and ranges are checked against the kernel, and arrive intact.

use clspawn::{
    Argument, ChannelType, Channels, DefaultQueue, Device, Error, Launch, Local, Sampling,
};

use crate::load;

#[test]
fn each_mismatch_names_the_parameter_and_what_was_given() {
    let device = Device::best().unwrap();
    let source = "typedef struct { int a, b, c; } Triple;
        kernel void k(global uint* out, uint n, local int* scratch, global Triple* triples) {}";
    let program = load(&device, source);
    let (uints, floats) = (device.zeros::<u32>(3).unwrap(), device.zeros::<f32>(4).unwrap());
    let odd = device.zeros::<[u8; 5]>(12).unwrap();
    let foreign = Device::best().unwrap().zeros::<u32>(1).unwrap();
    let right: [Argument; 4] = [(&uints).into(), 1_u32.into(), Local(4).into(), (&uints).into()];
    let run = |arguments: &[Argument]| {
        arguments.iter().cloned().fold(program.kernel("k").unwrap(), Launch::arg).run(1)
    };
    run(&right).unwrap();
    assert!(matches!(run(&right[..3]), Err(Error::ArgumentCount { expected: 4, given: 3, .. })));
    for (position, wrong, expected) in [
        (
            0,
            Argument::from(&floats),
            "`global uint* out` of kernel `k` cannot take a buffer of f32",
        ),
        (0, 1_u64.into(), "cannot take a value of type u64"),
        (0, (&foreign).into(), "another `Device`"),
        (1, 1_i32.into(), "`uint n` of kernel `k` cannot take a value of type i32"),
        (1, Argument::bytes(&[0; 8]), "a value of 8 bytes"),
        (2, (&uints).into(), "`local int* scratch`"),
        (2, Local(0).into(), "at least 1 byte"),
        (3, (&floats).into(), "elements of 12 bytes, but the buffer has 16"),
        (3, (&odd).into(), "(5 bytes); the struct has 12 bytes"),
    ] {
        let mut arguments = right.clone();
        arguments[position] = wrong;
        let message = run(&arguments).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(program.kernel("q").err().unwrap().to_string().contains("the program has k"));
}

#[test]
fn ranges_are_checked_and_a_required_group_size_is_the_default() {
    let device = Device::best().unwrap();
    let source = "kernel __attribute__((reqd_work_group_size(4, 1, 1)))
        void k(global uint* out) { atomic_add(out, get_local_size(0)); }";
    let program = load(&device, source);
    let out = device.zeros::<u32>(1).unwrap();
    let launch = program.kernel("k").unwrap().arg(&out);
    launch.run(0).unwrap();
    launch.run(8).unwrap();
    assert_eq!(out.read().unwrap(), [32]);
    for (wrong, expected) in [
        (launch.clone().local_size(2), "requires a local size of 4x1x1"),
        (launch.clone().local_size([4, 1]), "number of dimensions"),
        (launch.clone().offset(usize::MAX), "does not fit"),
    ] {
        let message = wrong.run(8).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn vectors_structs_images_samplers_and_queues_reach_the_kernel() {
    let source = "typedef struct { int a, b; } Pair;
        kernel void k(global float* out, float3 v, Pair pair, image1d_t line, image3d_t cube,
                      write_only image2d_t square, sampler_t sampler, queue_t queue) {
            out[0] = v.z + pair.b;
            out[1] = read_imagef(line, sampler, 9).x;
            out[2] = read_imageui(cube, sampler, (int4)(1, 0, 1, 0)).y;
            write_imagei(square, (int2)(0, 1), (int4)(-1, 2, -3, 4));
            enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ out[3] = 1; });
        }";
    let device = Device::best().unwrap();
    let program = load(&device, source);
    let out = device.zeros::<f32>(4).unwrap();
    let line =
        device.image(2, Channels::Rgba, ChannelType::F32, &[[0.25_f32; 4], [0.5; 4]]).unwrap();
    let bytes: Vec<u8> = (0..32).collect();
    let cube = device.image([2, 2, 2], Channels::Rgba, ChannelType::U8, &bytes).unwrap();
    let square = device.image([1, 2], Channels::Rgba, ChannelType::I32, &[0; 8]).unwrap();
    let sampler = device.sampler(Sampling::default()).unwrap();
    let launch = program.kernel("k").unwrap().arg(&out).arg([1.0_f32, 2.0, 3.0]).arg([10, 20]);
    launch.arg(&line).arg(&cube).arg(&square).arg(&sampler).arg(DefaultQueue).run(1).unwrap();
    assert_eq!(out.read().unwrap(), [23.0, 0.5, 21.0, 1.0]);
    assert_eq!(square.read::<[i32; 4]>().unwrap(), [[0; 4], [-1, 2, -3, 4]]);
    assert!(device.image([3, 3], Channels::Rgba, ChannelType::U8, &bytes).is_err());
}
