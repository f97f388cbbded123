//! Rust, Go and Python.

use ibni_evidence::Outcome;

use crate::fixture::*;

fn rust_shop(command: &str) -> Project {
    let project = Project::new(command, include_str!("projects/cargo.txt"));
    let report = project.run(&["shop/tests/broken.rs", "shop/tests/green.rs"]);
    assert_eq!(
        lines(&report),
        [
            "app/shop/tests/broken.rs | app/shop/tests/broken.rs | did not load at app/shop/tests/broken.rs:2",
            "app/shop/tests/green.rs | green | passed",
        ]
    );
    assert!(project.log().contains("error[E0425]") && !project.log().contains("\"reason\""));
    project
}

fn assert_reads_rust(project: &Project, doc_tests: &[&str]) {
    std::fs::remove_file(project.app.path().join("shop/tests/broken.rs")).unwrap();
    let report = project.run(&[]);
    let tests = [
        "app/shop/src/total.rs | total::asserts | assertion failed at app/shop/src/total.rs:6",
        "app/shop/src/total.rs | total::explains | assertion failed at app/shop/src/total.rs:14",
        "app/shop/src/total.rs | total::panics | assertion failed at app/shop/src/total.rs:17",
        "app/shop/src/total.rs | total::passes | passed",
        "app/shop/src/total.rs | total::returns | errored",
        "app/shop/src/total.rs | total::skips | skipped",
        "app/shop/src/total.rs | total::throws | errored at app/shop/src/lib.rs:2",
        "app/shop/tests/green.rs | green | passed",
        "app/shop/tests/skipped.rs | later | skipped",
    ];
    assert_eq!(lines(&report), [doc_tests, &tests].concat());
    assert_compared(&report);
    assert_eq!(failure(&report, "returns").message, "Error: \"no stock\"");
    assert_judged(project, "shop/tests/green.rs", "shop/tests/skipped.rs");
    assert_eq!(
        project.pick(&["shop/src/total.rs"], &["passes"]).headline,
        "1 passed"
    );
}

#[test]
fn cargo_test() {
    let mut project = rust_shop("cargo test -q --workspace --offline");
    assert_reads_rust(
        &project,
        &["app/shop/src/lib.rs | Documented (doc test) | passed"],
    );

    project.suite.command =
        "cargo test --lib -- --nocapture --test-threads=1 asserts passes | cat".into();
    let report = project.run(&[]);
    assert_eq!(report.headline, "1 failed, 1 passed");
    assert_compared(&report);

    project.app.write(
        "shop/tests/green.rs",
        "#[test] fn quits() { std::process::exit(0) }",
    );
    project.suite.command = "cargo test".into();
    assert_eq!(
        project.run(&["shop/tests/green.rs"]).outcome,
        Outcome::Failed
    );

    assert_eq!(
        project.console("cargo test asserts"),
        "total::asserts at total.rs:6: assertion `left == right` failed"
    );
    project.suite.runner = ibni_verify::Runner::Detect;
    project.app.write("shop/build.rs", "fn main() { panic!() }");
    assert_eq!(project.run(&[]).outcome, Outcome::Failed);
    project.app.write("shop/build.rs", "fn main() {}");
    project.app.write("shop/src/lib.rs", "\nuse missing;");
    assert_eq!(
        project.console("cargo check"),
        " at lib.rs:2: unresolved import `missing`"
    );
}

#[test]
#[ignore = "full: needs cargo-nextest"]
fn nextest() {
    let mut project = rust_shop("cargo nextest run --workspace -P ci");
    assert_reads_rust(&project, &[]);
    assert_eq!(
        project.console("cargo nextest run asserts"),
        "total::asserts at total.rs:6: assertion `left == right` failed"
    );
}

#[test]
#[ignore = "full: needs go"]
fn go_test() {
    let mut project = Project::new("go test ./...", include_str!("projects/go.txt"));
    // Building the standard library afresh would take a minute.
    project
        .env
        .set("GOCACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/go-cache"));
    let report = project.run(&[]);
    assert_eq!(
        lines(&report),
        [
            "app/broken/broken_test.go | example.com/shop/broken | did not load at app/broken/broken_test.go:3",
            "app/green_test.go | TestGreen | passed",
            "app/hooked/hooked_test.go | example.com/shop/hooked | set-up error",
            "app/shop_test.go | TestTotal > asserts | assertion failed at app/shop_test.go:6",
            "app/shop_test.go | TestTotal > passes | passed",
            "app/shop_test.go | TestTotal > skips | skipped",
            "app/shop_test.go | TestTotal > throws | errored at app/shop.go:2",
        ]
    );
    assert_compared(&report);
    assert!(project.log().contains("--- FAIL: TestTotal") && !project.log().contains("\"Action\""));
    assert_judged(&project, "green_test.go", "skipped_test.go");
    for command in [
        "go test -run Green .",
        "sh -c 'go vet . && go test -run Green .'",
    ] {
        project.suite.command = command.into();
        assert_eq!(
            [project.run(&[]).outcome, project.run(&[]).outcome],
            [Outcome::Passed; 2]
        );
        assert!(!project.log().contains("(cached)"));
    }
    assert_eq!(
        project.console("go test ."),
        "TestTotal/asserts at shop_test.go:6: got 250, want 300"
    );
    assert_eq!(
        project.console("go test ./broken"),
        " at broken_test.go:3: undefined: Refund"
    );
}

#[test]
#[ignore = "full: needs pytest"]
fn pytest() {
    let mut project = Project::new(
        "PYTHONPATH=lib pytest -q .",
        include_str!("projects/pytest.txt"),
    );
    let report = project.run(&[]);
    assert_eq!(
        lines(&report),
        [
            "app/test_broken.py | app/test_broken.py | did not load at app/test_broken.py:1",
            "app/test_green.py | test_green | passed",
            "app/test_shop.py | Old > test_old | set-up error at app/test_shop.py:21",
            "app/test_shop.py | TestTotal > test_asserts | assertion failed at app/test_shop.py:6",
            "app/test_shop.py | TestTotal > test_passes | passed",
            "app/test_shop.py | TestTotal > test_skips | skipped",
            "app/test_shop.py | TestTotal > test_throws | errored at app/lib/shop.py:2",
            "app/test_shop.py | test_raises[a::b] | assertion failed at app/test_shop.py:17",
            "app/test_shop.py | test_waits | set-up error at app/test_shop.py:12",
            "app/test_skipped.py | test_later | skipped",
        ]
    );
    assert_compared(&report);
    assert_judged(&project, "test_green.py", "test_skipped.py");
    assert_eq!(
        project
            .pick(&["test_shop.py"], &["TestTotal > test_passes"])
            .headline,
        "1 passed"
    );
    assert_eq!(
        project.pick(&["test_shop.py"], &["absent"]).outcome,
        Outcome::NoTests
    );
    let found = project.console("PYTHONPATH=lib pytest test_shop.py -k asserts");
    assert!(
        found.starts_with("TestTotal.test_asserts at test_shop.py:6: ")
            && found.ends_with("assert 250 == 300"),
        "{found}"
    );
}

#[test]
#[ignore = "full: needs uv, pytest"]
fn pytest_behind_uv() {
    let project = Project::new(
        "uv run --no-project --offline pytest",
        include_str!("projects/pytest.txt"),
    );
    assert_judged(&project, "test_green.py", "test_skipped.py");
}
