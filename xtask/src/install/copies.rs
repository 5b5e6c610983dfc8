//! The working tree as a Git repository and as unpacked packages.

use std::path::PathBuf;

use anyhow::Result;
use xshell::cmd;

use super::{as_user, user_shell};
use crate::workspace::Workspace;

/// The packages that would be published.
pub const PACKAGES: [&str; 6] = [
    "clspawn",
    "clspawn-cl-sources",
    "clspawn-cli",
    "clspawn-layer",
    "clspawn-setup",
    "clspawn-spirv",
];

pub struct Copies {
    repository: PathBuf,
    /// Holds a folder for each package, under its name.
    pub packages: PathBuf,
    /// The target folder that all builds share.
    pub build: PathBuf,
    folder: PathBuf,
}

impl Copies {
    /// Makes both anew if the tree has changed, committed or not.
    pub fn refresh(workspace: &Workspace) -> Result<Self> {
        let sh = &workspace.sh;
        let folder = sh.create_dir(workspace.target().join("install-check"))?;
        let [repository, packages, build, stamp] =
            ["clspawn.git", "packages", "build", "tree.txt"].map(|name| folder.join(name));
        let this = Self { repository, packages, build, folder };
        let repository = &this.repository;
        cmd!(sh, "git init --quiet --bare {repository}").quiet().run()?;
        let git = || {
            let identity = ["-c", "user.name=xtask", "-c", "user.email=xtask@localhost"];
            cmd!(sh, "git {identity...} --git-dir {repository} --work-tree .").quiet()
        };
        git().args(["add", "--all"]).run()?;
        let tree = git().arg("write-tree").read()?;
        if sh.read_file(&stamp).is_ok_and(|before| before == tree) {
            return Ok(this);
        }
        let commit =
            git().args(["commit-tree", "--no-gpg-sign", "-m", "Snapshot", &tree]).read()?;
        git().args(["update-ref", "HEAD", &commit]).run()?;
        this.forget_builds(workspace)?;
        this.package(workspace)?;
        sh.write_file(stamp, tree)?;
        Ok(this)
    }

    /// Each commit's builds would pile up, and unpacked files are all too old for Cargo to notice.
    fn forget_builds(&self, Workspace { sh, .. }: &Workspace) -> Result<()> {
        for kind in ["deps", "build", ".fingerprint"] {
            let entries = sh.read_dir(self.build.join("debug").join(kind)).unwrap_or_default();
            let is_ours = |path: &&PathBuf| {
                path.file_name().is_some_and(|name| name.to_string_lossy().contains("clspawn"))
            };
            entries.iter().filter(is_ours).try_for_each(|entry| sh.remove_path(entry))?;
        }
        Ok(())
    }

    fn package(&self, Workspace { sh, .. }: &Workspace) -> Result<()> {
        let (build, chosen) = (&self.build, PACKAGES.map(|name| format!("--package={name}")));
        cmd!(
            sh,
            "cargo package --quiet --no-verify --allow-dirty --target-dir {build} {chosen...}"
        )
        .quiet()
        .run()?;
        sh.remove_path(&self.packages)?;
        for name in PACKAGES {
            let archive = build.join(format!("package/{name}-{}.crate", env!("CARGO_PKG_VERSION")));
            let folder = sh.create_dir(self.packages.join(name))?;
            cmd!(sh, "tar -xzf {archive} --strip-components 1 -C {folder}").quiet().run()?;
        }
        Ok(())
    }

    /// Returns the installed `clspawn`.
    pub fn install_from_git(&self) -> Result<PathBuf> {
        let (sh, root, build) = (user_shell(&self.folder)?, self.folder.join("root"), &self.build);
        let url = format!("file://{}", self.repository.display());
        let options = ["--quiet", "--debug", "--locked", "--force"];
        as_user(cmd!(sh, "cargo install --git {url} clspawn-cli {options...}"))
            .args(["--root".as_ref(), root.as_os_str(), "--target-dir".as_ref(), build.as_os_str()])
            .run()?;
        Ok(root.join("bin/clspawn"))
    }
}
