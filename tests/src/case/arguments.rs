//! The values of a root kernel's arguments.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use clspawn_spirv::signature::Scalar;
use serde::{Deserialize, Serialize};

use super::Numbers;

#[derive(Clone, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub value: Value,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Value {
    Number(Numbers),
    Buffer(Numbers),
    LocalBytes(usize),
    /// Four floats to a pixel.
    Image {
        width: usize,
        height: usize,
        pixels: Numbers,
    },
    /// Nearest, clamped to the edge, with coordinates in pixels.
    Sampler,
    Queue,
}

impl Value {
    /// What the device's memory holds, if the kernel can change it.
    pub fn contents(&self) -> Option<&Numbers> {
        match self {
            Self::Buffer(numbers) | Self::Image { pixels: numbers, .. } => Some(numbers),
            _ => None,
        }
    }
}

impl FromStr for Argument {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, value) = text.split_once(" = ").context("expected NAME = VALUE")?;
        let (kind, rest) = value.split_once(' ').unwrap_or((value, ""));
        let value = match (kind, kind.split_once('[')) {
            ("local", _) => Value::LocalBytes(rest.parse()?),
            ("sampler", _) => Value::Sampler,
            ("queue", _) => Value::Queue,
            ("image", _) => image(rest)?,
            (_, None) => Value::Number(Numbers::parse(scalar(kind)?, rest)?),
            (_, Some((element, "]"))) => Value::Buffer(Numbers::parse(scalar(element)?, rest)?),
            (_, Some((element, count))) => {
                let zeros = format!("0x{}", count.trim_end_matches(']'));
                Value::Buffer(Numbers::parse(scalar(element)?, &zeros)?)
            }
        };
        Ok(Self { name: name.into(), value })
    }
}

fn scalar(name: &str) -> Result<Scalar> {
    let found = Scalar::ALL.into_iter().find(|scalar| scalar.name() == name);
    found.with_context(|| format!("`{name}` is not a number type"))
}

fn image(text: &str) -> Result<Value> {
    let usage = "expected image WIDTH HEIGHT: VALUES";
    let (size, values) = text.split_once(": ").context(usage)?;
    let (width, height) = size.split_once(' ').context(usage)?;
    let (width, height) = (width.parse()?, height.parse()?);
    let pixels = Numbers::parse(Scalar::F32, values)?;
    ensure!(pixels.elements().len() == 4 * width * height, "a pixel has four values");
    Ok(Value::Image { width, height, pixels })
}
