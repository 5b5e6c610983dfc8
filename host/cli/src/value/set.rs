//! Buffer sets, and the values that are derived from them.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use clspawn::signature::{Data, Parameter};

use super::file::{for_device, needs};
use super::{Layout, Value, zeros};
use crate::output::wrong_usage;
use crate::{npz, number};

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub name: String,
    pub layout: Layout,
    /// The number of the kernel's elements.
    length: usize,
    pub contents: Vec<u8>,
}

/// A value that needs another argument's set.
#[derive(Clone, Copy)]
pub(crate) enum Derived {
    Lengths,
    Zeros,
}

pub(super) fn read(file: &Path, parameter: &Parameter, element: Data) -> Result<Value> {
    let arrays = npz::read(file).with_context(|| needs(parameter, element))?;
    let members = arrays.into_iter().map(|(name, mut stored)| {
        // NumPy makes an empty list an array of float64.
        if let (Data::Number { scalar, .. }, []) = (element, stored.array.bytes.as_slice()) {
            stored.array.scalar = scalar;
        }
        let source = format_args!("`{name}` in {}", file.display());
        let each = element.size().unwrap_or(stored.array.scalar.size()).max(1);
        let (layout, contents) = for_device(stored, &source, parameter, element)?;
        let bytes = contents.len();
        ensure!(
            bytes.is_multiple_of(each),
            "{source} holds {bytes} bytes, but argument `{parameter}` has elements of {each}"
        );
        Ok(Member { name, layout, length: bytes / each, contents })
    });
    members.collect::<Result<_>>().map(Value::Set)
}

impl Derived {
    /// What `text` derives, and from which argument.
    pub fn parse(text: &str) -> Option<(Self, &str)> {
        let (kind, name) = text.split_once(':')?;
        let is_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_');
        let kinds = [("lengths", Self::Lengths), ("zeros", Self::Zeros)];
        kinds.into_iter().find(|(word, _)| is_name && *word == kind).map(|(_, how)| (how, name))
    }

    pub fn value(self, parameter: &Parameter, members: &[Member]) -> Result<Value> {
        match self {
            Self::Lengths => lengths(parameter, members),
            Self::Zeros => zeros_like(parameter, members),
        }
    }
}

fn lengths(parameter: &Parameter, members: &[Member]) -> Result<Value> {
    let scalar = match parameter.kind.buffer_element() {
        Some(Data::Number { scalar, lanes: 1 }) if !scalar.is_float() => scalar,
        _ => return Err(wrong_usage(format!("argument `{parameter}` is no buffer of integers"))),
    };
    let mut bytes = Vec::new();
    for Member { name, length, .. } in members {
        bytes.extend(number::parse(scalar, &length.to_string()).with_context(|| {
            format!("`{name}` has {length} elements, which is too many for argument `{parameter}`")
        })?);
    }
    let layout = Layout { scalar, shape: vec![members.len()], padded: false, size: bytes.len() };
    Ok(Value::Buffer(layout, Some(bytes)))
}

fn zeros_like(parameter: &Parameter, members: &[Member]) -> Result<Value> {
    let refusal =
        || wrong_usage(format!("argument `{parameter}` is no buffer set of a known type"));
    let element = parameter.member.ok_or_else(refusal)?;
    let members = members.iter().map(|model| {
        let mut layout = zeros(element, model.length).ok_or_else(refusal)?;
        if layout.shape.iter().product::<usize>() == model.layout.shape.iter().product::<usize>() {
            layout.shape.clone_from(&model.layout.shape);
        }
        let (name, contents) = (model.name.clone(), vec![0; layout.size]);
        Ok(Member { name, layout, length: model.length, contents })
    });
    members.collect::<Result<_>>().map(Value::Set)
}
