//! Finds the hardware for each kind of row.

use std::num::NonZero;
use std::thread;

use anyhow::Result;
use clspawn::{Device, DeviceKind};

use crate::contest::Venue;
use crate::row::Machine;
use crate::{Options, cuda, lowering};

/// A prepared row holds two contexts and their inputs, and the row being timed needs room too.
const BYTES_PER_ROW: u64 = 3 << 30;

impl<'a> Venue<'a> {
    /// None if this machine cannot run such rows.
    pub fn find(machine: Machine, options: &'a Options) -> Result<Option<Self>> {
        let device = match machine {
            Machine::Gpu => match &options.device {
                Some(text) => Some(Device::select(text)?),
                None => first(|device| device.info().kind == DeviceKind::Gpu)?,
            },
            Machine::IntelCpu => first(|device| {
                device.info().kind == DeviceKind::Cpu && device.platform_name().contains("Intel")
            })?,
            Machine::PoclCpu => first(|device| {
                device.info().kind == DeviceKind::Cpu && device.platform_name().contains("Portable")
            })?,
            Machine::Host => None,
        };
        let lack = match (machine, &device) {
            (Machine::Host, _) => {
                lowering::obstacle().map(|reason| format!("the compiler: {reason}"))
            }
            (_, Some(_)) => None,
            (Machine::Gpu, None) => Some("a GPU".to_owned()),
            (Machine::IntelCpu, None) => Some("Intel's CPU runtime".to_owned()),
            (Machine::PoclCpu, None) => Some("PoCL".to_owned()),
        };
        if let Some(lack) = lack {
            println!("Left out: the rows that need {lack}");
            return Ok(None);
        }
        let mut cuda = None;
        if machine == Machine::Gpu && !options.no_peers {
            if device.as_ref().is_some_and(is_nvidia) {
                cuda = cuda::Compiler::new(&options.nvcc)?;
            }
            if cuda.is_none() {
                println!("Left out: the CUDA peers, which need an NVIDIA GPU and nvcc");
            }
        }
        Ok(Some(Self { device, cuda, options }))
    }

    pub fn hardware(&self) -> String {
        let Some(device) = &self.device else { return "The compiler, on one CPU core".into() };
        let info = device.info();
        format!("{device}, {} compute units, driver {}", info.compute_units, info.driver_version)
    }

    pub fn rows_to_prepare_at_once(&self) -> usize {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let room =
            self.device.as_ref().map_or(1, |device| device.info().global_memory / BYTES_PER_ROW);
        (room as usize).clamp(1, 2 * cores)
    }
}

/// NVIDIA's come first, since only they have peers.
fn first(fits: impl Fn(&Device) -> bool) -> Result<Option<Device>> {
    Ok(Device::all()?.into_iter().filter(fits).min_by_key(|device| !is_nvidia(device)))
}

fn is_nvidia(device: &Device) -> bool {
    device.platform_name().contains("NVIDIA")
}
