//! From source to a bundle. These need clang, llvm-spirv and spirv-val.

use std::fs;

use clspawn_spirv::needs::{Need, needs};
use clspawn_spirv::parse::parse;
use clspawn_spirv::signature::{Data, ImageKind, ParameterKind, Scalar};
use clspawn_spirv::{Bundle, Compiler, Error, Standard, words};
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Instruction};
use rspirv::spirv::{Decoration, Op};

fn bundle(source: &str) -> Result<Bundle, Error> {
    Bundle::from_compiled(Compiler::new().compile_text("test.cl", source)?)
}

fn number(scalar: Scalar, lanes: u8) -> Data {
    Data::Number { scalar, lanes }
}

#[test]
fn signatures_see_through_typedefs_and_leave_blocks_out() {
    let source = "typedef struct { char a; float4 b; char c[3]; } Wide;
        struct __attribute__((packed)) Tight { char a; int b; };
        typedef ushort Id;
        typedef float3 Point;
        kernel void k(global const Id* ids, Id id, Wide wide, constant struct Tight* tight,
                      local Point* points, char3 small, global atomic_int* count, global void* any,
                      global float* global* rows, image2d_t image, sampler_t sampler, queue_t queue) {
            enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{});
        }";
    let global = |element, read_only| ParameterKind::Global { element, read_only };
    let expected = [
        ("ids", global(number(Scalar::U16, 1), true)),
        ("id", ParameterKind::Value(number(Scalar::U16, 1))),
        ("wide", ParameterKind::Value(Data::Struct { size: 48 })),
        ("tight", ParameterKind::Constant(Data::Struct { size: 5 })),
        ("points", ParameterKind::Local(number(Scalar::F32, 3))),
        ("small", ParameterKind::Value(number(Scalar::I8, 3))),
        ("count", global(number(Scalar::I32, 1), false)),
        ("any", global(Data::Unknown, false)),
        ("rows", global(Data::Pointer, false)),
        ("image", ParameterKind::Image(ImageKind::Image2d)),
        ("sampler", ParameterKind::Sampler),
        ("queue", ParameterKind::Queue),
    ];
    let bundle = bundle(source).unwrap();
    let [kernel] = bundle.kernels() else { panic!("{:?}", bundle.kernels()) };
    let found: Vec<_> = kernel.parameters.iter().map(|p| (p.name.as_str(), p.kind)).collect();
    assert_eq!(found, expected);
    assert_eq!(Bundle::from_spirv(bundle.spirv()).unwrap().kernels(), bundle.kernels());
}

#[test]
fn both_versions_define_the_documented_macros_and_no_others() {
    let source = "#if defined(cl_khr_fp64) && defined(cl_khr_fp16) && defined(cl_khr_subgroups) \\
            && defined(cl_khr_int64_base_atomics) && defined(__opencl_c_device_enqueue) \\
            && !defined(cl_intel_subgroups) && !defined(cl_khr_subgroup_ballot) \\
            && __OPENCL_VERSION__ == VERSION && __OPENCL_C_VERSION__ == VERSION
        kernel void k() { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{}); }
        #else
        #error wrong macros
        #endif";
    for (standard, version) in [(Standard::Cl20, 200), (Standard::Cl30, 300)] {
        let compiler = Compiler::new().standard(standard).define(format!("VERSION={version}"));
        let compiled = compiler.compile_text("test.cl", source).unwrap();
        assert!(compiled.preprocessed.contains("enqueue_kernel"));
    }
}

#[test]
fn a_file_as_windows_saves_it_compiles_and_lists_its_includes() {
    let folder = tempfile::tempdir().unwrap();
    let [source, header] = ["mon café.cl", "en tête.h"].map(|name| folder.path().join(name));
    fs::write(&header, b"// caf\xe9\r\n#define NAME \\\r\n  named\r\n").unwrap();
    fs::write(&source, "\u{feff}#include <en tête.h>\r\nkernel void NAME() {}").unwrap();
    let compiled = Compiler::new().include_dir(folder.path()).compile(&source).unwrap();
    assert_eq!(compiled.includes, [header]);
    assert_eq!(Bundle::from_compiled(compiled).unwrap().kernels()[0].name, "named");
}

#[test]
fn a_library_compiles_the_same_every_time() {
    let compiler = Compiler::new().header("other.h", "int other(int);");
    let source = "#include \"other.h\"\nint twice(int x) { return other(other(x)); }";
    let compile = || compiler.compile_text("library.cl", source).unwrap().spirv;
    assert_eq!(compile(), compile());
}

#[test]
fn code_that_trips_the_translator_or_the_parser_compiles() {
    let local_pointers =
        (0..256).map(|n| format!("local void* p{n}")).collect::<Vec<_>>().join(",");
    for body in [
        "*out = *element;".to_owned(),
        "struct Empty {} a, b = a;".to_owned(),
        "printf(\"%d\", *out);".to_owned(),
        "*out = get_default_queue() != CLK_NULL_QUEUE && create_user_event() != CLK_NULL_EVENT;".to_owned(),
        "size_t s[4] = {1, 2, 3, 4}; enqueue_kernel(get_default_queue(), 0, ndrange_2D(s + *out), ^{});".to_owned(),
        format!("enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^({local_pointers}){{}}{});", ",4u".repeat(256)),
    ] {
        let source = format!(
            "constant int table[2][3] = {{0}};
            constant int* constant element = &table[1][2];
            kernel void k(global int* out) {{ {body} }}"
        );
        assert_eq!(bundle(&source).map(|b| b.kernels().len()).map_err(|e| e.to_string()), Ok(1), "{body}");
    }
}

#[test]
fn the_faults_of_llvm_15_in_spirv_1_4_are_repaired() {
    let source = "kernel void k(global atomic_int* p, int old) { atomic_compare_exchange_weak(p, &old, old + 1); }";
    let mut builder = Builder::new_from_module(parse(bundle(source).unwrap().spirv()).unwrap());
    builder.set_version(1, 4);
    let module = builder.module_mut();
    let exchange = module.all_inst_iter_mut().find(|i| i.class.opcode == Op::AtomicCompareExchange);
    if let Some(exchange) = exchange {
        exchange.class = Instruction::new(Op::AtomicCompareExchangeWeak, None, None, vec![]).class;
    }
    let find = |opcode| module.all_inst_iter().find(|i| i.class.opcode == opcode);
    assert!(find(Op::AtomicCompareExchangeWeak).is_some());
    let sum = find(Op::IAdd).unwrap().result_id.unwrap();
    (0..2).for_each(|_| builder.decorate(sum, Decoration::NoSignedWrap, []));
    assert_eq!(Bundle::from_spirv(&builder.module().assemble()).unwrap().kernels().len(), 1);
}

#[test]
fn errors_name_the_line() {
    let message = |source| bundle(source).unwrap_err().to_string();
    assert!(message("kernel void k() {\n nothing(); }").contains("test.cl:2:2: error"));
    assert!(message("\nkernel void k(pipe int p) {}").contains("test.cl:2: argument `p`"));
}

#[test]
fn needs_follow_from_the_code() {
    let needs = |source| needs(bundle(source).unwrap().spirv()).unwrap();
    assert_eq!(
        needs("kernel void k(global half* h, global float* x) { *x = vload_half(0, h); }"),
        []
    );
    assert_eq!(needs("kernel void k(global double* x) { *x /= 3; }"), [Need::Double]);
    assert_eq!(needs("kernel void k(image2d_t image) {}"), [Need::Images]);
}

#[test]
fn a_bundle_with_any_byte_changed_or_missing_is_refused() {
    let bundle = bundle("kernel void k(global int* x) { *x = 1; }").unwrap();
    let bytes = bundle.to_bytes();
    assert_eq!(Bundle::from_bytes(&bytes).unwrap(), bundle);
    for position in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[position] ^= 1;
        assert!(Bundle::from_bytes(&changed).is_err(), "byte {position} changed");
        assert!(Bundle::from_bytes(&bytes[..position]).is_err(), "cut at {position}");
    }
    let mut later = bytes;
    later[8] = 2;
    assert!(matches!(Bundle::from_bytes(&later), Err(Error::BundleVersion { found: 2, .. })));
}

#[test]
fn spirv_of_either_byte_order_opens_and_damaged_spirv_does_not() {
    let bundle = bundle("kernel void k(global int* x) { *x = 1; }").unwrap();
    let big_endian: Vec<_> = bundle.spirv().iter().flat_map(|word| word.to_be_bytes()).collect();
    assert_eq!(words::from_bytes(&big_endian).unwrap(), bundle.spirv());
    for length in [0, 4, 5, 40, bundle.spirv().len() - 1] {
        let error = Bundle::from_spirv(&bundle.spirv()[..length]).unwrap_err();
        assert!(matches!(error, Error::InvalidSpirv(_)), "{length} words: {error}");
    }
}
