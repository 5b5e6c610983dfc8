//! Every way to make a program.

use std::ffi::{CString, c_void};
use std::sync::atomic::{AtomicU32, Ordering};

use clspawn_spirv::{Compiler, words};
use opencl3::error_codes::*;
use opencl3::kernel::{self, Kernel, create_program_kernels};
use opencl3::program::{CL_BUILD_ERROR, Program, build_program};
use opencl3::types::cl_program;

use crate::{CL20, Session, TREE, code, under_layer};

/// Launches `depth` work-items, each of which calls `add`.
const CALLER: &str = "#include \"library/add.h\"
kernel void grow(global uint* count, uint depth) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(depth), ^{ add(count); });
}";
const HEADER: &str = "void add(global uint* count);";
const CALLEE: &str = "void add(global uint* count) { atomic_add(count, STEP); }";

impl Session {
    pub fn source(&self, text: &str) -> Program {
        Program::create_from_source(&self.context, text).unwrap()
    }

    pub fn built(&self, mut program: Program, options: &str) -> Program {
        let built = program.build(self.context.devices(), options);
        assert_eq!(built, Ok(()), "{}", self.log(&program));
        program
    }

    fn log(&self, program: &Program) -> String {
        program.get_build_log(self.device.id()).unwrap()
    }

    fn reloaded(&self, program: &Program) -> Program {
        let (binaries, devices) = (program.get_binaries().unwrap(), self.context.devices());
        // SAFETY: the device is the context's.
        unsafe { Program::create_from_binary(&self.context, devices, &[&binaries[0]]) }.unwrap()
    }

    fn compiled(&self, mut program: Program, options: &str) -> Program {
        let (header, options) = (self.source(HEADER), format!("{CL20} {options}"));
        program
            .compile(self.context.devices(), &options, &[header.get()], &[c"library/add.h"])
            .unwrap();
        program
    }

    fn link(&self, inputs: &[cl_program], options: &str) -> Result<cl_program, i32> {
        let (context, options) = (self.context.get(), CString::new(options).unwrap());
        let (devices, no_data) = (self.context.devices(), std::ptr::null_mut());
        // SAFETY: the devices are the context's.
        unsafe { opencl3::program::link_program(context, devices, &options, inputs, None, no_data) }
    }
}

fn is_clspawns(program: &Program) -> bool {
    clspawn::Bundle::is_bundle(&program.get_binaries().unwrap()[0])
}

#[test]
fn the_driver_keeps_what_it_can_build_and_clspawn_takes_the_rest() {
    under_layer(&[], || {
        let session = Session::on_pocl();
        let plain =
            "// no enqueue_kernel here\nkernel void grow(global uint* p, uint n) { *p = n; }";
        let plain = session.built(session.source(plain), "-cl-std=CL3.0");
        assert!(!is_clspawns(&plain));
        assert_eq!(session.count(&plain, 4), 4);

        let optional = format!("#ifdef WANTED\n{TREE}\n#endif\nkernel void other() {{}}");
        let with = |options| is_clspawns(&session.built(session.source(&optional), options));
        assert_eq!(["-cl-std=CL3.0", "-cl-std=CL3.0 -DWANTED"].map(with), [false, true]);

        let modern = "kernel void grow(global uint* p, uint n) { *p = work_group_reduce_add(n); }";
        let modern = session.build(modern);
        assert!(is_clspawns(&modern));
        assert_eq!(session.count(&modern, 4), 4);

        let folder = tempfile::Builder::new().prefix("my kernels").tempdir().unwrap();
        let options =
            format!("-cl-std=CL3.0 -I \"{}\" -D N=3 -cl-mad-enable", folder.path().display());
        for (factor, expected) in [("N", 15), ("2 * N", 30)] {
            let header = format!(
                "#define LAUNCH(n, block) enqueue_kernel(get_default_queue(), 0, ndrange_1D(n * {factor}), block)"
            );
            std::fs::write(folder.path().join("launch.h"), header).unwrap();
            let source = "#include <launch.h>
                kernel void grow(global uint* p, uint n) { void (^ b)(void) = ^(void){ atomic_inc(p); }; LAUNCH(n, b); }";
            assert_eq!(
                session.count(&session.built(session.source(source), &options), 5),
                expected
            );
        }
    });
}

#[test]
fn logs_kernels_and_arguments_look_as_the_source_has_them() {
    under_layer(&[], || {
        let session = Session::on_pocl();
        let devices = session.context.devices();
        let mut broken = session.source(&TREE.replace("atomic_inc", "atomic_ink"));
        assert_eq!(code(broken.build(devices, CL20)), CL_BUILD_PROGRAM_FAILURE);
        assert_eq!(broken.get_build_status(devices[0]), Ok(CL_BUILD_ERROR));
        assert!(session.log(&broken).contains("source.cl:2:5: error"), "{}", session.log(&broken));
        assert_eq!(code(Kernel::create(&broken, "grow")), CL_INVALID_PROGRAM_EXECUTABLE);

        let source = format!(
            "{TREE}\n#warning mind this
            kernel __attribute__((reqd_work_group_size(4, 2, 1)))
            void kinds(global const float4* restrict in, local int* tile, write_only image2d_t out) {{
                local int own[8];
                own[get_local_linear_id()] = *tile;
                barrier(CLK_LOCAL_MEM_FENCE);
                write_imagef(out, own[3], *in);
            }}"
        );
        let mut program = session.build(&source);
        assert!(session.log(&program).contains("warning: mind this"));
        assert_eq!(program.get_build_options(devices[0]).unwrap(), CL20);
        assert_eq!(program.get_source().unwrap(), source);
        assert_eq!(program.get_kernel_names().unwrap(), "grow;stall;kinds");
        assert_eq!(code(Kernel::create(&program, "visit")), CL_INVALID_KERNEL_NAME);

        let kernels = create_program_kernels(&program).unwrap();
        let counts: Vec<_> = kernels.iter().map(|kernel| kernel.num_args().unwrap()).collect();
        assert_eq!(counts, [2, 2, 3]);
        let kinds = kernels[2].clone();
        assert_eq!(kinds.function_name().unwrap(), "kinds");
        assert_eq!((kinds.reference_count(), kinds.program()), (Ok(1), Ok(program.get())));
        assert_eq!(
            [kinds.get_arg_name(0), kinds.get_arg_type_name(0)].map(Result::unwrap),
            ["in", "float4*"]
        );
        let qualifiers = kernel::CL_KERNEL_ARG_TYPE_CONST | kernel::CL_KERNEL_ARG_TYPE_RESTRICT;
        assert_eq!(kinds.get_arg_type_qualifier(0), Ok(qualifiers.into()));
        assert_eq!(kinds.get_arg_address_qualifier(1), Ok(kernel::CL_KERNEL_ARG_ADDRESS_LOCAL));
        assert_eq!(kinds.get_arg_access_qualifier(2), Ok(kernel::CL_KERNEL_ARG_ACCESS_WRITE_ONLY));
        assert_eq!(kinds.get_compile_work_group_size(devices[0]).unwrap(), [4, 2, 1]);
        assert_eq!(kinds.get_local_mem_size(devices[0]), Ok(32));
        assert_eq!(code(program.build(devices, CL20)), CL_INVALID_OPERATION);
    });
}

#[test]
fn a_build_calls_back_once_whoever_does_it() {
    extern "C" fn count(_: cl_program, calls: *mut c_void) {
        // SAFETY: the test passes its counter, which outlives the builds.
        unsafe { &*calls.cast::<AtomicU32>() }.fetch_add(1, Ordering::Relaxed);
    }
    under_layer(&[], || {
        let (session, calls) = (Session::on_pocl(), AtomicU32::new(0));
        for (before, source) in (0..).zip([TREE, "kernel void k() {}", "ndrange_t !", "!"]) {
            let (program, data) = (session.source(source), std::ptr::from_ref(&calls).cast_mut());
            let devices = session.context.devices();
            let built =
                build_program(program.get(), devices, c"-cl-std=CL3.0", Some(count), data.cast());
            assert_eq!(built.is_ok(), !source.ends_with('!'));
            assert_eq!(session.log(&program).contains("error"), built.is_err());
            assert_eq!(calls.load(Ordering::Relaxed), before + 1);
            let without_function = build_program(program.get(), devices, c"", None, data.cast());
            assert_eq!(without_function, Err(CL_INVALID_VALUE));
        }
    });
}

#[test]
fn spirv_and_saved_binaries_run() {
    under_layer(&[], || {
        let session = Session::on_pocl();
        let spirv = words::to_bytes(&Compiler::new().compile_text("tree.cl", TREE).unwrap().spirv);
        let from_il = session.built(Program::create_from_il(&session.context, &spirv).unwrap(), "");
        assert_eq!(session.count(&from_il, 3), 15);
        assert_eq!(session.count(&session.built(session.reloaded(&from_il), ""), 4), 31);

        let mut binary = from_il.get_binaries().unwrap().remove(0);
        binary.pop();
        let Session { context, .. } = &session;
        // SAFETY: the device is the context's.
        let damaged =
            unsafe { Program::create_from_binary(context, context.devices(), &[&binary]) };
        assert_eq!(code(damaged), CL_INVALID_BINARY);
    });
}

#[test]
fn objects_and_libraries_are_linked() {
    under_layer(&[], || {
        let session = Session::on_pocl();
        let caller = session.compiled(session.source(CALLER), "");
        let callee = session.compiled(session.source(CALLEE), "-DSTEP=3");
        let count =
            |inputs: &[_], depth| session.count_raw(session.link(inputs, "").unwrap(), depth);
        assert_eq!(count(&[caller.get(), callee.get()], 5), 15);
        assert_eq!(session.link(&[caller.get()], ""), Err(CL_LINK_PROGRAM_FAILURE));

        let library = session.link(&[callee.get()], "-create-library").unwrap();
        assert_eq!(count(&[library, session.reloaded(&caller).get()], 2), 6);

        let spirv = Compiler::new().define("STEP=7").compile_text("add.cl", CALLEE).unwrap().spirv;
        let from_il = Program::create_from_il(&session.context, &words::to_bytes(&spirv)).unwrap();
        assert_eq!(count(&[caller.get(), session.compiled(from_il, "").get()], 2), 14);
    });
}
