//! The repository's tasks at a glance.

use std::path::PathBuf;

use ibni_evidence::Gate;
use ibni_worktree::{Spare, Task};
use jiff::Timestamp;
use serde::Serialize;

use crate::{Checkout, Result};

/// One task.
#[derive(Clone, Debug, Serialize)]
pub struct TaskRow {
    /// Its name.
    pub task: String,
    /// The top of its worktree.
    pub path: PathBuf,
    /// Its branch.
    pub branch: String,
    /// Its block of ports.
    pub ports: Vec<u16>,
    /// When it was made.
    pub created_at: Timestamp,
    /// The verdict on what it holds now; none if that cannot be read.
    pub gate: Option<Gate>,
    /// How many files differ from its base.
    pub changed: Option<usize>,
    /// Its pull request.
    pub url: Option<String>,
}

/// Every task of a repository, oldest first.
#[derive(Clone, Debug, Serialize)]
pub struct TaskList {
    /// The tasks.
    pub tasks: Vec<TaskRow>,
    /// The worktrees that wait to become tasks.
    pub spares: Vec<Spare>,
}

impl Checkout<'_> {
    /// The tasks of this repository.
    pub fn tasks(&self) -> Result<TaskList> {
        Ok(TaskList {
            spares: self.workshop()?.spares(),
            tasks: self
                .workshop()?
                .tasks()?
                .into_iter()
                .map(|task| self.row(task))
                .collect(),
        })
    }

    fn row(&self, task: Task) -> TaskRow {
        let status = self
            .open_task(&task)
            .and_then(|checkout| checkout.status())
            .ok();
        TaskRow {
            url: status
                .as_ref()
                .and_then(|status| status.published.as_ref()?.url.clone()),
            changed: status.as_ref().map(|status| status.changed),
            gate: status.map(|status| status.gate),
            task: task.name,
            path: task.path,
            branch: task.branch,
            ports: task.ports,
            created_at: task.created_at,
        }
    }
}
