//! Cargo commands on this workspace, run with the toolchain.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clspawn_setup::Toolchain;
use xshell::{Cmd, Shell, cmd};

pub struct Workspace {
    pub sh: Shell,
    pub toolchain: Toolchain,
}

impl Workspace {
    pub fn open(toolchain: Toolchain) -> Result<Self> {
        // `cargo xtask` sets this, so it stays right in a checkout that was moved after building.
        let manifest = env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?;
        let sh = Shell::new()?;
        sh.change_dir(Path::new(&manifest).parent().context("xtask has no parent folder")?);
        for (name, value) in toolchain.environment()? {
            sh.set_var(name, value);
        }
        Ok(Self { sh, toolchain })
    }

    /// Compiles and validates the project's own kernels; see `kernels-spirv/examples/prebuilt.rs`.
    pub fn prebuilt(&self, mode: &str) -> Cmd<'_> {
        cmd!(self.sh, "cargo run --quiet --package clspawn-spirv --example prebuilt -- {mode}")
            .quiet()
    }

    /// Compiles the kernels, then the release programs of `packages`.
    pub fn build(&self, packages: &[&str]) -> Result<()> {
        // Another clang gives other bytes, which should not replace the tested ones unasked.
        self.prebuilt(if self.toolchain.is_pinned() { "write" } else { "validate" }).run()?;
        let packages = packages.iter().flat_map(|package| ["--package", package]);
        Ok(cmd!(self.sh, "cargo build --release {packages...}").quiet().run()?)
    }

    /// Cargo's target folder.
    pub fn target(&self) -> PathBuf {
        self.sh.current_dir().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
    }

    /// Where `build` leaves the program `name`.
    pub fn program(&self, name: &str) -> PathBuf {
        self.target().join("release").join(name)
    }
}
