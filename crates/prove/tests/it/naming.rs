use ibni_evidence::proof::Proof;
use ibni_prove::{Options, ProveError};

use crate::support::{Work, passed, ran};

const MODULE: &str = "#[cfg(test)] mod tests { #[test] fn empty() { a() } case!(acronym); }";
const ROOT: &str = "#[cfg(test)] mod tests { #[test] fn empty() { b(1, 2) } }";
const PYTHON: &str = "class TestCart:\n    def test_adds(self, n):\n        assert n\n";

/// Each test's file, its runner's name for it, and prove's.
const NAMES: [(&str, &str, &str); 6] = [
    ("src/dot.rs", "dot::tests::empty", "tests > empty"),
    ("src/dot.rs", "dot::tests::acronym", "tests > acronym"),
    ("src/lib.rs", "tests::empty", "tests > empty"),
    ("a_test.go", "TestSum/of_none", "TestSum"),
    (
        "app/test_cart.py",
        "test_cart.py::TestCart::test_adds[1]",
        "TestCart > test_adds",
    ),
    ("a.test.js", "[firefox] > cart > row 1", "cart > row %i"),
];

fn declare(name: &str) -> Result<Proof, ProveError> {
    let tests = [
        ("src/dot.rs", MODULE),
        ("src/lib.rs", ROOT),
        ("a_test.go", "package a\nfunc TestSum(t *testing.T) {}\n"),
        ("app/test_cart.py", PYTHON),
        (
            "a.test.js",
            "describe('cart', () => { test.each([1])('row %i', (n) => { c(n) }) })",
        ),
    ];
    let options = Options {
        unproven: vec![(name.into(), "a smoke test".into())],
        ..Options::default()
    };
    let base = [("src/dot.rs", "fn a() {}"), ("src/lib.rs", "mod dot;")];
    Work::new(&base, &tests).prove_with(&options, None, |_| {
        ran(NAMES.map(|(file, name, _)| passed(file, name)))
    })
}

#[test]
fn a_test_can_be_declared_by_its_runners_name() {
    for (file, given, name) in NAMES {
        let proof = declare(given).unwrap();
        let declared = proof.tests.iter().filter(|test| test.unproven.is_some());
        let declared = Vec::from_iter(declared.map(|test| (&*test.file, &*test.name)));
        assert_eq!(declared, [(file, name)], "{given}");
        assert!(
            proof
                .headline()
                .contains("5 never failed, 1 declared unproven")
        );
    }
}

#[test]
fn a_name_that_fits_no_test_is_refused_even_beside_a_macro() {
    for name in ["dot::tests::emtpy", "dash::tests::empty", "empty"] {
        let error = declare(name).unwrap_err().to_string();
        assert!(error.contains("`src/dot.rs > tests > empty`"), "{error}");
    }
}
