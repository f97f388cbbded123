//! Looking into runs: why one failed, the code that it ran, and how two differ. Nothing runs.

mod context;
mod source;

pub use context::{FailedCase, RunContext};
use ibni_evidence::case::Case;
use ibni_evidence::{Kind, Outcome, Run, RunId, TreeId};
pub use ibni_verify::{CaseChange, CaseDiff};
use serde::Serialize;
pub use source::{Excerpt, RunSource};

use crate::runs::CASES;
use crate::{Checkout, Ibni, Result};

/// One of two runs that are compared.
#[derive(Clone, Debug, Serialize)]
pub struct Side {
    /// The run.
    pub id: RunId,
    /// What it did.
    pub kind: Kind,
    /// How it ended.
    pub outcome: Option<Outcome>,
    /// Its snapshot.
    pub tree: TreeId,
    /// Its result in one line.
    pub headline: String,
}

/// How two runs differ.
#[derive(Clone, Debug, Serialize)]
pub struct RunDiff {
    /// The first run.
    pub before: Side,
    /// The second.
    pub after: Side,
    /// Whether both have cases. If not, the lists of cases are empty, and say nothing.
    pub cases_compared: bool,
    /// The cases that differ.
    #[serde(flatten)]
    pub cases: CaseDiff,
    /// The files that differ between their snapshots; none if those cannot both be read.
    pub files: Option<Vec<String>>,
    /// What to bear in mind.
    pub notes: Vec<String>,
}

impl Ibni {
    /// Compares two runs.
    pub fn diff_runs(&self, before: &RunId, after: &RunId) -> Result<RunDiff> {
        let (before, after) = (self.runs.get(before)?, self.runs.get(after)?);
        let (old, new) = (self.cases_of(&before)?, self.cases_of(&after)?);
        let mut notes = Vec::new();
        for (run, cases) in [(&before, &old), (&after, &new)] {
            if cases.is_none() {
                notes.push(format!("{} has no cases to compare", run.id));
            } else if !run.whole {
                notes.push(format!("{} ran only some of the tests", run.id));
            }
        }
        let both = old.zip(new);
        let differences = (self.repository_of(&after).ok()).and_then(|checkout| {
            checkout
                .repo
                .differences(Some(&before.subject.tree), &after.subject.tree)
                .ok()
        });
        Ok(RunDiff {
            cases_compared: both.is_some(),
            cases: both
                .map(|(old, new)| ibni_verify::diff(&old, &new))
                .unwrap_or_default(),
            files: differences.map(|files| files.into_iter().map(|file| file.path).collect()),
            before: side(before),
            after: side(after),
            notes,
        })
    }

    fn cases_of(&self, run: &Run) -> Result<Option<Vec<Case>>> {
        Ok(self.runs.folder(run).attachment(CASES)?)
    }

    /// A checkout that can read a run's snapshot, which outlives the worktree that it came from.
    fn repository_of(&self, run: &Run) -> Result<Checkout<'_>> {
        // Its own checkout comes first, for that one's env files are the ones to mask.
        match self.checkout_of(&run.subject) {
            Ok(own) if own.repository == run.subject.repository => Ok(own),
            _ => self.repository(&run.subject.repository),
        }
    }
}

fn side(run: Run) -> Side {
    Side {
        id: run.id,
        kind: run.kind,
        outcome: run.outcome,
        tree: run.subject.tree,
        headline: run.headline,
    }
}
