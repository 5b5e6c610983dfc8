//! Which path a launch takes.

use clspawn_spirv::native::{LaunchAnalysis, Reach};

use crate::launch::Resolved;
use crate::{DeviceInfo, DeviceKind, Eligibility, Error, Path, Program, Result, fallback, native};

/// What a driver is assumed to keep in its queue for one launch, besides the block.
const RECORD_BYTES: u64 = 256;
/// A later launch may have to take a fallback path, and must find what this one left.
const SHARES_VARIABLES: &str = "the program has variables, of which a driver keeps its own copy";

/// The path for `launch` and the reason for it, given that `wanted` was asked for.
pub(crate) fn choose(program: &Program, launch: &Resolved, wanted: Path) -> Result<(Path, String)> {
    let device = program.device();
    let ineligible =
        |reason| Error::Ineligible { path: wanted, device: device.to_string(), reason };
    let native_obstacle = native_obstacle(program, launch)?;
    let eligibility = |path| match device.eligibility(path) {
        Eligibility::Yes(_) | Eligibility::OnlyIfForced(_)
            if let (Path::Native, Some(obstacle)) = (path, native_obstacle) =>
        {
            Eligibility::No(obstacle.to_owned())
        }
        Eligibility::Yes(_) | Eligibility::OnlyIfForced(_)
            if path == Path::Native
                && !device.info().takes_spirv
                && program.bundle().source().is_none() =>
        {
            Eligibility::No("the driver takes no SPIR-V, and the bundle has no source".to_owned())
        }
        eligibility => eligibility,
    };
    if wanted != Path::Auto {
        return match eligibility(wanted) {
            Eligibility::Yes(_) => Ok((wanted, "requested".to_owned())),
            Eligibility::OnlyIfForced(reason) => Ok((wanted, format!("requested; {reason}"))),
            Eligibility::No(reason) => Err(ineligible(reason)),
        };
    }
    let mut passed_over = Vec::new();
    for path in Path::CONCRETE {
        let mut verdict = eligibility(path);
        if path == Path::Native && verdict.is_eligible() {
            let analysis = program.native.analysis(program, launch.kernel)?;
            let (items, deadline) = (launch.range.items() as u64, launch.must_be_stoppable());
            verdict = native_objection(device.info(), &analysis, items, deadline)
                .or(fallback::has_variables(program)?.then(|| SHARES_VARIABLES.to_owned()))
                .map_or(verdict, Eligibility::No);
        }
        match verdict {
            Eligibility::Yes(reason) if passed_over.is_empty() => return Ok((path, reason)),
            Eligibility::Yes(_) => return Ok((path, passed_over.join("; "))),
            _ => passed_over.push(format!("not {path}, as {}", verdict.reason())),
        }
    }
    Err(ineligible(passed_over.join("; ")))
}

/// Why the native path cannot run `launch` at all, whatever the driver reports.
fn native_obstacle(program: &Program, launch: &Resolved) -> Result<Option<&'static str>> {
    if !launch.pins.is_empty() && program.device().info().kind != DeviceKind::Cpu {
        return Ok(Some("the driver cannot be told to keep a buffer set's members on the device"));
    }
    // Without a given group size, the driver would choose one for each part.
    let harmless = if launch.range.local.is_some() { Reach::Group } else { Reach::GlobalId };
    let sees_too_much =
        launch.part.is_some() && program.native.analysis(program, launch.kernel)?.reach > harmless;
    Ok(sees_too_much.then_some("the kernel would notice that it runs only a part of its range"))
}

/// Why a driver's own `enqueue_kernel` might break a promise on a launch of `items` work-items.
fn native_objection(
    device: &DeviceInfo,
    kernel: &LaunchAnalysis,
    items: u64,
    has_deadline: bool,
) -> Option<String> {
    if kernel.can_recurse {
        return Some("the kernel's launches can recurse, which can crash a driver".to_owned());
    }
    if has_deadline {
        return Some(
            "the run has a deadline or can be cancelled, and a driver cannot stop a kernel"
                .to_owned(),
        );
    }
    let mut room = native::queue_size(device) / RECORD_BYTES.saturating_add(kernel.largest_block);
    if kernel.uses_events {
        room = room.min(device.device_events.into());
    }
    match kernel.launches_per_item.and_then(|each| each.checked_mul(items)) {
        None => Some(
            "the kernel's launches have no known bound, and may outgrow the driver's queue"
                .to_owned(),
        ),
        Some(bound) if bound > room => {
            Some(format!("up to {bound} launches may outgrow the driver's queue of about {room}"))
        }
        Some(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE_EACH: LaunchAnalysis = LaunchAnalysis {
        can_recurse: false,
        launches_per_item: Some(1),
        uses_events: false,
        largest_block: 256,
        reach: Reach::GlobalId,
    };

    fn objection(kernel: LaunchAnalysis, items: u64, has_deadline: bool) -> String {
        let device =
            DeviceInfo { device_queue_size: 512 * 1000, device_events: 10, ..Default::default() };
        native_objection(&device, &kernel, items, has_deadline).unwrap_or_default()
    }

    #[test]
    fn native_is_kept_while_the_launches_fit_the_queue() {
        assert_eq!(objection(ONE_EACH, 1000, false), "");
        assert!(objection(ONE_EACH, 1001, false).contains("up to 1001 launches"));
    }

    #[test]
    fn events_have_a_limit_of_their_own() {
        let kernel = LaunchAnalysis { uses_events: true, ..ONE_EACH };
        assert_eq!(objection(kernel, 10, false), "");
        assert!(objection(kernel, 11, false).contains("about 10"));
    }

    #[test]
    fn recursion_deadlines_and_unbounded_launches_rule_native_out() {
        let unbounded = LaunchAnalysis { launches_per_item: None, ..ONE_EACH };
        assert!(
            objection(LaunchAnalysis { can_recurse: true, ..unbounded }, 1, false)
                .contains("recurse")
        );
        assert!(objection(ONE_EACH, 1, true).contains("deadline"));
        assert!(objection(unbounded, 1, false).contains("no known bound"));
    }
}
