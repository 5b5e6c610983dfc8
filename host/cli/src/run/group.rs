//! `clspawn run` on several devices.

use anyhow::Result;
use clspawn::{Bundle, Contribution, Device, DeviceGroup, GroupReport, Progress};
use serde_json::json;

use super::{Finished, Options};
use crate::launch::Plan;
use crate::output::wrong_usage;
use crate::role;

/// The `--device` options, or else the environment's default, if they ask for a group.
pub(super) fn wanted(options: &Options) -> Option<Vec<String>> {
    let default = std::env::var("CLSPAWN_DEVICE").ok().filter(|text| !text.trim().is_empty());
    let wanted = match options.device.as_slice() {
        [] => default.into_iter().collect(),
        given => given.to_vec(),
    };
    let is_all = |text: &String| text.trim().eq_ignore_ascii_case("all");
    (wanted.len() > 1 || wanted.iter().any(is_all) || options.split.is_some()).then_some(wanted)
}

pub(super) fn run(
    options: &Options,
    wanted: &[String],
    bundle: &Bundle,
    plan: &mut Plan,
    show: &(dyn Fn(Progress) + Sync),
) -> Result<Finished> {
    if options.trace.is_some() {
        return Err(wrong_usage("--trace needs a run on one device"));
    }
    let mut roles = vec![None; plan.kernel.parameters.len()];
    for (name, role) in &options.role {
        roles[plan.buffer(name)?] = Some(*role);
    }
    let each = plan.kernel.parameters.iter().zip(&mut plan.values).zip(roles);
    let arguments = each.map(|((parameter, value), role)| role::argument(parameter, value, role));
    let arguments = arguments.collect::<Result<Vec<_>>>()?;

    let program = group(wanted, options.split)?.load(bundle)?;
    let launch = program.kernel(&plan.kernel.name)?;
    let launch = launch.options(|each| options.apply(options.launch.apply(each)).on_progress(show));
    let report =
        arguments.into_iter().fold(launch, |launch, next| launch.arg(next)).run(plan.global)?;
    let outputs = options.outputs(plan, |position| plan.contents(position))?;
    Ok(Finished { outputs, json: to_json(&report), text: report.to_string() })
}

fn group(wanted: &[String], split: Option<usize>) -> Result<DeviceGroup> {
    let whole = match wanted {
        [] => DeviceGroup::new([Device::best()?])?,
        _ => DeviceGroup::select(wanted)?,
    };
    let Some(parts) = split else { return Ok(whole) };
    let parts = whole.devices().iter().map(|device| device.split(parts));
    Ok(DeviceGroup::new(parts.collect::<clspawn::Result<Vec<_>>>()?.concat())?)
}

fn to_json(report: &GroupReport) -> serde_json::Value {
    let path = |device: &Contribution| device.path.as_ref().map(|(path, _)| path.to_string());
    let reason = |device: &Contribution| device.path.as_ref().map(|(_, reason)| reason.clone());
    let joined = |text: &dyn Fn(&Contribution) -> Option<String>| {
        let mut texts: Vec<_> = report.devices.iter().filter_map(text).collect();
        texts.dedup();
        texts.join(" + ")
    };
    let devices = report.devices.iter().map(|device| {
        json!({
            "device": device.device,
            "path": path(device),
            "reason": reason(device),
            "chunks": device.chunks,
            "items": device.items,
            "launches": device.launches,
            "seconds": device.seconds,
            "failure": device.failure,
        })
    });
    json!({
        "device": joined(&|device| Some(device.device.clone())),
        "path": joined(&path),
        "reason": joined(&reason),
        "launches": report.launches(),
        "refused": report.devices.iter().map(|device| device.refused).sum::<u64>(),
        "seconds": report.seconds,
        "devices": devices.collect::<Vec<_>>(),
    })
}
