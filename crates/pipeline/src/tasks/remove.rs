//! Removing one task, and sweeping away those that were merged.

use std::path::PathBuf;

use ibni_evidence::{CommitId, RunQuery, Store};
use ibni_worktree::{Reason, Removed, SweepOptions, Swept, WorktreeError};
use serde::Serialize;

use crate::{Checkout, Result};

/// A task that is gone. Its evidence stays.
#[derive(Clone, Debug, Serialize)]
pub struct Removal {
    /// Its name.
    pub task: String,
    /// How its work reached the target, if it did.
    pub reason: Option<String>,
    /// The refs that now hold its commits.
    pub rescue_refs: Vec<String>,
    /// Where its files are for the next week.
    pub trash: Option<PathBuf>,
}

/// A task that a sweep left alone.
#[derive(Clone, Debug, Serialize)]
pub struct KeptTask {
    /// Its name.
    pub task: String,
    /// Why.
    pub reason: String,
}

/// What a sweep did, or would do.
#[derive(Clone, Debug, Serialize)]
pub struct Sweep {
    /// Whether nothing was really removed.
    pub dry_run: bool,
    /// The tasks that went.
    pub removed: Vec<Removal>,
    /// The tasks that stay.
    pub kept: Vec<KeptTask>,
    /// Things worth knowing, such as that the remote could not be reached.
    pub notes: Vec<String>,
}

impl From<Removed> for Removal {
    fn from(removed: Removed) -> Self {
        Self {
            task: removed.task.name,
            reason: removed.merged.map(|how| how.to_string()),
            rescue_refs: removed.rescue_refs,
            trash: removed.trash,
        }
    }
}

impl Checkout<'_> {
    /// Removes a task, unless that would lose work. With `force` its work is set aside instead.
    /// An app that it serves is stopped; a run is not.
    pub fn remove(&self, name: &str, force: bool) -> Result<Removal> {
        let task = self.task_named(name)?;
        if self.busy_tasks()?.contains(&task.id) {
            let kept = WorktreeError::Kept {
                name: task.name,
                reason: Reason::Running,
            };
            return Err(crate::Error::refused("would_lose_work", kept)
                .hint("wait for its run, or end it with `ibni runs cancel`"));
        }
        if let Ok(checkout) = self.open_task(&task) {
            checkout.stop_serving()?;
        }
        // This checkout may be the one that goes.
        let main = self.ibni.repository(&self.repository);
        let main = main.as_ref().unwrap_or(self);
        let removed = main.workshop()?.remove(name, force)?;
        main.tidy_later();
        Ok(removed.into())
    }

    /// Fetches, asks the forge what merged, and removes each task that has nothing else to keep.
    pub fn sweep(&self, dry_run: bool) -> Result<Sweep> {
        let main = self.ibni.repository(&self.repository);
        let main = main.as_ref().unwrap_or(self);
        let mut notes = main.fetch_targets()?;
        let (merged_heads, more_notes) = main.merged_heads();
        notes.extend(more_notes);
        let swept = main.sweep_fetched(merged_heads, dry_run)?;
        if !dry_run && !swept.removed.is_empty() {
            main.tidy_later();
        }
        let kept = swept.kept.into_iter().map(|kept| KeptTask {
            task: kept.task.name,
            reason: kept.reason.to_string(),
        });
        Ok(Sweep {
            dry_run,
            removed: swept.removed.into_iter().map(Removal::from).collect(),
            kept: kept.collect(),
            notes,
        })
    }

    pub(super) fn sweep_fetched(
        &self,
        merged_heads: Vec<CommitId>,
        dry_run: bool,
    ) -> Result<Swept> {
        Ok(self.workshop()?.sweep(&SweepOptions {
            dry_run,
            merged_heads,
            busy: self.busy_tasks()?,
        })?)
    }

    /// Returns a note for each target that could not be fetched.
    fn fetch_targets(&self) -> Result<Vec<String>> {
        let mut targets: Vec<_> = self
            .workshop()?
            .tasks()?
            .into_iter()
            .map(|task| task.target)
            .collect();
        targets.sort_by_key(ToString::to_string);
        targets.dedup();
        let failed = targets
            .iter()
            .filter(|target| self.repo.fetch(target).is_err());
        Ok(failed
            .map(|target| {
                format!("could not fetch {target}, so a task that was merged lately may be kept")
            })
            .collect())
    }

    /// The ids of the tasks that have a run in flight.
    fn busy_tasks(&self) -> Result<Vec<String>> {
        let query = RunQuery {
            repository: Some(self.repository.clone()),
            unfinished: true,
            ..RunQuery::default()
        };
        Ok(self
            .ibni
            .store()
            .runs(&query)?
            .into_iter()
            .map(|run| run.subject.work)
            .collect())
    }
}
