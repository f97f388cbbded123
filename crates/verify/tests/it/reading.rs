//! Summaries, comparisons and console output.

use ibni_evidence::case::CaseOutcome::*;
use ibni_evidence::case::{Case, CaseOutcome, Failure};
use ibni_verify::*;

fn cases(list: &[(&str, CaseOutcome)]) -> Vec<Case> {
    list.iter()
        .map(|&(name, outcome)| Case::new(name, Some("a.test.js".into()), outcome))
        .collect()
}

#[test]
fn compares_runs_whose_names_repeat() {
    let before = cases(&[
        ("row", Passed),
        ("row", Errored),
        ("row", Passed),
        ("fix", Errored),
        ("old", Passed),
        ("hide", Errored),
        ("break", Passed),
    ]);
    let after = cases(&[
        ("row", Errored),
        ("row", Passed),
        ("fix", Passed),
        ("new", Passed),
        ("hide", Skipped),
        ("break", AssertionFailed),
    ]);
    let diff = diff(&before, &after);
    let names = [
        &diff.fixed,
        &diff.broken,
        &diff.added,
        &diff.gone,
        &diff.changed,
    ]
    .map(|list| {
        list.iter()
            .map(|change| change.name.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    });
    assert_eq!(names, ["fix", "break", "new", "old row", "hide"]);
    assert_eq!(diff.same, 2);
}

#[test]
fn a_summary_gives_the_place_and_the_reason_within_its_limit() {
    let mut failed = cases(&[("total", AssertionFailed)]).remove(0);
    failed.failure = Some(Box::new(Failure {
        message: "250 !== 300".into(),
        file: Some("check.js".into()),
        line: Some(6),
        expected: Some("300".into()),
        actual: Some("250".into()),
        ..Failure::default()
    }));
    assert_eq!(
        summarise(&[failed.clone()], SUMMARY_BYTES),
        "total (assertion failed)\n  at check.js:6, from a.test.js\n  250 !== 300\n  expected: 300\n  actual:   250\n"
    );
    failed.failure.as_mut().unwrap().message = "é\n".repeat(9000);
    let summary = summarise(&vec![failed; 500], SUMMARY_BYTES);
    assert!(
        summary.len() <= SUMMARY_BYTES && summary.ends_with("… and 495 more\n"),
        "{summary}"
    );
    assert_eq!(summarise(&cases(&[("a", Passed)]), SUMMARY_BYTES), "");
}

#[test]
fn finds_a_type_error_in_a_log() {
    for line in [
        "src/a b.ts(3,7): error TS2322: No.",
        "\x1b[96msrc/a b.ts\x1b[0m:3:7 - error TS2322: No.",
    ] {
        let found = failure_in_log(&format!("> tsc\r\n{line}\r\n")).unwrap();
        assert_eq!(
            (found.file.as_deref(), found.line, &*found.message),
            (Some("src/a b.ts"), Some(3), "TS2322: No.")
        );
    }
    assert_eq!(failure_in_log("ok 1 - a\nerror: something else\n"), None);
}
