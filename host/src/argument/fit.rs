//! Checking an argument against its parameter.

use std::sync::Arc;

use clspawn_spirv::signature::{Data, Parameter, ParameterKind};

use super::{Argument, Given};
use crate::cl::Context;

impl Argument<'_> {
    /// Checks that this fits `parameter`, and pads a vector of three to four. The error ends
    /// the sentence "argument X of kernel K ...".
    pub(crate) fn fit(
        &mut self,
        parameter: &Parameter,
        context: &Arc<Context>,
    ) -> Result<(), String> {
        if self.context().is_some_and(|owner| !Arc::ptr_eq(owner, context)) {
            return Err("was made by another `Device`".to_owned());
        }
        let fits = match (&mut self.0, parameter.kind) {
            (Given::Value(bytes, ty), ParameterKind::Value(data)) => {
                let fits = ty.is_none_or(|ty| ty.has_numbers_of(data, parameter));
                if let Data::Number { scalar, lanes: 3 } = data
                    && fits
                    && bytes.len() == 3 * scalar.size()
                {
                    bytes.resize(4 * scalar.size(), 0);
                }
                fits && data.size() == Some(bytes.len())
            }
            (Given::Buffer(memory, ty), kind) if let Some(element) = kind.buffer_element() => {
                let size = element.size().filter(|&size| size > 0);
                let fits = ty.is_none_or(|ty| {
                    ty.has_numbers_of(element, parameter)
                        && (element != Data::Pointer || ty.is_address())
                        && (ty.scalar.is_some() || size.is_none_or(|size| size == ty.size))
                });
                if let Some(size) = size.filter(|size| fits && memory.size() % size != 0) {
                    let bytes = memory.size();
                    return Err(format!(
                        "has elements of {size} bytes, but the buffer has {bytes}"
                    ));
                }
                fits
            }
            // The lengths count the set's own elements, so those must be the kernel's.
            (Given::Set(_, ty), ParameterKind::Global { element, .. }) => {
                let member = parameter.member.or((element == Data::Unknown).then_some(element));
                member.is_some_and(|member| {
                    ty.is_none_or(|ty| {
                        ty.has_numbers_of(member, parameter)
                            && member.size().is_none_or(|size| size == ty.size)
                    })
                })
            }
            (Given::Local(0), ParameterKind::Local(_)) => {
                return Err("needs at least 1 byte".to_owned());
            }
            (Given::Object(_, _, Some(given)), wanted) => *given == wanted,
            (Given::Object(..), ParameterKind::Image(_)) => true,
            (Given::Object(..) | Given::Address(_), kind) => kind.buffer_element().is_some(),
            (Given::Local(_), ParameterKind::Local(_)) | (Given::Queue, ParameterKind::Queue) => {
                true
            }
            _ => false,
        };
        let size = match parameter.kind {
            ParameterKind::Value(Data::Struct { size })
            | ParameterKind::Global { element: Data::Struct { size }, .. }
            | ParameterKind::Constant(Data::Struct { size }) => {
                format!("; the struct has {size} bytes")
            }
            ParameterKind::Global { element: Data::Pointer, .. } => {
                "; it takes a buffer set".to_owned()
            }
            _ => String::new(),
        };
        if fits { Ok(()) } else { Err(format!("cannot take {}{size}", self.description())) }
    }

    fn context(&self) -> Option<&Arc<Context>> {
        match &self.0 {
            Given::Buffer(memory, _) => Some(memory.context()),
            Given::Set(set, _) => Some(&set.context),
            Given::Object(_, context, _) => Some(context),
            _ => None,
        }
    }

    fn description(&self) -> String {
        match &self.0 {
            Given::Value(_, Some(ty)) => format!("a value of type {ty}"),
            Given::Value(bytes, None) => format!("a value of {} bytes", bytes.len()),
            Given::Buffer(_, Some(ty)) => format!("a buffer of {ty}"),
            Given::Buffer(_, None) => "a buffer".to_owned(),
            Given::Set(_, Some(ty)) => format!("a buffer set of {ty}"),
            Given::Set(_, None) => "a buffer set".to_owned(),
            Given::Local(_) => "local memory".to_owned(),
            Given::Object(_, _, Some(ParameterKind::Image(kind))) => format!("an {kind:?}"),
            Given::Object(_, _, Some(_)) => "a sampler".to_owned(),
            Given::Object(..) => "a memory object".to_owned(),
            Given::Address(_) => "a pointer".to_owned(),
            Given::Queue => "a queue".to_owned(),
        }
    }
}
