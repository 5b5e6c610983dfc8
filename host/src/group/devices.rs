//! Which devices work together.

use std::num::NonZero;

use crate::device::fastest;
use crate::{Device, DeviceInfo, DeviceKind, Error, Result};

/// Devices, of any platforms, that share the range of a launch.
#[derive(Clone, Debug)]
pub struct DeviceGroup(Vec<Device>);

impl DeviceGroup {
    /// Every usable device, except simulators and second runtimes for this machine's CPU.
    pub fn all() -> Result<Self> {
        Self::new(without_doubles(Device::all()?))
    }

    /// The devices that each of `wanted` [selects](Device::select); `all` stands for [`all`](Self::all).
    pub fn select(wanted: &[impl AsRef<str>]) -> Result<Self> {
        let each = wanted.iter().map(|wanted| match wanted.as_ref().trim() {
            all if all.eq_ignore_ascii_case("all") => Device::all().map(without_doubles),
            one => Device::select(one).map(|device| vec![device]),
        });
        Self::new(each.collect::<Result<Vec<_>>>()?.concat())
    }

    /// These devices, each once. This machine's CPU gives up a core for each GPU, to feed it.
    pub fn new(devices: impl IntoIterator<Item = Device>) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self::on_cores(devices, cores)
    }

    /// The devices, with the CPU as it is used.
    pub fn devices(&self) -> &[Device] {
        &self.0
    }

    fn on_cores(devices: impl IntoIterator<Item = Device>, cores: usize) -> Result<Self> {
        let mut distinct: Vec<Device> = Vec::new();
        for device in devices {
            if !distinct.iter().any(|d| d.index() == device.index() && d.name() == device.name()) {
                distinct.push(device);
            }
        }
        let gpus = distinct.iter().filter(|device| device.info().kind == DeviceKind::Gpu).count();
        let spare = cores.saturating_sub(gpus) as u32;
        let devices = distinct.into_iter().filter_map(|device| match device.info() {
            info if gpus == 0 || !is_local_cpu(info) || info.compute_units <= spare => Some(device),
            _ => (spare > 0).then(|| device.narrowed(spare)),
        });
        Some(Self(devices.collect())).filter(|group| !group.0.is_empty()).ok_or(Error::NoDevice)
    }
}

impl Device {
    /// Sub-devices that share this device's compute units evenly. CPU runtimes have them.
    pub fn split(&self, parts: usize) -> Result<Vec<Self>> {
        let whole = self.info().compute_units as usize;
        let refusal = |reason| Error::Split { device: self.to_string(), parts, reason };
        if !(1..=whole).contains(&parts) {
            return Err(refusal(format!("its number of compute units is {whole}")));
        }
        let units: Vec<_> = (0..parts).map(|part| ((whole + part) / parts) as u32).collect();
        let ids = self.0.id.partition(&units).map_err(|error| refusal(error.to_string()))?;
        let each = (1..).zip(ids).zip(units).map(|((part, id), units)| {
            Self::new(self.index(), id, self.part_info(units, &format!("part {part} of {parts}")))
        });
        Ok(each.collect())
    }

    /// Where the driver has no sub-devices, at least the scheduler keeps to `units`.
    fn narrowed(&self, units: u32) -> Self {
        let id = self.0.id.partition(&[units]).map_or(self.0.id, |parts| parts[0]);
        let note = format!("{units} of {} units", self.info().compute_units);
        Self::new(self.index(), id, self.part_info(units, &note))
    }

    fn part_info(&self, compute_units: u32, note: &str) -> DeviceInfo {
        let name = format!("{}, {note}", self.name());
        DeviceInfo { name, compute_units, ..self.info().clone() }
    }
}

/// Whether a call to the device may never return. PoCL does not say if a GPU is another machine's.
pub(super) fn may_vanish(info: &DeviceInfo) -> bool {
    !is_local_cpu(info) && info.platform_name.contains("Portable")
}

fn is_local_cpu(info: &DeviceInfo) -> bool {
    info.kind == DeviceKind::Cpu && !info.is_remote_cpu
}

/// All that runs on this machine's CPU is one choice, and a simulator is worth nothing beside others.
fn without_doubles(all: Vec<Device>) -> Vec<Device> {
    let works = |d: &&Device| d.info().unusable().is_none() && !d.info().workarounds().is_simulator;
    let (cpus, mut chosen): (Vec<_>, Vec<_>) =
        all.iter().filter(works).cloned().partition(|device| is_local_cpu(device.info()));
    chosen.extend(fastest(cpus));
    chosen.sort_by_key(Device::index);
    if chosen.is_empty() { fastest(all).into_iter().collect() } else { chosen }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A real CPU, and others that are said to be what `change` makes of it.
    fn cpu_and(changes: &[fn(&mut DeviceInfo)]) -> Vec<Device> {
        let cpu = Device::all().unwrap().into_iter().find(|d| is_local_cpu(d.info())).unwrap();
        let others = (100..).zip(changes).map(|(index, change)| {
            let mut info = cpu.info().clone();
            change(&mut info);
            Device::new(index, cpu.0.id, info)
        });
        [cpu.clone()].into_iter().chain(others).collect()
    }

    #[test]
    fn a_core_is_kept_free_for_each_gpu() {
        let devices = cpu_and(&[|info| info.kind = DeviceKind::Gpu]);
        let whole = devices[0].info().compute_units;
        let units = |devices: &[Device], cores: u32| {
            let group = DeviceGroup::on_cores(devices.to_vec(), cores as usize).unwrap();
            group.devices().iter().map(|d| d.info().compute_units).collect::<Vec<_>>()
        };
        assert_eq!(units(&devices[..1], whole), [whole]);
        assert_eq!(units(&devices, whole + 1), [whole, whole]);
        assert_eq!(units(&devices, 2), [1, whole]);
        assert_eq!(units(&devices, 1), [whole]);
    }

    #[test]
    fn all_means_one_runtime_for_this_cpu_and_no_simulator() {
        let devices = cpu_and(&[
            |faster_runtime| faster_runtime.float_vector_width *= 2,
            |remote| remote.is_remote_cpu = true,
            |gpu| gpu.kind = DeviceKind::Gpu,
            |simulator| simulator.platform_name = "Oclgrind".into(),
            |old| (old.kind, old.version) = (DeviceKind::Gpu, (1, 1)),
        ]);
        let chosen = |devices: &[Device]| {
            without_doubles(devices.to_vec()).iter().map(Device::index).collect::<Vec<_>>()
        };
        assert_eq!(chosen(&devices), [100, 101, 102]);
        assert_eq!(chosen(&devices[4..]), [103]);
    }
}
