use std::time::Duration;

use ibni_evidence::Outcome;
use ibni_evidence::case::CaseOutcome;

use crate::fixture::*;

fn shop() -> Project {
    Project::new("npm test", include_str!("projects/node.txt"))
}

fn one_file(source: &str) -> Project {
    Project::new(
        "node --test",
        &format!(
            "-- a.test.js --\nconst {{ test, describe, after }} = require('node:test');\n{source}"
        ),
    )
}

#[test]
fn tells_each_kind_of_ending_apart() {
    let project = shop();
    let report = project.run(&[]);
    assert_eq!(
        lines(&report),
        [
            "app/broken.test.js | app/broken.test.js | did not load at app/broken.test.js:1",
            "app/green.test.js | green | passed",
            "app/shop.test.js | hooked > waits | set-up error at app/shop.test.js:11",
            "app/shop.test.js | parent > child (1) | passed",
            "app/shop.test.js | total > asserts | assertion failed at app/shop.test.js:6",
            "app/shop.test.js | total > passes | passed",
            "app/shop.test.js | total > skips | skipped",
            "app/shop.test.js | total > throws | errored at app/shop.js:2",
            "app/skipped.test.js | later | skipped",
        ]
    );
    assert_compared(&report);
    assert_eq!(report.headline, "4 failed, 3 passed, 2 skipped");
    assert_eq!(
        failure(&report, "throws").exception.as_deref(),
        Some("TypeError")
    );
    assert_eq!(failure(&report, "throws").frames.len(), 2);
    assert!(
        failure(&report, "broken.test.js")
            .message
            .contains("export named 'refund'")
    );
    assert!(project.log().contains("asserts"));
    assert_eq!(
        project
            .world
            .path("temporary files")
            .read_dir()
            .unwrap()
            .count(),
        0
    );
}

#[test]
fn a_pass_needs_a_test_that_ran() {
    let project = shop();
    assert_judged(&project, "green.test.js", "skipped.test.js");
    assert_eq!(project.run(&["empty.test.js"]).outcome, Outcome::NoTests);
    assert_eq!(
        one_file("test('a', (t) => t.test('b', { skip: true }))")
            .run(&[])
            .outcome,
        Outcome::NoTests
    );
}

#[test]
fn runs_a_test_by_name() {
    let report = shop().pick(&["shop.test.js"], &["passes", "parent > child (1)"]);
    let ran: Vec<_> = lines(&report)
        .into_iter()
        .filter(|line| !line.contains("hooked"))
        .collect();
    assert_eq!(
        ran,
        [
            "app/shop.test.js | parent > child (1) | passed",
            "app/shop.test.js | total > passes | passed"
        ]
    );
}

#[test]
fn a_failure_outside_any_test_is_a_case() {
    let late = one_file("test('a', () => { setTimeout(() => process.exit(3), 200); })").run(&[]);
    assert_eq!(
        lines(&late),
        [
            "app/a.test.js | a | passed",
            "app/a.test.js | app/a.test.js | errored"
        ]
    );
    let hook =
        one_file("describe('d', () => { after(() => { throw 'no'; }); test('a', () => {}); })")
            .run(&[]);
    assert_eq!(
        lines(&hook),
        [
            "app/a.test.js | d > a | passed",
            "app/a.test.js | d | set-up error"
        ]
    );
}

#[test]
fn secrets_and_escapes_stay_out_of_cases() {
    let source = "const s = process.env.SHOP_TOKEN;
        test(`\\x1b[31m${s} \\ud800`, () => require('assert').equal('x'.repeat(1990) + s, s));";
    let report = one_file(source).run(&[]);
    let stored = serde_json::to_string(&report.cases).unwrap();
    assert_eq!(report.cases.unwrap()[0].name, "[redacted] \u{fffd}");
    assert!(
        !stored.contains(&SECRET[..6]) && !stored.contains("checkout"),
        "{stored}"
    );
}

#[test]
fn a_time_out_is_its_own_outcome() {
    let mut project = one_file("test('a', () => new Promise((done) => setTimeout(done, 600000)))");
    project.suite.timeout = Duration::from_millis(500);
    assert_eq!(project.run(&[]).outcome, Outcome::TimedOut);
}

#[test]
fn finds_the_failure_in_console_output() {
    let mut project = shop();
    for reporter in ["tap", "spec"] {
        let found = project.console(&format!(
            "node --test --test-reporter={reporter} shop.test.js"
        ));
        assert!(
            found.starts_with("asserts at shop.test.js:6: ") && found.ends_with("strictly equal:"),
            "{found}"
        );
        let found = project.console(&format!(
            "node --test --test-reporter={reporter} broken.test.js"
        ));
        assert!(
            found.contains("at broken.test.js:1: SyntaxError"),
            "{found}"
        );
    }
}

#[test]
fn a_query_that_finds_no_element_is_an_assertion() {
    let report = one_file(
        r#"const fail = (title, name, message) =>
            test(title, () => { throw Object.assign(new Error(message), { name }) });
        fail('a', 'TestingLibraryElementError', 'Found a label with the text of: Name');
        fail('b', 'Error', 'Unable to find role="status"');
        fail('c', 'Error', 'Found multiple elements with text: Buy');
        fail('d', 'Error', 'Unable to get .total within: <div></div>');
        fail('e', 'Error', 'Timed out 5000ms waiting for expect(locator).toBeVisible()');
        fail('f', 'Error', 'expected 200 "OK", got 404 "Not Found"');
        fail('y', 'Error', 'Unable to find the database');
        fail('z', 'TypeError', 'x is null\n\nIgnored nodes: comments');"#,
    )
    .run(&[]);
    let cases = report.cases.unwrap().into_iter();
    let asserted = cases.filter(|case| case.outcome == CaseOutcome::AssertionFailed);
    assert_eq!(asserted.map(|case| case.name).collect::<String>(), "abcdef");
}
