use ibni_evidence::qa::Viewport;

use crate::lab::{Lab, blocking};
use crate::site::Site;

const PALE: &str = "<p class=note style='color: #aaa'>Pale text</p>";
const THROWS: &str =
    "<script>throw new Error('no cart at ' + location.origin + '/cart?t=' + Date.now())</script>";

#[test]
fn only_what_is_added_or_worse_is_new() {
    let wide = |width| format!("<div id=banner style='width: {width}px'>Sale</div>");
    let pages = [
        (
            "/moved",
            format!("{PALE}{THROWS}{}", wide(500)),
            format!(
                "<p>First</p>\n\n<section>{PALE}</section>\n{THROWS}{}",
                wide(500)
            ),
        ),
        ("/more", PALE.into(), PALE.repeat(2)),
        (
            "/other-element",
            PALE.into(),
            PALE.replace("Pale text", "Small print"),
        ),
        ("/paler", PALE.into(), PALE.replace("#aaa", "#ccc")),
        ("/wider", wide(500), wide(600)),
        ("/narrower", wide(600), wide(500)),
        (
            "/still-blank",
            "<style>main { display: none }</style>".into(),
            "<style>main { display: none }</style>".into(),
        ),
    ];
    let paths = pages.each_ref().map(|(path, ..)| *path);
    let before = Site::serve(
        &pages
            .each_ref()
            .map(|(path, body, _)| (*path, body.as_str())),
    );
    let after = Site::serve(
        &pages
            .each_ref()
            .map(|(path, _, body)| (*path, body.as_str())),
    );
    let lab = Lab::new();
    let browser = lab.chromium();
    let report = lab.compare(
        &lab.survey(&browser, &after.plan(&paths)),
        Some(&lab.survey(&browser, &before.plan(&paths))),
    );

    let expected = [
        "/more color-contrast",
        "/other-element color-contrast",
        "/paler color-contrast",
        "/still-blank blank",
        "/wider sideways-scroll",
    ];
    assert_eq!(blocking(&report), expected);
    assert_eq!(
        report
            .findings
            .iter()
            .filter(|finding| finding.page == "/moved" && !finding.new)
            .count(),
        3
    );
}

#[test]
fn a_change_is_found_and_cropped() {
    let page = |colour| {
        format!(
            "<div style='position: absolute; top: 1500px; left: 100px; width: 50px; height: 50px; background: {colour}'></div>"
        )
    };
    let before = Site::serve(&[("/", &page("teal")), ("/same", PALE)]);
    let after = Site::serve(&[("/", &page("navy")), ("/same", PALE)]);
    let lab = Lab::new();
    let browser = lab.chromium();
    let [before, after] =
        [before, after].map(|site| lab.survey(&browser, &site.plan(&["/", "/same"])));
    let report = lab.compare(&after, Some(&before));

    assert!(report.passed());
    assert_eq!(report.screenshots.len(), 6);
    for shot in &report.screenshots {
        assert_eq!(
            lab.png(shot.before.as_ref().unwrap()).size(),
            lab.png(&shot.path).size()
        );
        let regions: Vec<_> = shot
            .changes
            .iter()
            .map(|change| (change.region.x, change.region.y, change.region.width))
            .collect();
        assert_eq!(
            regions,
            if shot.page == "/" {
                vec![(96, 1488, 64)]
            } else {
                vec![]
            }
        );
    }
    let change = &report.screenshots[0].changes[0];
    assert_ne!(
        std::fs::read(lab.picture(&change.before)).unwrap(),
        std::fs::read(lab.picture(&change.after)).unwrap()
    );
}

#[test]
fn a_crawl_is_bounded_and_presses_nothing() {
    let links = [
        "/orders/1",
        "/orders/2",
        "/logout",
        "/report.pdf",
        "/gone",
        "/#top",
        "http://localhost:1/",
        "/about",
    ];
    let links = links
        .map(|link| format!("<p style='margin: 40px'><a href='{link}'>Link</a></p>"))
        .concat();
    let site = Site::serve(&[
        (
            "/",
            &format!("{links}<button onclick='fetch(`/pressed`)'>Buy</button>"),
        ),
        (
            "/orders/1",
            "<a href=/deep>Deep</a> <a href=/deeper>Deeper</a>",
        ),
        ("/about", ""),
        ("/deep", ""),
    ]);
    let lab = Lab::new();
    let mut plan = site.plan(&["/"]);
    plan.pages.crawl_up_to = 5;
    let survey = lab.survey(&lab.chromium(), &plan);

    assert_eq!(
        survey.pages(),
        ["/", "/orders/1", "/gone", "/about", "/deep"]
    );
    assert_eq!(blocking(&lab.compare(&survey, None)), ["/gone broken-link"]);
    assert_eq!(site.hits("/pressed") + site.hits("/logout"), 0);
}

#[test]
fn each_view_starts_clean_and_dark_is_a_state() {
    let remembers = "<script>
        if (localStorage.seen || sessionStorage.seen || document.cookie) console.error('been here');
        localStorage.seen = sessionStorage.seen = document.cookie = 'seen=1';
    </script>";
    let site = Site::serve(&[(
        "/",
        &format!(
            "{remembers}<style>@media (prefers-color-scheme: dark) {{ h1 {{ background: #111 }} }}</style>"
        ),
    )]);
    let lab = Lab::new();
    let mut plan = site.plan(&["/"]);
    plan.dark = true;
    let report = lab.check(&lab.chromium(), &plan);

    assert_eq!(blocking(&report), ["/ color-contrast"]);
    assert_eq!(report.findings[0].state.as_deref(), Some("dark"));
    assert_eq!(report.findings[0].viewports, Viewport::ALL);
}
