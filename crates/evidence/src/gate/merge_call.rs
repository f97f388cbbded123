//! How much of a reviewer's attention a change needs, and why.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Facts, Step, StepState, StepVerdict};
use crate::words::vocabulary;
use crate::{Acceptance, FileKind, Kind, Outcome, Run, listed};

vocabulary! {
    /// The advice to whoever merges, from the lightest to the gravest.
    MergeCall {
        /// Nothing stands out.
        Safe = "safe",
        /// There is something to do first.
        SafeOnce = "safe_once",
        /// A person has to decide.
        NeedsDecision = "needs_decision",
    }
}

impl MergeCall {
    /// The call, as a heading above its reasons.
    pub fn label(self) -> &'static str {
        match self {
            Self::Safe => "Safe to merge",
            Self::SafeOnce => "Safe once you…",
            Self::NeedsDecision => "Needs your decision",
        }
    }
}

/// One reason to lower the merge call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Concern {
    /// The best call that it allows.
    pub call: MergeCall,
    /// For `SafeOnce`, words that follow "Safe once you"; otherwise a statement.
    pub reason: String,
}

impl Concern {
    /// Something that a person has to decide.
    pub fn decision(reason: impl Into<String>) -> Self {
        Self {
            call: MergeCall::NeedsDecision,
            reason: reason.into(),
        }
    }

    /// Something that a person should do before merging.
    pub fn safe_once(action: impl Into<String>) -> Self {
        Self {
            call: MergeCall::SafeOnce,
            reason: action.into(),
        }
    }
}

/// Every concern, gravest first.
pub(super) fn concerns(steps: &BTreeMap<Step, StepVerdict>, facts: &Facts) -> Vec<Concern> {
    let mut found = Vec::new();
    for (step, verdict) in steps {
        found.extend(about_step(*step, verdict));
        if verdict.state != StepState::Stale {
            let deciding = facts
                .runs
                .iter()
                .filter(|run| verdict.runs.contains(&run.id));
            found.extend(deciding.flat_map(|run| run.concerns.clone()));
        }
    }
    if steps[&Step::Verify].state == StepState::Passed && failed_before(facts) {
        found.push(Concern::decision(
            "verify failed and then passed on the same code",
        ));
    }
    found.extend(about_change(facts));
    if let (Acceptance::ChangesRequested, comment) = facts.journal.acceptance(&facts.subject.tree) {
        found.push(Concern::decision(format!(
            "a person asked for changes: {comment}"
        )));
    }
    found.extend(facts.journal.raised(&facts.subject.tree).cloned());

    let mut distinct = Vec::new();
    for concern in found {
        if !distinct.contains(&concern) {
            distinct.push(concern);
        }
    }
    distinct.sort_by_key(|concern| Reverse(concern.call));
    distinct
}

fn about_step(step: Step, verdict: &StepVerdict) -> Option<Concern> {
    let what = match verdict.state {
        StepState::Passed | StepState::NotNeeded => return None,
        StepState::Waived => &format!("was {}", verdict.detail),
        StepState::Failed => "failed",
        StepState::Running => "is still running",
        StepState::Missing | StepState::Stale => "is missing",
    };
    Some(Concern::decision(format!("{step} {what}")))
}

fn failed_before(facts: &Facts) -> bool {
    let on_this_tree =
        |run: &&Run| run.kind == Kind::Verify && run.subject.tree == facts.subject.tree;
    let Some(newest) = facts.runs.iter().rfind(on_this_tree) else {
        return false;
    };
    facts.runs.iter().filter(on_this_tree).any(|run| {
        run.recipe == newest.recipe
            && matches!(run.outcome, Some(Outcome::Failed | Outcome::TimedOut))
    })
}

fn about_change(facts: &Facts) -> Vec<Concern> {
    let change = &facts.change;
    let mut found = Vec::new();
    let mut note = |paths: Vec<&str>, concern: fn(String) -> Concern| {
        if !paths.is_empty() {
            found.push(concern(listed(paths)));
        }
    };
    note(change.paths(|file| file.defines_checks), |paths| {
        Concern::decision(format!("the change edits what defines the checks: {paths}"))
    });
    note(
        change.paths(|file| file.kind == FileKind::Test && file.deleted),
        |paths| Concern::decision(format!("test files were removed: {paths}")),
    );
    if change
        .paths(|file| file.alters_tests && !file.deleted)
        .is_empty()
    {
        note(
            change.paths(|file| file.kind == FileKind::Source),
            |paths| {
                Concern::safe_once(format!(
                    "check {paths} yourself: no test was added or altered"
                ))
            },
        );
    }
    note(
        change.conflicts.iter().map(String::as_str).collect(),
        |paths| {
            Concern::safe_once(format!(
                "resolve the conflict with the target branch in {paths}"
            ))
        },
    );
    found
}
