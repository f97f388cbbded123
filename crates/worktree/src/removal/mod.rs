//! Removes tasks without losing anything: commits go to rescue refs, and files to a trash.

mod inspect;
mod merged;
mod reason;
mod rescue;

use std::path::PathBuf;
use std::time::Duration;

use ibni_git::CommitId;
use serde::Serialize;

use crate::disk::{self, Lock};
use crate::site::{CLAIM, TASK};
use crate::{Result, Task, Workshop, WorktreeError, checkout};

use inspect::Inspection;
pub use reason::{Merged, Reason};

/// How long to wait for a command that is just ending.
const PATIENCE: Duration = Duration::from_millis(500);

/// What to sweep.
#[derive(Clone, Debug, Default)]
pub struct SweepOptions {
    /// Only say what would happen.
    pub dry_run: bool,
    /// Commits that a forge says were the heads of merged pull requests.
    pub merged_heads: Vec<CommitId>,
    /// The ids of tasks for which a run is waiting.
    pub busy: Vec<String>,
}

/// What a sweep did.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Swept {
    /// The tasks that went, or would.
    pub removed: Vec<Removed>,
    /// The tasks that stay.
    pub kept: Vec<Kept>,
}

/// A task that was removed.
#[derive(Clone, Debug, Serialize)]
pub struct Removed {
    /// The task as it was.
    pub task: Task,
    /// How its work reached the target, if it did.
    pub merged: Option<Merged>,
    /// The refs that now hold its commits.
    pub rescue_refs: Vec<String>,
    /// Where its files are for the next week.
    pub trash: Option<PathBuf>,
}

/// A task that stays.
#[derive(Clone, Debug, Serialize)]
pub struct Kept {
    /// The task.
    pub task: Task,
    /// Why.
    pub reason: Reason,
}

impl Workshop<'_> {
    /// Removes a task, unless it holds work that is nowhere else. With `force` it goes all the
    /// same, unless ibni is running something in it; its work can still be had back.
    pub fn remove(&self, name: &str, force: bool) -> Result<Removed> {
        let task = self.task(name)?;
        let kept = |reason| WorktreeError::Kept {
            name: task.name.clone(),
            reason,
        };
        let _lock = Lock::within(&task.state, PATIENCE).ok_or_else(|| kept(Reason::Running))?;
        let inspection = Inspection::of(self, &task)?;
        let merged = inspection.merged(&[]);
        let merged = if force {
            merged.unwrap_or_default()
        } else {
            merged?
        };
        if !force {
            let unpushed = if merged.is_none() {
                inspection.unpushed()?
            } else {
                None
            };
            // Whoever asks from inside the worktree knows that it will go.
            let in_use = || {
                inspection
                    .in_use()
                    .filter(|_| !inspection.is_callers_folder())
            };
            if let Some(reason) = inspection.own_work()?.or(unpushed).or_else(in_use) {
                return Err(kept(reason));
            }
        }
        self.dismantle(&inspection, merged)
    }

    /// Removes the tasks whose work has reached their target, as the local refs have it, and that
    /// hold nothing else.
    pub fn sweep(&self, options: &SweepOptions) -> Result<Swept> {
        let _one_at_a_time = Lock::wait(&self.area("locks/sweep")?)?;
        if !options.dry_run {
            self.recover()?;
        }
        let mut swept = Swept::default();
        for task in self.tasks()? {
            match self
                .sweep_one(&task, options)
                .unwrap_or_else(|error| Err(Reason::Unreadable(error.to_string())))
            {
                Ok(removed) => swept.removed.push(removed),
                Err(reason) => swept.kept.push(Kept { task, reason }),
            }
        }
        Ok(swept)
    }

    fn sweep_one(&self, task: &Task, options: &SweepOptions) -> Result<Result<Removed, Reason>> {
        let first_look = Inspection::of(self, task)?;
        let Some(merged) = first_look.merged(&options.merged_heads)? else {
            return Ok(Err(first_look.why_not_merged()?));
        };
        let lock = Lock::within(&task.state, PATIENCE).filter(|_| !options.busy.contains(&task.id));
        let Some(_lock) = lock else {
            return Ok(Err(Reason::Running));
        };
        let inspection = Inspection::of(self, task)?;
        if let Some(reason) = inspection.own_work()?.or_else(|| inspection.in_use()) {
            return Ok(Err(reason));
        }
        // A commit may have been made while the files were looked at.
        if Inspection::of(self, task)?.tips() != first_look.tips() {
            return Ok(Err(Reason::Running));
        }
        if options.dry_run {
            return Ok(Ok(Removed {
                task: task.clone(),
                merged: Some(merged),
                rescue_refs: Vec::new(),
                trash: None,
            }));
        }
        self.dismantle(&inspection, Some(merged)).map(Ok)
    }

    /// The task's record goes last, so that a removal that was killed can be repeated.
    fn dismantle(&self, inspection: &Inspection, merged: Option<Merged>) -> Result<Removed> {
        let task = inspection.task;
        let rescue_refs = inspection.rescue()?;
        let disposable = inspection.disposable();
        let trash = self.area(&format!(
            "trash/{}-{}",
            crate::name::slug(&task.name),
            task.id
        ))?;
        let files = trash.join("files");
        if disk::exists(&inspection.path) {
            fs_err::rename(&inspection.path, &files)?;
        }
        disk::remove(&files.join(".git"))?;
        disposable
            .iter()
            .try_for_each(|path| self.throw_away(&files.join(path)))?;
        if let Some(git_dir) = checkout::git_dir_of(self.repo, &task.path) {
            // It holds what was staged, and the submodules' commits.
            let _lock = Lock::wait(self.repo.common_dir())?;
            move_folder(&git_dir, &trash.join("git"))?;
        }
        if let Some(tip) = &inspection.tip {
            self.delete_branch(&task.branch, tip)?;
        }
        self.ports.release(&task.id);
        disk::remove(&task.state.join(CLAIM))?;
        fs_err::rename(task.state.join(TASK), trash.join(TASK))?;
        disk::remove(&task.state)?;
        Ok(Removed {
            task: task.clone(),
            merged,
            rescue_refs,
            trash: Some(files).filter(|files| files.exists()),
        })
    }
}

/// The repository and the state folder may be on different disks.
fn move_folder(from: &std::path::Path, to: &std::path::Path) -> std::io::Result<()> {
    disk::remove(to)?;
    if std::fs::rename(from, to).is_err() {
        for (path, _) in disk::files_below(from, "".as_ref())?
            .iter()
            .filter(|(_, about)| about.is_file())
        {
            fs_err::create_dir_all(to.join(path).parent().unwrap_or(to))?;
            fs_err::copy(from.join(path), to.join(path))?;
        }
    }
    disk::remove(from)
}
