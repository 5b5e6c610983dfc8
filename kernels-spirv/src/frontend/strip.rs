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
    Ok(header.iter().chain(kept.flat_map(|instruction| instruction.0)).copied().collect())
}
