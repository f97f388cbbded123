//! The gate's verdict on the commit that would be pushed.

use ibni_evidence::gate::{Readiness, clear};
use ibni_evidence::{Cleared, CommitId, Concern, Entry, MergeCall, TreeId, listed};
use ibni_git::Snapshot;
use serde::Serialize;

use crate::situation::Situation;
use crate::{Checkout, Error, Result};

/// The gate's verdict on a commit.
#[derive(Clone, Debug, Serialize)]
pub struct Sealed {
    /// The commit.
    pub commit: CommitId,
    /// Its tree.
    pub tree: TreeId,
    /// The advice to whoever merges.
    pub merge_call: MergeCall,
    /// Files on disk that differ from the commit, and are not part of the verdict.
    pub uncommitted: Vec<String>,
}

/// HEAD, as the gate let it through.
pub(super) struct Judged {
    pub(super) cleared: Cleared,
    pub(super) situation: Situation,
    pub(super) sealed: Sealed,
}

impl Checkout<'_> {
    /// Seals the gate's verdict on HEAD, if the gate is open.
    pub fn record_evidence(&self) -> Result<Sealed> {
        let checkout = self.for_publishing()?;
        let judged = checkout.judge_head(Readiness::Ready, &[], None)?;
        checkout.seal(&judged)?;
        Ok(judged.sealed)
    }

    /// Judges HEAD, or the commit with its tree that is about to take its place.
    pub(super) fn judge_head(
        &self,
        readiness: Readiness,
        concerns: &[Concern],
        instead: Option<CommitId>,
    ) -> Result<Judged> {
        let on_disk = self.snapshot()?;
        let commit = instead
            .or(on_disk.head)
            .ok_or_else(|| Error::input("no_commit", "there is no commit yet; make one first"))?;
        let tree = self.repo.tree_of(&commit)?;
        let uncommitted = self.uncommitted(Some(&commit), &on_disk.tree)?;
        let mut situation = self.situation_of(Snapshot {
            tree: tree.clone(),
            head: Some(commit.clone()),
        })?;
        let outside = situation.facts.change.paths(|file| !self.holds(&file.path));
        let outside = (!outside.is_empty()).then(|| {
            Concern::decision(format!(
                "only {} was checked, but the change also edits {}",
                self.project,
                listed(outside)
            ))
        });
        let raised = concerns
            .iter()
            .cloned()
            .chain(outside)
            .map(|concern| Entry::Raised {
                tree: tree.clone(),
                concern,
            });
        situation.facts.journal.0.extend(raised);

        match clear(
            &situation.rules.policy,
            &situation.facts,
            commit.clone(),
            readiness,
        ) {
            Ok(cleared) => {
                let sealed = Sealed {
                    commit,
                    tree,
                    merge_call: cleared.gate().merge_call,
                    uncommitted,
                };
                Ok(Judged {
                    cleared,
                    situation,
                    sealed,
                })
            }
            Err(refusal) => {
                let hint = match uncommitted.is_empty() {
                    true => self.status_of(&situation)?.next,
                    false => "only commits are published: commit or remove those files, then `ibni check`".into(),
                };
                let message = format!(
                    "commit {} cannot go: {refusal}{}",
                    commit.short(),
                    naming_uncommitted(&uncommitted)
                );
                Err(Error::refused("gate_shut", message).hint(hint))
            }
        }
    }

    /// Records the verdict, and the concerns raised with it, unless they are already on record.
    pub(super) fn seal(&self, judged: &Judged) -> Result<()> {
        let known = ibni_evidence::Store::journal(self.ibni.store(), &self.work())?;
        let seal = Entry::Sealed(judged.cleared.seal());
        let entries = judged.situation.facts.journal.0.iter().chain([&seal]);
        entries
            .filter(|entry| !known.0.contains(entry))
            .try_for_each(|entry| self.record(entry))
    }
}

pub(super) fn naming_uncommitted(files: &[String]) -> String {
    if files.is_empty() {
        String::new()
    } else {
        format!(". Not committed: {}", listed(files))
    }
}
