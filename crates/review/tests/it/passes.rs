use ibni_evidence::MergeCall;
use ibni_evidence::review::{FindingState, Holds, PassKind};
use ibni_review::{DeclineError, Plan, decline};
use serde_json::json;

use crate::support::{Work, clean, finding};

#[test]
fn a_confirmation_sees_only_the_open_findings_and_the_edit() {
    let mut work = Work::new();
    work.shop.write("tax.js", "untouched tax\n");
    let (first, _) = work.answered(finding(&[("blocker", "drops an item")]));
    assert_eq!(first.headline(), "1 blocker open");

    work.shop.write("cart.js", "mended cart\n");
    let (second, briefs) = work.answered(clean());
    assert!(briefs[0].contains("R1 (blocker) cart.js:1: drops an item"));
    assert!(briefs[0].contains("-new cart\n+mended cart"));
    assert!(!briefs[0].contains("untouched tax") && !briefs[0].contains("old cart"));
    assert_eq!(second.headline(), "no open blocker or major, 1 fixed");
    assert_eq!(second.passes[1].kind, PassKind::Confirmation);
    assert_eq!(second.reviewed, ["cart.js", "tax.js"]);
}

#[test]
fn a_tree_is_never_asked_about_twice() {
    let mut work = Work::new();
    work.answered(finding(&[("major", "drops an item")]));
    let (again, briefs) = work.answered(clean());
    assert!(!again.passed() && briefs.is_empty());

    work.shop.write("cart.js", "mended cart\n");
    assert!(work.answered(clean()).0.passed());
    work.shop.write("cart.js", "new cart\n");
    let (back, briefs) = work.answered(clean());
    assert!(!back.passed() && briefs.is_empty());
    assert_eq!(back.passes.len(), 2);
}

#[test]
fn review_stops_when_its_passes_are_used_up() {
    for (severity, allowed) in [("blocker", 2), ("major", 4)] {
        let mut work = Work::new();
        for attempt in 1..=allowed {
            work.shop.write("cart.js", format!("attempt {attempt}\n"));
            let (report, briefs) = work.answered(finding(&[(severity, "drops an item")]));
            assert_eq!((briefs.len(), report.findings.len()), (1, 1));
            assert_eq!(report.is_handed_over(), attempt == allowed);
        }
        work.shop.write("cart.js", "one more\n");
        let (report, briefs) = work.answered(clean());
        assert!(briefs.is_empty() && !report.passed());
        assert!(report.headline().ends_with("for a person to decide"));

        work.history
            .push(decline(&report, "R1", "It is meant to").unwrap());
        let (_, briefs) = work.answered(clean());
        assert!(
            briefs[0].contains("+one more"),
            "the last edit is still read"
        );
    }
}

#[test]
fn documentation_needs_a_pass_only_when_it_may_fix_a_finding() {
    let mut work = Work::new();
    work.answered(finding(&[("major", "the README is wrong now")]));
    work.shop.write("README.md", "right\n");
    assert!(work.answered(clean()).0.passed());
    work.shop.write("README.md", "better\n");
    let (report, briefs) = work.answered(finding(&[("blocker", "unasked")]));
    assert!(report.passed() && briefs.is_empty());
}

#[test]
fn what_comes_in_from_the_target_branch_is_not_reviewed() {
    let mut work = Work::new();
    work.answered(finding(&[("major", "drops an item")]));
    work.shop.sh("git switch -qc other origin/main; echo theirs > theirs.js; git add .; git commit -qm Theirs
         git push -q origin other:main; git switch -q main; git merge -q origin/main");
    let (report, briefs) = work.answered(clean());
    assert!(briefs.is_empty() && !report.passed());
}

#[test]
fn a_minor_in_an_untouched_file_stays_left_for_later() {
    let mut work = Work::new();
    work.answered(finding(&[("minor", "slow")]));
    work.shop.write("tax.js", "tax\n");
    let (report, _) = work.answered(clean());
    assert_eq!(
        report.headline(),
        "no open blocker or major, 1 left for later"
    );
}

#[test]
fn a_declined_major_passes_but_needs_a_decision() {
    let mut work = Work::new();
    let (report, _) = work.answered(finding(&[("major", "rounds down"), ("nit", "name")]));
    assert_eq!(decline(&report, "R1", " "), Err(DeclineError::NoReason));
    let unknown = decline(&report, "R9", "No").unwrap_err().to_string();
    assert!(unknown.ends_with("the open ones are R1, R2"), "{unknown}");
    assert_eq!(decline(&report, "R2", "Taste").unwrap().concerns(), []);

    work.history
        .push(decline(&report, "r1", "The law says so").unwrap());
    work.shop.write("cart.js", "edited\n");
    let (report, briefs) = work.answered(finding(&[("major", "rounds down")]));
    assert!(report.passed());
    assert!(
        !briefs[0].contains("The law says so"),
        "that is the builder's reasoning"
    );
    let concern = &report.concerns()[0];
    assert_eq!(concern.call, MergeCall::NeedsDecision);
    assert_eq!(
        concern.reason,
        "major R1 (rounds down) was declined: The law says so"
    );

    work.shop.write("cart.js", "worse\n");
    assert!(
        !work
            .answered(finding(&[("blocker", "rounds down")]))
            .0
            .passed()
    );
}

#[test]
fn an_unmet_criterion_blocks_until_it_is_met() {
    let mut work = Work::new();
    let says =
        |met| json!({ "findings": [], "criteria": [{ "number": 1, "met": met, "why": "no sum" }] });
    assert_eq!(work.answered(says("no")).0.headline(), "1 major open");
    work.shop.write("cart.js", "second\n");
    assert_eq!(
        work.answered(says("not_assessed")).0.headline(),
        "1 major open"
    );
    work.shop.write("cart.js", "third\n");
    let (report, _) = work.answered(says("yes"));
    assert_eq!(report.criteria[0].met, Holds::Yes);
    assert_eq!(report.findings[0].state, FindingState::Fixed);
}

#[test]
fn a_hollow_test_lowers_the_merge_call_until_it_is_mended() {
    let mut work = Work::new();
    let test = json!({ "name": "totals", "file": "cart.js", "asserts_its_name": "no", "why": "no assert" });
    let (report, _) = work.answered(json!({ "findings": [], "tests": [test] }));
    assert_eq!(report.concerns()[0].call, MergeCall::SafeOnce);
    work.shop.write("cart.js", "mended\n");
    assert_eq!(
        work.answered(json!({ "findings": [], "tests": [] }))
            .0
            .concerns(),
        []
    );
}

#[test]
fn an_answer_that_is_handed_in_is_labelled_and_cannot_quietly_overrule() {
    let submit = |work: &Work, answers: &[String]| {
        work.planned(|plan| match plan.unwrap() {
            Plan::Ask(round) => round.submit(answers),
            other => panic!("{other:?}"),
        })
    };
    let mut work = Work::new();
    assert!(submit(&work, &[]).is_err());
    assert!(submit(&work, &["fine".into()]).is_err());
    let report = submit(&work, &[clean().to_string()]).unwrap();
    assert!(report.labels()[0].starts_with("ibni did not run this reviewer"));
    assert_eq!(report.concerns(), []);

    work.answered(finding(&[("blocker", "drops an item")]));
    work.shop.write("cart.js", "edited\n");
    let report = submit(&work, &[clean().to_string()]).unwrap();
    assert_eq!(report.concerns()[0].call, MergeCall::NeedsDecision);
}
