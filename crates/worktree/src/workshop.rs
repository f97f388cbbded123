use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use ibni_git::{CommitId, Repo, Target};

use crate::site::TASK;
use crate::{Ports, Result, Task, WorktreeError, disk, record};

/// One repository's tasks, spares and scratch copies, seen from one of its checkouts.
pub struct Workshop<'a> {
    pub(crate) state: PathBuf,
    pub(crate) repo: &'a Repo,
    pub(crate) ports: &'a dyn Ports,
}

impl<'a> Workshop<'a> {
    /// Opens, or makes, the workshop in `state`. Env files, caches and sparse patterns will come
    /// from the checkout `repo`.
    pub fn open(state: &Path, repo: &'a Repo, ports: &'a dyn Ports) -> Result<Self> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(state);
        made.or_else(|_| fs_err::create_dir_all(state))?;
        Ok(Self {
            state: fs_err::canonicalize(state)?,
            repo,
            ports,
        })
    }

    /// Every task, oldest first.
    pub fn tasks(&self) -> Result<Vec<Task>> {
        let mut tasks = Vec::<Task>::new();
        for folder in disk::children(&self.state.join("sites"))
            .iter()
            .filter(|path| path.is_dir())
        {
            tasks.extend(record::read(&folder.join(TASK))?);
        }
        tasks.sort_by_key(|task| task.created_at);
        Ok(tasks)
    }

    /// The task of this name, or on this branch.
    pub fn task(&self, name: &str) -> Result<Task> {
        let tasks = self.tasks()?;
        let found = tasks
            .iter()
            .find(|task| task.name == name)
            .or_else(|| tasks.iter().find(|task| task.branch == name));
        found
            .cloned()
            .ok_or_else(|| WorktreeError::NoSuchTask(name.to_owned()))
    }

    /// Records that a task's work began elsewhere, from `start` and for `target`.
    pub fn set_origin(&self, task: &Task, target: &Target, start: &CommitId) -> Result<Task> {
        let task = Task {
            target: target.clone(),
            start: start.clone(),
            ..task.clone()
        };
        record::write(&task.state.join(TASK), &task)?;
        Ok(task)
    }

    /// A folder of the workshop, made if need be.
    pub(crate) fn area(&self, name: &str) -> Result<PathBuf> {
        let folder = self.state.join(name);
        fs_err::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// The repository's name, for folders that are not a named task's.
    pub(crate) fn label(&self) -> String {
        crate::name::slug(
            disk::name_of(self.repo.main_checkout().unwrap_or(self.repo.common_dir()))
                .trim_end_matches(".git"),
        )
    }

    /// Node and Cargo look upwards for dependencies and workspaces.
    pub(crate) fn refuse_nesting(&self) -> Result<()> {
        let root = self.repo.root();
        if self.state.starts_with(root)
            && ["package.json", "Cargo.toml", "go.work"]
                .iter()
                .any(|name| root.join(name).exists())
        {
            return Err(WorktreeError::StateInsideRepository(self.state.clone()));
        }
        Ok(())
    }
}
