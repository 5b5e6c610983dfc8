//! Sources and bundles that must be refused, or that once made the compiler hang or overflow.

use clspawn_spirv::lower::{Program, Target, lower};
use clspawn_spirv::native::{analyse, rewrite_source};
use clspawn_spirv::validate::lower_and_validate;
use clspawn_spirv::{Builder, Bundle, Compiler, Error, words};

const MIB: usize = 1 << 20;

fn compile(source: &str) -> Result<Bundle, Error> {
    Bundle::from_compiled(Compiler::new().compile_text("test.cl", source)?)
}

fn build(source: &str) -> Result<(), String> {
    let check = |bundle: Bundle| lower_and_validate(bundle.spirv(), bundle.kernels()).map(drop);
    compile(source).and_then(check).map_err(|error| error.to_string())
}

fn assert_refused(source: &str, cause: &str) {
    let message = build(source).unwrap_err();
    assert!(message.contains(cause), "{message}");
}

/// A line for each level from 1 up, with `$` for its number and `@` for the one before.
fn levels(count: usize, line: &str) -> String {
    let line =
        |n: usize| line.replace('$', &n.to_string()).replace('@', &(n - 1).to_string()) + "\n";
    (1..=count).map(line).collect()
}

/// A kernel `k` above `count` functions with this body.
fn calls(count: usize, body: &str) -> String {
    let functions = levels(count, &format!("void f$(global int* p) {{ {body} }}"));
    format!(
        "void f0(global int* p) {{}}\n{functions}kernel void k(global int* p) {{ f{count}(p); }}"
    )
}

#[test]
fn a_source_or_a_binary_past_its_size_is_refused() {
    let is_too_large = |error, mib| matches!(error, Error::TooLarge { allowed, .. } if allowed as usize == mib * MIB);
    assert!(is_too_large(compile(&" ".repeat(16 * MIB + 1)).unwrap_err(), 16));
    let text = "x".repeat(MIB);
    let macros = format!("#define M0 \"{text}\"\n{}M60", levels(60, "#define M$ M@ M@"));
    assert_refused(&macros, "test.cl, once it is expanded, is larger than the limit of 16 MiB");
    assert!(is_too_large(Bundle::from_bytes(&vec![0; 128 * MIB + 1]).unwrap_err(), 128));
    assert!(is_too_large(Bundle::from_spirv(&vec![0; 32 * MIB + 1]).unwrap_err(), 128));
}

#[test]
fn a_crash_of_clang_is_an_error_and_a_source_cannot_pass_for_one() {
    let error = compile("#pragma clang __debug crash").unwrap_err();
    assert!(matches!(error, Error::Compile { tool: "clang", .. }));
    assert!(
        error.to_string().contains("it crashed") && error.to_string().lines().count() == 2,
        "{error}"
    );
    let message = build("#error PLEASE submit a bug report to http: std::bad_alloc").unwrap_err();
    assert!(message.contains("test.cl:1:2: error") && !message.contains("crashed"), "{message}");
}

#[test]
fn an_exponential_call_tree_is_refused_before_it_is_inlined() {
    let source = calls(60, "f@(p); f@(p);");
    let cause = "test.cl:62: kernel `k`, whose calls expand to more than 16000000 instructions";
    // Without lowering, so also for the native path.
    assert!(compile(&source).unwrap_err().to_string().contains(cause));
    let spirv = Compiler::new().compile_text("test.cl", &source).unwrap().spirv;
    assert!(Program::read(&spirv).err().unwrap().to_string().contains(cause));
    let launch = "enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ f60(p); });";
    assert_refused(&source.replace("f60(p);", launch), "whose calls expand");
}

#[test]
fn a_kernel_that_grows_while_it_is_lowered_is_stopped() {
    let leaf = "void f0(global int* p) { (*(global int16*)p)[*p] = 1; }";
    let source = calls(17, "f@(p); f@(p);").replace("void f0(global int* p) {}", leaf);
    assert_refused(&source, "test.cl:1: a kernel of more than 4000000 instructions");
}

#[test]
fn a_chain_of_calls_has_a_limit_that_the_stack_can_hold() {
    build(&calls(195, "f@(p);")).unwrap();
    let bundle = compile(&calls(450, "f@(p);")).unwrap();
    let error = lower(bundle.spirv(), "k", &Target::portable()).err().unwrap();
    assert!(error.to_string().contains("a chain of more than 200 calls"), "{error}");
    // That keeps `auto` away from the driver's compiler.
    assert!(analyse(bundle.spirv(), "k").unwrap().can_recurse);
}

#[test]
fn types_and_tables_that_multiply_are_handled_or_refused() {
    let nested = |first, count, members| {
        let types = levels(count, &format!("typedef struct {{ S@ {members}; }} S$;"));
        let kernel = format!(
            "kernel void k(global S{count}* s, global long* p) {{ S{count} t; *p = (long)&t; }}"
        );
        format!("typedef struct {{ {first} }} S0;\n{types}{kernel}")
    };
    assert_refused(&nested("char c;", 70, "a"), "more than 64 levels");
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("nested.cl");
    std::fs::write(&file, nested("char c;", 20, "a, b")).unwrap();
    Builder::new(file).out_dir(folder.path()).build().unwrap();

    let table =
        |name| format!("constant struct {{ char a[200 << 20], z; }} {name} = {{.z = 1}};\n");
    let sparse =
        table("s") + &table("t") + "kernel void k(global int* p) { *p = s.a[*p] + t.a[*p]; }";
    assert_refused(&sparse, "more than 256 MiB of initialised variables");
    build("constant int t[1 << 28] = {1, 2}; kernel void k(global int* p) { *p = t[*p]; }")
        .unwrap();
}

#[test]
fn blocks_that_nest_without_end_stop_the_native_rewrite() {
    let nested = |count| {
        format!("enqueue_kernel {}{}", "void (^b)(void) = ^{".repeat(count), "};".repeat(count))
    };
    assert!(!rewrite_source(&nested(5)).contains("#error"));
    assert!(rewrite_source(&nested(400)).starts_with("#error blocks are nested too deeply"));
}

/// `bundle` with other SPIR-V, and the right checksum.
fn with_spirv(bundle: &Bundle, spirv: &[u32]) -> Result<Bundle, Error> {
    let mut bytes = bundle.to_bytes();
    bytes.truncate(bytes.len() - size_of_val(bundle.spirv()));
    bytes.extend(words::to_bytes(spirv));
    let checksum = crc32fast::hash(&bytes[16..]);
    bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
    Bundle::from_bytes(&bytes)
}

#[test]
fn a_bundle_with_a_right_checksum_and_wrong_contents_is_refused() {
    let bundle = compile("kernel void k(global int* p) { *p = 1; }").unwrap();
    let refusal = |spirv: &[u32]| with_spirv(&bundle, spirv).unwrap_err().to_string();
    let other = compile("kernel void k(int p) {}").unwrap();
    assert_eq!(with_spirv(&bundle, other.spirv()).unwrap().kernels(), other.kernels());
    let other = compile("kernel void k() {}").unwrap();
    assert!(refusal(other.spirv()).contains("does not match its SPIR-V"));
    assert!(refusal(&bundle.spirv()[..bundle.spirv().len() - 1]).contains("invalid SPIR-V"));
    // `OpMemoryModel Physical64 OpenCL` becomes `Logical GLSL450`.
    let mut shader = bundle.spirv().to_vec();
    let model = shader.windows(3).position(|words| words == [0x3_000e, 2, 2]).unwrap();
    shader[model + 1..model + 3].copy_from_slice(&[0, 1]);
    assert!(refusal(&shader).contains("Vulkan"));
}
