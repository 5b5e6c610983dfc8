//! The three paths, and which of them a device can take.

use std::fmt;
use std::str::FromStr;

use clspawn_spirv::lower::Fence;

use crate::{Device, DeviceInfo, fallback};

/// How device-side launches are carried out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Path {
    /// Whichever of the others keeps clspawn's promises and is expected to be fastest.
    #[default]
    Auto,
    /// The driver's own `enqueue_kernel`.
    Native,
    /// Resident work-groups that hand work to each other inside one launch.
    Persistent,
    /// The same scheduler, with hand-over only between launches.
    Batched,
}

impl Path {
    /// Every path but `Auto`, in its order of preference.
    pub const CONCRETE: [Self; 3] = [Self::Native, Self::Persistent, Self::Batched];

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Native => "native",
            Self::Persistent => "persistent",
            Self::Batched => "batched",
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Path {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut all = Self::CONCRETE.into_iter().chain([Self::Auto]);
        all.find(|path| path.name().eq_ignore_ascii_case(text))
            .ok_or_else(|| format!("`{text}` is not auto, native, persistent or batched"))
    }
}

/// Whether a device can take a path, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Eligibility {
    /// It can.
    Yes(String),
    /// It can try, but only when asked to: the run may hang.
    OnlyIfForced(String),
    /// It cannot.
    No(String),
}

impl Eligibility {
    /// Whether this is `Yes`.
    pub fn is_eligible(&self) -> bool {
        matches!(self, Self::Yes(_))
    }

    /// Why.
    pub fn reason(&self) -> &str {
        let (Self::Yes(reason) | Self::OnlyIfForced(reason) | Self::No(reason)) = self;
        reason
    }
}

impl Device {
    /// Whether this device can take `path`. For the persistent path, this runs a self-test once.
    pub fn eligibility(&self, path: Path) -> Eligibility {
        let info = self.info();
        if let Some(reason) = info.unusable() {
            return Eligibility::No(reason);
        }
        match path {
            Path::Auto => {
                let mut each = Path::CONCRETE.into_iter().map(|path| self.eligibility(path));
                each.find(Eligibility::is_eligible)
                    .unwrap_or_else(|| self.eligibility(Path::Batched))
            }
            Path::Native => native_eligibility(info),
            Path::Persistent => persistent_eligibility(self),
            Path::Batched => Eligibility::Yes("it needs only OpenCL 1.2".to_owned()),
        }
    }
}

impl DeviceInfo {
    /// Why no path can run on the device, if that is so.
    pub(crate) fn unusable(&self) -> Option<String> {
        let (major, minor) = self.version;
        if self.version < (1, 2) {
            Some(format!("the device has OpenCL {major}.{minor}, and clspawn needs 1.2"))
        } else if self.address_bits != 64 {
            Some(format!("the device has {}-bit pointers, and clspawn needs 64", self.address_bits))
        } else {
            self.shortcoming.map(|shortcoming| format!("the device {shortcoming}"))
        }
    }
}

fn native_eligibility(info: &DeviceInfo) -> Eligibility {
    let workarounds = info.workarounds();
    if info.device_enqueue {
        Eligibility::Yes("the driver reports device enqueue".to_owned())
    } else if workarounds.unreported_enqueue {
        let family = workarounds.family;
        Eligibility::OnlyIfForced(format!(
            "{family} has device enqueue, but does not report it, and can hang"
        ))
    } else {
        Eligibility::No("the driver has no device enqueue".to_owned())
    }
}

fn persistent_eligibility(device: &Device) -> Eligibility {
    let workarounds = device.info().workarounds();
    if workarounds.fence == Fence::None {
        return Eligibility::No(format!(
            "no device-wide fence is known for {}",
            workarounds.family
        ));
    }
    match fallback::visibility(device) {
        Ok(0) => Eligibility::Yes("its device-wide fence passed the self-test".to_owned()),
        Ok(stale) => {
            Eligibility::No(format!("the self-test read {stale} stale words across its fence"))
        }
        Err(error) => Eligibility::No(format!("the self-test did not run: {error}")),
    }
}
