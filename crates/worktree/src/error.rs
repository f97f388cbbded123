use std::path::PathBuf;

use ibni_git::{GitError, git2};

use crate::{BoxError, Reason};

/// Why a workshop could not do a job.
#[derive(Debug, thiserror::Error)]
pub enum WorktreeError {
    /// The name cannot be a task's.
    #[error(
        "{name:?} cannot name a task: {why}; use letters, digits, `-`, `_`, `.` and `/`, as in fix-cart"
    )]
    BadName {
        /// The name.
        name: String,
        /// What is wrong with it.
        why: &'static str,
    },
    /// A task has this name.
    #[error("the task `{name}` already exists, at {}; work there, or choose another name", path.display())]
    TaskExists {
        /// Its name.
        name: String,
        /// Its worktree.
        path: PathBuf,
    },
    /// Another process is making a task of this name.
    #[error("the task `{0}` is being prepared right now; wait for that, or choose another name")]
    BeingPrepared(String),
    /// A branch is in the way.
    #[error(
        "the branch `{existing}` is in the way of `{wanted}`; choose another name, or rename that branch"
    )]
    BranchClash {
        /// The task's branch.
        wanted: String,
        /// The branch that is there.
        existing: String,
    },
    /// No task has this name.
    #[error("there is no task `{0}` in this repository")]
    NoSuchTask(String),
    /// Removing the task would lose something.
    #[error("the task `{name}` was kept: {reason}")]
    Kept {
        /// Its name.
        name: String,
        /// Why.
        reason: Reason,
    },
    /// Worktrees there would find the checkout's dependencies.
    #[error("the state folder {} is inside the repository, where a worktree would use your checkout's dependencies; set IBNI_HOME to a folder outside it", .0.display())]
    StateInsideRepository(PathBuf),
    /// The project's folder is not in the commit.
    #[error(
        "the project folder `{0}` is not in the commit to check out; commit it to the target branch first, or choose another base"
    )]
    NoProject(String),
    /// An install command failed.
    #[error("`{command}` failed: {cause}")]
    Install {
        /// The command.
        command: String,
        /// What the installer said.
        cause: BoxError,
    },
    /// No ports could be had.
    #[error("{0}")]
    Ports(BoxError),
    /// Git LFS could not give the files' content.
    #[error(
        "this repository uses Git LFS, which failed; install `git-lfs` if it is missing, or set GIT_LFS_SKIP_SMUDGE=1 to check out pointers only. {0}"
    )]
    Lfs(GitError),
    /// A submodule could not be set up.
    #[error(
        "could not set up the submodules; check that each URL in .gitmodules can be reached and has the commit. {0}"
    )]
    Submodules(GitError),
    /// Too much is named to be carried into every run.
    #[error(
        "with {path}, the files to carry into a run exceed {limit} MB; take it out of .worktreeinclude, or have `setup` make it"
    )]
    TooMuchToCarry {
        /// The file that passed the limit.
        path: String,
        /// The limit.
        limit: u64,
    },
    /// A record is damaged, or from a later release.
    #[error("{} cannot be read ({why}); upgrade ibni if a newer one wrote it", path.display())]
    Record {
        /// Its file.
        path: PathBuf,
        /// What is wrong.
        why: String,
    },
    /// Git failed.
    #[error(transparent)]
    Git(#[from] GitError),
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl From<git2::Error> for WorktreeError {
    fn from(error: git2::Error) -> Self {
        Self::Git(error.into())
    }
}

impl WorktreeError {
    /// The error of a command that writes files out.
    pub(crate) fn of_checkout(error: GitError) -> Self {
        match &error {
            GitError::Failed { message, .. }
                if message.contains("git-lfs") || message.contains("filter lfs") =>
            {
                Self::Lfs(error)
            }
            _ => Self::Git(error),
        }
    }
}

/// The first few of a list, for a message.
pub(crate) fn some_of(items: &[String]) -> String {
    match items.split_at_checked(5) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => items.join(", "),
    }
}
