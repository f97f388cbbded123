use ibni_evidence::Outcome;
use ibni_verify::{SuiteReport, Tally};

use crate::fixture::*;

fn writing(xml: impl AsRef<[u8]>, exit: u8) -> Project {
    let mut project = Project::new(
        &format!("cp source report.xml; exit {exit}"),
        "-- a.test.js --\n",
    );
    project.app.write("source", xml);
    project.suite.junit = Some("*.xml".into());
    project
}

fn read(xml: impl AsRef<[u8]>, exit: u8) -> SuiteReport {
    writing(xml, exit).run(&[])
}

#[test]
fn walks_any_depth_and_goes_by_what_a_failure_says() {
    let xml = r#"<testsuites><testsuite name="a.test.js"><testsuite name="outer"><testsuite name="inner">
        <testcase name="same" classname="inner" time="1.5"/></testsuite><testcase name="same"/></testsuite>
      <testcase name="asserts"><failure type="org.opentest4j.AssertionFailedError" message="expected: &lt;300&gt; but was: &lt;250&gt;"/></testcase>
      <testcase name="throws"><failure type="TypeError"><![CDATA[at a.test.js:7:1]]></failure></testcase>
      <testcase name="bare"><failure/></testcase>
      <testcase name="jest"><failure>Error: expect(received).toBe(expected)</failure></testcase>
      <testcase name="fixture"><error message="failed on setup with x"/></testcase>
      <testcase name="a.test.js"><failure message="test failed"/></testcase>
      <testcase name="later"><skipped/></testcase>
      <testcase name="retried"><flakyFailure message="once"/></testcase>
      <testcase name="twice"/><testcase name="twice"/>
    </testsuite><testsuite name="db"><error message="no database"/></testsuite></testsuites>"#;
    let report = read(xml, 1);
    assert_eq!(
        lines(&report),
        [
            "- | db | set-up error",
            "app/a.test.js | a.test.js | did not load",
            "app/a.test.js | asserts | assertion failed",
            "app/a.test.js | bare | errored",
            "app/a.test.js | fixture | set-up error",
            "app/a.test.js | jest | assertion failed",
            "app/a.test.js | later | skipped",
            "app/a.test.js | outer > inner > same | passed",
            "app/a.test.js | outer > same | passed",
            "app/a.test.js | retried | flaky",
            "app/a.test.js | throws | errored at app/a.test.js:7",
            "app/a.test.js | twice | flaky",
        ]
    );
    assert_compared(&report);
    assert_eq!(case(&report, "inner > same").duration_ms, Some(1500));
}

#[test]
fn a_retry_overrules_a_failure_only_if_the_runner_agrees() {
    let failed = r#"<testcase name="a"><failure/></testcase>"#;
    let xml = format!(r#"<testsuite>{failed}{failed}<testcase name="a"/></testsuite>"#);
    assert_eq!(read(&xml, 0).headline, "1 flaky");
    assert_eq!(read(&xml, 1).headline, "2 failed, 1 passed");
    assert_eq!(
        read(
            format!(r#"<testsuite><testcase name="a"/>{failed}</testsuite>"#),
            0
        )
        .outcome,
        Outcome::Failed
    );
}

#[test]
fn reads_what_xml_forbids_and_what_windows_writes() {
    let xml = "\u{feff}<?xml version=\"1.0\"?>\r\n<testsuite><testcase name=\"é &#27;[1mb\x1b[0m\">\
               <failure>a & b&#x1b;[31m &#0;&lt;c&gt;</failure></testcase></testsuite>";
    let utf16: Vec<u8> = xml.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for report in [read(xml, 1), read(utf16, 1)] {
        assert_eq!(failure(&report, "é b").message, "a & b <c>");
    }
    assert_eq!(
        read(b"<testsuite><testcase name='caf\xe9'/></testsuite>", 0).outcome,
        Outcome::Passed
    );
}

#[test]
fn a_report_that_cannot_be_trusted_is_no_pass() {
    let deep = "<testsuite>".repeat(100_000);
    let reports = [
        ("", "not a JUnit report"),
        ("<html/>", "not a JUnit report"),
        ("<testsuite><testcase name='a'/>", "stops before the end"),
        ("<testsuite><testcase name='a'/></other>", "not well-formed"),
        (
            "<testsuite failures='1'><testcase name='a'/></testsuite>",
            "counts failures",
        ),
        (&deep, "nested"),
    ];
    for (xml, reason) in reports {
        let report = read(xml, 0);
        assert!(
            report.outcome == Outcome::SetupError && report.headline.contains(reason),
            "{report:?}"
        );
    }
    assert_eq!(read("<testsuites/>", 0).outcome, Outcome::NoTests);
    assert_eq!(
        read("<testsuite><testcase name='a'/></testsuite>", 1).outcome,
        Outcome::Failed
    );
}

#[test]
fn an_earlier_runs_report_does_not_count() {
    let mut project = writing("<testsuite><testcase name='a'/></testsuite>", 0);
    assert_eq!(project.run(&[]).outcome, Outcome::Passed);
    project.suite.command = "true".into();
    let report = project.run(&[]);
    assert_eq!((report.outcome, report.cases), (Outcome::SetupError, None));
}

#[test]
fn reads_nodes_own_junit() {
    let command = "node --test --test-reporter=junit --test-reporter-destination=r.xml";
    let mut project = Project::new(command, include_str!("projects/node.txt"));
    project.suite.junit = Some("r.xml".into());
    let lines = lines(&project.run(&["shop.test.js", "green.test.js"])).join("\n");
    for expected in [
        "| green | passed",
        "total > asserts | assertion failed",
        "total > throws | errored",
        "hooked > waits | set-up error",
    ] {
        assert!(lines.contains(expected), "{lines}");
    }
}

#[test]
fn reads_100_000_cases_and_keeps_bounded_detail() {
    let trace = "    at a.test.js:1:1\n".repeat(20);
    let case = |n| match n % 50 {
        0 => format!(
            "<testcase classname='shop' name='test {n}'><failure message='no'>{trace}</failure></testcase>"
        ),
        _ => format!("<testcase classname='shop' name='test {n}' time='0.01'/>"),
    };
    let xml = format!(
        "<testsuite name='a.test.js'>{}</testsuite>",
        (0..100_000).map(case).collect::<String>()
    );
    let cases = read(xml, 1).cases.unwrap();
    assert_eq!(Tally::of(&cases).to_string(), "2000 failed, 98000 passed");
    let failures = || cases.iter().filter_map(|case| case.failure.as_ref());
    assert_eq!(
        failures()
            .filter(|failure| !failure.trace.is_empty())
            .count(),
        1000
    );
    assert!(failures().all(|failure| failure.line == Some(1)));
}
