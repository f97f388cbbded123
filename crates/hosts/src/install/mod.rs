//! Putting ibni's commands, skills and hooks into a host, and taking them out again.
//!
//! A host lists its [`Piece`]s. [`install`] and [`uninstall`] compare those with the disk and give
//! an [`Edit`] for each, having written nothing; so one unreadable file stops them all.

mod edit;
mod hooks;
mod lists;
mod owned;

use std::path::{Path, PathBuf};

pub(crate) use edit::read;
pub use edit::{Action, Edit};
pub use hooks::{Unguarded, hook_command, is_hooked, probe, refuses};
pub(crate) use hooks::{hook_entries, position, settings};
use ibni_process::Env;
use serde_json::Value;

use crate::HostId;

/// Where to install.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// The project's root; none for all the user's projects.
    pub project: Option<&'a Path>,
    /// The folder that holds the tasks' worktrees, which the host must be let into.
    pub worktrees: &'a Path,
    /// The folder that holds logs and pictures, which it must be able to read.
    pub runs: &'a Path,
    /// The user's environment, which says where each host keeps its settings.
    pub env: &'a Env,
}

/// One file's share of an install.
#[derive(Clone, Debug)]
pub struct Piece {
    pub(crate) path: PathBuf,
    pub(crate) content: Content,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    /// A file that is ibni's alone.
    Whole(String),
    /// Items for the lists of a JSON file that is the user's.
    Json(Vec<Entry>),
    /// One string for a list in a TOML file that is the user's.
    Toml {
        table: &'static str,
        list: &'static str,
        item: String,
    },
}

/// An item of the list at `table.list`.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub table: &'static str,
    pub list: String,
    pub item: Value,
}

/// Why nothing, or not everything, was installed.
#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    /// A file could not be read or written.
    #[error("{0}; check the file's permissions and try again")]
    Io(#[from] std::io::Error),
    /// One of the user's files is not in the form that its host expects.
    #[error("{} cannot be edited: {why}; fix it and try again", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        why: String,
    },
    /// The user's folders cannot be found.
    #[error("HOME is not set; set it, or install for one project")]
    NoHome,
}

impl Piece {
    pub(crate) fn whole(path: PathBuf, text: impl Into<String>) -> Self {
        let content = Content::Whole(text.into());
        Self { path, content }
    }

    pub(crate) fn json(path: PathBuf, entries: Vec<Entry>) -> Self {
        let content = Content::Json(entries);
        Self { path, content }
    }
}

impl Place<'_> {
    pub(crate) fn for_user(&self) -> Self {
        Self {
            project: None,
            ..*self
        }
    }

    /// A host's folder: `name` in the project, or else [`users_folder`].
    pub(crate) fn folder(
        &self,
        name: &str,
        variable: Option<&str>,
    ) -> Result<PathBuf, InstallError> {
        match self.project {
            Some(project) => Ok(project.join(name)),
            None => users_folder(self.env, name, variable),
        }
    }

    /// A path, from `~` where it can be, so that a team can share the file.
    pub(crate) fn portable(&self, path: &Path) -> String {
        let home = self.env.get("HOME");
        match home.and_then(|home| path.strip_prefix(home).ok()) {
            Some(rest) => format!("~/{}", rest.display()),
            None => path.display().to_string(),
        }
    }
}

/// What `variable` names, or else `name` in the user's home.
pub(crate) fn users_folder(
    env: &Env,
    name: &str,
    variable: Option<&str>,
) -> Result<PathBuf, InstallError> {
    let set = |variable| {
        env.get(variable)
            .filter(|it| !it.is_empty())
            .map(PathBuf::from)
    };
    let usual = || Some(set("HOME")?.join(name));
    variable
        .and_then(set)
        .or_else(usual)
        .ok_or(InstallError::NoHome)
}

/// The edits that would install ibni in a host.
pub fn install(host: HostId, place: &Place<'_>) -> Result<Vec<Edit>, InstallError> {
    edits(host, place, true)
}

/// The edits that would take it out.
pub fn uninstall(host: HostId, place: &Place<'_>) -> Result<Vec<Edit>, InstallError> {
    edits(host, place, false)
}

fn edits(host: HostId, place: &Place<'_>, wanted: bool) -> Result<Vec<Edit>, InstallError> {
    let edit = |Piece { path, content }| {
        let before = edit::read(&path)?;
        let old = before.as_deref();
        let after = match &content {
            Content::Whole(_) if old.is_some_and(|old| !owned::is_untouched(old)) => {
                return Ok(Edit::kept(path));
            }
            Content::Whole(text) => Ok(wanted.then(|| owned::signed(&path, text))),
            Content::Json(entries) => lists::json(old, entries, wanted),
            Content::Toml { table, list, item } => lists::toml(old, table, list, item, wanted),
        };
        match after {
            Ok(after) => Ok(Edit::new(path, old, after)),
            Err(why) => Err(InstallError::Malformed { path, why }),
        }
    };
    host.host().pieces(place)?.into_iter().map(edit).collect()
}
