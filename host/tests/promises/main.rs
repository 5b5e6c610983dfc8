//! Nothing is lost and nothing hangs, on every runtime. Run these through `cargo xtask exec`.

mod endless;
mod memory;
mod native;

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use clspawn::{Buffer, Device, DeviceKind, Launch, Path, Program};

const KERNELS: &str = include_str!("kernels.cl");

/// As in `kernels.cl`.
#[derive(Clone, Copy, Debug)]
enum Shape {
    Chain,
    Tree,
    Wide,
    Loop,
    Events,
}

/// The kernels on one device and fallback path.
struct Target {
    program: Program,
    path: Path,
    count: Buffer<u32>,
}

/// One test has them at a time, so that its deadlines do not depend on the others.
fn targets() -> MutexGuard<'static, Vec<Target>> {
    static TARGETS: LazyLock<Mutex<Vec<Target>>> = LazyLock::new(|| {
        let mut targets = Vec::new();
        for device in Device::all().unwrap() {
            let program = Program::compile(&device, KERNELS).unwrap();
            let paths = [Path::Persistent, Path::Batched].into_iter();
            targets.extend(paths.filter(|&path| device.eligibility(path).is_eligible()).map(
                |path| Target { program: program.clone(), path, count: device.zeros(1).unwrap() },
            ));
        }
        assert!(!targets.is_empty(), "no device has a fallback path");
        Mutex::new(targets)
    });
    TARGETS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Target {
    fn is_simulator(&self) -> bool {
        self.program.device().info().kind == DeviceKind::Other
    }

    fn launch(&self, shape: Shape, depth: u32) -> Launch<'_> {
        println!("{shape:?} of {depth} on {}, {}", self.program.device(), self.path);
        let kernel =
            if matches!(shape, Shape::Loop | Shape::Events) { "resumable" } else { "flat" };
        let items: u32 = if self.is_simulator() { 100 } else { 1 << 18 };
        let launch = self.program.kernel(kernel).unwrap().path(self.path);
        launch.arg(&self.count).arg(shape as u32).arg(depth).arg(items)
    }

    /// A short run of the same kernel is right, whatever came before it.
    fn assert_usable(&self, shape: Shape) {
        let before = self.count.read().unwrap()[0];
        let launches = self.launch(shape, 3).run(1).unwrap().launches;
        let counted = self.count.read().unwrap()[0].wrapping_sub(before);
        let expected = match shape {
            Shape::Chain | Shape::Wide => (3, 4),
            Shape::Tree => (7, 15),
            Shape::Loop => (3, 3),
            Shape::Events => (6, 3),
        };
        assert_eq!((launches, counted), expected);
    }
}
