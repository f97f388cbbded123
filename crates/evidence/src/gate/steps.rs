//! When each step is needed, and when it passes.

use super::{Facts, Step, StepState, StepVerdict};
use crate::{Kind, Policy, Run, RunId, counted, listed};

/// Where a step stands, before waivers.
struct Standing {
    state: StepState,
    detail: String,
    runs: Vec<RunId>,
}

impl Standing {
    fn new(state: StepState, detail: impl Into<String>) -> Self {
        Self {
            state,
            detail: detail.into(),
            runs: Vec::new(),
        }
    }

    fn of(run: &Run, state: StepState, detail: impl Into<String>) -> Self {
        Self {
            runs: vec![run.id.clone()],
            ..Self::new(state, detail)
        }
    }
}

pub(super) fn judge(step: Step, policy: &Policy, facts: &Facts) -> StepVerdict {
    let (needed, why) = need(step, policy, facts);
    let mut standing = if needed {
        standing(step, policy, facts)
    } else {
        Standing::new(StepState::NotNeeded, "")
    };
    if let Some(reason) = waiver(step, facts).filter(|_| !standing.state.is_met()) {
        standing.state = StepState::Waived;
        standing.detail = format!("waived by a person: {reason}");
    }
    StepVerdict {
        state: standing.state,
        why,
        detail: standing.detail,
        runs: standing.runs,
    }
}

fn waiver(step: Step, facts: &Facts) -> Option<&str> {
    match step {
        Step::Verify => None,
        Step::Baseline => facts.journal.waiver(step, facts.starting_trees.first()?),
        _ => facts.journal.waiver(step, &facts.subject.tree),
    }
}

fn need(step: Step, policy: &Policy, facts: &Facts) -> (bool, String) {
    let change = &facts.change;
    let when = |items: Vec<&str>, yes: &str, no: &str| match items.is_empty() {
        true => (false, no.to_owned()),
        false => (true, format!("{yes}: {}", listed(items))),
    };
    match step {
        Step::Done | Step::Baseline => match facts.starting_trees.is_empty() {
            true => (false, "this checkout is not a prepared task".into()),
            false => (true, "every prepared task needs it".into()),
        },
        Step::Verify => (true, "every change needs it".into()),
        Step::Tests => {
            let suites = policy
                .suites
                .iter()
                .map(|suite| suite.kind.as_str())
                .collect();
            when(
                suites,
                "required by settings",
                "no managed suite is required",
            )
        }
        Step::Prove if !policy.prove => (false, "the policy does not ask for it".into()),
        Step::Prove => {
            let tests = change.paths(|file| file.alters_tests);
            when(tests, "tests changed", "no test was added or altered")
        }
        Step::Qa if policy.qa.is_none() => (false, "there is no app to look at".into()),
        Step::Qa => when(
            change.paths(|file| file.ui),
            "the UI changed",
            "no UI path changed",
        ),
        Step::Review => {
            let Some(limit) = policy.review_over else {
                return (false, "the policy does not ask for it".into());
            };
            let lines = change.source_lines();
            let size = counted(lines, "changed source line");
            if lines > limit {
                return (true, format!("{size}, over the limit of {limit}"));
            }
            let small = format!("{size}, within the limit of {limit}, and no sensitive path");
            when(
                change.paths(|file| file.sensitive),
                "a sensitive path changed",
                &small,
            )
        }
    }
}

fn standing(step: Step, policy: &Policy, facts: &Facts) -> Standing {
    let same_tree = |run: &Run| run.subject.tree == facts.subject.tree;
    let same_code = |run: &Run| run.subject.code == facts.subject.code;
    match step {
        Step::Done => done(facts),
        Step::Baseline => baseline(policy, facts),
        Step::Verify => match &policy.verify {
            Some(recipe) => by_runs(facts, Kind::Verify, Some(recipe), same_tree),
            None => Standing::new(StepState::Missing, "no verify command is set or detected"),
        },
        Step::Tests => suites(policy, facts),
        Step::Prove => by_runs(facts, Kind::Prove, policy.proof.as_deref(), same_code),
        Step::Qa => by_runs(facts, Kind::Qa, policy.qa.as_deref(), same_code),
        Step::Review => by_runs(facts, Kind::Review, None, same_code),
    }
}

fn done(facts: &Facts) -> Standing {
    let criteria = facts.journal.criteria();
    let recorded = format!("{} recorded", criteria.len());
    match criteria.iter().filter(|criterion| criterion.late).count() {
        _ if criteria.is_empty() => Standing::new(StepState::Missing, "no criteria recorded"),
        0 => Standing::new(StepState::Passed, recorded),
        late => Standing::new(
            StepState::Passed,
            format!("{recorded}, {late} after code existed"),
        ),
    }
}

fn baseline(policy: &Policy, facts: &Facts) -> Standing {
    let recipes = || policy.verify.iter().chain(&policy.baseline);
    let on = |tree| {
        by_runs(facts, Kind::Verify, None, |run| {
            &run.subject.tree == tree && recipes().any(|recipe| *recipe == run.recipe)
        })
    };
    let mut tried: Vec<_> = facts.starting_trees.iter().map(on).collect();
    tried.retain(|standing| standing.state != StepState::Stale);
    let passed = tried
        .iter()
        .position(|standing| standing.state == StepState::Passed);
    let decisive = passed.or_else(|| tried.iter().position(|standing| !standing.runs.is_empty()));
    match decisive {
        Some(index) => tried.swap_remove(index),
        None => Standing::new(StepState::Missing, "verify has not run on the base"),
    }
}

fn suites(policy: &Policy, facts: &Facts) -> Standing {
    let same_tree = |run: &Run| run.subject.tree == facts.subject.tree;
    let mut each: Vec<_> = (policy.suites.iter())
        .map(|suite| {
            (
                suite.kind,
                by_runs(facts, suite.kind, Some(&suite.recipe), same_tree),
            )
        })
        .collect();
    each.sort_by_key(|(_, standing)| standing.state);
    let details = each
        .iter()
        .map(|(kind, standing)| format!("{kind}: {}", standing.detail));
    Standing {
        state: each
            .first()
            .map_or(StepState::Missing, |(_, worst)| worst.state),
        detail: details.collect::<Vec<_>>().join("; "),
        runs: each
            .iter()
            .flat_map(|(_, standing)| standing.runs.clone())
            .collect(),
    }
}

/// The standing that whole runs of one kind give, among those that are `about` this code.
fn by_runs(
    facts: &Facts,
    kind: Kind,
    recipe: Option<&str>,
    about: impl Fn(&Run) -> bool,
) -> Standing {
    let of_kind = || {
        facts
            .runs
            .iter()
            .filter(|run| run.kind == kind && run.whole)
    };
    let current: Vec<&Run> = of_kind().filter(|run| about(run)).collect();
    let Some(&newest) = current.last() else {
        return match of_kind().rfind(|run| run.subject.work == facts.subject.work) {
            Some(run) => Standing::of(run, StepState::Stale, "the code has changed since it ran"),
            None => Standing::new(StepState::Missing, "not run"),
        };
    };
    if let Some(run) = current.iter().rfind(|run| !run.is_finished()) {
        return Standing::of(
            run,
            StepState::Running,
            run.state.as_str().replace('_', " "),
        );
    }
    if recipe.is_some_and(|recipe| recipe != newest.recipe) {
        return Standing::of(newest, StepState::Stale, "it ran with other settings");
    }
    // Runs side by side can end out of order, so "newest" has two readings. Both must pass.
    let last_to_end = current.iter().copied().max_by_key(|run| run.finished_at);
    let run = last_to_end
        .filter(|last| newest.passed() && !last.passed())
        .unwrap_or(newest);
    match run.outcome {
        _ if run.passed() => Standing::of(run, StepState::Passed, describe(run, facts)),
        Some(outcome) if outcome.was_stopped() => Standing::of(
            run,
            StepState::Missing,
            format!("its last run was {outcome}"),
        ),
        _ => Standing::of(run, StepState::Failed, describe(run, facts)),
    }
}

fn describe(run: &Run, facts: &Facts) -> String {
    let mut labels = run.labels.clone();
    if let Some(reuse) = &run.reused {
        labels.push(format!("reused from {}", reuse.run));
    }
    if run.subject.tree != facts.subject.tree
        && run.subject.code == facts.subject.code
        && run.kind != Kind::Verify
    {
        labels.push("carried forward across edits to documentation".into());
    }
    match labels.is_empty() {
        true => run.headline.clone(),
        false => format!("{} ({})", run.headline, labels.join("; ")),
    }
}
