//! A launch as the command line describes it: `run` and `compare` share this.

use anyhow::Result;
use clspawn::signature::Signature;
use clspawn::{Argument, Buffer, Bundle, DefaultQueue, Device, Launch, Local, Program, Range};

use crate::array::Array;
use crate::output::wrong_usage;
use crate::source::choose_kernel;
use crate::value::{Layout, Value};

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
    /// An argument: a number, zeros:COUNT, @FILE.npy or local:BYTES
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = assignment)]
    pub arguments: Vec<(String, String)>,
}

/// A launch whose arguments have been read and checked. It needs no device yet.
pub(crate) struct Plan<'a> {
    pub kernel: &'a Signature,
    pub global: Range,
    options: &'a LaunchOptions,
    values: Vec<Value>,
}

/// A plan with fresh buffers on a device.
pub(crate) struct Bound<'a> {
    plan: &'a Plan<'a>,
    /// One for each parameter; none for those that are no buffers.
    buffers: Vec<Option<Buffer<u8>>>,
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
        let values = kernel.parameters.iter().zip(texts).map(|(p, text)| Value::read(p, text));
        Ok(Plan { kernel, global, options: self, values: values.collect::<Result<_>>()? })
    }
}

impl Plan<'_> {
    /// The position of the buffer argument called `name`.
    pub fn buffer(&self, name: &str) -> Result<usize> {
        let position = position(self.kernel, name)?;
        self.layout(position).map(|_| position)
    }

    pub fn bind(&self, device: &Device) -> Result<Bound<'_>> {
        let buffers = self.values.iter().map(|value| match value {
            Value::Buffer(_, Some(contents)) => device.buffer(contents).map(Some),
            Value::Buffer(layout, None) => device.zeros(layout.size).map(Some),
            _ => Ok(None),
        });
        Ok(Bound { plan: self, buffers: buffers.collect::<clspawn::Result<_>>()? })
    }

    fn layout(&self, position: usize) -> Result<&Layout> {
        match &self.values[position] {
            Value::Buffer(layout, _) => Ok(layout),
            _ => Err(wrong_usage(format!(
                "argument `{}` is not a buffer",
                self.kernel.parameters[position]
            ))),
        }
    }
}

impl Bound<'_> {
    /// The launch with its arguments, group size and offset. Run it over the plan's `global`.
    pub fn launch<'a>(&'a self, program: &'a Program) -> Launch<'a> {
        let Plan { kernel, options, values, .. } = self.plan;
        let arguments = values.iter().zip(&self.buffers).map(|pair| match pair {
            (_, Some(buffer)) => Argument::untyped(buffer),
            (Value::Bytes(bytes), _) => Argument::bytes(bytes),
            (Value::Local(bytes), _) => Local(*bytes).into(),
            _ => DefaultQueue.into(),
        });
        let launch = arguments.fold(Launch::new(program, &kernel.name), Launch::arg);
        let launch = options.local.into_iter().fold(launch, Launch::local_size);
        options.offset.into_iter().fold(launch, Launch::offset)
    }

    /// The contents of the buffer argument at `position`.
    pub fn read(&self, position: usize) -> Result<Array> {
        let layout = self.plan.layout(position)?;
        let bytes = self.buffers[position].as_ref().map(Buffer::read).transpose()?;
        Ok(layout.array(bytes.unwrap_or_default()))
    }
}

fn position(kernel: &Signature, name: &str) -> Result<usize> {
    let position = kernel.parameters.iter().position(|parameter| parameter.name == name);
    position.ok_or_else(|| wrong_usage(format!("kernel `{kernel}` has no argument `{name}`")))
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
