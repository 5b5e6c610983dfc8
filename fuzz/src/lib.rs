//! What the fuzz targets do with an input. Any error is a right answer; a panic or a hang is not.

mod mutate;
#[cfg(test)]
mod tests;

use clspawn_spirv::lower::{Fence, Program, Target};
use clspawn_spirv::{Bundle, frontend, native, needs, parse, signature, words};
pub use mutate::mutate;
use rspirv::binary::Assemble;
use rspirv::dr::Operand;

/// Where a bundle has its checksum, which covers all that follows.
const CHECKSUM: std::ops::Range<usize> = 12..16;

/// Makes a function of this crate a fuzz target. Without `cargo fuzz`, the program gives it the
/// files on its command line.
#[macro_export]
macro_rules! target {
    ($function:ident) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| $crate::$function(bytes));

        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            match $crate::mutate(&data[..size], seed.into()).filter(|new| new.len() <= most) {
                Some(new) if seed % 8 != 0 => {
                    data[..new.len()].copy_from_slice(&new);
                    new.len()
                }
                _ => libfuzzer_sys::fuzzer_mutate(data, size, most),
            }
        });

        #[cfg(not(fuzzing))]
        fn main() -> std::io::Result<()> {
            let mut files = std::env::args_os().skip(1);
            files.try_for_each(|file| std::fs::read(file).map(|bytes| $crate::$function(&bytes)))
        }
    };
}

/// Opens a bundle, with its checksum put right, and rewrites its source for the native path.
pub fn bundle(bytes: &[u8]) {
    let mut bytes = bytes.to_owned();
    if let Some(contents) = bytes.get(CHECKSUM.end..) {
        let checksum = crc32fast::hash(contents).to_le_bytes();
        bytes[CHECKSUM].copy_from_slice(&checksum);
    }
    let Ok(bundle) = Bundle::from_bytes(&bytes) else { return };
    assert_eq!(Bundle::from_bytes(&bundle.to_bytes()).ok().as_ref(), Some(&bundle));
    needs::needs(bundle.spirv()).expect("the module has been parsed");
    for kernel in bundle.kernels() {
        let qualifiers = signature::qualifiers(bundle.spirv(), &kernel.name);
        qualifiers.expect("the module has been parsed");
    }
    bundle.source().map(native::rewrite_source);
}

/// Gives SPIR-V to the repairs, to the native rewrite and to the first passes of lowering.
pub fn reader(bytes: &[u8]) {
    let Ok(spirv) = words::from_bytes(bytes) else { return };
    frontend::clean_module(&spirv).map(|module| module.assemble()).ok();
    native::rewrite_spirv(&spirv).ok();
    let program = Program::read(&spirv).ok();
    for kernel in kernels(&spirv) {
        native::analyse(&spirv, &kernel).ok();
        program.as_ref().map(|program| program.effects(&kernel));
    }
}

/// Lowers SPIR-V for a CPU or a GPU, and writes the result in each form that such a device takes.
pub fn lowering(bytes: &[u8]) {
    let Ok(spirv) = words::from_bytes(bytes) else { return };
    let Ok(program) = Program::read(&spirv) else { return };
    let persistent = Target { persistent: true, ..Target::portable() };
    let target = match crc32fast::hash(bytes) % 3 {
        0 => Target::portable(),
        1 => Target { fence: Fence::MemFence, width: 1, dedicated_local: false, ..persistent },
        _ => Target { fence: Fence::Ptx, width: 256, limits_registers: true, ..persistent },
    };
    for lowered in kernels(&spirv).iter().filter_map(|kernel| program.lower(kernel, &target).ok()) {
        assert!(lowered.opencl_c().is_ascii());
        if target.fence != Fence::Ptx {
            parse::parse(&lowered.spirv()).expect("the emitter writes whole instructions");
        }
    }
}

/// The first two entry points that are not blocks.
fn kernels(spirv: &[u32]) -> Vec<String> {
    let entries = parse::parse(spirv).map(|module| module.entry_points).unwrap_or_default();
    let names = entries.into_iter().filter_map(|entry| match entry.operands.get(2)? {
        Operand::LiteralString(name) if !name.contains("_block_invoke") => Some(name.clone()),
        _ => None,
    });
    names.take(2).collect()
}
