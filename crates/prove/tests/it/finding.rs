use ibni_prove::{Ran, alters_tests};
use proptest::prelude::*;

use crate::support::{Files, Work, passed, ran, verdicts};

/// Each added or altered test, then each loss.
fn survey(base: Files, change: Files) -> Vec<String> {
    let proof = Work::new(base, change).prove(|_| Ran::default());
    let tests = proof
        .tests
        .iter()
        .map(|test| format!("{} {}", if test.new { "new" } else { "altered" }, test.name));
    let losses = proof
        .losses
        .iter()
        .map(|loss| format!("{} {}", loss.kind, loss.name));
    tests.chain(losses).collect()
}

#[test]
fn finds_tests_in_each_language() {
    let script = "describe('cart', () => {
        beforeEach(() => {});
        it.each([[1], [2]])('holds %i', (n: number) => { expect(n).toBe(n) });
        test.todo('later');
        test('groups', async (t) => { await t.test(`inner`, () => { assert(/a/.test('a')) }) });
    });";
    let python = "@pytest.fixture\ndef test_client():\n    pass\n
class TestCart:\n    @pytest.mark.parametrize('n', [1, 2])\n    def test_holds(self, n):\n        assert n\n";
    let rust = "fn add() {}\n#[cfg(test)]\nmod tests {\n fn help() {}\n #[tokio::test]\n // why\n async fn adds() {} }";
    let go = "package a\nfunc TestMain(m *testing.M) {}\nfunc TestAdds(t *testing.T) { t.Run(\"a\", nil) }";
    let change = [
        ("a.test.ts", script),
        ("a_test.go", go),
        ("cart_test.rb", "assert true"),
        ("src/a.rs", rust),
        ("test_a.py", python),
        ("tests/fixtures/b.test.ts", script),
    ];
    assert_eq!(
        survey(&[], &change),
        [
            "new cart > holds %i",
            "new cart > groups > inner",
            "new TestAdds",
            "new cart_test.rb",
            "new tests > adds",
            "new TestCart > test_holds",
        ]
    );
}

#[test]
fn a_moved_renamed_or_reformatted_test_is_not_new() {
    let base = [
        (
            "a.test.js",
            "test('one', t => assert.equal(f('it\\'s'), [1,2]))\ntest('two', () => { g() })",
        ),
        (
            "src/a.rs",
            "#[cfg(test)] mod tests { #[test] fn adds() { assert_eq!(f(|x| x), 3); } }",
        ),
        (
            "test_a.py",
            "def test_one():\n    assert f('a') == (1 + 2)\n",
        ),
    ];
    let change = [
        (
            "a.test.js",
            "\u{feff}describe('g', () => {\r\n  // why\r\n  it(\"2\", () => {\r\n g();\r\n });\r\n});",
        ),
        (
            "b.test.js",
            "test('one', (t) =>\n assert.equal(f(\"it's\"), [\n1,\n2,\n]));",
        ),
        ("src/a.rs", "fn f() {}"),
        (
            "tests/a.rs",
            "#[test]\nfn sums() {\n    assert_eq!(\n f(|x| x),\n 3,\n );\n}",
        ),
        (
            "test_a.py",
            "class TestA:\n  def test_1():\n    # why\n    assert f(\n \"a\",\n) == 1 + 2\n",
        ),
    ];
    assert_eq!(survey(&base, &change), [""; 0]);
}

#[test]
fn reports_tests_removed_skipped_focused_and_weakened() {
    let base = "test('gone', () => { assert(a(1)) }); test('skip', () => { b() });
        test('option', () => { c(1) }); test('only', () => { d(1, 2) });
        test('less', () => { assert(e); assert(f) }); test('other', () => { expect(g).toBe(1) });
        const rows = [1]; for (const row of rows) test(`row ${row}`, () => { h(row) });";
    let change = "test.skip('skip', () => { b() });
        test('option', { skip: true }, () => { c(1) }); test.only('only', () => { d(1, 2) });
        test('less', () => { assert(e) }); test('other', () => { expect(g).toBe(2) });
        const rows = [1, 2]; for (const row of rows) test(`row ${row}`, () => { h(row) });";
    assert_eq!(
        survey(&[("a.test.js", base)], &[("a.test.js", change)]),
        [
            "altered less",
            "altered other",
            "altered row ${row}",
            "skipped skip",
            "skipped option",
            "focused only",
            "assertion_removed less",
            "assertion_changed other",
            "removed gone",
        ]
    );
}

#[test]
fn sees_a_skip_in_each_language() {
    for (path, before, after) in [
        (
            "test_a.py",
            "def test_a():\n  f()",
            "@pytest.mark.skip(reason='x')\ndef test_a():\n  f()",
        ),
        (
            "test_a.py",
            "def test_a():\n  f()",
            "pytestmark = pytest.mark.xfail\ndef test_a():\n  f()",
        ),
        (
            "a.rs",
            "#[test] fn a() {}",
            "#[test] #[ignore = \"x\"] fn a() {}",
        ),
        (
            "a_test.go",
            "func TestA(t *testing.T) {}",
            "func TestA(t *testing.T) { t.Skip() }",
        ),
        (
            "a.test.js",
            "test('a', (t) => {})",
            "test('a', (t) => { t.skip() })",
        ),
    ] {
        let found = survey(&[(path, before)], &[(path, after)]);
        assert!(
            found.iter().any(|line| line.starts_with("skipped")),
            "{after}: {found:?}"
        );
    }
}

#[test]
fn only_its_test_module_makes_rust_source_alter_tests() {
    let file = |code: &str, test: &str| {
        format!("fn f() {{ {code} }} #[cfg(test)] mod t {{ #[test] fn a() {{ {test} }} }}")
    };
    let alters = |new: String| {
        alters_tests(
            "src/a.rs",
            Some(file("1", "2").as_bytes()),
            Some(new.as_bytes()),
        )
    };
    assert!(!alters(file("9", "2")));
    assert!(alters(file("1", "9")));
    assert!(alters("fn f() {}".into()));
}

#[test]
fn the_runner_lists_tests_that_macros_make() {
    let base = [("tests/a.rs", "case!(old, 1);")];
    let proof = Work::new(&base, &[("tests/a.rs", "case!(old, 1); case!(fresh, 2);")])
        .prove(|_| ran(["old", "fresh"].map(|name| passed("tests/a.rs", name))));
    assert_eq!(verdicts(&proof), ["fresh: never_failed"]);
}

#[test]
fn deep_nesting_is_read_without_recursion() {
    let deep = format!(
        "test('a', () => {{ f({}{}) }})",
        "[".repeat(50_000),
        "]".repeat(50_000)
    );
    assert!(alters_tests("a.test.js", None, Some(deep.as_bytes())));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_file_differs_from_itself(text in r#"(test\(|#\[test\]|fn a|def test|func Test|mod m|[(){}'",:é\n ]|=>){0,40}"#) {
        for path in ["a.test.js", "a.test.tsx", "test_a.py", "a.rs", "a_test.go", "a_test.rb"] {
            prop_assert!(!alters_tests(path, Some(text.as_bytes()), Some(text.as_bytes())));
        }
    }
}

#[test]
fn a_row_alters_only_the_tests_that_can_see_its_table() {
    let suite = |name, rows| {
        format!(
            "describe('{name}', () => {{\nconst rows = [{rows}];\nfor (const r of rows) test(r, () => {{ {name}(r) }});\n}});\n"
        )
    };
    let (base, change) = (
        suite("a", "1") + &suite("b", "1"),
        suite("a", "1") + &suite("b", "1, 2"),
    );
    assert_eq!(
        survey(&[("a.test.js", &base)], &[("a.test.js", &change)]),
        ["altered b > r"]
    );
}

#[test]
fn rust_functions_that_cfg_chooses_between_are_one_test() {
    let twins = "#[cfg(unix)] #[test] fn a() { u() }\n#[cfg(not(unix))] #[test] fn a() { w() }";
    assert_eq!(survey(&[], &[("tests/a.rs", twins)]), ["new a"]);
}

#[test]
fn an_alias_of_test_declares_tests() {
    let file = |n| {
        format!(
            "const testOrSkip = windows ? test.skip : test;\ntestOrSkip('links', () => {{ f({n}) }});"
        )
    };
    assert_eq!(
        survey(&[("a.test.js", &file(1))], &[("a.test.js", &file(2))]),
        ["altered links"]
    );
}
