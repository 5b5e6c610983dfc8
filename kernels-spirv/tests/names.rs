//! Names and text stay what they are in commands, in emitted C and in generated Rust.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use clspawn_spirv::lower::{Target, lower};
use clspawn_spirv::native::{rewrite_source, rewrite_spirv};
use clspawn_spirv::{Builder, Bundle, Compiler, Unit, link};

const ODD: &str = "a \"b\" 'c' \\n *.h $(d) ;e\nf é";

#[test]
fn any_folder_and_file_name_compiles_and_is_listed() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join(format!("{ODD}*"));
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("value.h"), "#define VALUE 7").unwrap();
    for name in [ODD.as_bytes(), b"caf\xe9.cl"] {
        let file = folder.join(OsStr::from_bytes(name));
        fs::write(&file, "#include \"value.h\"\nkernel void k(global int* p) { *p = VALUE; }")
            .unwrap();
        let compiled = Compiler::new().compile(&file).unwrap();
        assert_eq!(compiled.includes, [folder.join("value.h")]);
        let emitted = lower(&compiled.spirv, "k", &Target::portable()).unwrap().opencl_c();
        assert!(!emitted.contains("$(d)"));
    }
}

#[test]
fn a_string_keeps_its_bytes_in_emitted_c_and_in_the_bundles_source() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let source = b"kernel void k() { printf(\"\\\"); */ \\\\ ?\\?/ \\n#error \xe9\xc3\xa9\"); }";
    fs::write(&file, source).unwrap();
    let first = Compiler::new().compile(&file).unwrap();
    let emit = |spirv| lower(spirv, "k", &Target::portable()).unwrap().opencl_c();
    let literal = r#""\042); */ \134 \077\077/ \012#error \351\303\251""#;
    assert!(emit(&first.spirv).contains(literal));
    let again = Compiler::new().compile_text("again.cl", &first.preprocessed).unwrap();
    assert!(emit(&again.spirv).contains(literal));
}

#[test]
fn the_native_rewrites_take_none_of_the_sources_names() {
    let source = "kernel void clspawn_take_counts(global int* p) {
        void (^queue)(void) = ^{ *p = 1; };
        void (^range)(void) = ^{ *p = 2; };
        void (^counts)(void) = ^{ *p = 3; };
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), queue);
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), range);
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), counts);
    }";
    let compiler = Compiler::new().define("unused=").define("overloadable=1");
    let compiled = compiler.compile_text("test.cl", source).unwrap();
    let from_source =
        Compiler::new().compile_text("test.cl", &rewrite_source(&compiled.preprocessed));
    for spirv in [from_source.unwrap().spirv, rewrite_spirv(&compiled.spirv).unwrap()] {
        let bundle = Bundle::from_spirv(&spirv).unwrap();
        let [first, second] = bundle.kernels() else { panic!("{:?}", bundle.kernels()) };
        assert_ne!(first.name, second.name);
    }
}

#[test]
fn an_overload_of_a_built_in_function_links() {
    let head = "int __attribute__((overloadable)) sqrt(int a)";
    let texts = [" { return a; }", "; kernel void k(global int* p) { *p = sqrt(*p); }"];
    let unit = |text| Unit::Source {
        compiler: Compiler::new(),
        name: "a.cl".into(),
        text: format!("{head}{text}"),
    };
    let (bundle, _) = link(&texts.map(unit)).unwrap();
    assert!(!lower(bundle.spirv(), "k", &Target::portable()).unwrap().opencl_c().contains("sqrt"));
}

/// As much of the library as a generated module without structs uses, and calls of its methods.
const USER: &str = r#"
extern crate self as clspawn;
pub type Result<T> = std::result::Result<T, ()>;
pub struct Device;
pub struct Bundle;
pub struct Program;
pub struct Argument;
pub struct Launch<'a>(&'a Program);
impl Bundle { pub fn from_bytes(_: &[u8]) -> Result<Self> { Ok(Self) } }
impl Program { pub fn load(_: &Device, _: &Bundle) -> Result<Self> { Ok(Self) } }
impl Argument { pub fn value<T>(_: &T) {} }
impl<'a> Launch<'a> {
    pub fn new(program: &'a Program, _: &str) -> Self { Self(program) }
    pub fn arg(self, _: ()) -> Self { self }
}
include!("a__b___c___n___h___d___e_f__.clspawn.rs");
fn user(kernels: &Kernels) {
    kernels.type_(1.0_f32);
    kernels.type__(1_i32, 2_u8, 3_i32, 4_i32, 5_i32, 6_i32, 7_i32);
    kernels.load_();
}
"#;

#[test]
fn generated_rust_compiles_whatever_the_names() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join(format!("{ODD}.cl"));
    let kernels =
        "kernel void type(int fn, uchar fn_, int self, int Kernels, int None, int größe, int a$) {}
        kernel void type_(float program) {}
        kernel void load() {}";
    fs::write(&source, kernels).unwrap();
    Builder::new(source).out_dir(folder.path()).build().unwrap();
    fs::write(folder.path().join("user.rs"), USER).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "--allow=warnings"]);
    let output = rustc
        .arg("--out-dir")
        .arg(folder.path())
        .arg(folder.path().join("user.rs"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
