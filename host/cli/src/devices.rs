//! `clspawn devices`.

use std::path::PathBuf;

use anyhow::Result;
use clspawn::{Bundle, Device, DeviceKind, Eligibility, Measurement, Path, Program};
use serde_json::{Map, Value, json};

use crate::output;
use crate::progress::Meter;
use crate::source::{CompileOptions, choose_kernel};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A program, for the number of its kernel's work-items that each device runs at once
    file: Option<PathBuf>,
    /// The kernel; needed if the program has several
    #[arg(long, value_name = "NAME", requires = "file")]
    kernel: Option<String>,
    /// Also measure compute speed, memory bandwidth and launch latency
    #[arg(long)]
    measure: bool,
    /// Print a JSON list with one object for each device
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compile: CompileOptions,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let bundle = options.file.map(|file| options.compile.load(&file)).transpose()?;
    let choose = |bundle| Ok((bundle, choose_kernel(bundle, options.kernel.as_deref())?));
    let kernel: Option<(&Bundle, _)> = bundle.as_ref().map::<Result<_>, _>(choose).transpose()?;
    let devices = Device::all()?;
    // The list is most needed when CLSPAWN_DEVICE matches nothing.
    let default = Device::best().inspect_err(|error| eprintln!("warning: {error}")).ok();
    let meter = Meter::new("asking the devices");
    let entries = devices.iter().map(|device| Entry {
        device,
        is_default: default.as_ref().is_some_and(|default| default.index() == device.index()),
        measured: options.measure.then(|| device.measure()),
        kernel: kernel.map(|(bundle, kernel)| {
            let program = Program::load(device, bundle);
            (kernel.name.as_str(), program.and_then(|program| program.resident_items(&kernel.name)))
        }),
    });
    let text = match options.json {
        true => entries.map(|entry| entry.to_json()).collect::<Value>().to_string(),
        false => entries.map(|entry| entry.to_text()).collect::<Vec<_>>().join("\n"),
    };
    drop(meter);
    output::line(text)
}

struct Entry<'a> {
    device: &'a Device,
    is_default: bool,
    measured: Option<clspawn::Result<Measurement>>,
    /// A kernel's name, and its resident work-items.
    kernel: Option<(&'a str, clspawn::Result<u64>)>,
}

impl Entry<'_> {
    fn to_text(&self) -> String {
        let (device, info) = (self.device, self.device.info());
        let default = if self.is_default { " (default)" } else { "" };
        let has = info.inventory();
        let for_kernel = self.kernel.as_ref().map(|(name, items)| match items {
            Ok(items) => format!(", and {items} of kernel `{name}`"),
            Err(error) => format!("; kernel `{name}` cannot run: {error}"),
        });
        let watchdog = has.watchdog.map_or("unknown", |is_on| if is_on { "yes" } else { "no" });
        let mut lines = vec![
            format!("{}: {device}{default}", device.index()),
            format!(
                "{}, OpenCL {}.{}, {} MiB, takes {}",
                self.kind(),
                info.version.0,
                info.version.1,
                info.global_memory >> 20,
                if info.takes_spirv { "SPIR-V" } else { "OpenCL C only" },
            ),
            format!(
                "elements    {} x {} = {} (compute units x processing elements, by {})",
                has.compute_units, has.elements_per_unit, has.elements, has.source
            ),
            format!("peak        {:.0} GFLOP/s at {} MHz", has.peak_gflops, has.clock_mhz),
            format!(
                "resident    {} work-items{}",
                has.resident_items,
                for_kernel.unwrap_or_default()
            ),
            format!(
                "arguments   {} pointers, or {} on the fallback paths",
                has.pointer_arguments, has.fallback_pointer_arguments
            ),
            format!("watchdog    {watchdog}"),
        ];
        lines.extend(self.measured.as_ref().map(|measured| match measured {
            Ok(measured) => format!("measured    {measured}"),
            Err(error) => format!("measured    no: {error}"),
        }));
        lines.extend(Path::CONCRETE.map(|path| {
            let eligibility = device.eligibility(path);
            let verdict = match eligibility {
                Eligibility::Yes(_) => "yes",
                Eligibility::OnlyIfForced(_) => "only if forced",
                Eligibility::No(_) => "no",
            };
            format!("{path:<10}  {verdict}: {}", eligibility.reason())
        }));
        lines.join("\n   ")
    }

    fn to_json(&self) -> Value {
        let (device, info) = (self.device, self.device.info());
        let paths = Path::CONCRETE.map(|path| {
            let eligibility = device.eligibility(path);
            let entry = json!({
                "eligible": eligibility.is_eligible(),
                "can_be_forced": !matches!(eligibility, Eligibility::No(_)),
                "reason": eligibility.reason(),
            });
            (path.to_string(), entry)
        });
        let measured = self.measured.as_ref().map(|measured| match measured {
            Ok(measured) => json!({
                "gflops": measured.gflops,
                "gigabytes_per_second": measured.gigabytes_per_second,
                "launch_microseconds": measured.launch_microseconds,
            }),
            Err(error) => json!({ "error": error.to_string() }),
        });
        let kernel = self.kernel.as_ref().map(|(name, items)| match items {
            Ok(items) => json!({ "name": name, "resident_items": items }),
            Err(error) => json!({ "name": name, "error": error.to_string() }),
        });
        let has = info.inventory();
        json!({
            "index": device.index(),
            "name": info.name,
            "platform": info.platform_name,
            "vendor": info.vendor,
            "driver_version": info.driver_version,
            "opencl_version": format!("{}.{}", info.version.0, info.version.1),
            "kind": self.kind(),
            "default": self.is_default,
            "compute_units": info.compute_units,
            "elements_per_unit": has.elements_per_unit,
            "elements": has.elements,
            "elements_source": has.source.to_string(),
            "clock_mhz": has.clock_mhz,
            "peak_gflops": has.peak_gflops,
            "resident_items": has.resident_items,
            "pointer_arguments": has.pointer_arguments,
            "fallback_pointer_arguments": has.fallback_pointer_arguments,
            "max_group_size": info.max_group_size,
            "local_memory": info.local_memory,
            "global_memory": info.global_memory,
            "max_allocation": info.max_allocation,
            "takes_spirv": info.takes_spirv,
            "watchdog": info.watchdog,
            "paths": Map::from_iter(paths),
            "measured": measured,
            "kernel": kernel,
        })
    }

    fn kind(&self) -> &'static str {
        match self.device.info().kind {
            DeviceKind::Cpu => "CPU",
            DeviceKind::Gpu => "GPU",
            DeviceKind::Other => "other",
        }
    }
}
