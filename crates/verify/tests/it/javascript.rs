use ibni_evidence::Outcome;

use crate::fixture::*;

#[test]
#[ignore = "full: needs vitest"]
fn vitest() {
    let mut project =
        Project::new("npm test", include_str!("projects/vitest.txt")).with_modules_of("vitest");
    let report = project.run(&[]);
    assert_eq!(
        lines(&report),
        [
            "app/broken.test.ts | app/broken.test.ts | did not load at app/broken.test.ts:1",
            "app/green.test.ts | green | passed",
            "app/shop.test.ts | hooked > waits | set-up error at app/shop.test.ts:11",
            "app/shop.test.ts | retries | flaky",
            "app/shop.test.ts | total > asserts | assertion failed at app/shop.test.ts:6",
            "app/shop.test.ts | total > passes | passed",
            "app/shop.test.ts | total > skips | skipped",
            "app/shop.test.ts | total > throws | errored at app/shop.ts:2",
            "app/skipped.test.ts | later | skipped",
        ]
    );
    assert_compared(&report);
    assert_judged(&project, "green.test.ts", "skipped.test.ts");
    assert_eq!(project.run(&["shop.ts"]).outcome, Outcome::NoTests);
    assert_eq!(
        project
            .pick(&["shop.test.ts"], &["total > passes"])
            .headline,
        "1 passed"
    );
    assert_eq!(
        project.console("npx vitest run shop"),
        "total > asserts at shop.test.ts:6: AssertionError: expected 250 to be 300 // Object.is equality"
    );
}

#[test]
#[ignore = "full: needs jest"]
fn jest() {
    let mut project =
        Project::new("npm test", include_str!("projects/jest.txt")).with_modules_of("jest");
    let report = project.run(&[]);
    assert_eq!(
        lines(&report),
        [
            "app/broken.test.js | app/broken.test.js | did not load at app/broken.test.js:1",
            "app/green.test.js | green | passed",
            "app/shop.test.js | hooked > waits | set-up error at app/shop.test.js:11",
            "app/shop.test.js | retries | flaky",
            "app/shop.test.js | total > asserts | assertion failed at app/shop.test.js:6",
            "app/shop.test.js | total > passes | passed",
            "app/shop.test.js | total > skips | skipped",
            "app/shop.test.js | total > throws | errored at app/shop.js:2",
            "app/skipped.test.js | later | skipped",
        ]
    );
    assert_compared(&report);
    assert_judged(&project, "green.test.js", "skipped.test.js");
    assert_eq!(project.run(&["shop.js"]).outcome, Outcome::NoTests);
    assert_eq!(
        project
            .pick(&["shop.test.js"], &["total > passes"])
            .headline,
        "1 passed"
    );
    assert_eq!(
        project.console("npx jest shop"),
        "total > asserts at shop.test.js:6: expect(received).toBe(expected) // Object.is equality"
    );
}

#[test]
#[ignore = "full: needs playwright"]
fn playwright() {
    let mut project = Project::new("npm test", include_str!("projects/playwright.txt"))
        .with_modules_of("playwright");
    let browser = ["chromium", "chromium-browser", "google-chrome"]
        .into_iter()
        .find_map(|name| project.env.which(name));
    project
        .env
        .set("CHROMIUM", browser.expect("Chromium on PATH"));
    let report = project.run(&["broken.spec.js", "shop.spec.js"]);
    assert_eq!(
        lines(&report),
        [
            "app/broken.spec.js | app/broken.spec.js | did not load",
            "app/shop.spec.js | [phone] > hooked > waits | set-up error at app/shop.spec.js:11",
            "app/shop.spec.js | [phone] > retries | flaky",
            "app/shop.spec.js | [phone] > total > asserts | assertion failed at app/shop.spec.js:6",
            "app/shop.spec.js | [phone] > total > passes | passed",
            "app/shop.spec.js | [phone] > total > skips | skipped",
            "app/shop.spec.js | [phone] > total > throws | errored at app/shop.js:2",
        ]
    );
    assert_compared(&report);
    assert_eq!(project.run(&["skipped.spec.js"]).outcome, Outcome::NoTests);
    assert_eq!(
        project
            .pick(&["shop.spec.js"], &["[phone] > total > passes"])
            .headline,
        "1 passed"
    );

    let report = project.run(&["green.spec.js"]);
    let green = case(&report, "green");
    assert_eq!(report.outcome, Outcome::Passed);
    assert!(
        green
            .steps
            .iter()
            .any(|step| step.title == "open the shop" && step.depth == 0)
    );
    let [home, trace] = &green.attachments[..] else {
        panic!("{green:?}")
    };
    assert_eq!(
        (&*home.name, home.viewport.as_deref(), &*trace.name),
        ("home", Some("390x844"), "trace")
    );
    assert!(
        std::fs::read(project.world.path("attachments").join(&home.path))
            .unwrap()
            .starts_with(b"\x89PNG")
    );
    assert_eq!(
        project.console("npx playwright test shop.spec --reporter=list"),
        "total > asserts at shop.spec.js:6: Error: expect(received).toBe(expected) // Object.is equality"
    );
}

#[test]
#[ignore = "full: needs pnpm, yarn, bun, jest"]
fn package_managers_pass_the_reporter_on() {
    let mut project = Project::new("", include_str!("projects/jest.txt")).with_modules_of("jest");
    project
        .env
        .set("pnpm_config_verify_deps_before_run", "false");
    for command in [
        "npx jest",
        "npm exec -- jest",
        "pnpm exec jest",
        "yarn jest",
        "bun run jest",
    ] {
        project.suite.command = command.into();
        assert_eq!(
            project.run(&["green.test.js"]).headline,
            "1 passed",
            "{command}"
        );
    }
}
