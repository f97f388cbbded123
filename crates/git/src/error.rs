//! Why git could not do a job.

use std::path::PathBuf;

use ibni_evidence::listed;

/// Why git could not do a job.
#[derive(Debug, thiserror::Error)]
pub enum GitError {
    /// The folder is not in a repository.
    #[error("{} is not inside a git repository", .0.display())]
    NoRepository(PathBuf),
    /// The repository has no files checked out.
    #[error("{} is a bare repository, so it has no files to check; use one of its worktrees", .0.display())]
    Bare(PathBuf),
    /// The git program is not installed.
    #[error("the `git` program was not found on PATH; install git 2.39 or later")]
    NotInstalled,
    /// The git program reported a failure.
    #[error("`git {command}` failed: {message}")]
    Failed {
        /// Its subcommand.
        command: String,
        /// What it said.
        message: String,
    },
    /// The git program did not end in time.
    #[error("`git {command}` gave no answer in {seconds} s")]
    TimedOut {
        /// Its subcommand.
        command: String,
        /// How long it was given.
        seconds: u64,
    },
    /// A name does not lead to a commit.
    #[error("`{0}` does not name a commit in this repository")]
    UnknownRevision(String),
    /// There is no branch to start from.
    #[error("this repository has no commit on a default branch; make a first commit on `main`")]
    NoDefaultBranch,
    /// A merge is half done.
    #[error("these files have unresolved conflicts: {}; resolve them and `git add` them", listed(.0))]
    Unmerged(Vec<String>),
    /// A folder is a repository of its own, whose files a snapshot would leave out.
    #[error("these folders are separate git repositories: {}; ignore them, make them submodules, or delete their .git", listed(.0))]
    NestedRepositories(Vec<String>),
    /// A submodule has edits, which a snapshot would leave out.
    #[error("these submodules have uncommitted changes: {}; commit inside them first", listed(.0))]
    DirtySubmodules(Vec<String>),
    /// libgit2 reported a failure.
    #[error("could not read the repository: {}", .0.message())]
    Library(#[from] git2::Error),
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
