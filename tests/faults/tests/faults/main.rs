//! The library on a driver that fails, or that reports other versions and limits. Run these
//! through `cargo xtask exec`.

mod limits;
mod memory;
mod sweeps;

use std::sync::LazyLock;

use clspawn::{Bundle, Compiler, Device, Launch, Path, Program, Report, Result};
use clspawn_faults::is_excused;

const POCL: &str = "Portable Computing Language";

static BUNDLE: LazyLock<Bundle> = LazyLock::new(|| {
    Compiler::new().bundle_text("kernels.cl", include_str!("kernels.cl")).unwrap().0
});

fn on_pocl() -> Program {
    Program::load(&Device::select(POCL).unwrap(), &BUNDLE).unwrap()
}

/// The only runtime with a native path.
fn on_intel() -> Option<Program> {
    let device = (!is_excused("intel")).then(|| Device::select("Intel(R) OpenCL").unwrap());
    device.map(|device| Program::load(&device, &BUNDLE).unwrap())
}

/// Counts a small tree, and checks the count.
fn grow(program: &Program, path: Path) -> Result<Report> {
    let count = program.device().zeros::<u32>(1)?;
    let report = program.kernel("grow")?.arg(&count).arg(3_u32).path(path).run(1)?;
    assert_eq!((count.read()?[0], report.launches), (15, 7));
    Ok(report)
}

/// Launches many children from one work-item, and checks that all of them ran.
fn fan(program: &Program, children: u32, options: fn(Launch) -> Launch) -> Result<Report> {
    let count = program.device().zeros::<u32>(1)?;
    let report = options(program.kernel("fan")?.arg(&count).arg(children)).run(1)?;
    assert_eq!((count.read()?[0], report.launches), (children, children.into()));
    Ok(report)
}
