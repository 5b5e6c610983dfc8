//! The ROLE of `--role NAME=ROLE`: what a buffer is to several devices.

use std::str::FromStr;

use anyhow::Result;
use clspawn::signature::{Parameter, ParameterKind};
use clspawn::{DefaultQueue, GroupArgument, Local, Merge};

use crate::output::wrong_usage;
use crate::value::Value;

const ROLES: &str = "shared, sliced, sliced:COUNT, sum, min or max";

#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    Shared,
    Sliced(Option<usize>),
    Merged(Merge),
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let count = text.strip_prefix("sliced:").and_then(|count| count.parse().ok());
        Ok(match text {
            "shared" => Self::Shared,
            "sliced" => Self::Sliced(None),
            "sum" => Self::Merged(Merge::Sum),
            "min" => Self::Merged(Merge::Min),
            "max" => Self::Merged(Merge::Max),
            _ if count > Some(0) => Self::Sliced(count),
            _ => return Err(format!("`{text}` is not {ROLES}")),
        })
    }
}

/// Splits `NAME=ROLE`.
pub(crate) fn assignment(text: &str) -> Result<(String, Role), String> {
    let (name, role) = text.split_once('=').ok_or("expected NAME=ROLE")?;
    Ok((name.to_owned(), role.parse()?))
}

/// The argument for a group, whose results go into `value`.
pub(crate) fn argument<'a>(
    parameter: &Parameter,
    value: &'a mut Value,
    role: Option<Role>,
) -> Result<GroupArgument<'a>> {
    let bytes = match value {
        Value::Bytes(bytes) => return Ok(clspawn::Argument::bytes(bytes).into()),
        Value::Local(bytes) => return Ok(Local(*bytes).into()),
        Value::Queue => return Ok(DefaultQueue.into()),
        Value::Set(_) => {
            let problem = "is a buffer set, which several devices cannot share";
            return Err(wrong_usage(format!("argument `{parameter}` {problem}")));
        }
        Value::Buffer(layout, contents) => match contents {
            Some(contents) => contents,
            None => contents.insert(bytemuck::try_zeroed_vec(layout.size).map_err(|()| {
                anyhow::anyhow!("there is no memory for the {} bytes of `{parameter}`", layout.size)
            })?),
        },
    };
    let is_writable = matches!(parameter.kind, ParameterKind::Global { read_only: false, .. });
    let argument = match role.or((!is_writable).then_some(Role::Shared)) {
        Some(Role::Shared) => GroupArgument::shared(bytes),
        Some(Role::Sliced(None)) => GroupArgument::sliced(bytes),
        Some(Role::Sliced(Some(count))) => GroupArgument::sliced_by(bytes, count),
        Some(Role::Merged(merge)) => GroupArgument::merged(bytes, merge),
        None => {
            return Err(wrong_usage(format!(
                "on several devices argument `{parameter}` needs a role: add --role {}=ROLE with {ROLES}",
                parameter.name
            )));
        }
    };
    Ok(argument.untyped())
}
