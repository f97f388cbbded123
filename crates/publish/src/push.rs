//! The one way that ibni writes to a task's branch on a remote.

use ibni_evidence::{Cleared, CommitId, listed};
use ibni_git::{GitError, Push, Repo};

/// Where a commit goes, and what must not go with it.
#[derive(Clone, Copy, Debug)]
pub struct Destination<'a> {
    /// The remote's name.
    pub remote: &'a str,
    /// The branch, here and there.
    pub branch: &'a str,
    /// The branch that the work is meant to be merged into.
    pub target: &'a str,
    /// Paths that hold secrets, such as env files. No outgoing commit may have one.
    pub private_files: &'a [String],
}

/// Why a push was refused, or did not arrive.
#[derive(Debug, thiserror::Error)]
pub enum PushError {
    /// The commit does not hold the tree that was judged.
    #[error("commit {0} does not hold the code that the gate judged")]
    OtherTree(CommitId),
    /// The branch is the default or the target.
    #[error(
        "`{0}` is the branch that work is merged into, and ibni never pushes to it; move the work with `git switch -c NAME`"
    )]
    DefaultBranch(String),
    /// A commit holds a file of secrets.
    #[error("a commit that would be pushed holds {}, which is private to this machine; rewrite the branch so that no commit has it", listed(.0))]
    PrivateFiles(Vec<String>),
    /// The remote's branch has commits that this one lacks.
    #[error("{remote}/{branch} has commits that this branch lacks, and ibni never forces a push")]
    Diverged {
        /// The remote.
        remote: String,
        /// The branch.
        branch: String,
    },
    /// A hook or the remote said no.
    #[error("the push was refused: {0}")]
    Rejected(String),
    /// The remote does not show the commit afterwards.
    #[error("git reported success, but the remote's `{0}` is not at the commit that was pushed")]
    NotThere(String),
    /// Git failed.
    #[error(transparent)]
    Git(#[from] GitError),
}

/// Makes every check that [`push`] makes first, and sends nothing.
pub fn check_push(repo: &Repo, cleared: &Cleared, to: &Destination<'_>) -> Result<(), PushError> {
    let commit = cleared.commit();
    if &repo.tree_of(commit)? != cleared.tree() {
        return Err(PushError::OtherTree(commit.clone()));
    }
    if to.branch == to.target {
        return Err(PushError::DefaultBranch(to.branch.into()));
    }
    if !to.private_files.is_empty() {
        let outgoing = repo.outgoing_paths(commit, to.remote)?;
        let leaked: Vec<_> = to
            .private_files
            .iter()
            .filter(|path| outgoing.contains(*path))
            .cloned()
            .collect();
        if !leaked.is_empty() {
            return Err(PushError::PrivateFiles(leaked));
        }
    }
    for url in repo.push_urls(to.remote)? {
        let view = repo.ask_remote(&url, &[to.branch])?;
        if view.default_branch.as_deref() == Some(to.branch) {
            return Err(PushError::DefaultBranch(to.branch.into()));
        }
        // A tip that this repository has never fetched is no ancestor either.
        let behind = |tip| repo.is_ancestor(tip, commit).unwrap_or(false);
        if view.branches.get(to.branch).is_some_and(|tip| !behind(tip)) {
            return Err(PushError::Diverged {
                remote: to.remote.into(),
                branch: to.branch.into(),
            });
        }
    }
    Ok(())
}

/// Pushes exactly the cleared commit, through the user's pre-push hook, and reads it back.
pub fn push(repo: &Repo, cleared: &Cleared, to: &Destination<'_>) -> Result<(), PushError> {
    check_push(repo, cleared, to)?;
    let commit = cleared.commit();
    repo.push(Push {
        remote: to.remote,
        branch: to.branch,
        commit,
    })
    .map_err(|error| match error {
        GitError::Failed { message, .. } => PushError::Rejected(message),
        other => other.into(),
    })?;
    for url in repo.push_urls(to.remote)? {
        if repo.ask_remote(&url, &[to.branch])?.branches.get(to.branch) != Some(commit) {
            return Err(PushError::NotThere(to.branch.into()));
        }
    }
    Ok(())
}
