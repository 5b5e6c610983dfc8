//! The compile cache, through processes that share it. Run these through `cargo xtask exec`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use tempfile::TempDir;

/// A folder with a source whose kernel's name comes from a header, and a cache of its own.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("k.cl", "#include <name.h>\nkernel void NAME() {}");
        project.write("second/name.h", "#define NAME alpha");
        project
    }

    fn write(&self, name: &str, text: &str) {
        let file = self.0.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, text).unwrap();
        fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// The name of the kernel that is built, or the error.
    fn build(&self, options: &str, variables: &[(&str, &str)]) -> Result<String, String> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clspawn"));
        command.args(
            format!("build k.cl -o out --json -I first -I second {options}").split_whitespace(),
        );
        command.current_dir(&self.0).env("CLSPAWN_CACHE", "cache").envs(variables.iter().copied());
        let output = command.output().unwrap();
        let report: Result<serde_json::Value, _> = serde_json::from_slice(&output.stdout);
        let name = report.map(|report| report["kernels"][0]["name"].as_str().unwrap().to_owned());
        name.map_err(|_| String::from_utf8(output.stderr).unwrap())
    }

    fn is_cached(&self, options: &str) -> bool {
        self.build(options, &[("CLSPAWN_CLANG", "./absent")]).is_ok()
    }

    fn entries(&self) -> Vec<std::path::PathBuf> {
        fs::read_dir(self.0.path().join("cache")).unwrap().map(|it| it.unwrap().path()).collect()
    }
}

#[test]
fn an_entry_follows_the_source_its_includes_the_options_and_the_tools() {
    let project = Project::new();
    assert_eq!(project.build("", &[]).unwrap(), "alpha");
    assert!(project.is_cached(""));
    assert!(!project.is_cached("-D UNUSED") && !project.is_cached("--std CL3.0"));

    project.write("other-clang", "#!/bin/sh\nexit 1");
    assert!(project.build("", &[("CLSPAWN_CLANG", "./other-clang")]).is_err());

    project.write("second/name.h", "#define NAME beta");
    assert_eq!(project.build("", &[]).unwrap(), "beta");
    project.write("first/name.h", "#define NAME shadow");
    assert_eq!(project.build("", &[]).unwrap(), "shadow");

    project.write("k.cl", "#define FILE <name.h>\n#include FILE\nkernel void NAME() {}");
    assert_eq!(project.build("", &[]).unwrap(), "shadow");
    project.write("first/name.h", "#define NAME computed");
    assert_eq!(project.build("", &[]).unwrap(), "computed");
}

#[test]
fn rival_processes_damage_and_an_unusable_folder_do_no_harm() {
    let project = Project::new();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(project.build("", &[]).unwrap(), "alpha"));
        }
    });
    let [entry] = project.entries().try_into().unwrap();
    let whole = fs::read(&entry).unwrap();
    for damaged in [&whole[..0], &whole[..whole.len() / 2], &vec![0; whole.len()]] {
        fs::write(&entry, damaged).unwrap();
        assert!(!project.is_cached(""));
    }
    assert_eq!(project.build("", &[]).unwrap(), "alpha");
    assert!(project.is_cached(""));
    assert_eq!(project.build("", &[("CLSPAWN_CACHE", "k.cl/cache")]).unwrap(), "alpha");
}
