use std::fmt;

use serde::Serialize;

use crate::error::some_of;

/// How a task's work reached its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Merged {
    /// The target contains its commits.
    Merge,
    /// One commit of the target makes its whole change.
    Squash,
    /// The target has a copy of each of its commits.
    Rebase,
    /// A forge said so.
    PullRequest,
}

/// Why a task stays.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It has no commits of its own yet.
    NoCommits,
    /// Its commits are pushed, but are not in the target.
    NotMerged,
    /// This many of its commits are on no other branch or remote.
    Unpushed(usize),
    /// These files are changed, staged or new.
    Dirty(Vec<String>),
    /// These ignored files are neither caches nor unchanged copies.
    IgnoredFiles(Vec<String>),
    /// These submodules have commits that their remotes lack.
    SubmoduleCommits(Vec<String>),
    /// A rebase, merge or the like is under way.
    Unfinished(String),
    /// Somebody ran `git worktree lock`.
    Locked,
    /// ibni is running something in it.
    Running,
    /// These processes work in its folder.
    InUse(Vec<u32>),
    /// It could not be looked at.
    Unreadable(String),
}

impl fmt::Display for Merged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Merge => "merged",
            Self::Squash => "merged by squash",
            Self::Rebase => "merged by rebase",
            Self::PullRequest => "its pull request was merged",
        })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoCommits => write!(f, "it has no commits of its own yet"),
            Self::NotMerged => write!(f, "it is not merged"),
            Self::Unpushed(1) => write!(f, "it has an unpushed commit"),
            Self::Unpushed(count) => write!(f, "it has {count} unpushed commits"),
            Self::Dirty(paths) => write!(f, "it has uncommitted changes to {}", some_of(paths)),
            Self::IgnoredFiles(paths) => {
                write!(f, "it has ignored files of its own: {}", some_of(paths))
            }
            Self::SubmoduleCommits(paths) => write!(
                f,
                "it has unpushed commits in the submodule {}",
                some_of(paths)
            ),
            Self::Unfinished(what) => write!(f, "a {what} is under way in it"),
            Self::Locked => write!(f, "its worktree is locked; `git worktree unlock` frees it"),
            Self::Running => write!(f, "a run, `ibni serve` or `ibni exec` is going on in it"),
            Self::InUse(pids) => write!(
                f,
                "it is in use by process {}",
                some_of(&Vec::from_iter(pids.iter().map(u32::to_string)))
            ),
            Self::Unreadable(why) => write!(f, "it could not be looked at: {why}"),
        }
    }
}
