//! What people and agents have said about a piece of work, as opposed to what ran.

use serde::{Deserialize, Serialize};

use crate::words::vocabulary;
use crate::{CommitId, Concern, MergeCall, RunId, Step, TreeId};

/// One thing that must be true for the work to be done.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Criterion {
    /// In the author's words.
    pub text: String,
    /// Whether it was written after code existed, and so may have been fitted to the code.
    pub late: bool,
}

vocabulary! {
    /// A person's opinion of one tree. It is never inferred from a result.
    Acceptance {
        /// Nobody has said.
        Pending = "pending",
        /// A person accepted it.
        Accepted = "accepted",
        /// A person asked for changes.
        ChangesRequested = "changes_requested",
    }
}

/// The gate's verdict on one commit, as it stood when it was sealed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seal {
    /// The commit.
    pub commit: CommitId,
    /// Its tree.
    pub tree: TreeId,
    /// Whether steps were still missing.
    pub draft: bool,
    /// The merge call.
    pub merge_call: MergeCall,
    /// The runs that the verdict rests on.
    pub runs: Vec<RunId>,
}

/// A push that was read back from the remote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Publication {
    /// The commit that was pushed.
    pub commit: CommitId,
    /// The branch on the remote.
    pub branch: String,
    /// Whether it went as a draft.
    pub draft: bool,
    /// The pull request.
    pub url: Option<String>,
}

/// One line of a [`Journal`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "entry", rename_all = "snake_case")]
pub enum Entry {
    /// A task was made ready.
    Prepared {
        /// Its name.
        task: String,
        /// Its repository's id.
        repository: String,
        /// A digest of the settings that it started under.
        settings: String,
    },
    /// The done criteria, replacing any before them.
    Done {
        /// The whole list.
        criteria: Vec<Criterion>,
    },
    /// A person let one step go, for one tree.
    Waived {
        /// The step.
        step: Step,
        /// The tree; for the baseline, the base's.
        tree: TreeId,
        /// Their reason.
        why: String,
    },
    /// A person let the branch's own verify command replace the target's.
    CommandApproved {
        /// The recipe that they saw.
        recipe: String,
    },
    /// A person accepted a tree, or asked for changes to it.
    Judged {
        /// The tree.
        tree: TreeId,
        /// Their opinion.
        acceptance: Acceptance,
        /// Their comment.
        comment: String,
    },
    /// The agent lowered the merge call for one tree.
    Raised {
        /// The tree.
        tree: TreeId,
        /// What the person should know or do.
        concern: Concern,
    },
    /// The verdict on a commit was sealed.
    Sealed(Seal),
    /// A commit was pushed.
    Published(Publication),
    /// CI finished on a pushed commit.
    CiEnded {
        /// The commit.
        commit: CommitId,
        /// Whether it was green.
        green: bool,
    },
}

/// The entries of one piece of work, oldest first. It is only ever added to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Journal(pub Vec<Entry>);

impl Journal {
    fn newest<'a, T>(&'a self, pick: impl FnMut(&'a Entry) -> Option<T>) -> Option<T> {
        self.0.iter().rev().find_map(pick)
    }

    fn done_lists(&self) -> impl DoubleEndedIterator<Item = &[Criterion]> {
        self.0.iter().filter_map(|entry| match entry {
            Entry::Done { criteria } => Some(criteria.as_slice()),
            _ => None,
        })
    }

    /// What done means now.
    pub fn criteria(&self) -> &[Criterion] {
        self.done_lists().next_back().unwrap_or_default()
    }

    /// Criteria that were once recorded and no longer are.
    pub fn dropped_criteria(&self) -> Vec<&str> {
        let current = self.criteria();
        let mut dropped = Vec::new();
        for text in self.done_lists().flatten().map(|old| old.text.as_str()) {
            if !current.iter().any(|kept| kept.text == text) && !dropped.contains(&text) {
                dropped.push(text);
            }
        }
        dropped
    }

    /// The entry that makes `texts` the criteria. New ones are marked late if `code_exists`.
    pub fn define_done<'a>(
        &self,
        texts: impl IntoIterator<Item = &'a str>,
        code_exists: bool,
    ) -> Entry {
        let mut criteria: Vec<Criterion> = Vec::new();
        for text in texts {
            if criteria.iter().all(|listed| listed.text != text) {
                let known = self.criteria().iter().find(|known| known.text == text);
                let late = known.map_or(code_exists, |known| known.late);
                criteria.push(Criterion {
                    text: text.to_owned(),
                    late,
                });
            }
        }
        Entry::Done { criteria }
    }

    /// Why a step was waived for a tree, if it was.
    pub fn waiver(&self, wanted: Step, on: &TreeId) -> Option<&str> {
        self.newest(|entry| match entry {
            Entry::Waived { step, tree, why } if *step == wanted && tree == on => Some(&**why),
            _ => None,
        })
    }

    /// Whether a person approved this verify recipe.
    pub fn approves(&self, wanted: &str) -> bool {
        let approval =
            |entry: &Entry| matches!(entry, Entry::CommandApproved { recipe } if recipe == wanted);
        self.0.iter().any(approval)
    }

    /// A person's opinion of a tree, with their comment.
    pub fn acceptance(&self, of: &TreeId) -> (Acceptance, &str) {
        self.newest(|entry| match entry {
            Entry::Judged {
                tree,
                acceptance,
                comment,
            } if tree == of => Some((*acceptance, comment.as_str())),
            _ => None,
        })
        .unwrap_or((Acceptance::Pending, ""))
    }

    /// What the agent raised about a tree.
    pub fn raised<'a>(&'a self, about: &'a TreeId) -> impl Iterator<Item = &'a Concern> {
        self.0.iter().filter_map(move |entry| match entry {
            Entry::Raised { tree, concern } if tree == about => Some(concern),
            _ => None,
        })
    }

    /// The newest seal.
    pub fn seal(&self) -> Option<&Seal> {
        self.newest(|entry| match entry {
            Entry::Sealed(seal) => Some(seal),
            _ => None,
        })
    }

    /// The newest push.
    pub fn publication(&self) -> Option<&Publication> {
        self.newest(|entry| match entry {
            Entry::Published(publication) => Some(publication),
            _ => None,
        })
    }
}
