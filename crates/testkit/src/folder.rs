//! A folder in a world, and what a test does there.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Ran, World};

/// A folder in a [`World`], usually a checkout. Every method panics on failure.
#[derive(Clone, Debug)]
pub struct Folder {
    pub(crate) world: World,
    pub(crate) path: PathBuf,
}

impl Folder {
    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The world that it is in.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The same folder, with one more variable for what runs in it.
    pub fn with_var(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Self {
            world: self.world.clone().with_var(name, &value),
            path: self.path.clone(),
        }
    }

    /// Writes a file, making its folders.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let file = self.path.join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, content).unwrap();
        self
    }

    /// Writes an executable shell script.
    pub fn script(&self, name: &str, body: &str) -> &Self {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        let executable = std::fs::Permissions::from_mode(0o755);
        std::fs::set_permissions(self.path.join(name), executable).unwrap();
        self
    }

    /// Copies in the files that git tracks below another folder.
    pub fn copy_tracked(&self, from: &Path) -> &Self {
        let listing = Ran::of(
            Command::new("git")
                .args(["ls-files", "-z"])
                .current_dir(from),
        );
        for name in listing.success().stdout.split_terminator('\0') {
            self.write(name, std::fs::read(from.join(name)).unwrap());
        }
        self
    }

    /// A file's text.
    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        let file = self.path.join(name);
        std::fs::read_to_string(&file).unwrap_or_else(|error| panic!("{}: {error}", file.display()))
    }

    /// Whether a path exists in it.
    pub fn has(&self, name: &str) -> bool {
        self.path.join(name).symlink_metadata().is_ok()
    }

    /// A command that will run here, with the world's environment and no input.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.path)
            .env_clear()
            .envs(self.world.vars())
            .stdin(Stdio::null());
        command
    }

    /// Runs a shell command, which must succeed, and returns what it printed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Ran::of(self.command("sh").args(["-ec", script]))
            .success()
            .stdout
            .trim_end()
            .to_owned()
    }

    /// Runs git, which must succeed, and returns what it printed.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Ran::of(self.command("git").args(args))
            .success()
            .stdout
            .trim_end()
            .to_owned()
    }

    /// Commits everything and returns the commit's id.
    #[track_caller]
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// The commit that a branch is at on `origin`.
    pub fn pushed(&self, branch: &str) -> Option<String> {
        let listing = self.git(&["ls-remote", "origin", &format!("refs/heads/{branch}")]);
        listing.split_whitespace().next().map(str::to_owned)
    }
}
