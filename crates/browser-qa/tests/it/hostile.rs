use std::time::Duration;

use ibni_evidence::qa::Viewport;

use crate::lab::{Lab, blocking};
use crate::site::Site;

#[test]
fn a_page_that_will_not_load_ends_with_a_finding() {
    let site = Site::serve(&[
        ("/busy-loop", "<script>for (;;);</script>"),
        ("/stuck-script", "<script src=/hang></script>"),
        (
            "/reloads",
            "<script>setTimeout(() => location.reload(), 30)</script>",
        ),
        (
            "/redirects",
            "HTTP/1.1 302 Found\r\nLocation: /redirects\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
        ),
        (
            "/alerts",
            "<script>alert('Hello'); onbeforeunload = (event) => event.preventDefault()</script>",
        ),
        (
            "/reloads-once",
            "<script>if (!sessionStorage.built) { sessionStorage.built = 1; fetch('/status/504').then(() => location.reload()) }</script>",
        ),
        ("/fine", ""),
    ]);
    let pages = [
        "/hang",
        "/busy-loop",
        "/stuck-script",
        "/reloads",
        "/redirects",
        "/alerts",
        "/status/500",
        "/absent",
        "/drop",
        "/reloads-once",
        "/fine",
    ];
    let mut plan = site.plan(&pages);
    plan.timeout = Duration::from_secs(10);
    plan.tabs = 4;
    let lab = Lab::new();
    let expected = [
        "/absent error-status",
        "/alerts dialog",
        "/busy-loop no-answer",
        "/drop unreachable",
        "/hang no-answer",
        "/redirects unreachable",
        "/reloads reload-loop",
        "/status/500 error-status",
        "/stuck-script no-answer",
    ];
    let report = lab.check(&lab.chromium(), &plan);
    assert_eq!(blocking(&report), expected, "{:#?}", report.findings);
}

#[test]
fn a_silent_page_has_one_view_however_many_tabs_tried_it() {
    let site = Site::serve(&[]);
    let mut plan = site.plan(&["/hang"]);
    plan.timeout = Duration::from_secs(5);
    plan.tabs = 3;
    let lab = Lab::new();
    let report = lab.check(&lab.chromium(), &plan);
    assert_eq!(blocking(&report), ["/hang no-answer"]);
    assert_eq!(report.findings[0].viewports, [Viewport::Phone]);
}

#[test]
fn a_page_that_never_rests_is_checked_and_not_taken_for_changed() {
    let site = Site::serve(&[
        ("/long-poll", "<input id=unlabelled><script>fetch('/hang')</script>"),
        ("/clock", "<p id=clock></p><script>setInterval(() => (clock.textContent = Date.now()), 5)</script>"),
        (
            "/slides",
            "<div style='height: 60px'><div id=box style='width: 40px; height: 40px; background: teal'></div></div>
            <script>(function move(now) { box.style.translate = `${(now / 9) % 300}px`; requestAnimationFrame(move) })(0)</script>",
        ),
    ]);
    let lab = Lab::new();
    let browser = lab.chromium();
    let plan = site.plan(&["/long-poll", "/clock", "/slides"]);
    let (first, second) = std::thread::scope(|threads| {
        let lab = (
            &lab.env,
            &lab.cancel,
            &lab.axe,
            lab.log.redactor(),
            lab.dir.path(),
        );
        let survey = |name: &'static str| {
            let (env, cancel, axe, redactor, dir) = lab;
            let surveyor = ibni_browser_qa::Surveyor {
                browser: &browser,
                axe,
                env,
                redactor,
                cancel,
                on_view: &|_| {},
            };
            let plan = &plan;
            threads.spawn(move || surveyor.survey(plan, &dir.join(name)).unwrap())
        };
        let (first, second) = (survey("first"), survey("second"));
        (first.join().unwrap(), second.join().unwrap())
    });
    let report = lab.compare(&first, None);
    assert_eq!(
        blocking(&report),
        ["/long-poll label", "/slides reduced-motion"]
    );
    assert_eq!(
        report
            .findings
            .iter()
            .filter(|finding| finding.rule == "unsettled")
            .count(),
        3,
        "{:#?}",
        report.findings
    );
    let report = lab.compare(&second, Some(&first));
    assert!(
        report.passed()
            && report
                .screenshots
                .iter()
                .all(|shot| shot.changes.is_empty()),
        "{report:#?}"
    );
}

#[test]
fn a_very_tall_page_is_sliced() {
    let site = Site::serve(&[("/", "<div style='height: 50000px'></div>")]);
    let lab = Lab::new();
    let report = lab.check(&lab.chromium(), &site.plan(&["/"]));
    assert_eq!(report.findings[0].rule, "too-tall");
    for shot in &report.screenshots {
        assert_eq!(shot.slices.len(), 2);
        assert_eq!(lab.png(&shot.slices[1]).size(), (shot.measured.0, 8000));
    }
}
