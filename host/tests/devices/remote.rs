//! A group of devices behind two PoCL-Remote servers.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use clspawn::{DeviceGroup, GroupReport, Program, Range};

use crate::groups::{BUNDLE, Survey};

/// Each server takes three ports.
const PORTS: [u16; 2] = [12000, 12010];
const NAMESPACE: &str = "/proc/self/ns/net";
const OUTER_NAMESPACE: &str = "CLSPAWN_TEST_OUTER_NAMESPACE";

/// `pocld` has no authentication and may listen on any interface, so it gets a network of its own
/// with only loopback. The new process namespace takes the servers with it when the test ends.
fn run_this_test_isolated(prefix: &Path) {
    let mut command = Command::new("timeout");
    command.args(["--signal=KILL", "240", "unshare", "--map-root-user", "--net", "--pid"]);
    command.args([
        "--fork",
        "--kill-child",
        "sh",
        "-c",
        "PATH=$PATH:/sbin ip link set lo up && \"$@\"",
        "sh",
    ]);
    command.env(OUTER_NAMESPACE, fs::read_link(NAMESPACE).unwrap());
    command
        .env("OCL_ICD_VENDORS", prefix.join("etc/OpenCL/vendors"))
        .env_remove("OCL_ICD_FILENAMES");
    command.env("POCL_DEVICES", "remote remote");
    // The empty peer address after `#` keeps the servers apart: else one takes the other with it.
    for (number, port) in PORTS.iter().enumerate() {
        command.env(format!("POCL_REMOTE{number}_PARAMETERS"), format!("127.0.0.1:{port}/0#"));
    }
    // A server that pre-empts the client's sending thread can reply too early for it, and crash it.
    command.args(["chrt", "--batch", "0"]);
    command.arg(env::current_exe().unwrap());
    command.args(["--ignored", "--exact", thread::current().name().unwrap()]);
    let ended = command.output().unwrap();
    let said = String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
    assert!(ended.status.success() && said.contains(" 1 passed"), "{}:\n{said}", ended.status);
}

struct Server(Child);

impl Server {
    fn start(prefix: &Path, port: u16) -> Self {
        let outer = PathBuf::from(env::var_os(OUTER_NAMESPACE).unwrap());
        assert_ne!(fs::read_link(NAMESPACE).unwrap(), outer, "the network is not isolated");
        let mut command = Command::new(prefix.join("bin/pocld"));
        command.args(["-a", "127.0.0.1", "-p", &port.to_string()]).stdin(Stdio::null());
        command.env("POCL_DEVICES", "cpu").env("POCL_CPU_MAX_CU_COUNT", "1");
        let server = Self(command.spawn().unwrap());
        while !(port..port + 3).all(is_listening) {
            thread::sleep(Duration::from_millis(50));
        }
        server
    }
}

fn is_listening(port: u16) -> bool {
    let sockets = fs::read_to_string("/proc/self/net/tcp").unwrap();
    sockets.contains(&format!(":{port:04X} 00000000:0000 0A"))
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
#[ignore = "needs PoCL-Remote, which `cargo xtask test` installs and names in CLSPAWN_POCL_REMOTE"]
fn a_recursive_run_on_two_servers_survives_the_loss_of_one() {
    let prefix = PathBuf::from(env::var_os("CLSPAWN_POCL_REMOTE").expect("CLSPAWN_POCL_REMOTE"));
    if env::var_os(OUTER_NAMESPACE).is_none() {
        return run_this_test_isolated(&prefix);
    }
    let [_survivor, victim] = PORTS.map(|port| Server::start(&prefix, port));
    let group = DeviceGroup::all().unwrap();
    assert_eq!(group.devices().len(), 2, "{group:?}");
    let program = group.load(&BUNDLE).unwrap();
    let (fresh, range) = (Survey::new(8 * 512, 14), Range::from([8, 512]));
    let one = Program::load(&group.devices()[0], &BUNDLE).unwrap();
    let expected = fresh.words_on(&one, range, |launch| launch.local_size([8, 1]));
    let run = |progress: &mut dyn FnMut(&GroupReport)| {
        let mut survey = fresh.clone();
        let mut launch = survey.launch(&program, false).options(|each| each.local_size([8, 1]));
        let report = launch.run_with_progress(range, progress).unwrap();
        survey.check(&report);
        assert!(survey.words() == expected, "{report}");
        report
    };

    let report = run(&mut |_| {});
    assert!(report.devices.iter().all(|d| d.launches > 0 && d.failure.is_none()), "{report}");

    let mut victim = Some(victim);
    let report = run(&mut |so_far| drop(victim.take_if(|_| so_far.devices[1].chunks == 1)));
    let [kept, lost] = &report.devices[..] else { panic!("{report}") };
    assert!(victim.is_none() && lost.items > 0 && kept.failure.is_none(), "{report}");
    assert!(lost.failure.is_some(), "{report}");

    let report = run(&mut |_| {});
    assert_eq!(report.devices[1].items, 0, "{report}");
    assert!(
        report.devices[1].failure.as_ref().is_some_and(|why| why.contains("no longer available"))
    );
}
