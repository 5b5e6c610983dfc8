//! Nothing is lost and nothing hangs, from the command line. Run these through `cargo xtask exec`.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use clspawn::{Device, DeviceKind};
use serde_json::{Value, json};
use tempfile::TempDir;
use wait_timeout::ChildExt;

const KERNELS: &str = "
#define LAUNCH(...) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), __VA_ARGS__)
kernel void many(global uint* count, uint children) {
    for (uint i = 0; i < children; i++) LAUNCH(^{ atomic_inc(count); });
}
void again(global uint* count) { LAUNCH(^{ ++*count; again(count); }); }
kernel void endless(global uint* count) { again(count); }
kernel void spin(volatile global uint* count) { while (!*count) {} }
kernel void nothing(global uint* count) {}";
/// For compiling and running, on a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);
/// The promised second, and the time that a busy machine takes to end a process.
const PROMPTLY: Duration = Duration::from_secs(3);

/// A working folder with `k.cl`. One exists at a time, so that tests do not delay each other.
struct Folder(TempDir, #[allow(dead_code)] MutexGuard<'static, ()>);

/// The program, which is ended when this is dropped.
struct Running<'a>(Child, &'a Folder);

impl Folder {
    fn new() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = Self(tempfile::tempdir().unwrap(), turn);
        fs::write(folder.0.path().join("k.cl"), KERNELS).unwrap();
        fs::create_dir(folder.0.path().join("out")).unwrap();
        folder
    }

    fn start(&self, variables: &[(&str, &str)], line: &str) -> Running<'_> {
        println!("{variables:?} {line}");
        let log = fs::File::create(self.0.path().join("log")).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_clspawn"));
        command.current_dir(&self.0).args(line.split_whitespace()).envs(variables.iter().copied());
        command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        Running(command.spawn().unwrap(), self)
    }

    /// All that a command prints, which must succeed.
    fn output(&self, variables: &[(&str, &str)], line: &str) -> String {
        let (status, log) = self.start(variables, line).end(PATIENCE);
        assert!(status.success(), "{status}: {log}");
        log
    }

    fn log(&self) -> String {
        fs::read_to_string(self.0.path().join("log")).unwrap()
    }

    /// The names and sizes of the files in `out`.
    fn saved(&self) -> Vec<(String, u64)> {
        let entries = fs::read_dir(self.0.path().join("out")).unwrap().flatten();
        let size = |entry: &fs::DirEntry| entry.metadata().map_or(0, |file| file.len());
        entries.map(|entry| (entry.file_name().into_string().unwrap(), size(&entry))).collect()
    }
}

impl Running<'_> {
    fn end(mut self, within: Duration) -> (ExitStatus, String) {
        let status = self.0.wait_timeout(within).unwrap();
        (status.unwrap_or_else(|| panic!("it did not end: {}", self.1.log())), self.1.log())
    }

    /// Presses Ctrl-C as soon as `is_time`, which is given the process's id.
    fn interrupt(mut self, is_time: impl Fn(u32) -> bool, within: Duration) -> String {
        let start = Instant::now();
        while !is_time(self.0.id()) {
            let has_ended = self.0.try_wait().unwrap().is_some();
            assert!(!has_ended && start.elapsed() < PATIENCE, "{}", self.1.log());
            std::thread::sleep(Duration::from_millis(1));
        }
        // SAFETY: `kill` has no preconditions, and the child has not been waited for.
        unsafe { libc::kill(self.0.id() as i32, libc::SIGINT) };
        let (status, log) = self.end(within);
        assert_eq!(status.signal(), Some(libc::SIGINT), "{status}: {log}");
        log
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

fn cpus() -> Vec<Device> {
    let mut cpus = Device::all().unwrap();
    cpus.retain(|device| device.info().kind == DeviceKind::Cpu);
    assert!(!cpus.is_empty(), "there is no CPU runtime");
    cpus
}

fn run(kernel: &str, groups: u32, device: &Device) -> String {
    format!("run k.cl --kernel {kernel} --global {groups} --local 1 --device {}", device.index())
}

#[test]
fn five_million_children_of_one_item_all_run_unless_memory_is_limited() {
    let folder = Folder::new();
    for device in Device::all().unwrap() {
        // Oclgrind takes half an hour over the full number.
        let children = if device.info().kind == DeviceKind::Other { 3000 } else { 5_000_000 };
        let many =
            format!("{} --arg count=zeros:1 --arg children={children}", run("many", 1, &device));
        let report = folder.output(&[], &format!("{many} --print count --json"));
        let report: Value = serde_json::from_str(&report).unwrap();
        assert_eq!(report["launches"], children);
        assert_eq!(report["buffers"]["count"], json!([children]));

        let (status, log) =
            folder.start(&[], &format!("{many} --queue-memory 20000")).end(PATIENCE);
        assert_eq!(status.code(), Some(1), "{log}");
        let needed = log.strip_prefix("error: the pending launches need ").unwrap();
        let needed = needed.strip_suffix(" bytes of queue memory, and 20000 are allowed\n");
        assert!(needed.unwrap().parse::<u64>().unwrap() > 20_000, "{log}");
    }
}

#[test]
fn an_endless_run_ends_on_ctrl_c_or_at_its_deadline_and_saves_nothing() {
    let folder = Folder::new();
    for device in cpus() {
        let endless =
            run("endless", 64, &device) + " --arg count=zeros:1 --save count=out/count.npy";
        let (status, log) = folder.start(&[], &format!("{endless} --timeout 0.1")).end(PATIENCE);
        assert_eq!((status.code(), &*log), (Some(1), "error: timed out after 0.1 s\n"));
        let log = folder.start(&[], &endless).interrupt(is_spinning, PROMPTLY);
        assert_eq!(log, "error: the run was cancelled\n");
        assert_eq!(folder.saved(), []);
    }
}

#[test]
fn ctrl_c_while_saving_leaves_the_whole_file_and_nothing_else() {
    const WORDS: u64 = 8 << 20;
    let folder = Folder::new();
    // The second output keeps the program going, should the signal come late.
    let save = format!(
        "{} --arg count=zeros:{WORDS} --save count=out/count.npy --save count=second.npy",
        run("nothing", 1, &cpus()[0])
    );
    folder.start(&[], &save).interrupt(|_| !folder.saved().is_empty(), PATIENCE);
    let saved = folder.saved();
    assert!(
        matches!(&saved[..], [(name, size)] if name == "count.npy" && *size > 4 * WORDS),
        "{saved:?}"
    );
}

#[test]
fn ctrl_c_says_that_a_native_kernel_is_still_running() {
    let Some(device) = cpus().into_iter().find(|device| device.info().device_enqueue) else {
        let runtimes = std::env::var("CLSPAWN_TEST_RUNTIMES");
        return assert!(runtimes.is_ok_and(|list| !list.contains("intel")), "no native path");
    };
    let folder = Folder::new();
    let spin = run("spin", 64, &device) + " --arg count=zeros:1 --path native";
    let log = folder.start(&[], &spin).interrupt(is_spinning, PROMPTLY);
    assert!(log.contains("cancelled") && log.contains("still running"), "{log}");
}

/// Whether a thread other than the first, which compiles, has used half a second of processor time.
fn is_spinning(process: u32) -> bool {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let mut others = threads.filter(|thread| thread.file_name() != *process.to_string());
    others.any(|thread| {
        let stat = fs::read_to_string(thread.path().join("stat")).unwrap_or_default();
        let user_ticks = stat.rsplit(')').next().and_then(|rest| rest.split_whitespace().nth(11));
        user_ticks.is_some_and(|ticks| ticks.parse::<u32>().unwrap() >= 50)
    })
}

#[test]
fn the_persistent_path_is_right_with_one_group_too_many_groups_and_too_many_threads() {
    // Hand-overs, crews, events, joins and barriers.
    let soak = "soak 1 tree:14 chain:20x200000 forkjoin:10 quicksort:30000/256 --path persistent";
    let assert_workers = |log: String, workers: &str| {
        assert_eq!(log.matches(&format!(" {workers} workers")).count(), 4, "{log}");
    };
    let folder = Folder::new();
    for device in cpus() {
        for workers in ["1", "300"] {
            let line = format!("{soak} --seed {workers} --device {}", device.index());
            assert_workers(folder.output(&[("CLSPAWN_WORKERS", workers)], &line), workers);
        }
    }
    let threads = (8 * std::thread::available_parallelism().unwrap().get()).min(256).to_string();
    let variables = ["POCL_CPU_MAX_CU_COUNT", "POCL_MAX_PTHREAD_COUNT"].map(|it| (it, &*threads));
    assert_workers(folder.output(&variables, &format!("{soak} --device portable")), &threads);
}

#[test]
fn a_small_soak_has_every_workload_and_the_launches_asked_for() {
    let log = Folder::new().output(&[], "soak 3000000 --device portable");
    for workload in clspawn_cl_sources::workloads::ALL {
        assert!(log.contains(&format!("{}:", workload.name)), "{log}");
    }
    let total = log.lines().find_map(|line| line.split_once(" launches in "));
    assert!(total.unwrap().0.parse::<u64>().unwrap() >= 3_000_000, "{log}");
}
