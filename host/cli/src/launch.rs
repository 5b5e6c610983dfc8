//! A launch as the command line describes it: `run` and `compare` share this.

use anyhow::Result;
use clspawn::signature::Signature;
use clspawn::{
    Argument, Buffer, BufferSet, Bundle, DefaultQueue, Device, Launch, Local, Program, Range,
};

use crate::array::{Array, Contents};
use crate::output::wrong_usage;
use crate::source::choose_kernel;
use crate::value::{Derived, Value};

#[derive(clap::Args, Clone, Debug)]
pub(crate) struct LaunchOptions {
    /// The kernel to launch; needed if the program has several
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// The number of work-items
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = range)]
    pub global: Option<Range>,
    /// The size of a work-group
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = range)]
    pub local: Option<Range>,
    /// The global id of the first work-item
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = range)]
    pub offset: Option<Range>,
    /// An argument: a number, zeros:COUNT, @FILE.npy or local:BYTES; for sets, @FILE.npz, lengths:SET or zeros:SET
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = assignment)]
    pub arguments: Vec<(String, String)>,
}

/// A launch whose arguments have been read and checked. It needs no device yet.
pub(crate) struct Plan<'a> {
    pub kernel: &'a Signature,
    pub global: Range,
    /// One for each parameter.
    pub values: Vec<Value>,
    options: &'a LaunchOptions,
}

/// A plan with fresh buffers on a device.
pub(crate) struct Bound<'a> {
    plan: &'a Plan<'a>,
    /// One for each parameter.
    memory: Vec<Memory>,
}

enum Memory {
    None,
    Buffer(Buffer<u8>),
    Set(Box<BufferSet<u8>>),
}

impl LaunchOptions {
    pub fn plan<'a>(&'a self, bundle: &'a Bundle) -> Result<Plan<'a>> {
        let global = self.global.ok_or_else(|| wrong_usage("--global X[,Y[,Z]] is missing"))?;
        let kernel = choose_kernel(bundle, self.kernel.as_deref())?;
        let mut texts = vec![None; kernel.parameters.len()];
        for (name, text) in &self.arguments {
            if texts[position(kernel, name)?].replace(text.as_str()).is_some() {
                return Err(wrong_usage(format!("argument `{name}` is given twice")));
            }
        }
        Ok(Plan { kernel, global, options: self, values: read_values(kernel, &texts)? })
    }

    /// Sets the group size and the offset.
    pub fn apply<'a>(&self, launch: Launch<'a>) -> Launch<'a> {
        let launch = self.local.into_iter().fold(launch, Launch::local_size);
        self.offset.into_iter().fold(launch, Launch::offset)
    }
}

/// Values that are derived from a set come last, since the set may be a later parameter.
fn read_values(kernel: &Signature, texts: &[Option<&str>]) -> Result<Vec<Value>> {
    let derived: Vec<_> = texts.iter().map(|text| text.and_then(Derived::parse)).collect();
    let plain =
        kernel.parameters.iter().enumerate().map(|(index, parameter)| match derived[index] {
            Some(_) => Ok(Value::Queue),
            None => Value::read(parameter, texts[index]),
        });
    let mut values = plain.collect::<Result<Vec<_>>>()?;
    for (index, parameter) in kernel.parameters.iter().enumerate() {
        let Some((how, name)) = derived[index] else { continue };
        let Value::Set(members) = &values[position(kernel, name)?] else {
            return Err(wrong_usage(format!("argument `{name}` is not a set from a .npz file")));
        };
        values[index] = how.value(parameter, members)?;
    }
    Ok(values)
}

impl Plan<'_> {
    /// The position of the buffer or the set called `name`.
    pub fn buffer(&self, name: &str) -> Result<usize> {
        let position = position(self.kernel, name)?;
        match self.values[position] {
            Value::Buffer(..) | Value::Set(_) => Ok(position),
            _ => Err(self.not_a_buffer(position)),
        }
    }

    pub fn bind(&self, device: &Device) -> Result<Bound<'_>> {
        let memory = self.values.iter().map(|value| match value {
            Value::Buffer(_, Some(contents)) => device.buffer(contents).map(Memory::Buffer),
            Value::Buffer(layout, None) => device.zeros(layout.size).map(Memory::Buffer),
            Value::Set(members) => {
                let contents: Vec<_> = members.iter().map(|member| &member.contents).collect();
                device.buffer_set(&contents).map(|set| Memory::Set(set.into()))
            }
            _ => Ok(Memory::None),
        });
        Ok(Bound { plan: self, memory: memory.collect::<clspawn::Result<_>>()? })
    }

    /// What the buffer at `position` holds on the host, where a group leaves its results.
    pub fn contents(&self, position: usize) -> Result<Contents> {
        match &self.values[position] {
            Value::Buffer(layout, Some(bytes)) => Ok(Contents::Buffer(layout.array(bytes.clone()))),
            _ => Err(self.not_a_buffer(position)),
        }
    }

    fn not_a_buffer(&self, position: usize) -> anyhow::Error {
        wrong_usage(format!("argument `{}` is not a buffer", self.kernel.parameters[position]))
    }
}

impl Bound<'_> {
    /// The launch with its arguments, group size and offset. Run it over the plan's `global`.
    pub fn launch<'a>(&'a self, program: &'a Program) -> Launch<'a> {
        let Plan { kernel, options, values, .. } = self.plan;
        let arguments = values.iter().zip(&self.memory).map(|pair| match pair {
            (_, Memory::Buffer(buffer)) => Argument::untyped(buffer),
            (_, Memory::Set(set)) => Argument::untyped_set(set),
            (Value::Bytes(bytes), _) => Argument::bytes(bytes),
            (Value::Local(bytes), _) => Local(*bytes).into(),
            _ => DefaultQueue.into(),
        });
        options.apply(arguments.fold(Launch::new(program, &kernel.name), Launch::arg))
    }

    /// What the buffer or the set at `position` holds.
    pub fn contents(&self, position: usize) -> Result<Contents> {
        Ok(match (&self.plan.values[position], &self.memory[position]) {
            (Value::Buffer(layout, _), Memory::Buffer(buffer)) => {
                Contents::Buffer(layout.array(buffer.read()?))
            }
            (Value::Set(members), Memory::Set(set)) => {
                let each = members.iter().zip(set.read_all()?);
                Contents::Set(
                    each.map(|(m, bytes)| (m.name.clone(), m.layout.array(bytes))).collect(),
                )
            }
            _ => return Err(self.plan.not_a_buffer(position)),
        })
    }

    /// The same as one array.
    pub fn read(&self, position: usize) -> Result<Array> {
        self.contents(position).map(Contents::into_array)
    }
}

fn position(kernel: &Signature, name: &str) -> Result<usize> {
    let names: Vec<_> = kernel.parameters.iter().map(|parameter| &parameter.name).collect();
    names.iter().position(|other| *other == name).ok_or_else(|| {
        let suggestion = clspawn::suggestion(name, &names);
        wrong_usage(format!("there is no argument `{name}`; {suggestion}the kernel is `{kernel}`"))
    })
}

fn range(text: &str) -> Result<Range, String> {
    let sizes = text.split(',').map(|size| size.trim().parse()).collect::<Result<Vec<_>, _>>();
    let sizes = sizes.map_err(|_| "expected whole numbers with commas between")?;
    Range::new(&sizes).map_err(|error| error.to_string())
}

/// Splits `NAME=VALUE`.
pub(crate) fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, value)| !name.is_empty() && !value.is_empty());
    parts.map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("expected NAME=VALUE")
}

/// Reads a positive number of seconds.
pub(crate) fn seconds(text: &str) -> Result<std::time::Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|s| std::time::Duration::try_from_secs_f64(s).ok());
    seconds.filter(|seconds| !seconds.is_zero()).ok_or("expected a positive number of seconds")
}
