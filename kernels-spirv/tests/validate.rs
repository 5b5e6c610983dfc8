//! What the validator refuses beyond spirv-val.

use clspawn_spirv::validate::{validate, validate_opencl_1_2};
use rspirv::binary::Assemble;
use rspirv::dr::Builder;
use rspirv::spirv::{
    AddressingModel, Capability, ExecutionModel, FunctionControl, MemoryModel, MemorySemantics,
    Scope, StorageClass,
};

const RELAXED: MemorySemantics = MemorySemantics::CROSS_WORKGROUP_MEMORY;
const ORDERED: MemorySemantics = RELAXED.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);

/// A kernel with one atomic and one barrier.
fn kernel(model: MemoryModel, orders: [(Scope, MemorySemantics); 2]) -> Vec<u32> {
    let mut b = Builder::new();
    b.set_version(1, 0);
    b.capability(Capability::Addresses);
    b.capability(Capability::Kernel);
    b.memory_model(AddressingModel::Physical64, model);
    let (void, uint) = (b.type_void(), b.type_int(32, 0));
    let pointer = b.type_pointer(None, StorageClass::CrossWorkgroup, uint);
    let ty = b.type_function(void, [pointer]);
    let [atomic, barrier] = orders
        .map(|(scope, order)| [scope as u32, order.bits()].map(|n| b.constant_bit32(uint, n)));
    let function = b.begin_function(void, None, FunctionControl::NONE, ty).unwrap();
    let count = b.function_parameter(pointer).unwrap();
    b.begin_block(None).unwrap();
    b.atomic_i_increment(uint, None, count, atomic[0], atomic[1]).unwrap();
    b.memory_barrier(barrier[0], barrier[1]).unwrap();
    b.ret().unwrap();
    b.end_function().unwrap();
    b.entry_point(ExecutionModel::Kernel, function, "k", []);
    b.module().assemble()
}

#[test]
fn opencl_1_2_has_one_scope_and_one_order_for_atomics_and_for_barriers() {
    let (atomic, barrier) = ((Scope::Device, RELAXED), (Scope::Workgroup, ORDERED));
    validate_opencl_1_2(&kernel(MemoryModel::OpenCL, [atomic, barrier])).unwrap();
    for (orders, rule) in [
        ([(Scope::Workgroup, RELAXED), barrier], "an atomic"),
        ([(Scope::Device, ORDERED), barrier], "an atomic"),
        ([atomic, (Scope::Device, ORDERED)], "a barrier"),
        ([atomic, (Scope::Workgroup, RELAXED | MemorySemantics::ACQUIRE)], "a barrier"),
    ] {
        let spirv = kernel(MemoryModel::OpenCL, orders);
        validate(&spirv).unwrap();
        assert!(validate_opencl_1_2(&spirv).unwrap_err().to_string().contains(rule), "{orders:?}");
    }
}

#[test]
fn a_shader_is_refused_as_one() {
    let spirv = kernel(MemoryModel::GLSL450, [(Scope::Device, RELAXED); 2]);
    assert!(validate(&spirv).unwrap_err().to_string().contains("Vulkan"));
}
