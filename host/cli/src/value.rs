//! The VALUE of `--arg NAME=VALUE`, read by its parameter's type.

mod file;
mod set;

use std::path::Path;

use anyhow::{Result, ensure};
use clspawn::signature::{Data, Parameter, ParameterKind, Scalar};

use self::file::read_file;
pub(crate) use self::set::{Derived, Member};
use crate::array::{Array, resize_rows};
use crate::number;
use crate::output::wrong_usage;

/// One argument, before it is on a device.
#[derive(Clone, Debug)]
pub(crate) enum Value {
    /// A number, vector or struct.
    Bytes(Vec<u8>),
    /// A buffer's layout and contents; no contents means zeros.
    Buffer(Layout, Option<Vec<u8>>),
    Set(Vec<Member>),
    Local(usize),
    Queue,
}

/// How a buffer's bytes look as an array.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    scalar: Scalar,
    shape: Vec<usize>,
    /// Whether each row of three numbers takes the room of four on the device.
    padded: bool,
    /// The size on the device in bytes.
    pub size: usize,
}

impl Layout {
    pub fn array(&self, device_bytes: Vec<u8>) -> Array {
        let each = self.scalar.size();
        let bytes =
            if self.padded { resize_rows(&device_bytes, 4 * each, 3 * each) } else { device_bytes };
        Array { scalar: self.scalar, shape: self.shape.clone(), bytes }
    }
}

impl Value {
    /// Reads the argument for `parameter`; `text` is none if the command line has none.
    pub fn read(parameter: &Parameter, text: Option<&str>) -> Result<Self> {
        let wrong = |expected: &str| {
            wrong_usage(match text {
                Some(text) => format!("argument `{parameter}` takes {expected}, not `{text}`"),
                None => format!(
                    "argument `{parameter}` is missing: add --arg {}=VALUE with {expected}",
                    parameter.name
                ),
            })
        };
        let text = text.unwrap_or_default();
        let file = text.strip_prefix('@').map(Path::new);
        let count =
            |prefix| text.strip_prefix(prefix).and_then(|count| count.parse::<usize>().ok());
        match parameter.kind {
            ParameterKind::Value(data) if let Some(file) = file => {
                let (_, bytes) = read_file(file, parameter, data)?;
                let (given, wanted) = (bytes.len(), data.size().unwrap_or(0));
                ensure!(
                    given == wanted,
                    "{} holds {given} bytes, and `{parameter}` has {wanted}",
                    file.display()
                );
                Ok(Self::Bytes(bytes))
            }
            ParameterKind::Value(Data::Number { scalar, lanes }) => {
                vector(text, scalar, lanes.into(), parameter.sign_known)
                    .map(Self::Bytes)
                    .ok_or_else(|| match lanes {
                        1 => wrong(&format!("a number of type {scalar}")),
                        _ => wrong(&format!(
                            "one number of type {scalar}, or {lanes} with commas between"
                        )),
                    })
            }
            ParameterKind::Value(_) => Err(wrong("@FILE.npy")),
            // `zeros:COUNT` is a table of pointers for the kernel to fill.
            _ if let (Some(element), None) = (parameter.member, count("zeros:")) => match file {
                Some(file) => set::read(file, parameter, element),
                None => Err(wrong("@FILE.npz, or zeros:NAME for the lengths of another set")),
            },
            ParameterKind::Global { element, .. } | ParameterKind::Constant(element) => {
                match file {
                    Some(file) => read_file(file, parameter, element)
                        .map(|(layout, bytes)| Self::Buffer(layout, Some(bytes))),
                    None if element == Data::Unknown => {
                        Err(wrong("@FILE.npy, as its element type is unknown"))
                    }
                    None => count("zeros:")
                        .and_then(|count| zeros(element, count))
                        .map(|layout| Self::Buffer(layout, None))
                        .ok_or_else(|| wrong("zeros:COUNT or @FILE.npy")),
                }
            }
            ParameterKind::Local(_) => count("local:")
                .filter(|&bytes| bytes > 0)
                .map(Self::Local)
                .ok_or_else(|| wrong("local:BYTES")),
            ParameterKind::Queue if matches!(text, "" | "default") => Ok(Self::Queue),
            ParameterKind::Queue => Err(wrong("`default`")),
            ParameterKind::Image(_) | ParameterKind::Sampler => Err(wrong_usage(format!(
                "argument `{parameter}` cannot be given on the command line: use the library"
            ))),
        }
    }
}

fn vector(text: &str, scalar: Scalar, lanes: usize, sign_known: bool) -> Option<Vec<u8>> {
    let unsigned =
        Scalar::integer(scalar.size(), false).filter(|_| !sign_known && !scalar.is_float());
    let parse = |text| number::parse(scalar, text).or_else(|| number::parse(unsigned?, text));
    let mut bytes = match text.split(',').map(parse).collect::<Option<Vec<_>>>()?.as_slice() {
        [same] => same.repeat(lanes),
        each => (each.len() == lanes).then(|| each.concat())?,
    };
    bytes.resize(lanes.next_power_of_two() * scalar.size(), 0);
    Some(bytes)
}

fn zeros(element: Data, count: usize) -> Option<Layout> {
    let (scalar, row) = match element {
        Data::Number { scalar, lanes } => (scalar, lanes.into()),
        Data::Pointer => (Scalar::U64, 1),
        Data::Struct { .. } | Data::Unknown => (Scalar::U8, element.size()?),
    };
    let shape = if row == 1 { vec![count] } else { vec![count, row] };
    let padded = matches!(element, Data::Number { lanes: 3, .. });
    Some(Layout { scalar, shape, padded, size: count.checked_mul(element.size()?)? })
}
