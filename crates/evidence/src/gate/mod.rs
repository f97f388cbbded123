//! The gate: policy, change and runs in; each step's state, the merge call and the next thing to
//! do out. It does no I/O and it fails closed.

mod clearance;
mod merge_call;
mod steps;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use clearance::{Cleared, Readiness, Refusal, clear};
pub use merge_call::{Concern, MergeCall};

use crate::words::vocabulary;
use crate::{
    Change, Journal, Kind, Policy, Run, RunId, RunQuery, Store, StoreError, Subject, TreeId,
};

vocabulary! {
    /// One thing that the gate asks for.
    Step {
        /// What done means is written down.
        Done = "done",
        /// The work started from green.
        Baseline = "baseline",
        /// The verify command passed on exactly this tree.
        Verify = "verify",
        /// The required managed suites passed.
        Tests = "tests",
        /// Each new test was seen to fail.
        Prove = "prove",
        /// The app has no new fault in a browser.
        Qa = "qa",
        /// A second agent found nothing serious.
        Review = "review",
    }
}

vocabulary! {
    /// Where a step stands.
    StepState {
        /// It ran on this code and did not pass.
        Failed = "failed",
        /// It has not run.
        Missing = "missing",
        /// It ran on other code, or with another recipe.
        Stale = "stale",
        /// It is under way.
        Running = "running",
        /// A person let it go.
        Waived = "waived",
        /// It ran on this code and passed.
        Passed = "passed",
        /// This change does not call for it.
        NotNeeded = "not_needed",
    }
}

impl StepState {
    /// Whether the step lets the gate open.
    pub fn is_met(self) -> bool {
        matches!(self, Self::Passed | Self::Waived | Self::NotNeeded)
    }
}

/// Everything that the gate knows about one piece of work.
#[derive(Clone, Debug)]
pub struct Facts {
    /// The code being judged.
    pub subject: Subject,
    /// For a prepared task: its base's tree, then the tree that it started from if that differs.
    /// A pass on either is a baseline. Empty for any other checkout.
    pub starting_trees: Vec<TreeId>,
    /// How the code differs from its base.
    pub change: Change,
    /// The project's runs that bear on it, oldest first.
    pub runs: Vec<Run>,
    /// What has been said about it.
    pub journal: Journal,
}

impl Facts {
    /// Facts about code that nothing has run on.
    pub fn new(subject: Subject) -> Self {
        Self {
            subject,
            starting_trees: Vec::new(),
            change: Change::default(),
            runs: Vec::new(),
            journal: Journal::default(),
        }
    }

    /// Fills in the runs and the journal from a store.
    pub fn recall(mut self, store: &dyn Store) -> Result<Self, StoreError> {
        self.runs = store.runs_bearing_on(&self.subject, &self.starting_trees)?;
        self.journal = store.journal(&self.subject.work)?;
        // One earlier run of each kind is enough to tell `stale` from `missing`.
        for &kind in Kind::ALL {
            if !self.runs.iter().any(|run| run.kind == kind && run.whole) {
                let earlier = RunQuery {
                    kind: Some(kind),
                    ..RunQuery::of(&self.subject).limit(1)
                };
                self.runs.splice(..0, store.runs(&earlier)?);
            }
        }
        Ok(self)
    }
}

/// One step's part of the verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepVerdict {
    /// Where it stands.
    pub state: StepState,
    /// Why it is or is not needed.
    pub why: String,
    /// What happened, in a line.
    pub detail: String,
    /// The runs that decided it.
    pub runs: Vec<RunId>,
}

/// The verdict on one tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gate {
    /// Whether every step is met.
    pub open: bool,
    /// Every step, in order.
    pub steps: BTreeMap<Step, StepVerdict>,
    /// How much of the reviewer's attention the change needs.
    pub merge_call: MergeCall,
    /// The reasons for the call, gravest first.
    pub concerns: Vec<Concern>,
}

/// The next thing to do about the gate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Next {
    /// Carry out a step.
    Run(Step),
    /// Mend what a run found.
    Fix(Step, RunId),
    /// Wait for a run.
    Wait(RunId),
    /// Nothing: the gate is open.
    Publish,
}

impl Gate {
    /// The steps that keep the gate shut.
    pub fn unmet(&self) -> impl Iterator<Item = (Step, &StepVerdict)> {
        let steps = self.steps.iter().map(|(step, verdict)| (*step, verdict));
        steps.filter(|(_, verdict)| !verdict.state.is_met())
    }

    /// A failure to mend if there is one, else the first step that is not met.
    pub fn next(&self) -> Next {
        let failed = self
            .unmet()
            .find(|(_, verdict)| verdict.state == StepState::Failed);
        let Some((step, verdict)) = failed.or_else(|| self.unmet().next()) else {
            return Next::Publish;
        };
        match (verdict.state, verdict.runs.first()) {
            (StepState::Failed, Some(run)) => Next::Fix(step, run.clone()),
            (StepState::Running, Some(run)) => Next::Wait(run.clone()),
            _ => Next::Run(step),
        }
    }
}

/// Judges `facts.subject.tree`.
pub fn judge(policy: &Policy, facts: &Facts) -> Gate {
    let verdict = |&step| (step, steps::judge(step, policy, facts));
    let steps: BTreeMap<_, _> = Step::ALL.iter().map(verdict).collect();
    let concerns = merge_call::concerns(&steps, facts);
    Gate {
        open: steps.values().all(|verdict| verdict.state.is_met()),
        merge_call: concerns
            .first()
            .map_or(MergeCall::Safe, |gravest| gravest.call),
        steps,
        concerns,
    }
}
