//! From SPIR-V to the IR. The translator's quirks end here.

mod atomics;
mod body;
mod constants;
mod device;
mod groups;
mod images;
mod math;
mod memory;
mod operands;
mod types;
mod verify;

use std::sync::Arc;

use rspirv::dr::{self, Operand};
use rspirv::spirv::{ExecutionMode, Word};
use rustc_hash::FxHashMap;

use self::operands::{Operands, malformed};
use self::types::{Kind, Types};
use super::Error;
use crate::decorations::Decorations;
use crate::ir::{FunctionId, Kernel, Module, Parameter, Space, Ty};

/// What is known about a SPIR-V module outside its functions.
struct Source<'a> {
    types: Types,
    decorations: Decorations<'a>,
    /// Constants and module-level variables.
    definitions: FxHashMap<Word, &'a dr::Instruction>,
    /// How deeply each type and constant nests.
    depths: FxHashMap<Word, usize>,
    /// Variables, and the constant structs and arrays, which need a place in memory too.
    globals: FxHashMap<Word, (u32, Space)>,
    functions: FxHashMap<Word, FunctionId>,
    files: FxHashMap<Word, u32>,
    standard_set: Option<Word>,
}

/// Adds the contents of `words` to `module`. A user's program must follow the runtime library.
pub fn read(module: &mut Module, words: &[u32], in_runtime: bool) -> Result<(), Error> {
    let spirv = crate::parse::parse(words).map_err(|error| match error {
        crate::Error::InvalidSpirv(reason) => malformed(reason),
        other => malformed(other.to_string()),
    })?;
    if !in_runtime {
        crate::call_tree::check(&crate::index::Index::new(&spirv))?;
    }
    let is_standard = |inst: &&dr::Instruction| inst.string(0) == Some("OpenCL.std");
    let mut source = Source {
        types: Types::default(),
        decorations: Decorations::new(&spirv),
        depths: FxHashMap::default(),
        definitions: FxHashMap::default(),
        globals: FxHashMap::default(),
        functions: FxHashMap::default(),
        files: FxHashMap::default(),
        standard_set: spirv
            .ext_inst_imports
            .iter()
            .find(is_standard)
            .and_then(|inst| inst.result_id),
    };
    // The library has no lines of its own, so its code is reported at the user's call.
    for inst in spirv.debug_string_source.iter().filter(|_| !in_runtime) {
        if let (Some(id), Some(text)) = (inst.result_id, inst.string(0)) {
            source.files.insert(id, module.files.len() as u32);
            module.files.push(text.to_owned());
        }
    }
    for inst in &spirv.types_global_values {
        source.declare(module, inst)?;
    }
    source.initialize_globals(module, &spirv)?;

    let names: FxHashMap<_, _> =
        spirv.debug_names.iter().filter_map(|inst| inst.id(0).ok().zip(inst.string(1))).collect();
    let mut by_id = FxHashMap::default();
    for function in &spirv.functions {
        let id = function.def_id().ok_or_else(|| malformed("a function has no id"))?;
        let name =
            source.decorations.linkage(id).map(|linkage| linkage.0).or(names.get(&id).copied());
        source.functions.insert(id, module.add_function(name.unwrap_or("a function"), in_runtime));
        by_id.insert(id, function);
    }
    for (id, function) in by_id.iter().filter(|(_, function)| !function.blocks.is_empty()) {
        module.functions[source.functions[id]].body =
            Some(body::read(&source, module, function).map(Arc::new));
    }
    if !in_runtime {
        verify::user_functions(module);
    }

    let contraction_off = Operand::ExecutionMode(ExecutionMode::ContractionOff);
    // The translator marks only the entry point, which need not be the root, that has unfused code.
    let contraction_off =
        spirv.execution_modes.iter().any(|mode| mode.operands.contains(&contraction_off));
    for entry in &spirv.entry_points {
        let (id, name) = (entry.id(1)?, entry.string(2).unwrap_or_default());
        let function =
            by_id.get(&id).ok_or_else(|| malformed("an entry point is not a function"))?;
        let parameters = function.parameters.iter().map(|parameter| source.parameter(parameter));
        // If a parameter cannot be lowered, the body has the same fault and names the line.
        let parameters = parameters.collect::<Result<_, _>>().unwrap_or_default();
        let kernel = Kernel { function: source.functions[&id], parameters, contraction_off };
        module.kernels.insert(name.to_owned(), kernel);
    }
    Ok(())
}

impl Source<'_> {
    fn parameter(&self, inst: &dr::Instruction) -> Result<Parameter, Error> {
        let ty = inst.type_id()?;
        Ok(match self.types.get(ty)?.kind {
            Kind::Image(image) => Parameter::Image(image),
            Kind::Sampler => Parameter::Sampler,
            Kind::Queue => Parameter::Queue,
            Kind::Pointer(Space::Private, pointee) => {
                Parameter::Struct(self.shape_of(inst, pointee)?)
            }
            _ if self.types.is_aggregate(ty) => Parameter::Struct(self.types.shape(ty)?),
            _ => Parameter::Value(self.types.value(ty)?),
        })
    }

    /// The shape of a variable or parameter that holds a `ty`.
    fn shape_of(&self, inst: &dr::Instruction, ty: Word) -> Result<Arc<crate::ir::Shape>, Error> {
        let (mut shape, align) =
            (self.types.shape(ty)?, self.decorations.alignment(inst.result()?));
        if align > shape.align {
            Arc::make_mut(&mut shape).align = align;
        }
        Ok(shape)
    }

    /// The IR type of an instruction's result.
    fn result_type(&self, inst: &dr::Instruction) -> Result<Ty, Error> {
        inst.result_type.map_or(Ok(Ty::Void), |ty| self.types.value(ty))
    }
}
