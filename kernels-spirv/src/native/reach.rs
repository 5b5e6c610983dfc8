//! How much a kernel can see of its own range.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, Word};
use rustc_hash::FxHashSet;

use super::enqueue;
use crate::index::Index;

/// What a root kernel asks the work-item functions. Its children's questions do not count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// At most its global id and the number of dimensions.
    #[default]
    GlobalId,
    /// Also its place in its work-group, or the size of that.
    Group,
    /// Also something that depends on the whole range, such as its size or a group's id.
    Range,
}

pub(super) fn reach(index: &Index, root: Word) -> Reach {
    let (mut seen, mut pending, mut reach) = (FxHashSet::default(), vec![root], Reach::GlobalId);
    while let Some(id) = pending.pop() {
        reach =
            index.decorations.all(id, Decoration::BuiltIn).map(of_built_in).fold(reach, Ord::max);
        for instruction in index.function(id).into_iter().flat_map(|f| f.all_inst_iter()) {
            let is_launch = instruction.class.opcode == rspirv::spirv::Op::EnqueueKernel;
            let operands = instruction.operands.iter().enumerate();
            let own = operands.filter(|&(position, _)| !is_launch || position != enqueue::INVOKE);
            let ids = own.filter_map(|(_, operand)| operand.id_ref_any());
            pending.extend(ids.filter(|&id| seen.insert(id)));
        }
    }
    reach
}

fn of_built_in(decoration: &[Operand]) -> Reach {
    use BuiltIn::*;
    match decoration {
        [Operand::BuiltIn(GlobalInvocationId | WorkDim)] => Reach::GlobalId,
        [
            Operand::BuiltIn(
                LocalInvocationId | LocalInvocationIndex | WorkgroupSize | EnqueuedWorkgroupSize,
            ),
        ] => Reach::Group,
        _ => Reach::Range,
    }
}
