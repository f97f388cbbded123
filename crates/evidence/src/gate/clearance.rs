//! The value that a push takes, which only the gate can make.

use super::{Facts, Gate, Step, StepState, judge};
use crate::{CommitId, Policy, Seal, TreeId};

/// How finished the work claims to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    /// Every step must be met.
    Ready,
    /// Only verify must have passed; the rest is listed as missing.
    Draft,
}

/// A commit whose exact tree the gate let through.
#[derive(Debug)]
pub struct Cleared {
    commit: CommitId,
    tree: TreeId,
    readiness: Readiness,
    gate: Gate,
}

/// The gate's reasons for not clearing a commit.
#[derive(Debug, thiserror::Error)]
#[error("the gate is shut: {}", unmet(gate))]
pub struct Refusal {
    /// The verdict.
    pub gate: Gate,
}

fn unmet(gate: &Gate) -> String {
    let lines = gate.unmet().map(|(step, verdict)| match verdict.state {
        StepState::Failed => format!("{step} failed ({})", verdict.detail),
        state => format!("{step} is {state} ({})", verdict.detail),
    });
    lines.collect::<Vec<_>>().join("; ")
}

/// Clears `commit`, whose tree is `facts.subject.tree`. The push checks that it really is.
pub fn clear(
    policy: &Policy,
    facts: &Facts,
    commit: CommitId,
    readiness: Readiness,
) -> Result<Cleared, Refusal> {
    let gate = judge(policy, facts);
    let verified = gate.steps[&Step::Verify].state == StepState::Passed;
    if gate.open || (readiness == Readiness::Draft && verified) {
        Ok(Cleared {
            commit,
            tree: facts.subject.tree.clone(),
            readiness,
            gate,
        })
    } else {
        Err(Refusal { gate })
    }
}

impl Cleared {
    /// The commit that may be pushed.
    pub fn commit(&self) -> &CommitId {
        &self.commit
    }

    /// The tree that was judged.
    pub fn tree(&self) -> &TreeId {
        &self.tree
    }

    /// Whether it may only go as a draft.
    pub fn is_draft(&self) -> bool {
        self.readiness == Readiness::Draft
    }

    /// The verdict.
    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// The verdict, in the form that is kept.
    pub fn seal(&self) -> Seal {
        let passed = self
            .gate
            .steps
            .values()
            .filter(|step| step.state == StepState::Passed);
        Seal {
            commit: self.commit.clone(),
            tree: self.tree.clone(),
            draft: self.is_draft(),
            merge_call: self.gate.merge_call,
            runs: passed.flat_map(|step| step.runs.clone()).collect(),
        }
    }
}
