//! Input that is wrong, endless or too large, and output that cannot be written.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::Folder;

impl Folder {
    /// Runs a shell script in which `clspawn` is the program, and returns all that it printed.
    pub fn shell(&self, script: &str) -> String {
        let script = format!(r#"clspawn() {{ "$0" "$@"; }}; exec 2>&1; {script}"#);
        let mut shell = Command::new("bash");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_clspawn")]);
        let output = shell.current_dir(&self.0).env("CLSPAWN_CACHE", "cache").output().unwrap();
        String::from_utf8_lossy(&output.stdout).into_owned()
    }
}

#[test]
fn each_kind_of_bad_program_is_refused_under_a_memory_cap() {
    let folder = Folder::new();
    folder.write("k.cl", "kernel void k() {}");
    folder.output("build k.cl -o k");
    let changed = |position: usize| {
        let mut bundle = folder.read("k");
        bundle[position] ^= 2;
        bundle
    };
    folder.write("later", changed(8));
    folder.write("damaged", changed(100));
    // A header, `OpCapability Shader` and `OpMemoryModel Logical GLSL450`.
    let shader = [0x0723_0203_u32, 0x1_0000, 0, 1, 0, 0x2_0011, 1, 0x3_000e, 0, 1];
    folder.write("shader", shader.map(u32::to_le_bytes).concat());
    // The same for OpenCL, without the capabilities.
    folder.write(
        "invalid",
        [&shader[..8], &[2, 2]]
            .concat()
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect::<Vec<_>>(),
    );
    folder.write("crash", "#pragma clang __debug crash");
    folder.write("macros", format!("#define D(x) x x\n{}1{}", "D(".repeat(60), ")".repeat(60)));
    let level = |n| format!("void f{}(void) {{ f{n}(); f{n}(); }}\n", n + 1);
    let levels: String = (0..60).map(level).collect();
    folder.write("calls", format!("void f0(void) {{}}\n{levels}kernel void k() {{ f60(); }}"));
    for (file, cause) in [
        ("later", "format version 3, and this clspawn reads up to 1"),
        ("damaged", "checksum"),
        ("shader", "Vulkan"),
        ("invalid", "invalid SPIR-V"),
        ("crash", "it crashed"),
        ("macros", "its limit of 600 MiB of memory"),
        ("calls", "calls:62: kernel `k`, whose calls expand"),
        ("/dev/zero", "/dev/zero is larger than the limit of 128 MiB"),
    ] {
        let said =
            folder.shell(&format!("ulimit -v 614400; clspawn run {file} --global 1; echo $?"));
        assert!(
            said.contains(cause) && said.ends_with("\n1\n") && said.lines().count() < 6,
            "{file}: {said}"
        );
    }
}

#[test]
fn a_write_that_fails_half_way_leaves_the_old_file_and_no_other() {
    let folder = Folder::new();
    folder.write("out.npy", "old");
    let save = "clspawn run kernels.cl --kernel shift --global 1 --arg by=1 --save points=out.npy";
    let said = folder.shell(&format!(
        "chmod 600 out.npy; trap '' XFSZ; ulimit -f 8000; {save} --arg points=zeros:1000000; ls -A"
    ));
    assert!(said.contains("cannot write out.npy") && !said.contains(".clspawn"), "{said}");
    assert_eq!(folder.read("out.npy"), b"old");
    folder.shell(&format!("{save} --arg points=zeros:1"));
    let mode = folder.0.path().join("out.npy").metadata().unwrap().permissions().mode();
    assert_eq!((&folder.read("out.npy")[1..6], mode & 0o777), (&b"NUMPY"[..], 0o600));
}
