//! `clspawn devices`, `build` and `run`, as a user runs them. Run these through `cargo xtask exec`.

mod bad_input;
mod failures;
mod groups;
mod ordinary_input;
mod sets;
mod successes;

use std::fs;
use std::process::Command;

use tempfile::TempDir;

const KERNELS: &str = "
kernel void scale(global float* data, float by, global uint* count, local int* scratch) {
    data[get_global_id(0)] *= by;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2),
                   ^{ atomic_inc(count); });
}
kernel void shift(global int3* points, int3 by) { points[get_global_id(0)] += by; }
kernel void spin(volatile global int* stop) { while (!*stop) {} }";

/// A working folder with `kernels.cl` and `in.npy`: 2 x 3 floats from 1 to 6, stored by columns
/// and big-endian.
struct Folder(TempDir);

struct Ended {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("kernels.cl", KERNELS);
        let header = "{'descr': '>f4', 'fortran_order': True, 'shape': (2, 3), }\n";
        let data = [1.0_f32, 4.0, 2.0, 5.0, 3.0, 6.0].map(f32::to_be_bytes).concat();
        let start = [b"\x93NUMPY\x01\x00".as_slice(), &[header.len() as u8, 0]].concat();
        folder.write("in.npy", [&start, header.as_bytes(), &data].concat());
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// Runs `[VARIABLE=VALUE ...] SUBCOMMAND ...`, which is split at spaces.
    fn clspawn(&self, line: &str) -> Ended {
        let words: Vec<_> = line.split_whitespace().collect();
        let variables: Vec<_> = words.iter().map_while(|word| word.split_once('=')).collect();
        let mut command = Command::new(env!("CARGO_BIN_EXE_clspawn"));
        command.env("CLSPAWN_CACHE", "cache");
        command.current_dir(&self.0).args(&words[variables.len()..]).envs(variables);
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ended {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The output of a command that must succeed.
    fn output(&self, line: &str) -> String {
        let ended = self.clspawn(line);
        assert_eq!(ended.status, Some(0), "{line}: {}", ended.stderr);
        ended.stdout
    }

    fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.output(line)).unwrap()
    }
}

const SCALE: &str =
    "--kernel scale --global 6 --arg by=0.5 --arg count=zeros:1 --arg scratch=local:4";
