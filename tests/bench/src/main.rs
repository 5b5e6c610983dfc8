//! Times clspawn's workloads beside their CUDA and native peers.
//!
//! It needs only the `clspawn` program beside it, and nvcc for the CUDA peers.

mod child;
mod cuda;
mod devices;
mod native;
mod rows;
mod table;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Parser, value_parser};
use clspawn_cl_sources::workloads::{self, Choice};

use rows::{Machine, Peer, ROWS, Row};
use table::Table;

/// Times clspawn's workloads beside their CUDA and native peers. Every answer is checked.
#[derive(Parser)]
struct Options {
    /// Rows to run, by name or its first word, as in `tree chain uts-t3 cpu`; all if none is given
    #[arg(value_parser = row_filter)]
    rows: Vec<String>,
    /// The paths to time; speed-ups are those of the first
    #[arg(long, value_delimiter = ',', default_value = "persistent", value_parser = ["persistent", "batched", "native"])]
    path: Vec<String>,
    /// Time clspawn only
    #[arg(long)]
    no_peers: bool,
    /// The CUDA compiler
    #[arg(long, env = "NVCC", default_value = "nvcc")]
    nvcc: PathBuf,
    #[command(flatten)]
    limits: Limits,
    /// Be the child process that times native enqueue.
    #[arg(long, hide = true)]
    native_peer: Option<Choice>,
}

#[derive(Args, Clone, Copy)]
struct Limits {
    /// The most runs of which the median is taken; they stop early after a second
    #[arg(long, default_value_t = 9, value_parser = value_parser!(u32).range(1..))]
    repeat: u32,
    /// Seconds after which one contender is given up
    #[arg(long, default_value_t = 30, value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
}

fn row_filter(text: &str) -> Result<String> {
    let names = ROWS.map(|row| row.name).join(", ");
    ensure!(ROWS.iter().any(|row| row.matches(text)), "the rows are {names}");
    Ok(text.into())
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    if let Some(choice) = &options.native_peer {
        let device = devices::find(Machine::IntelCpu)?.context("Intel's runtime is missing")?;
        println!("{}", native::time(&device, choice, options.limits.repeat)?);
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    for (name, text) in workloads::SOURCES.into_iter().chain(cuda::SOURCES) {
        fs::write(folder.path().join(name), text)?;
    }
    let mut table = Table::default();
    for machine in [Machine::Gpu, Machine::IntelCpu] {
        let is_chosen = |row: &&Row| {
            let filters = &options.rows;
            row.machine == machine && (filters.is_empty() || filters.iter().any(|f| row.matches(f)))
        };
        let rows: Vec<_> = ROWS.iter().filter(is_chosen).collect();
        if !rows.is_empty() {
            run_machine(machine, &rows, options, folder.path(), &mut table)?;
        }
    }
    table.finish()
}

fn run_machine(
    machine: Machine,
    rows: &[&Row],
    options: &Options,
    folder: &Path,
    table: &mut Table,
) -> Result<()> {
    let Some(device) = devices::find(machine)? else {
        let what = if machine == Machine::Gpu { "a GPU" } else { "Intel's CPU runtime" };
        println!("Left out: the rows that need {what}.\n");
        return Ok(());
    };
    let (title, selector) = match machine {
        Machine::Gpu => (device.name()?, device.name()?),
        Machine::IntelCpu => {
            let title =
                format!("{}, {} threads", device.name()?.trim(), device.max_compute_units()?);
            (title, devices::INTEL_CPU_PLATFORM.into())
        }
    };
    let choices =
        rows.iter().map(|row| row.workload.parse()).collect::<Result<Vec<Choice>, _>>()?;

    let mut programs = HashMap::new();
    if machine == Machine::Gpu && !options.no_peers {
        if devices::is_nvidia(&device)
            && Command::new(&options.nvcc).arg("--version").output().is_ok()
        {
            let names = choices.iter().map(|choice| choice.workload.name);
            programs
                .extend(names.map(|name| (name, cuda::Program::new(&options.nvcc, folder, name))));
        } else {
            println!("Left out: the CUDA peers, which need an NVIDIA GPU and nvcc.\n");
        }
    }

    table.heading(&format!("{title}, driver {}", device.driver_version()?));
    thread::scope(|scope| {
        for program in programs.values() {
            scope.spawn(|| program.build());
        }
        for (row, choice) in rows.iter().zip(&choices) {
            let job = choice.job()?;
            let mut ours = Vec::new();
            for path in &options.path {
                ours.push(table.ours(
                    row,
                    path,
                    time_clspawn(row, &selector, path, options.limits),
                ));
            }
            for &(peer, targets) in row.peers.iter().filter(|_| !options.no_peers) {
                let seconds = match (peer, programs.get(choice.workload.name)) {
                    (Peer::Cuda(variant), Some(cuda)) => cuda.time(variant, &job, options.limits),
                    (Peer::Cuda(_), None) => continue,
                    (Peer::Native, _) => time_native(row, folder, options.limits),
                };
                table.peer(row, &peer.name(), seconds, ours[0], targets);
            }
        }
        println!();
        Ok(())
    })
}

/// The cell that `clspawn compare` reports.
fn time_clspawn(row: &Row, device: &str, path: &str, limits: Limits) -> Result<serde_json::Value> {
    let program = env::current_exe()?.with_file_name("clspawn");
    let output = Command::new(&program)
        .args(["compare", row.workload, "--json", "--device", device, "--path", path])
        .args(["--repeat", &limits.repeat.to_string(), "--timeout", &limits.timeout.to_string()])
        .output()
        .with_context(|| format!("cannot run {}", program.display()))?;
    let Ok(mut report) = serde_json::from_slice::<serde_json::Value>(&output.stdout) else {
        bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
    };
    let cell = report["cells"][0].take();
    ensure!(cell["status"] == "ok", "{}", cell["error"].as_str().unwrap_or("no result"));
    Ok(cell)
}

fn time_native(row: &Row, folder: &Path, limits: Limits) -> Result<f64> {
    let mut command = child::with_deadline(env::current_exe()?, limits.timeout);
    command.args(["--native-peer", row.workload, "--repeat", &limits.repeat.to_string()]);
    Ok(child::output(command.current_dir(folder))?.parse()?)
}
