//! Tells from git alone whether a task's work has reached its target.

use std::collections::{BTreeSet, HashSet};

use ibni_git::{CommitId, GitCommand};

use super::{Inspection, Merged, Reason};
use crate::Result;

/// How many of the target's commits to the same files are compared, oldest first.
const MAX_COMMITS: usize = 1000;

/// Without context, a patch is the same after the lines around it have changed.
const PATCH: [&str; 5] = ["-p", "-U0", "--full-index", "--no-renames", "--no-ext-diff"];

/// How the reflog begins an entry for a commit that was made here.
const OWN_COMMIT: [&str; 4] = ["commit", "cherry-pick", "revert", "am"];

impl Inspection<'_> {
    /// How its branch, and whatever else is checked out, reached the target.
    pub(super) fn merged(&self, merged_heads: &[CommitId]) -> Result<Option<Merged>> {
        let Some(target) = self
            .workshop
            .repo
            .reference(&self.task.target.reference())?
        else {
            return Ok(None);
        };
        let mut how = None;
        for tip in self.tips() {
            let merged = if merged_heads.contains(tip) {
                Some(Merged::PullRequest)
            } else if *tip == self.task.start {
                continue;
            } else if self.workshop.repo.is_ancestor(tip, &target)? {
                // A branch that only followed the target is its ancestor too.
                if !self.made_commits_in(tip)? {
                    continue;
                }
                Some(Merged::Merge)
            } else {
                self.copied(tip, &target)?
            };
            if merged.is_none() {
                return Ok(None);
            }
            how = how.or(merged);
        }
        Ok(how)
    }

    pub(super) fn why_not_merged(&self) -> Result<Reason> {
        let target = self
            .workshop
            .repo
            .reference(&self.task.target.reference())?;
        let follows = |tip: &&CommitId| {
            **tip == self.task.start
                || target.as_ref().is_some_and(|target| {
                    self.workshop.repo.is_ancestor(tip, target).unwrap_or(false)
                })
        };
        Ok(if self.tips().iter().all(follows) {
            Reason::NoCommits
        } else {
            self.unpushed()?.unwrap_or(Reason::NotMerged)
        })
    }

    fn made_commits_in(&self, tip: &CommitId) -> Result<bool> {
        let is_own = |subject: &str| {
            OWN_COMMIT.iter().any(|verb| subject.starts_with(verb))
                || ["(pick)", "(reword)", "(squash)", "(fixup)", "(continue)"]
                    .iter()
                    .any(|step| {
                        subject
                            .split(':')
                            .next()
                            .is_some_and(|action| action.contains(step))
                    })
        };
        for (commit, _) in self.reflog()?.iter().filter(|(_, subject)| is_own(subject)) {
            if self.workshop.repo.is_ancestor(commit, tip)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Every commit that its HEAD or branch has been at, with how it got there.
    pub(super) fn reflog(&self) -> Result<Vec<(CommitId, String)>> {
        let branch = self
            .tip
            .as_ref()
            .map(|_| format!("refs/heads/{}", self.task.branch));
        let mut entries = Vec::new();
        for name in branch
            .into_iter()
            .chain(self.git_dir.as_ref().map(|_| "HEAD".to_owned()))
        {
            let log = self
                .git([
                    "log",
                    "--walk-reflogs",
                    "--no-show-signature",
                    "--format=%H %gs",
                    &name,
                    "--",
                ])
                .output()?;
            let log = String::from_utf8_lossy(&log.stdout);
            entries.extend(
                log.lines()
                    .filter_map(|line| line.split_once(' '))
                    .map(|(commit, subject)| (commit.into(), subject.to_owned())),
            );
        }
        Ok(entries)
    }

    /// Looks among the target's commits for the branch's whole patch, or for each of its own.
    fn copied(&self, tip: &CommitId, target: &CommitId) -> Result<Option<Merged>> {
        let repo = self.workshop.repo;
        let Some(base) = repo.merge_base(tip, target)?.filter(|base| base != target) else {
            return Ok(None);
        };
        let changes = repo.differences(Some(&repo.tree_of(&base)?), &repo.tree_of(tip)?)?;
        if changes.is_empty() {
            return Ok(None);
        }
        let own = self
            .git([
                "rev-list",
                "--parents",
                tip.as_str(),
                "--not",
                target.as_str(),
            ])
            .text()?;
        let own_commits: String = own.lines().map(|line| format!("{line}\n")).collect();
        let touched = self
            .git([
                "diff-tree",
                "--stdin",
                "-r",
                "-z",
                "--name-only",
                "--no-commit-id",
            ])
            .stdin(own_commits.clone())
            .fields()?;
        let paths: BTreeSet<_> = touched
            .into_iter()
            .chain(changes.into_iter().map(|change| change.path))
            .collect();
        let query = format!(
            "{target}\n^{base}\n--\n{}",
            paths
                .iter()
                .map(|path| format!("{path}\n"))
                .collect::<String>()
        );
        let theirs = self
            .git([
                "rev-list",
                "--reverse",
                "--no-merges",
                "--full-history",
                "--stdin",
            ])
            .stdin(query)
            .text()?;
        let theirs: String = theirs
            .lines()
            .take(MAX_COMMITS)
            .map(|line| format!("{line}\n"))
            .collect();
        if theirs.is_empty() {
            return Ok(None);
        }
        let mut landed = self.patch_ids(self.git(["diff-tree", "--stdin"]).stdin(theirs))?;
        let whole = self.patch_ids(self.git(["diff-tree", base.as_str(), tip.as_str()]))?;
        if whole.first().is_some_and(|id| landed.contains(id)) {
            return Ok(Some(Merged::Squash));
        }
        // A merge commit may hold changes that no patch shows.
        let lengths: HashSet<_> = own.lines().map(|line| line.split(' ').count()).collect();
        let each = self.patch_ids(self.git(["diff-tree", "--stdin"]).stdin(own_commits))?;
        let all_landed = each.iter().all(|id| {
            landed
                .iter()
                .position(|theirs| theirs == id)
                .map(|index| landed.swap_remove(index))
                .is_some()
        });
        Ok(
            (lengths == HashSet::from([2]) && !each.is_empty() && all_landed)
                .then_some(Merged::Rebase),
        )
    }

    fn patch_ids(&self, diff: GitCommand) -> Result<Vec<String>> {
        let ids = self
            .git(["patch-id", "--verbatim"])
            .stdin(diff.args(PATCH).bytes()?)
            .text()?;
        Ok(ids
            .lines()
            .filter_map(|line| Some(line.split_once(' ')?.0.to_owned()))
            .collect())
    }
}
