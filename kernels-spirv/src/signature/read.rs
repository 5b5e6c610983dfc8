//! Reads the kernels' signatures from a module.

use rspirv::dr::{Function, Instruction, Operand};
use rspirv::spirv::{AccessQualifier, ExecutionMode, FunctionParameterAttribute, Op, StorageClass};

use super::{Data, Parameter, ParameterKind, Scalar, Signature, notes, spirv_type};
use crate::Error;
use crate::index::{Index, id_operand, literal_operand};

/// The signature of every kernel that the host can launch.
pub(crate) fn read_signatures(index: &Index) -> Result<Vec<Signature>, Error> {
    let kernels = index.entry_points().filter(|(_, function)| !is_block(index, function));
    kernels.map(|(name, function)| signature(index, name, function)).collect()
}

/// What a parameter's declaration says besides its type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    /// Those of `const`, `restrict` and `volatile` that it has, with spaces between.
    pub words: String,
    /// For an image: whether the kernel may read it, and whether it may write it.
    pub access: Option<(bool, bool)>,
}

/// The qualifiers of each parameter of `kernel`.
pub fn qualifiers(spirv: &[u32], kernel: &str) -> Result<Vec<Qualifiers>, Error> {
    let module = crate::parse::parse(spirv)?;
    let (index, words) = (Index::new(&module), notes::qualifiers(&module, kernel));
    let function = index.entry_points().find(|(name, _)| *name == kernel);
    let parameters = function.into_iter().flat_map(|(_, function)| &function.parameters);
    let each = parameters.enumerate().map(|(position, parameter)| Qualifiers {
        words: words.get(position).copied().unwrap_or_default().to_owned(),
        access: match index.type_of(parameter).and_then(|ty| ty.operands.last()) {
            Some(&Operand::AccessQualifier(access)) => {
                Some((access != AccessQualifier::WriteOnly, access != AccessQualifier::ReadOnly))
            }
            _ => None,
        },
    });
    Ok(each.collect())
}

/// An enqueued block is an entry point too, and the only kind that takes a generic pointer.
fn is_block(index: &Index, function: &Function) -> bool {
    let first = function.parameters.first().and_then(|parameter| index.type_of(parameter));
    first.and_then(storage_class) == Some(StorageClass::Generic)
}

fn signature(index: &Index, kernel: &str, function: &Function) -> Result<Signature, Error> {
    let spellings = notes::spellings(index.module, kernel);
    let qualifiers = notes::qualifiers(index.module, kernel);
    let parameters = function.parameters.iter().enumerate().map(|(position, parameter)| {
        let name = parameter.result_id.and_then(|id| index.name(id)).filter(|n| !n.is_empty());
        let name = name.map_or_else(|| format!("arg{position}"), str::to_owned);
        let spelling = spellings.get(position).copied();
        let is_const = qualifiers.get(position).is_some_and(|words| words.contains("const"));
        let kind = kind(index, parameter, spelling, is_const).ok_or_else(|| {
            let is_pipe = index.type_of(parameter).is_some_and(|t| t.class.opcode == Op::TypePipe);
            let what = if is_pipe { "is a pipe" } else { "has a type" };
            let place = index.place(function).map(|(file, line)| format!("{file}:{line}: "));
            Error::Unsupported(format!(
                "{}argument `{name}` of kernel `{kernel}` {what} that clspawn does not support",
                place.unwrap_or_default(),
            ))
        })?;
        let type_name = spelling.map_or_else(|| invented_spelling(kind), str::to_owned);
        let member = matches!(kind, ParameterKind::Global { element: Data::Pointer, .. })
            .then(|| notes::member_data(index.module, &type_name).unwrap_or(Data::Unknown));
        Ok(Parameter { name, type_name, kind, sign_known: spelling.is_some(), member })
    });
    Ok(Signature {
        name: kernel.to_owned(),
        parameters: parameters.collect::<Result<_, Error>>()?,
        required_local_size: required_local_size(index, function),
    })
}

fn kind(
    index: &Index,
    parameter: &Instruction,
    spelling: Option<&str>,
    is_const: bool,
) -> Option<ParameterKind> {
    let ty = index.type_of(parameter)?;
    let spelled = spelling.and_then(|spelling| notes::spelled_data(index.module, spelling));
    let pointee = || spirv_type::data(index, index.operand(ty, 1)?);
    // The translator writes a pointer to bytes wherever it could not work out the type.
    let certain = |data: &Data| *data != Data::Number { scalar: Scalar::I8, lanes: 1 };
    let element = || match spelling {
        Some(_) => spelled.unwrap_or(Data::Unknown),
        None => pointee().filter(certain).unwrap_or(Data::Unknown),
    };
    let no_write =
        index.decorations.has_attribute(parameter.result_id?, FunctionParameterAttribute::NoWrite);
    Some(match (ty.class.opcode, storage_class(ty)) {
        (_, Some(StorageClass::CrossWorkgroup)) => {
            ParameterKind::Global { element: element(), read_only: is_const || no_write }
        }
        (_, Some(StorageClass::UniformConstant)) => ParameterKind::Constant(element()),
        (_, Some(StorageClass::Workgroup)) => ParameterKind::Local(element()),
        (_, Some(StorageClass::Function)) => ParameterKind::Value(spelled.or_else(pointee)?),
        (_, Some(_)) => return None,
        (Op::TypeImage, _) => ParameterKind::Image(spirv_type::image_kind(ty)?),
        (Op::TypeSampler, _) => ParameterKind::Sampler,
        (Op::TypeQueue, _) => ParameterKind::Queue,
        _ => ParameterKind::Value(spirv_type::data(index, ty).map(|data| spelled.unwrap_or(data))?),
    })
}

fn storage_class(ty: &Instruction) -> Option<StorageClass> {
    match (ty.class.opcode, ty.operands.first()?) {
        (Op::TypePointer, Operand::StorageClass(class)) => Some(*class),
        _ => None,
    }
}

fn invented_spelling(kind: ParameterKind) -> String {
    let spell = |data| match data {
        Data::Number { scalar, lanes: 1 } => scalar.to_string(),
        Data::Number { scalar, lanes } => format!("{scalar}{lanes}"),
        Data::Struct { .. } => "struct".to_owned(),
        Data::Pointer => "void*".to_owned(),
        Data::Unknown => "void".to_owned(),
    };
    match kind {
        ParameterKind::Value(data) => spell(data),
        ParameterKind::Global { element, .. }
        | ParameterKind::Constant(element)
        | ParameterKind::Local(element) => spell(element) + "*",
        ParameterKind::Image(_) => "image".to_owned(),
        ParameterKind::Sampler => "sampler_t".to_owned(),
        ParameterKind::Queue => "queue_t".to_owned(),
    }
}

fn required_local_size(index: &Index, function: &Function) -> Option<[usize; 3]> {
    let mode = index.module.execution_modes.iter().find(|mode| {
        id_operand(mode, 0) == function.def_id()
            && mode.operands.get(1) == Some(&Operand::ExecutionMode(ExecutionMode::LocalSize))
    })?;
    let size = |position| literal_operand(mode, position).map(|size| size as usize);
    Some([size(2)?, size(3)?, size(4)?])
}
