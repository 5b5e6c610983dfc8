//! Everything that a program needs at run time, in one file.
//!
//! The format, little-endian: 8 magic bytes, the version, a CRC-32 of the rest, the length of the
//! manifest, the manifest in JSON, and the SPIR-V.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::frontend::{Compiled, Compiler, Standard};
use crate::index::Index;
use crate::limits::{self, BINARY_BYTES};
use crate::parse::parse;
use crate::signature::{Signature, read_signatures};
use crate::validate::check_memory_model;
use crate::{Error, call_tree, files, words};

/// No text file starts like this.
const MAGIC: &[u8; 8] = b"\x89clspawn";

/// A compiled program: its SPIR-V, its preprocessed source and its kernels' signatures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bundle {
    manifest: Manifest,
    spirv: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Manifest {
    standard: Standard,
    source: Option<String>,
    kernels: Vec<Signature>,
}

impl Bundle {
    /// The format version that this release writes, and the latest that it reads.
    pub const VERSION: u32 = 1;

    /// Bundles a compiled source file.
    pub fn from_compiled(compiled: Compiled) -> Result<Self, Error> {
        let Compiled { spirv, standard, preprocessed, .. } = compiled;
        let kernels = checked_kernels(&spirv)?;
        let source = Some(preprocessed).filter(|source| !source.is_empty());
        Ok(Self { manifest: Manifest { standard, source, kernels }, spirv })
    }

    /// Validates and bundles SPIR-V from any producer. It needs spirv-val.
    pub fn from_spirv(spirv: &[u32]) -> Result<Self, Error> {
        Self::from_compiled(Compiled::from_spirv(spirv)?)
    }

    /// Opens a bundle, SPIR-V or OpenCL C, told apart by their contents, and returns it with
    /// any warnings. `compiler` is used only for OpenCL C, through the [cache](crate::cache).
    pub fn open(path: impl AsRef<Path>, compiler: &Compiler) -> Result<(Self, String), Error> {
        let bytes = files::read_at_most(path.as_ref(), BINARY_BYTES)?;
        let unused = match compiler.has_defines() {
            true => "warning: the file is compiled already, so the macros have no effect",
            false => "",
        };
        if bytes.first() == MAGIC.first() {
            Ok((Self::from_bytes(&bytes)?, unused.to_owned()))
        } else if words::is_spirv(&bytes) {
            Ok((Self::from_spirv(&words::from_bytes(&bytes)?)?, unused.to_owned()))
        } else {
            compiler.bundle_contents(path.as_ref(), &bytes)
        }
    }

    /// Whether `bytes` start like a bundle.
    pub fn is_bundle(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. It needs no outside tool.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        limits::check_size("the bundle", bytes.len(), BINARY_BYTES)?;
        let rest =
            bytes.strip_prefix(MAGIC).ok_or_else(|| corrupt("it does not start like one"))?;
        let (version, rest) = take_word(rest)?;
        if version > Self::VERSION {
            return Err(Error::BundleVersion { found: version, supported: Self::VERSION });
        }
        let (checksum, contents) = take_word(rest)?;
        if version == 0 || checksum != crc32fast::hash(contents) {
            return Err(corrupt("its checksum is wrong, so it is damaged or cut short"));
        }
        let (length, rest) = take_word(contents)?;
        let (manifest, spirv) = rest.split_at_checked(length as usize).ok_or_else(cut_short)?;
        let mut manifest: Manifest = serde_json::from_slice(manifest).map_err(corrupt)?;
        let spirv = words::from_bytes(spirv)?;
        // A driver may crash on a wrong argument, so the SPIR-V has the last word on signatures.
        // In their details, this release may read them differently from the one that wrote them.
        let listed = std::mem::replace(&mut manifest.kernels, checked_kernels(&spirv)?);
        let outline = |kernel: &Signature| (kernel.name.clone(), kernel.parameters.len());
        if !listed.iter().map(outline).eq(manifest.kernels.iter().map(outline)) {
            return Err(corrupt("its list of kernels does not match its SPIR-V"));
        }
        Ok(Self { manifest, spirv })
    }

    /// The bundle as a file's contents.
    pub fn to_bytes(&self) -> Vec<u8> {
        let manifest = serde_json::json!(self.manifest).to_string().into_bytes();
        let length = (manifest.len() as u32).to_le_bytes();
        let contents = [&length[..], &manifest, &words::to_bytes(&self.spirv)].concat();
        let header = words::to_bytes(&[Self::VERSION, crc32fast::hash(&contents)]);
        [&MAGIC[..], &header, &contents].concat()
    }

    /// The program, with its device-side launches as the source has them.
    pub fn spirv(&self) -> &[u32] {
        &self.spirv
    }

    /// The preprocessed source; none if the bundle was made from SPIR-V.
    pub fn source(&self) -> Option<&str> {
        self.manifest.source.as_deref()
    }

    /// The source's language version.
    pub fn standard(&self) -> Standard {
        self.manifest.standard
    }

    /// The kernels that the host can launch.
    pub fn kernels(&self) -> &[Signature] {
        &self.manifest.kernels
    }

    /// The kernel called `name`.
    pub fn kernel(&self, name: &str) -> Option<&Signature> {
        self.kernels().iter().find(|kernel| kernel.name == name)
    }
}

/// The signatures of a module that is fit for every path, as far as that shows without tools.
fn checked_kernels(spirv: &[u32]) -> Result<Vec<Signature>, Error> {
    let module = parse(spirv)?;
    check_memory_model(&module)?;
    let index = Index::new(&module);
    call_tree::check(&index)?;
    read_signatures(&index)
}

fn take_word(bytes: &[u8]) -> Result<(u32, &[u8]), Error> {
    let (word, rest) = bytes.split_first_chunk().ok_or_else(cut_short)?;
    Ok((u32::from_le_bytes(*word), rest))
}

fn cut_short() -> Error {
    corrupt("it is cut short")
}

fn corrupt(reason: impl ToString) -> Error {
    Error::CorruptBundle(reason.to_string())
}
