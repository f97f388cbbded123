use ibni_evidence::case::CaseOutcome::AssertionFailed;
use ibni_evidence::proof::Origin;
use ibni_prove::{Options, Patch, Purpose, Ran};

use crate::support::{Work, failed, passed, ran, verdicts};

fn module(code: &str, test: &str) -> String {
    format!("fn f() {{ {code} }}\n#[cfg(test)]\nmod tests {{ #[test] fn {test} }}\n")
}

#[test]
fn the_base_gets_the_changes_tests_fixtures_and_manifest() {
    let (old, new) = (module("old()", "a() { 1 }"), module("new()", "b() { 2 }"));
    let work = Work::new(
        &[
            ("src/a.rs", &old),
            ("Cargo.toml", "old"),
            ("src/gone.rs", "gone"),
        ],
        &[
            ("src/a.rs", &new),
            ("Cargo.toml", "new"),
            ("src/gone.rs", ""),
            ("src/b/c.rs", "c"),
            ("tests/data", "data"),
        ],
    );
    let objects = work.folder.git(&["count-objects"]);
    let mut seen = Vec::new();
    work.prove(|asked| {
        if asked.is(Purpose::Before) {
            seen = [
                "src/a.rs",
                "Cargo.toml",
                "src/gone.rs",
                "src/b/c.rs",
                "tests/data",
            ]
            .map(|path| asked.file(path))
            .into();
        }
        ran([passed("src/a.rs", "a::tests::b")])
    });
    let grafted = "fn f() { old() }\n\n\n#[cfg(test)]\nmod tests { #[test] fn b() { 2 } }";
    assert_eq!(seen, [grafted, "new", "gone", "", "data"]);
    assert_eq!(
        (
            work.folder.read("src/a.rs"),
            work.folder.git(&["count-objects"])
        ),
        (new, objects)
    );
}

#[test]
fn a_file_that_does_not_build_hides_no_other() {
    let (a, b) = (
        module("2", "a() { missing() }"),
        module("2", "b() { f(1) }"),
    );
    let work = Work::new(
        &[("src/a.rs", "fn f() {}"), ("src/b.rs", "fn f() {}")],
        &[("src/a.rs", &a), ("src/b.rs", &b)],
    );
    let proof = work.prove(|asked| {
        let b = passed("src/b.rs", "b::tests::b");
        match asked.request.purpose {
            Purpose::Change => ran([passed("src/a.rs", "a::tests::a"), b]),
            _ if asked.file("src/a.rs").contains("missing") => Ran::default(),
            _ => ran([failed(
                b,
                AssertionFailed,
                "assertion failed",
                ("src/b.rs", 3),
            )]),
        }
    });
    assert_eq!(verdicts(&proof), ["tests > a: weak", "tests > b: proven"]);
}

#[test]
fn a_patch_may_break_only_source() {
    let base = "fn f() { 1 }\n";
    let work = Work::new(
        &[("src/a.rs", base), ("Cargo.toml", "a\n")],
        &[("src/a.rs", &module("1", "a() { 1 }"))],
    );
    let try_patch = |file: &str, line: u32, from: &str, to: &str| {
        let diff = format!(
            "\u{feff}--- a/{file}\r\n+++ b/{file}\r\n@@ -{line} +{line} @@\r\n-{from}\r\n+{to}"
        );
        let options = Options {
            patches: vec![Patch {
                name: "p".into(),
                diff,
            }],
            ..Options::default()
        };
        work.prove_with(&options, None, |asked| {
            let case = passed("src/a.rs", "a::tests::a");
            match asked.file("src/a.rs").contains('7') {
                true => ran([failed(case, AssertionFailed, "no", ("src/a.rs", 3))]),
                false => ran([case]),
            }
        })
    };
    let proof = try_patch("src/a.rs", 1, "fn f() { 1 }", "fn f() { 7 }").unwrap();
    assert_eq!(
        proof.tests[0].catches.as_ref().unwrap().origin,
        Origin::Patch
    );
    assert_eq!(
        proof.tests[0].finding(),
        "catches `fn f() { 1 }` becoming `fn f() { 7 }` (src/a.rs:1)"
    );
    let test = "mod tests { #[test] fn a() { 1 } }";
    for (result, problem) in [
        (
            try_patch("src/a.rs", 3, test, &test.replace('1', "7")),
            "touches test code",
        ),
        (try_patch("Cargo.toml", 1, "a", "b"), "touches test code"),
        (try_patch("src/a.rs", 1, "other", "7"), "does not apply"),
    ] {
        assert!(result.unwrap_err().to_string().contains(problem));
    }
}
