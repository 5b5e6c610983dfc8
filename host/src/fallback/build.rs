//! Hands lowered kernels to the driver's compiler.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use clspawn_spirv::lower::{Code, ENTRY_POINT, Emitted};
use parking_lot::Mutex;

use crate::cl::{Context, Kernel, RawProgram};
use crate::{Device, Result, environment};

pub(super) fn kernel(device: &Device, lowered: &Emitted) -> Result<Kernel> {
    let extra = environment::build_options();
    let program = match &lowered.code {
        Code::OpenClC { source, options } => {
            let workarounds = device.info().workarounds();
            let limit = workarounds.register_option.zip(lowered.plan.most_registers);
            let limit = limit.map(|(option, most)| format!("{option}{most}")).unwrap_or_default();
            let options = [options, workarounds.build_options, &limit, &extra].join(" ");
            from_source(device, source, &options)
        }
        Code::Spirv(spirv) => cached(device, bytemuck::cast_slice(spirv), &extra, |context| {
            RawProgram::from_spirv(context, spirv, &extra)
        }),
    };
    program?.kernel(ENTRY_POINT)
}

pub(super) fn from_source(device: &Device, source: &str, options: &str) -> Result<RawProgram> {
    let options = &match device.info().workarounds().confuses_copies {
        true => format!("{options} -DCLSPAWN_COPY={}", earlier_builds(source)),
        false => options.to_owned(),
    };
    cached(device, source.as_bytes(), options, |context| {
        RawProgram::from_source(context, source, options)
    })
}

/// How often this process has built `source`. It starts at 0, so the driver's own cache still hits.
fn earlier_builds(source: &str) -> u32 {
    static BUILDS: Mutex<BTreeMap<u64, u32>> = Mutex::new(BTreeMap::new());
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(source);
    *BUILDS.lock().entry(hash).and_modify(|count| *count += 1).or_default()
}

fn cached(
    device: &Device,
    code: &[u8],
    options: &str,
    build: impl FnOnce(&Arc<Context>) -> Result<RawProgram>,
) -> Result<RawProgram> {
    let (context, info) = (device.context()?, device.info());
    match info.workarounds().forgets_builds {
        true => RawProgram::through_cache(&context, info, code, options, || build(&context)),
        false => build(&context),
    }
}
