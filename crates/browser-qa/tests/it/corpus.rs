use std::collections::BTreeSet;

use ibni_browser_qa::Browser;
use ibni_evidence::qa::{Check, QaReport};

use crate::lab::{Lab, brief};
use crate::site::Site;

pub(crate) const FAULTS: &str = include_str!("../corpus/faults.html");
pub(crate) const CLEAN: &str = include_str!("../corpus/clean.html");

struct Case {
    path: String,
    expected: Option<&'static str>,
    body: &'static str,
}

fn cases(corpus: &'static str) -> Vec<Case> {
    let case = |section: &'static str| {
        let (heading, body) = section.split_once(" -->").unwrap();
        let (name, expected) = heading
            .split_once(' ')
            .map_or((heading, None), |(name, rest)| (name, Some(rest)));
        Case {
            path: format!("/{name}"),
            expected,
            body,
        }
    };
    corpus.split("<!-- page ").skip(1).map(case).collect()
}

fn serve(cases: &[Case]) -> (Site, Vec<&str>) {
    let pages: Vec<_> = cases
        .iter()
        .map(|case| (case.path.as_str(), case.body))
        .collect();
    (
        Site::serve(&pages),
        pages.iter().map(|(path, _)| *path).collect(),
    )
}

/// Every page gets exactly the blocker or major that it names, unless that is for a check in `lacking`.
pub(crate) fn assert_judged(
    lab: &Lab,
    browser: &dyn Browser,
    corpus: &'static str,
    lacking: &[Check],
) -> QaReport {
    let mut cases = cases(corpus);
    cases.retain(|case| {
        !lacking.iter().any(|check| {
            case.expected
                .is_some_and(|expected| expected.starts_with(&check.to_string()))
        })
    });
    // A browser that lacks checks also runs the page's scripts before ours, so their listeners go unseen.
    cases.retain(|case| lacking.is_empty() || case.path != "/clickable-div");
    let (site, paths) = serve(&cases);
    let report = lab.check(browser, &site.plan(&paths));
    let mut wrong = Vec::new();
    for Case { path, expected, .. } in &cases {
        let found: Vec<_> = report
            .blocking()
            .filter(|finding| finding.page == *path)
            .collect();
        let matches = |expected: &str| {
            found.len() == 1
                && expected
                    .split(" * ")
                    .all(|part| brief(found[0]).contains(part))
                && brief(found[0]).ends_with(
                    expected
                        .rsplit(' ')
                        .next()
                        .map(|viewports| format!(" {viewports}"))
                        .unwrap()
                        .as_str(),
                )
        };
        if !expected.map_or(found.is_empty(), matches) {
            let found: Vec<_> = found
                .iter()
                .map(|finding| format!("{} ({})", brief(finding), finding.message))
                .collect();
            wrong.push(format!("{path}: expected {expected:?}, found {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    let mut not_run: Vec<_> = report.not_run.iter().map(|skipped| skipped.check).collect();
    not_run.dedup();
    assert_eq!(not_run, lacking, "{:?}", report.not_run);
    report
}

#[test]
fn every_planted_fault_is_found_once() {
    let lab = Lab::new();
    let report = assert_judged(&lab, &lab.chromium(), FAULTS, &[]);
    for finding in report
        .blocking()
        .filter(|finding| finding.page != "/wide-right-to-left")
    {
        assert!(!finding.fix.is_empty());
        assert!(
            lab.png(finding.picture.as_ref().expect(&finding.page))
                .width
                > 1,
            "{finding:?}"
        );
    }
    let said = |page: &str| {
        &report
            .blocking()
            .find(|finding| finding.page == page)
            .unwrap()
            .message
    };
    assert!(
        said("/console-error")
            .starts_with("Console error: Could not load prices (at /console-error:")
    );
    assert_eq!(said("/not-json").matches("Uncaught").count(), 1);
    assert_eq!(said("/failing-api"), "GET /status/500 answered 500.");
    assert_eq!(
        report
            .blocking()
            .find(|finding| finding.page == "/crowded-targets")
            .unwrap()
            .count,
        2
    );
    assert_eq!(report.animations.len(), 1);
    assert_eq!(
        lab.png(&report.animations[0].path)
            .animation_control
            .unwrap()
            .num_frames,
        8
    );
    let sheet = lab.png(report.contact_sheet.as_ref().unwrap());
    assert!(sheet.width.max(sheet.height) <= 2000);
}

#[test]
fn no_look_alike_blocks() {
    let lab = Lab::new();
    let report = assert_judged(&lab, &lab.chromium(), CLEAN, &[]);
    assert!(report.passed());
    assert!(
        !report
            .findings
            .iter()
            .any(|finding| finding.rule == "unsettled"),
        "{:#?}",
        report.findings
    );
    for shot in &report.screenshots {
        assert_eq!(shot.measured, shot.viewport.size(), "{}", shot.page);
        assert_eq!(lab.png(&shot.path).width, shot.measured.0);
    }
}

/// The server answers at once and allows caching, so the image could be there before the first paint.
#[test]
fn an_image_with_no_room_reserved_shifts_every_view() {
    let image = "HTTP/1.1 200 X\r\nContent-Type: image/svg+xml\r\nCache-Control: max-age=600\r\nConnection: close\r\n\r\n\
        <svg xmlns='http://www.w3.org/2000/svg' width='300' height='500'/>";
    let body = "<img src=/hero.svg alt='' style='display: block'><div style='height: 700px; background: #eee'>Orders</div>";
    let pages = ["/a", "/b", "/c", "/d"];
    let site = Site::serve(
        &[
            pages.map(|page| (page, body)).as_slice(),
            &[("/hero.svg", image)],
        ]
        .concat(),
    );
    let lab = Lab::new();
    let report = lab.check(&lab.chromium(), &site.plan(&pages));
    let found = report.blocking();
    let found: Vec<_> = found
        .map(|finding| (&*finding.page, finding.check, finding.viewports.len()))
        .collect();
    assert_eq!(found, pages.map(|page| (page, Check::LayoutShift, 3)));
}

/// These rules see only the elements that a quick test lets through, and others only pages that match.
#[test]
fn axe_still_fails_what_it_should() {
    let site = Site::serve(&[(
        "/",
        r#"<p aria-checked="true">Allowed</p><input type="checkbox" aria-label="Red" aria-checked="true">
        <span aria-label="Prohibited"></span><p aria-lable="Typo">Valid</p><p aria-hidden="maybe">Value</p>
        <input aria-label="Town" autocomplete="village"><button aria-label="Send">Save</button>
        <div role="button" tabindex="0">Open <a href="/">this</a></div>
        <div style="height: 40px; overflow: auto"><p style="height: 200px">Top</p><p>Bottom</p></div>
        <div><template shadowrootmode="open"><select><option>Small</select></template></div>
        </main><p>Outside</p>"#,
    )]);
    let lab = Lab::new();
    let report = lab.check(&lab.chromium(), &site.plan(&["/"]));
    let found = report.findings.iter();
    let rules: BTreeSet<_> = found
        .filter(|finding| finding.check == Check::Accessibility)
        .map(|finding| finding.rule.as_str())
        .collect();
    let expected = [
        "aria-allowed-attr",
        "aria-conditional-attr",
        "aria-prohibited-attr",
        "aria-valid-attr",
        "aria-valid-attr-value",
        "autocomplete-valid",
        "label-content-name-mismatch",
        "nested-interactive",
        "region",
        "scrollable-region-focusable",
        "select-name",
    ];
    assert_eq!(rules, expected.into());
}

#[test]
#[ignore = "full: takes minutes"]
fn thirty_repeats_agree() {
    let lab = Lab::new();
    let chosen = [
        "/late-banner",
        "/spinner",
        "/no-outline",
        "/failing-api",
        "/focus-taken-back",
        "/calm-spinner",
        "/harmless-traffic",
    ];
    let cases: Vec<_> = [FAULTS, CLEAN].into_iter().flat_map(cases).collect();
    let survey = || lab.survey(&lab.chromium(), &serve(&cases).0.plan(&chosen));
    let first = survey();
    let expected = lab.compare(&first, Some(&first)).findings;
    assert!(expected.len() >= 5);
    for repeat in 1..30 {
        let report = lab.compare(&survey(), Some(&first));
        assert_eq!(report.findings, expected, "repeat {repeat}");
        let changed: Vec<_> = report
            .screenshots
            .iter()
            .filter(|shot| !shot.changes.is_empty())
            .collect();
        assert!(changed.is_empty(), "repeat {repeat}: {changed:#?}");
    }
}
