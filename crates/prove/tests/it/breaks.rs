use std::time::Duration;

use ibni_evidence::case::CaseOutcome::AssertionFailed;
use ibni_prove::Options;

use crate::support::{Work, failed, passed, ran};

const TEST: (&str, &str) = (
    "a.test.js",
    "test('rejects zero', () => { assert.throws(() => order(0)) })",
);

/// Every break of a file, in the order tried.
fn breaks(path: &str, old: &str, new: &str) -> Vec<String> {
    let proof = Work::new(&[(path, old)], &[(path, new), TEST])
        .prove(|_| ran([passed(TEST.0, "rejects zero")]));
    proof
        .breaks
        .iter()
        .map(|tried| format!("{} -> {}", tried.edit.from, tried.edit.to))
        .collect()
}

#[test]
fn only_changed_lines_are_broken() {
    let file = |line| format!("function order(n) {{\n  if (n > 9) return 1;\n{line}  // why\n}}\n");
    assert_eq!(
        breaks("a.js", &file(""), &file("  if (n < 1) save(true);\n")),
        [
            "n < 1 -> n < 0",
            "n < 1 -> n <= 1",
            "n < 1 -> !(n < 1)",
            "save(true); -> ",
            "n < 1 -> n < 2",
            "(true) -> (false)",
            "if (n < 1) save(true); -> ",
        ]
    );
}

#[test]
fn each_language_has_its_breaks() {
    let python = "def f(a, b):\n    \"\"\"Doc.\"\"\"\n    if a is None and b:\n        raise E()\n    return a + b\n";
    let rust = "fn f(a: u8) -> Option<u8> {\n    log();\n    Some(a * a)\n}\n#[cfg(test)]\nfn g() { h(); }\n";
    let go = "package a\nfunc f(a T) (T, error) {\n\tif a == b {\n\t\treturn a, err\n\t}\n}\n";
    for (path, source, wanted) in [
        (
            "a.py",
            python,
            &[
                "a is None and b -> not (a is None and b)",
                "a is None -> a is not None",
                "return a + b -> return None",
                "raise E() -> ",
            ][..],
        ),
        (
            "a.rs",
            rust,
            &[
                "a * a -> a + a",
                "log(); -> ",
                "{ log(); Some(a * a) } -> { None }",
            ],
        ),
        (
            "a.go",
            go,
            &[
                "a == b -> !(a == b)",
                "return a, err -> return *new(T), nil",
            ],
        ),
    ] {
        let found = breaks(path, "\n", source);
        assert!(
            wanted.iter().all(|one| found.contains(&one.to_string())),
            "{found:#?}"
        );
        assert!(
            !found
                .iter()
                .any(|one| one.contains("XX") || one.contains("h();")),
            "{found:#?}"
        );
    }
}

#[test]
fn the_search_starts_in_the_function_that_the_test_calls_and_stops_at_its_red() {
    let source = "function other(n) { return n > 5 }\nfunction order(quantity) {\n  if (quantity < 1) throw e;\n}";
    let proof = Work::new(&[], &[("orders.js", source), TEST]).prove(|asked| {
        let case = passed(TEST.0, "rejects zero");
        match asked.file("orders.js").contains("< 0") {
            true => ran([failed(
                case,
                AssertionFailed,
                "Missing expected exception",
                (TEST.0, 1),
            )]),
            false => ran([case]),
        }
    });
    assert_eq!(
        proof.tests[0].finding(),
        "catches `quantity < 1` becoming `quantity < 0` (orders.js:3)"
    );
    assert_eq!(proof.breaks.len(), 1);
}

#[test]
fn the_budget_ends_the_search_and_says_so() {
    let options = Options {
        budget: Duration::ZERO,
        ..Options::default()
    };
    let work = Work::new(&[], &[("a.js", "const f = (n) => n < 1;"), TEST]);
    let proof = work
        .prove_with(&options, None, |_| ran([passed(TEST.0, "rejects zero")]))
        .unwrap();
    assert_eq!(proof.breaks.len(), 1);
    assert!(proof.notes[0].contains("ran out"));
}

#[test]
fn source_with_no_test_is_named() {
    let proof = Work::new(&[("a.js", "1")], &[("a.js", "2")]).prove(|_| unreachable!());
    assert_eq!(proof.headline(), "no new or altered test for a.js");
}
