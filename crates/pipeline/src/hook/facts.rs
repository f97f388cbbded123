//! The guard's questions, answered from the disk.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};

use ibni_git::{Git, Repo};
use ibni_guard::{RepoFacts, Repository, Task};
use ibni_process::Env;

pub(super) struct DiskFacts<'a> {
    env: &'a Env,
    pub(super) set_up_git: fn(),
    last_task: RefCell<Option<Task>>,
}

impl<'a> DiskFacts<'a> {
    pub(super) fn new(env: &'a Env, set_up_git: fn()) -> Self {
        Self {
            env,
            set_up_git,
            last_task: RefCell::default(),
        }
    }

    /// The task that the call was last found to touch.
    pub(super) fn last_task(&self) -> Option<Task> {
        self.last_task.borrow().clone()
    }
}

impl RepoFacts for DiskFacts<'_> {
    fn task_at(&self, path: &Path) -> Option<Task> {
        if let Some(task) = self
            .last_task()
            .filter(|task| path.starts_with(&task.worktree))
        {
            return Some(task);
        }
        let task = path.ancestors().find_map(|root| {
            let task = task_of(&linked_git_dir(root)?)?;
            Some(Task {
                worktree: root.canonicalize().ok()?,
                ..task
            })
        })?;
        self.last_task.replace(Some(task.clone()));
        Some(task)
    }

    fn tasks(&self, dir: &Path) -> Vec<Task> {
        let common_dir = dir.ancestors().find_map(|root| match linked_git_dir(root) {
            Some(git_dir) => Some(common_dir(&git_dir).to_owned()),
            None => Some(root.join(".git")).filter(|git_dir| git_dir.is_dir()),
        });
        let worktrees = common_dir.and_then(|dir| dir.join("worktrees").read_dir().ok());
        worktrees
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| task_of(&entry.path()))
            .collect()
    }

    fn repository(&self, dir: &Path) -> Option<Repository> {
        (self.set_up_git)();
        Repository::read(&Repo::discover(&Git::new(self.env.iter()), dir).ok()?).ok()
    }
}

/// Where the `.git` file of a worktree or a submodule leads.
fn linked_git_dir(root: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(root.join(".git")).ok()?;
    root.join(link.strip_prefix("gitdir:")?.trim())
        .canonicalize()
        .ok()
}

fn common_dir(git_dir: &Path) -> &Path {
    git_dir
        .parent()
        .filter(|dir| dir.ends_with("worktrees"))
        .and_then(Path::parent)
        .unwrap_or(git_dir)
}

fn task_of(git_dir: &Path) -> Option<Task> {
    let task = ibni_worktree::Task::in_git_dir(git_dir).ok()??;
    let common_dir = common_dir(git_dir);
    let checkout = common_dir
        .parent()
        .filter(|_| common_dir.ends_with(".git"))
        .unwrap_or(common_dir);
    Some(Task {
        name: task.name,
        branch: task.branch,
        target: task.target.branch,
        worktree: task.path,
        checkout: checkout.to_owned(),
    })
}
