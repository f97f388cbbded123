//! The repository's tasks at a glance.

use std::path::PathBuf;

use ibni_evidence::Gate;
use ibni_worktree::{Spare, Task};
use jiff::Timestamp;
use serde::Serialize;

use crate::status::Status;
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
        let workshop = self.workshop()?;
        let tasks = workshop.tasks()?;
        let statuses = self.ibni.read_each(&tasks, |task| task.status())?;
        Ok(TaskList {
            spares: workshop.spares(),
            tasks: tasks.into_iter().zip(statuses).map(TaskRow::of).collect(),
        })
    }
}

impl TaskRow {
    fn of((task, status): (Task, Option<Status>)) -> Self {
        Self {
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
