use ibni_evidence::Outcome;
use ibni_evidence::review::Holds;
use ibni_review::Program;

use crate::support::{Scripted, Work};

#[test]
fn an_invalid_answer_is_no_pass() {
    let mut work = Work::new();
    let with =
        |fields: &str| format!(r#"{{"findings": [{{"file": "a", "message": "m", {fields}}}]}}"#);
    for (answer, why) in [
        (" \n", "is empty"),
        ("Looks good to me", "not a JSON object"),
        ("[[], null, null, null]", "not a JSON object"),
        ("{}", "missing field `findings`"),
        (r#"{"findings": null}"#, "invalid type"),
        (
            r#"{"findings": []} {"findings": []}"#,
            "trailing characters",
        ),
        (r#"{"findings": [], "findings": []}"#, "duplicate field"),
        (
            r#"{"findings": [], "criteria": [{"number": 2, "met": "no"}]}"#,
            "no criterion 2",
        ),
        (
            &with(r#""severity": "critical", "proof": "p""#),
            "unknown variant `critical`",
        ),
        (&with(r#""severity": "nit", "proof": " ""#), "empty `proof`"),
        (&"{".repeat(2 << 20), "over 1 MiB"),
    ] {
        let failure = work.review(&Scripted::new(|_| answer.into())).unwrap_err();
        assert!(failure.reason.contains(why), "{failure}");
    }
}

#[test]
fn a_command_reads_the_brief_in_the_copy_and_what_it_omits_is_not_assessed() {
    let script =
        r#"grep -q '^+new cart' && test -f cart.js && printf '\357\273\277{"findings": []}\r\n'"#;
    let report = Work::new().run(Program::Shell(script.into()), 60).unwrap();
    assert!(report.passed());
    assert_eq!(report.criteria[0].met, Holds::NotAssessed);
    assert_eq!(
        (&report.tests, &report.undo, report.usage().cost_usd),
        (&None, &None, None)
    );
}

#[test]
fn a_clean_answer_does_not_count_from_a_command_that_fails_or_is_late() {
    let then = |rest: &str| Program::Shell(format!(r#"echo '{{"findings": []}}'; {rest}"#));
    let failure = Work::new()
        .run(then("echo no credit >&2; exit 3"), 60)
        .unwrap_err();
    assert_eq!(
        failure.reason,
        "the reviewer command exited with code 3: no credit"
    );
    let failure = Work::new().run(then("sleep 60"), 1).unwrap_err();
    assert_eq!(failure.outcome, Outcome::TimedOut);
}
