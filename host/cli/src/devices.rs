//! `clspawn devices`.

use anyhow::Result;
use clspawn::{Device, DeviceKind, Eligibility, Measurement, Path};
use serde_json::{Map, Value, json};

use crate::output;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Also measure compute speed, memory bandwidth and launch latency
    #[arg(long)]
    measure: bool,
    /// Print a JSON list with one object for each device
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let devices = Device::all()?;
    // The list is most needed when CLSPAWN_DEVICE matches nothing.
    let default = Device::best().inspect_err(|error| eprintln!("warning: {error}")).ok();
    let entries = devices.iter().map(|device| Entry {
        device,
        is_default: default.as_ref().is_some_and(|default| default.index() == device.index()),
        measured: options.measure.then(|| device.measure()),
    });
    match options.json {
        true => output::line(entries.map(|entry| entry.to_json()).collect::<Value>()),
        false => entries.map(|entry| entry.to_text()).try_for_each(output::line),
    }
}

struct Entry<'a> {
    device: &'a Device,
    is_default: bool,
    measured: Option<clspawn::Result<Measurement>>,
}

impl Entry<'_> {
    fn to_text(&self) -> String {
        let (device, info) = (self.device, self.device.info());
        let default = if self.is_default { " (default)" } else { "" };
        let mut lines = vec![
            format!("{}: {device}{default}", device.index()),
            format!(
                "{}, OpenCL {}.{}, {} compute units, {} MiB, about {:.0} GFLOP/s, takes {}",
                self.kind(),
                info.version.0,
                info.version.1,
                info.compute_units,
                info.global_memory >> 20,
                info.estimated_gflops(),
                if info.takes_spirv { "SPIR-V" } else { "OpenCL C only" },
            ),
        ];
        lines.extend(self.measured.as_ref().map(|measured| match measured {
            Ok(measured) => format!("measured: {measured}"),
            Err(error) => format!("not measured: {error}"),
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
            "clock_mhz": info.clock_mhz,
            "estimated_gflops": info.estimated_gflops(),
            "max_group_size": info.max_group_size,
            "local_memory": info.local_memory,
            "global_memory": info.global_memory,
            "max_allocation": info.max_allocation,
            "takes_spirv": info.takes_spirv,
            "watchdog": info.watchdog,
            "paths": Map::from_iter(paths),
            "measured": measured,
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
