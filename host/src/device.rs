//! Choosing and opening a device.

use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

use crate::cache::Cache;
use crate::cl::{self, Context, DeviceId, Handle};
use crate::{DeviceInfo, Error, Result, environment};

/// An OpenCL device. It is opened on first use, and clones share what was opened.
///
/// Buffers and programs belong to the `Device` that made them and its clones, not to another
/// `Device` for the same hardware.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    /// Unknown for an adopted device, until somebody asks.
    index: OnceLock<usize>,
    pub id: DeviceId,
    info: DeviceInfo,
    /// The result of the visibility self-test, which all `Device`s for the same hardware share.
    pub stale_reads: Arc<Cache<(), u32>>,
    /// The native path's default queue. It is declared, and so released, before the context.
    pub device_queue: Cache<(), Handle>,
    /// The kernel that tells where a buffer is.
    pub address_probe: Cache<(), parking_lot::Mutex<cl::Kernel>>,
    context: Cache<(), Arc<Context>>,
}

impl Device {
    /// Every device of every platform; an error if there is none.
    pub fn all() -> Result<Vec<Self>> {
        let devices = cl::devices()?
            .into_iter()
            .enumerate()
            .map(|(index, (id, info))| Self::new(index, id, info));
        Some(devices.collect::<Vec<_>>()).filter(|all| !all.is_empty()).ok_or(Error::NoDevice)
    }

    /// The device that `CLSPAWN_DEVICE` [selects](Self::select), or else the fastest by estimate.
    pub fn best() -> Result<Self> {
        match environment::device() {
            Some(wanted) => Self::select(&wanted),
            None => fastest(Self::all()?).ok_or(Error::NoDevice),
        }
    }

    /// The device with this [index](Self::index), or with this text in its own or its platform's
    /// name, in any letter case. A whole platform name wins; among several, the fastest does.
    pub fn select(wanted: &str) -> Result<Self> {
        let all = Self::all()?;
        let text = wanted.trim().to_lowercase();
        let platform = |device: &Self| device.platform_name().to_lowercase();
        let name = |device: &Self| device.name().to_lowercase();
        let rules: [&dyn Fn(&Self) -> bool; 4] = match text.parse::<usize>() {
            // Longer numbers are models, as in "4090".
            Ok(index) if text.len() <= 2 => {
                return all.get(index).cloned().ok_or_else(|| no_such_device(wanted, &all));
            }
            _ => [
                &|device| platform(device) == text,
                &|device| name(device) == text,
                // Before device names, since another driver's name for a CPU includes its maker's.
                &|device| platform(device).contains(&text),
                &|device| name(device).contains(&text),
            ],
        };
        let matching =
            |rule: &&dyn Fn(&Self) -> bool| fastest(all.iter().filter(|d| rule(d)).cloned());
        rules.iter().find_map(matching).ok_or_else(|| no_such_device(wanted, &all))
    }

    /// The device's position in [`all`](Self::all); `usize::MAX` for an adopted sub-device.
    pub fn index(&self) -> usize {
        *self.0.index.get_or_init(|| {
            let mut all = cl::devices().into_iter().flatten();
            all.position(|(id, _)| id.key() == self.0.id.key()).unwrap_or(usize::MAX)
        })
    }

    /// The device's name.
    pub fn name(&self) -> &str {
        &self.info().name
    }

    /// The name of the device's platform, that is, of its driver.
    pub fn platform_name(&self) -> &str {
        &self.info().platform_name
    }

    /// What the driver reports about the device.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    pub(crate) fn in_context(
        (context, id, info): (Arc<Context>, DeviceId, DeviceInfo),
    ) -> Result<Self> {
        let device = Self::unopened(OnceLock::new(), id, info);
        device.0.context.get((), || Ok(context))?;
        Ok(device)
    }

    pub(crate) fn new(index: usize, id: DeviceId, info: DeviceInfo) -> Self {
        Self::unopened(index.into(), id, info)
    }

    fn unopened(index: OnceLock<usize>, id: DeviceId, info: DeviceInfo) -> Self {
        static SELF_TESTS: LazyLock<Cache<usize, Cache<(), u32>>> = LazyLock::new(Cache::default);
        let stale_reads = SELF_TESTS.get(id.key(), || Ok(Cache::default())).unwrap_or_default();
        let (device_queue, address_probe, context) = Default::default();
        Self(Arc::new(Shared {
            index,
            id,
            info,
            stale_reads,
            device_queue,
            address_probe,
            context,
        }))
    }

    pub(crate) fn context(&self) -> Result<Arc<Context>> {
        Ok(Arc::clone(&*self.0.context.get((), || Context::new(self.0.id, self.info()))?))
    }
}

impl DeviceInfo {
    pub(crate) fn require_usable(&self) -> Result<()> {
        let refusal = |reason| Err(Error::Unusable { name: self.name.clone(), reason });
        self.unusable().map_or(Ok(()), refusal)
    }
}

/// The fastest of the devices that clspawn can use, or of the others if it can use none.
pub(crate) fn fastest(devices: impl IntoIterator<Item = Device>) -> Option<Device> {
    let rank = |device: &Device| {
        let info = device.info();
        (info.unusable().is_none(), info.estimated_gflops(), info.device_enqueue)
    };
    devices.into_iter().reduce(|best, next| if rank(&next) > rank(&best) { next } else { best })
}

fn no_such_device(wanted: &str, all: &[Device]) -> Error {
    let available = all.iter().map(|device| format!("{}: {device}", device.index())).collect();
    Error::NoSuchDevice { wanted: wanted.to_owned(), available }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}]", self.name(), self.platform_name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
