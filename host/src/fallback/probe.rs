//! Small kernels that ask the device what no query says.

use clspawn_spirv::lower::{Fence, ProgramData};

use crate::cl::{Kernel, KernelArgument, Memory};
use crate::range::NdRange;
use crate::{Device, Error, Result};

/// The size of `Channel` in `probe.cl`.
const CHANNEL_BYTES: usize = 256;

fn build(device: &Device, fence: Fence, name: &str) -> Result<Kernel> {
    let source = format!("#define FENCE {}\n{}", fence.opencl_c(), include_str!("probe.cl"));
    super::build::from_source(device, &source, "")?.kernel(name)
}

/// The visibility self-test: how many stale words groups read across the device's fence.
pub(crate) fn visibility(device: &Device) -> Result<u32> {
    let stale = device.0.stale_reads.get((), || {
        let mut kernel = build(device, device.info().workarounds().fence, "visibility")?;
        let pairs = (device.info().compute_units as usize / 2).max(1);
        let zeros = |bytes| Memory::zeros(&device.context()?, bytes);
        let (channels, counts) = (zeros(pairs * CHANNEL_BYTES)?, zeros(8)?);
        kernel.set(0, KernelArgument::Buffer(&channels))?;
        kernel.set(1, KernelArgument::Buffer(&counts))?;
        kernel.enqueue(&NdRange::linear(2 * pairs, Some(1)))?;
        let mut counted = [0_u32; 2];
        counts.read(0, bytemuck::bytes_of_mut(&mut counted))?;
        let [arrivals, stale] = counted;
        if arrivals as usize == 2 * pairs { Ok(stale) } else { Err(Error::KernelDidNotRun) }
    });
    Ok(*stale?)
}

/// Where kernels see `memory`.
pub(crate) fn address(device: &Device, memory: &Memory) -> Result<u64> {
    let make = || build(device, Fence::None, "address").map(parking_lot::Mutex::new);
    let (kernel, mut address) = (device.0.address_probe.get((), make)?, [0; 8]);
    let mut kernel = kernel.lock();
    let answer = Memory::new(memory.context(), address.len())?;
    kernel.set(0, KernelArgument::Buffer(memory))?;
    kernel.set(1, KernelArgument::Buffer(&answer))?;
    kernel.enqueue(&NdRange::linear(1, None))?;
    answer.read(0, &mut address)?;
    Ok(u64::from_ne_bytes(address))
}

/// A buffer with the first values of a program's variables, some of which may point at others.
pub(super) fn program_data(device: &Device, data: &ProgramData) -> Result<Memory> {
    let allowed = device.info().max_allocation;
    if data.size > allowed {
        return Err(Error::Limit {
            what: "the size of the program's variables in bytes",
            asked: data.size.into(),
            allowed,
        });
    }
    let memory = Memory::new(&device.context()?, data.size as usize)?;
    let address = if data.has_pointers() { address(device, &memory)? } else { 0 };
    memory.write(0, &data.initial_bytes(address))?;
    Ok(memory)
}
