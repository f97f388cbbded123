use ibni_evidence::gate::{Readiness, clear, judge};
use ibni_evidence::{
    ChangedFile, Concern, Entry, Facts, FileKind, Kind, MergeCall, Next, Outcome, Policy, Step,
    StepState,
};

use crate::{finished, subject};

fn policy() -> Policy {
    Policy {
        prove: true,
        qa: Some("qa".into()),
        review_over: Some(40),
        ..Policy::verified_by("verify")
    }
}

fn verified(files: Vec<ChangedFile>) -> Facts {
    let mut facts = Facts::new(subject("tree"));
    facts.change.files = files;
    facts
        .runs
        .push(finished(Kind::Verify, "tree", Outcome::Passed));
    facts
}

fn unmet(facts: &Facts) -> Vec<Step> {
    judge(&policy(), facts)
        .unmet()
        .map(|(step, _)| step)
        .collect()
}

#[test]
fn a_change_needs_only_the_steps_that_it_calls_for() {
    let source = |lines| ChangedFile::new("cart.js", FileKind::Source, lines);
    assert_eq!(
        unmet(&verified(vec![ChangedFile::new(
            "README.md",
            FileKind::Docs,
            900
        )])),
        []
    );
    assert_eq!(unmet(&verified(vec![source(40)])), []);
    assert_eq!(unmet(&verified(vec![source(41)])), [Step::Review]);
    assert_eq!(
        unmet(&verified(vec![ChangedFile {
            sensitive: true,
            ..source(1)
        }])),
        [Step::Review]
    );
    let feature = vec![
        ChangedFile {
            ui: true,
            ..source(300)
        },
        ChangedFile::new("cart.test.js", FileKind::Test, 9),
    ];
    assert_eq!(
        unmet(&verified(feature)),
        [Step::Prove, Step::Qa, Step::Review]
    );
}

#[test]
fn review_carries_across_a_documentation_edit_and_verify_does_not() {
    let mut facts = verified(vec![ChangedFile::new("cart.js", FileKind::Source, 99)]);
    facts
        .runs
        .push(finished(Kind::Review, "tree", Outcome::Passed));
    facts.subject.tree = "tree with new docs".into();
    let gate = judge(&policy(), &facts);
    assert_eq!(gate.steps[&Step::Verify].state, StepState::Stale);
    assert_eq!(gate.steps[&Step::Review].state, StepState::Passed);
    assert!(gate.steps[&Step::Review].detail.contains("carried forward"));
}

#[test]
fn a_task_needs_criteria_and_a_green_start_but_may_go_as_a_draft() {
    let mut facts = verified(Vec::new());
    facts.starting_trees = vec!["start".into()];
    assert_eq!(judge(&policy(), &facts).next(), Next::Run(Step::Done));
    assert!(clear(&policy(), &facts, "commit".into(), Readiness::Ready).is_err());
    let draft = clear(&policy(), &facts, "commit".into(), Readiness::Draft).unwrap();
    assert_eq!(draft.gate().merge_call, MergeCall::NeedsDecision);

    facts
        .journal
        .0
        .push(facts.journal.define_done(["totals add up"], false));
    let red = finished(Kind::Verify, "start", Outcome::Failed);
    facts.runs.push(red.clone());
    assert_eq!(
        judge(&policy(), &facts).next(),
        Next::Fix(Step::Baseline, red.id)
    );
    facts
        .runs
        .push(finished(Kind::Verify, "start", Outcome::Passed));
    assert_eq!(judge(&policy(), &facts).next(), Next::Publish);
}

#[test]
fn the_merge_call_is_the_gravest_concern() {
    let call = |facts: &Facts| judge(&policy(), facts).merge_call;
    let source = ChangedFile::new("cart.js", FileKind::Source, 1);
    assert_eq!(call(&verified(Vec::new())), MergeCall::Safe);
    assert_eq!(call(&verified(vec![source.clone()])), MergeCall::SafeOnce);
    assert_eq!(
        call(&verified(vec![ChangedFile {
            defines_checks: true,
            ..source
        }])),
        MergeCall::NeedsDecision
    );

    let mut flaky = verified(Vec::new());
    flaky.runs.insert(
        0,
        ibni_evidence::Run {
            finished_at: None,
            ..finished(Kind::Verify, "tree", Outcome::Failed)
        },
    );
    assert_eq!(
        (judge(&policy(), &flaky).open, call(&flaky)),
        (true, MergeCall::NeedsDecision)
    );

    let mut lowered = verified(Vec::new());
    lowered.journal.0.push(Entry::Raised {
        tree: "tree".into(),
        concern: Concern::safe_once("run the migration"),
    });
    assert_eq!(call(&lowered), MergeCall::SafeOnce);
}

#[test]
fn criteria_remember_whether_they_came_after_the_code() {
    let mut journal = ibni_evidence::Journal::default();
    journal
        .0
        .push(journal.define_done(["early", "inconvenient"], false));
    journal
        .0
        .push(journal.define_done(["early", "late", "late"], true));
    let criteria: Vec<_> = journal
        .criteria()
        .iter()
        .map(|criterion| (&*criterion.text, criterion.late))
        .collect();
    assert_eq!(criteria, [("early", false), ("late", true)]);
    assert_eq!(journal.dropped_criteria(), ["inconvenient"]);
}
