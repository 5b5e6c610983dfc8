//! Repairs the invalid SPIR-V that llvm-spirv makes from some valid OpenCL C.

mod block_order;
mod constants;
mod empty_copies;
mod printf;
mod version_1_4;

use rspirv::dr::{Builder, Module};
use rspirv::spirv::Op;

use crate::index::{LISTS_ALL_VARIABLES, list_in_interfaces};

pub(super) fn repair(mut module: Module) -> Module {
    module.functions.iter_mut().for_each(block_order::put_dominators_first);
    constants::make_null_handles_constant(&mut module);
    empty_copies::remove_empty_copies(&mut module);
    let mut builder = Builder::new_from_module(module);
    constants::cast_bases_of_byte_offsets(&mut builder);
    constants::cast_addresses_in_composites(&mut builder);
    constants::move_private_constants_into_functions(&mut builder);
    printf::cast_printf_formats(&mut builder);
    if builder.version() >= Some(LISTS_ALL_VARIABLES) {
        version_1_4::remove_repeated_decorations(builder.module_mut());
        version_1_4::make_exchanges_strong(builder.module_mut());
        // The translator leaves out some of the variables that a kernel uses.
        let globals = builder.module_ref().types_global_values.iter();
        let variables = globals.filter(|global| global.class.opcode == Op::Variable);
        let variables: Vec<_> = variables.filter_map(|variable| variable.result_id).collect();
        list_in_interfaces(builder.module_mut(), &variables);
    }
    builder.module()
}
