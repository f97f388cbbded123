use std::path::{Path, PathBuf};

use ibni_git::{CommitId, Repo, Target};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::disk::Lock;
use crate::site::TASK;
use crate::{Result, WorktreeError, record};

/// In a worktree's git folder, this names its task's state folder.
pub(crate) const POINTER: &str = "ibni-task.json";

pub(crate) const SETTINGS: &str = ".mexxi.json";

/// A piece of work, with its own worktree, branch and ports.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    /// Unique on the machine, even if the name is used again.
    pub id: String,
    /// What the user called it.
    pub name: String,
    /// The top of its worktree.
    pub path: PathBuf,
    /// Its branch, without `refs/heads/`.
    pub branch: String,
    /// The branch that it is meant for.
    pub target: Target,
    /// The commit that it started from.
    pub start: CommitId,
    /// Its project's folder, from the top of the worktree.
    pub project: String,
    /// Its block of ports.
    pub ports: Vec<u16>,
    /// The untracked files that were copied from the user's checkout.
    pub carried: Vec<Carried>,
    /// When it was ready.
    pub created_at: Timestamp,
    /// A folder for its records, which lasts as long as it does.
    pub state: PathBuf,
    /// What ibni put there that git does not ignore.
    pub(crate) unignored: Vec<String>,
}

/// A file that was copied into a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Carried {
    /// Its path from the top of the worktree.
    pub path: String,
    /// A digest of what it held when the task was ready.
    pub digest: String,
}

impl Carried {
    /// Whether it is a `.mexxi.json`, which may be committed, unlike the rest.
    pub fn is_settings(&self) -> bool {
        Path::new(&self.path).ends_with(SETTINGS)
    }

    /// Whether the copy in the worktree at `root` still holds what it did.
    pub fn is_unchanged(&self, root: &Path) -> bool {
        record::digest_file(&root.join(&self.path)).as_ref() == Some(&self.digest)
    }
}

/// While this lives, its task cannot be removed.
#[derive(Debug)]
pub struct Hold {
    _lock: Lock,
}

impl Task {
    /// The task whose worktree `repo` is, whichever state folder made it.
    pub fn at(repo: &Repo) -> Result<Option<Self>> {
        // The worktree may have been moved with `git worktree move`.
        Ok(Self::in_git_dir(repo.git_dir())?.map(|task| Self {
            path: repo.root().to_owned(),
            ..task
        }))
    }

    /// The task whose worktree has this git folder, as recorded. It opens no repository.
    pub fn in_git_dir(git_dir: &Path) -> Result<Option<Self>> {
        match record::read::<PathBuf>(&git_dir.join(POINTER))? {
            Some(state) => record::read(&state.join(TASK)),
            None => Ok(None),
        }
    }

    /// The folder of the workshop that made it.
    pub fn workshop(&self) -> &Path {
        self.state.ancestors().nth(2).unwrap_or(&self.state)
    }

    /// Ignore patterns that keep out of a snapshot what ibni put in the worktree and `.gitignore`
    /// forgets. A carried `.mexxi.json` is among them until somebody edits it.
    pub fn excludes(&self) -> Vec<String> {
        let is_edited = |path: &String| {
            let mut settings = self.carried.iter().filter(|file| file.is_settings());
            settings.any(|file| file.path == *path && !file.is_unchanged(&self.path))
        };
        self.unignored
            .iter()
            .filter(|path| !is_edited(path))
            .map(|path| exact_pattern(path))
            .collect()
    }

    /// Marks the task as in use. Any number of holds may overlap.
    pub fn hold(&self) -> Result<Hold> {
        let lock = Lock::shared(&self.state)
            .ok()
            .filter(|_| self.state.join(TASK).exists());
        lock.map(|_lock| Hold { _lock })
            .ok_or_else(|| WorktreeError::NoSuchTask(self.name.clone()))
    }
}

/// The ignore pattern that matches this path and no other.
pub(crate) fn exact_pattern(path: &str) -> String {
    let escape = |c| match c {
        '\\' | '*' | '?' | '[' | ' ' => format!("\\{c}"),
        '\n' => "?".to_owned(),
        _ => c.to_string(),
    };
    format!("/{}", path.chars().map(escape).collect::<String>())
}
