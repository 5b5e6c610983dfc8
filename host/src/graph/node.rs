//! One recorded launch, and the memory that it touches.

use std::sync::Arc;

use clspawn_spirv::signature::ParameterKind;

use super::hazards::{Access, Resource};
use crate::cl::{Context, KernelArgument};
use crate::{Argument, Error, Prepared, Result, fallback, suggestion};

pub(super) struct Node {
    pub launch: Prepared,
    /// None if it may touch anything.
    pub accesses: Option<Vec<Access>>,
}

impl Node {
    pub fn new(launch: Prepared) -> Result<Self> {
        let effects = fallback::effects(&launch.program, &launch.kernel)?;
        let mut accesses = (!effects.unbounded).then(Vec::new);
        for position in effects.reads.union(&effects.writes) {
            match (launch.arguments[*position].for_driver(), &mut accesses) {
                (Some(KernelArgument::Buffer(memory)), Some(accesses)) => {
                    let (buffer, bytes) = memory.extent()?;
                    let writes = effects.writes.contains(position);
                    accesses.push(Access { resource: Resource::Buffer(buffer), bytes, writes });
                }
                _ => accesses = None,
            }
        }
        Ok(Self { launch, accesses })
    }

    /// Keeps it in order with every other node that claims `resource`.
    pub fn claim(&mut self, resource: Resource) {
        let access = Access { resource, bytes: 0..1, writes: true };
        self.accesses.iter_mut().for_each(|accesses| accesses.push(access.clone()));
    }

    pub fn set(&mut self, name: &str, mut value: Argument, context: &Arc<Context>) -> Result<()> {
        let Prepared { program, kernel, arguments, .. } = &mut self.launch;
        let signature = program.signature(kernel)?;
        let parameters = &signature.parameters;
        let Some(position) = parameters.iter().position(|parameter| parameter.name == name) else {
            let names = Vec::from_iter(parameters.iter().map(|parameter| parameter.name.as_str()));
            let (hint, all) = (suggestion(name, &names), names.join(", "));
            let problem = format!("`{kernel}` has no parameter `{name}`; {hint}it has {all}");
            return Err(Error::Graph(problem));
        };
        let parameter = &parameters[position];
        let fitted = match parameter.kind {
            ParameterKind::Value(_) => value.fit(parameter, context),
            _ => Err("is not a value, so it cannot change once it is recorded".to_owned()),
        };
        fitted.map_err(|problem| Error::argument(signature, position, problem))?;
        arguments[position] = value.to_static();
        Ok(())
    }
}
