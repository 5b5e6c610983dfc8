//! What fuzzing has found, as the smallest change to one of our own programs, and a short seeded run.

use clspawn_spirv::lower::{Target, lower};
use clspawn_spirv::{native, parse, prebuilt, words};
use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Op;

/// `tree` after a change to its last instruction of one kind. The change also gets the launch.
fn changed(opcode: Op, change: impl FnOnce(&mut Instruction, Instruction)) -> Vec<u32> {
    let mut module = parse::parse(prebuilt::program("tree").unwrap().spirv()).unwrap();
    let launch = module.all_inst_iter().find(|i| i.class.opcode == Op::EnqueueKernel).cloned();
    let instruction = module.all_inst_iter_mut().filter(|i| i.class.opcode == opcode).last();
    change(instruction.unwrap(), launch.unwrap());
    module.assemble()
}

#[test]
fn an_id_that_is_defined_twice_is_refused() {
    let spirv = changed(Op::Load, |load, launch| load.result_id = launch.result_id);
    assert!(native::rewrite_spirv(&spirv).unwrap_err().to_string().contains("defined twice"));
}

#[test]
fn code_with_wrong_types_is_refused_without_a_validator() {
    let tree = prebuilt::program("tree").unwrap();
    let pointer = |launch: &Instruction| launch.operands[2].clone();
    for spirv in [
        changed(Op::EnqueueKernel, |launch, old| launch.operands[0] = pointer(&old)),
        changed(Op::EnqueueKernel, |launch, old| launch.operands.push(pointer(&old))),
        changed(Op::EnqueueKernel, |launch, _| {
            launch.operands[2] = Operand::IdRef(launch.operands[1].unwrap_id_ref())
        }),
    ] {
        let error = lower(&spirv, &tree.kernels()[0].name, &Target::portable()).err().unwrap();
        assert!(error.to_string().contains("has the wrong operands or type"), "{error}");
    }
}

#[test]
fn seeded_changes_to_a_program_make_no_target_panic() {
    let tree = prebuilt::program("tree").unwrap();
    let (bundle, spirv) = (tree.to_bytes(), words::to_bytes(tree.spirv()));
    let mutants = |bytes, count| (0..count).filter_map(move |seed| crate::mutate(bytes, seed));
    assert!(mutants(&bundle, 200).map(|bytes| crate::bundle(&bytes)).count() > 150);
    assert!(mutants(&spirv, 200).map(|bytes| crate::reader(&bytes)).count() > 150);
    assert!(mutants(&spirv, 20).map(|bytes| crate::lowering(&bytes)).count() > 15);
}
