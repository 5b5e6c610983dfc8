//! A program, linked with the runtime library.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{Function, ImageType, Location, Shape, Space, Ty};
use crate::lower::Error;

pub type FunctionId = usize;

/// A variable at program scope, or in local memory.
#[derive(Clone, Debug)]
pub struct Global {
    pub space: Space,
    pub shape: Arc<Shape>,
    pub read_only: bool,
    /// The start of its first value. The rest is zeros.
    pub bytes: Vec<u8>,
    /// Places in `bytes` that hold an offset into another global, and that global.
    pub pointers: Vec<(u32, u32)>,
}

impl Global {
    pub fn zeroed(space: Space, shape: Arc<Shape>, read_only: bool) -> Self {
        Self { space, shape, read_only, bytes: Vec::new(), pointers: Vec::new() }
    }
}

/// A kernel's parameter.
#[derive(Clone, Debug)]
pub enum Parameter {
    Value(Ty),
    /// A struct by value; the kernel gets a private pointer.
    Struct(Arc<Shape>),
    Image(ImageType),
    Sampler,
    Queue,
}

#[derive(Clone, Debug)]
pub struct Callable {
    pub name: Arc<str>,
    /// `None` for an import. What is wrong with a function only matters if it is reached.
    pub body: Option<Result<Arc<Function>, Error>>,
    /// `body` after the clean-up that every inlined copy would need.
    pub simplified: OnceLock<Arc<Function>>,
    pub in_runtime: bool,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub function: FunctionId,
    pub parameters: Vec<Parameter>,
    pub contraction_off: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: Vec<Callable>,
    pub globals: Vec<Global>,
    pub kernels: FxHashMap<String, Kernel>,
    /// The runtime library's exports and imports. Users' names never get here.
    pub runtime: FxHashMap<Arc<str>, FunctionId>,
    pub files: Vec<String>,
    /// Every constant sampler's handle.
    pub samplers: Vec<u64>,
}

impl Module {
    pub fn add_function(&mut self, name: &str, in_runtime: bool) -> FunctionId {
        let (name, simplified) = (Arc::<str>::from(name), OnceLock::new());
        if in_runtime {
            self.runtime.insert(name.clone(), self.functions.len());
        }
        self.functions.push(Callable { name, body: None, simplified, in_runtime });
        self.functions.len() - 1
    }

    /// The runtime library's function `clspawn_{name}`.
    pub fn library(&self, name: &str) -> FunctionId {
        self.runtime[format!("clspawn_{name}").as_str()]
    }

    /// The inverse of [`Self::library`].
    pub fn library_name(&self, function: FunctionId) -> Option<&str> {
        let function = &self.functions[function];
        function.name.strip_prefix("clspawn_").filter(|_| function.in_runtime)
    }

    pub fn unsupported(&self, at: Location, what: impl Into<String>) -> Error {
        let place = self.files.get(at.file as usize).filter(|_| at.line != 0);
        Error::Unsupported { place: place.map(|file| (file.clone(), at.line)), what: what.into() }
    }
}
