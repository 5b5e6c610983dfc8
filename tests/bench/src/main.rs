//! Times clspawn's workloads beside their CUDA and native peers.
//!
//! It needs only the `clspawn` program beside it, and nvcc for the CUDA peers.

mod child;
mod compare;
mod cuda;
mod rows;
mod table;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{fs, thread};

use anyhow::{Result, ensure};
use clap::{Args, Parser, value_parser};
use clspawn::{Device, DeviceKind};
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
    #[arg(long, value_delimiter = ',', default_value = "persistent")]
    path: Vec<clspawn::Path>,
    /// Run the GPU rows on this device instead: an index, or part of a name
    #[arg(long, value_name = "INDEX|TEXT")]
    device: Option<String>,
    /// Time clspawn only
    #[arg(long)]
    no_peers: bool,
    /// The CUDA compiler
    #[arg(long, env = "NVCC", default_value = "nvcc")]
    nvcc: PathBuf,
    #[command(flatten)]
    limits: Limits,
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
    let folder = tempfile::tempdir()?;
    for (name, text) in workloads::HEADERS.iter().copied().chain(cuda::SOURCES) {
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
    let Some(device) = find_device(machine, options)? else {
        let what = if machine == Machine::Gpu { "a GPU" } else { "Intel's CPU runtime" };
        println!("Left out: the rows that need {what}.\n");
        return Ok(());
    };
    let choices =
        rows.iter().map(|row| row.workload.parse()).collect::<Result<Vec<Choice>, _>>()?;

    let mut programs = HashMap::new();
    if machine == Machine::Gpu && !options.no_peers {
        if is_nvidia(&device) && Command::new(&options.nvcc).arg("--version").output().is_ok() {
            let names = choices.iter().map(|choice| choice.workload.name);
            programs
                .extend(names.map(|name| (name, cuda::Program::new(&options.nvcc, folder, name))));
        } else {
            println!("Left out: the CUDA peers, which need an NVIDIA GPU and nvcc.\n");
        }
    }

    let info = device.info();
    table.heading(&format!(
        "{device}, {} compute units, driver {}",
        info.compute_units, info.driver_version
    ));
    thread::scope(|scope| {
        for program in programs.values() {
            scope.spawn(|| program.build());
        }
        for (row, choice) in rows.iter().zip(&choices) {
            let job = choice.job()?;
            let mut ours = Vec::new();
            for &path in &options.path {
                let cell = compare::path(row.workload, &device, path, options.limits);
                ours.push(table.ours(row, path.name(), cell));
            }
            for &(peer, targets) in row.peers.iter().filter(|_| !options.no_peers) {
                let seconds = match (peer, programs.get(choice.workload.name)) {
                    (Peer::Cuda(variant), Some(cuda)) => cuda.time(variant, &job, options.limits),
                    (Peer::Cuda(_), None) => continue,
                    (Peer::Native, _) => {
                        compare::untouched_source(row.workload, &device, options.limits)
                    }
                };
                table.peer(row, &peer.name(), seconds, ours[0], targets);
            }
        }
        println!();
        Ok(())
    })
}

fn find_device(machine: Machine, options: &Options) -> Result<Option<Device>> {
    if let (Machine::Gpu, Some(text)) = (machine, &options.device) {
        return Ok(Some(Device::select(text)?));
    }
    let fits = |device: &Device| match (machine, device.info().kind) {
        (Machine::Gpu, DeviceKind::Gpu) => true,
        (Machine::IntelCpu, DeviceKind::Cpu) => device.platform_name().contains("Intel"),
        _ => false,
    };
    Ok(Device::all()?.into_iter().filter(fits).min_by_key(|device| !is_nvidia(device)))
}

fn is_nvidia(device: &Device) -> bool {
    device.platform_name().contains("NVIDIA")
}
