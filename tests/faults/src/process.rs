//! Tests that need a process of their own, since a loader reads its list of layers only once.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

/// The shared object, which Cargo builds beside the tests that depend on this crate.
pub fn layer() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libclspawn_faults.so")
}

/// Runs the calling test again after the words of `prefix`, where it does `body`. Returns what
/// that printed; none in the second process.
pub fn rerun(prefix: &[impl AsRef<OsStr>], body: impl FnOnce()) -> Option<String> {
    const INSIDE: &str = "CLSPAWN_TEST_IS_INSIDE";
    if env::var_os(INSIDE).is_some() {
        body();
        return None;
    }
    let cache = tempfile::tempdir().unwrap();
    // A call that never returns must fail its test, not hang the suite.
    let mut command = Command::new("timeout");
    command.arg("300").args(prefix).arg(env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
    let output = command.env(INSIDE, "1").env("CLSPAWN_CACHE", cache.path()).output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let status = output.status;
    assert!(status.success() && printed.contains("1 passed"), "{status}\n{printed}");
    Some(printed)
}

/// Runs the calling test again with this layer on the drivers, and the layers `above` on that.
/// `body` must make no call that the device would not allow, and leave no object alive.
pub fn under_faults(above: &[&str], body: impl FnOnce()) -> Option<String> {
    let layers = env::join_paths([layer()].into_iter().chain(above.iter().map(PathBuf::from)));
    rerun(&["env", &format!("OPENCL_LAYERS={}", layers.unwrap().display())], || {
        body();
        crate::leaks::assert_live(&crate::Live::default());
        let violations = crate::state().violations.clone();
        assert!(violations.is_empty(), "{violations:#?}");
    })
}

/// Whether `cargo xtask test` says that `runtime` is not installed, or is not in this round.
pub fn is_excused(runtime: &str) -> bool {
    env::var("CLSPAWN_TEST_RUNTIMES").is_ok_and(|list| !list.contains(runtime))
}
