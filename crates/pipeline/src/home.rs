//! Where ibni keeps its state.

use std::fs::{DirBuilder, File, Permissions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use ibni_process::Env;
use ibni_runs::STORE_FILE;
use ibni_settings::MACHINE_FILE;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The state folder and the machine's settings file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Home {
    /// The store, logs, worktrees and scratch copies.
    pub state: PathBuf,
    /// The machine's settings, which need not exist.
    pub settings: PathBuf,
}

impl Home {
    /// Everything in one folder.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        let state = folder.into();
        Self {
            settings: state.join(MACHINE_FILE),
            state,
        }
    }

    /// `IBNI_HOME` if `env` sets it, else the usual folders below the user's home.
    pub fn from_env(env: &Env) -> Result<Self> {
        let folder = |name: &str| {
            env.get(name)
                .filter(|value| !value.is_empty())
                .map(Path::new)
        };
        if let Some(chosen) = folder("IBNI_HOME") {
            return Ok(Self::at(std::path::absolute(chosen)?));
        }
        let homeless = || {
            Error::environment("no_home", "HOME is not set")
                .hint("set IBNI_HOME to a folder for ibni's state")
        };
        let usual = |variable, fallback| match folder(variable).filter(|path| path.is_absolute()) {
            Some(path) => Ok(path.join("ibni")),
            None => folder("HOME")
                .map(|home| home.join(fallback).join("ibni"))
                .ok_or_else(homeless),
        };
        // On macOS too: the space in "Application Support" breaks many projects' build scripts.
        Ok(Self {
            state: usual("XDG_STATE_HOME", ".local/state")?,
            settings: usual("XDG_CONFIG_HOME", ".config")?.join(MACHINE_FILE),
        })
    }

    /// Makes the state folder, private to the user, and resolves links in its path.
    pub(crate) fn establish(self) -> Result<Self> {
        if !self.state.join(STORE_FILE).exists() {
            make_private(&self.state).map_err(|error| {
                Error::environment(
                    "no_home",
                    format!("cannot use {}: {error}", self.state.display()),
                )
                .hint("set IBNI_HOME to a folder that you can write to, on a disk with room")
            })?;
        }
        Ok(Self {
            state: fs_err::canonicalize(&self.state)?,
            ..self
        })
    }
}

/// A folder that has other uses keeps its permissions, so what ibni puts there has its own.
fn make_private(state: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(state)?;
    if std::fs::read_dir(state)?
        .flatten()
        .all(|entry| entry.file_name() == MACHINE_FILE)
    {
        std::fs::set_permissions(state, Permissions::from_mode(0o700))?;
    }
    for folder in ["repositories", "runs", "scopes", "viewer"] {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(state.join(folder))?;
    }
    File::options()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(state.join(STORE_FILE))
        .map(drop)
}
