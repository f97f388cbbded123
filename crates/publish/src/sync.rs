//! Bringing other commits into a branch without rewriting any that was published.

use std::time::Duration;

use ibni_evidence::{CommitId, listed};
use ibni_git::{GitError, Repo, Target};

/// Hooks may run checks, and a signature may wait for a person.
const MERGE_LIMIT: Duration = Duration::from_secs(3600);

const FETCH_LIMIT: Duration = Duration::from_secs(300);

/// Why commits could not be brought in.
#[derive(Debug, thiserror::Error)]
pub enum SyncError {
    /// The merge is under way, and waits for these files.
    #[error(
        "merging {from} conflicts in {}; resolve each, `git add` it, `git commit --no-edit` and sync again, or go back with `git merge --abort`",
        listed(files)
    )]
    Conflict {
        /// What was being merged.
        from: String,
        /// The files.
        files: Vec<String>,
    },
    /// Git would not start the merge, or a hook stopped it.
    #[error("git did not merge {from}: {message}")]
    Refused {
        /// What was being merged.
        from: String,
        /// Git's words.
        message: String,
    },
    /// Git failed.
    #[error(transparent)]
    Git(#[from] GitError),
}

/// Brings a branch's local ref up to date from `url`, where it is pushed. That need not be where
/// its remote is fetched from.
pub fn fetch_pushed(repo: &Repo, url: &str, branch: &Target) -> Result<(), GitError> {
    let refspec = format!("+refs/heads/{}:{}", branch.branch, branch.reference());
    let only_that = [
        "--no-tags",
        "--no-write-fetch-head",
        "--no-recurse-submodules",
    ];
    let fetch = repo
        .git_with_remote(url, ["fetch", "--quiet"])
        .args(only_that);
    fetch.args(["--", url, &refspec]).timeout(FETCH_LIMIT).run()
}

/// After an amend or a rebase: a commit with `head`'s tree that also descends from `published`, so
/// that it can be pushed without force. No branch is moved.
///
/// There is none if `head` already descends from it, or if that would drop someone else's commit.
pub fn rejoined(
    repo: &Repo,
    head: &CommitId,
    published: &CommitId,
) -> Result<Option<CommitId>, GitError> {
    let replaced = repo.git(["log", "--no-show-signature", "--format=<%ce>"]);
    let replaced = replaced.arg(format!("{head}..{published}")).text()?;
    let me = repo.git(["var", "GIT_COMMITTER_IDENT"]).text()?;
    if replaced.is_empty() || !replaced.lines().all(|committer| me.contains(committer)) {
        return Ok(None);
    }
    let message = "Join the published commits that this branch replaced";
    let join = repo
        .git([
            "commit-tree",
            "-m",
            message,
            "-p",
            head.as_str(),
            "-p",
            published.as_str(),
        ])
        .args(repo.config_is_on("commit.gpgSign").then_some("-S"))
        .arg(repo.tree_of(head)?.as_str());
    Ok(Some(join.timeout(MERGE_LIMIT).text()?.into()))
}

/// Moves a branch from `head` to its [`rejoined`] commit, unless it has moved meanwhile.
pub fn advance(
    repo: &Repo,
    branch: &str,
    head: &CommitId,
    join: &CommitId,
) -> Result<(), GitError> {
    let reference = format!("refs/heads/{branch}");
    let update = repo.git(["update-ref", "-m", "ibni: join", &reference]);
    update.args([join.as_str(), head.as_str()]).run()
}

/// Merges `commit`, which people know as `from`, into HEAD. Says whether it had anything new.
pub fn merge_in(repo: &Repo, commit: &CommitId, from: &str) -> Result<bool, SyncError> {
    if repo.is_ancestor(commit, &repo.resolve("HEAD")?)? {
        return Ok(false);
    }
    // Each option undoes a setting that would squash, stop, or move uncommitted work.
    let plainly = [
        "--ff",
        "--commit",
        "--no-squash",
        "--no-autostash",
        "--no-edit",
        "--no-overwrite-ignore",
    ];
    let merge = repo
        .git(["merge", "-m", &format!("Merge {from}")])
        .args(plainly);
    let Err(error) = merge.arg(commit.as_str()).timeout(MERGE_LIMIT).run() else {
        return Ok(true);
    };
    let files = repo
        .git(["diff", "--name-only", "--diff-filter=U", "-z"])
        .fields()?;
    let from = from.to_owned();
    Err(match error {
        _ if !files.is_empty() => SyncError::Conflict { from, files },
        GitError::Failed { message, .. } => SyncError::Refused { from, message },
        other => other.into(),
    })
}
