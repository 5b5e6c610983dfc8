//! Removes the debug instruction sets, whose line-table form is invalid, and keeps `OpLine`.

use rspirv::spirv::Op;
use rustc_hash::FxHashSet;

use crate::signature::is_signature_note;
use crate::{Error, words};

const DEBUG_SETS: [&str; 3] = ["OpenCL.DebugInfo.", "SPIRV.debug", "NonSemantic.Shader.DebugInfo."];

pub(super) fn strip_debug_info(spirv: &[u32]) -> Result<Vec<u32>, Error> {
    let (header, instructions) = words::split(spirv)?;
    let mut debug_sets = FxHashSet::default();
    let mut file_names = FxHashSet::default();
    for &instruction in &instructions {
        match instruction.opcode() {
            Some(Op::ExtInstImport) => {
                let name = instruction.string(1);
                if DEBUG_SETS.iter().any(|set| name.starts_with(set)) {
                    debug_sets.insert(instruction.operand(0));
                }
            }
            Some(Op::Line) => file_names.extend(instruction.operand(0)),
            Some(Op::Source) => file_names.extend(instruction.operand(2)),
            _ => {}
        }
    }
    let kept = instructions.into_iter().filter(|&instruction| match instruction.opcode() {
        Some(Op::ExtInstImport) => !debug_sets.contains(&instruction.operand(0)),
        Some(Op::ExtInst) => !debug_sets.contains(&instruction.operand(2)),
        // The rest name the compiler's build, which would make equal programs differ.
        Some(Op::ModuleProcessed) => false,
        Some(Op::String) => {
            instruction.operand(0).is_some_and(|id| file_names.contains(&id))
                || is_signature_note(&instruction.string(1))
        }
        _ => true,
    });
    let mut stripped = header.to_vec();
    for instruction in kept {
        let start = stripped.len();
        stripped.extend(instruction.0);
        if let (Some(Op::String), [_, _, text @ ..]) =
            (instruction.opcode(), &mut stripped[start..])
        {
            make_utf8(text);
        }
    }
    Ok(stripped)
}

/// A file's name may be in any encoding, and a string of SPIR-V may not.
fn make_utf8(text: &mut [u32]) {
    let mut bytes = words::to_bytes(text);
    if str::from_utf8(&bytes).is_err() {
        bytes.iter_mut().filter(|byte| !byte.is_ascii()).for_each(|byte| *byte = b'?');
        text.iter_mut()
            .zip(bytes.as_chunks().0)
            .for_each(|(word, &new)| *word = u32::from_le_bytes(new));
    }
}
