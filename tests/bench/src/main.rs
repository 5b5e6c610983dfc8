//! Times clspawn's workloads beside their CUDA, native and plain OpenCL peers.
//!
//! It needs only the `clspawn` program beside it, and nvcc for the CUDA peers.

mod chart;
mod child;
mod command_line;
mod compare;
mod contest;
mod cuda;
mod judge;
mod lowering;
mod markdown;
mod results;
mod row;
mod rows;
mod table;
mod units;
mod venues;

use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;

use anyhow::{Result, ensure};
use clap::{Args, Parser, value_parser};
use clspawn_spirv::files;

use contest::{Contest, Venue};
use markdown::Page;
use results::Results;
use row::{Machine, Row};
use rows::ROWS;

/// Times clspawn's workloads beside their peers. Every answer is checked.
#[derive(Parser)]
struct Options {
    /// Rows to run, by name or its first words, as in `tree chain uts-t3 cpu`; all if none is given
    #[arg(value_parser = row_filter)]
    rows: Vec<String>,
    /// Time these paths instead of each row's own; the targets are held against the first
    #[arg(long, value_delimiter = ',')]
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
    /// Store the results, after each row
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Measure nothing, but take the results that these files store; a later row replaces an earlier
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "rows")]
    from: Vec<PathBuf>,
    /// Put the tables between this file's `<!-- results -->` and `<!-- end of results -->`
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Draw the speed-ups as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

#[derive(Args, Clone, Copy)]
struct Limits {
    /// The most runs of which the median is taken; they stop early after half a second
    #[arg(long, default_value_t = 9, value_parser = value_parser!(u32).range(1..))]
    repeat: u32,
    /// Seconds after which one contender is given up
    #[arg(long, default_value_t = 30, value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
}

fn row_filter(text: &str) -> Result<String> {
    let names: Vec<_> = ROWS.iter().map(|row| row.name).collect();
    ensure!(ROWS.iter().any(|row| row.matches(text)), "the rows are {}", names.join(", "));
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
    // A page without its marks must not cost a whole run.
    options.markdown.as_deref().map(Page::read).transpose()?;
    let results = if options.from.is_empty() { measure(options)? } else { recall(options)? };
    let count = results.entries().count();
    ensure!(count > 0, "none of the chosen rows can run on this machine");
    if let Some(file) = &options.markdown {
        files::write(file, Page::read(file)?.with(&results).as_bytes())?;
    }
    if let Some(file) = &options.chart {
        files::write(file, chart::draw(&results).as_bytes())?;
    }
    // A missed target is a result, not a failure.
    let failed = results.entries().filter(|entry| entry.timing.is_err()).count();
    ensure!(failed == 0, "{failed} of {count} measurements failed");
    Ok(())
}

fn measure(options: &Options) -> Result<Results> {
    let mut results = Results::default();
    let is_chosen =
        |row: &Row| options.rows.is_empty() || options.rows.iter().any(|f| row.matches(f));
    for machine in [Machine::Gpu, Machine::IntelCpu, Machine::PoclCpu, Machine::Host] {
        let rows: Vec<_> =
            ROWS.iter().filter(|row| row.machine == machine && is_chosen(row)).collect();
        if rows.is_empty() {
            continue;
        }
        let Some(venue) = Venue::find(machine, options)? else { continue };
        let hardware = venue.hardware();
        table::print_heading(&hardware);
        for batch in rows.chunks(venue.rows_to_prepare_at_once()) {
            for contest in prepare(batch, &venue)? {
                let row = contest.time();
                table::print_row(&row);
                results.add(&hardware, row);
                options.json.iter().try_for_each(|file| results.write(file))?;
            }
        }
    }
    Ok(results)
}

fn prepare<'a>(rows: &[&'a Row], venue: &'a Venue) -> Result<Vec<Contest<'a>>> {
    thread::scope(|scope| {
        let threads: Vec<_> =
            rows.iter().map(|row| scope.spawn(|| Contest::prepare(row, venue))).collect();
        threads.into_iter().map(contest::joined).collect()
    })
}

fn recall(options: &Options) -> Result<Results> {
    let mut results = Results::default();
    for file in &options.from {
        for section in Results::read(file)?.sections {
            section.rows.into_iter().for_each(|row| results.add(&section.hardware, row));
        }
    }
    for section in &results.sections {
        table::print_heading(&section.hardware);
        section.rows.iter().for_each(table::print_row);
    }
    options.json.iter().try_for_each(|file| results.write(file))?;
    Ok(results)
}
