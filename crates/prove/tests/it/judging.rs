use ibni_evidence::case::CaseOutcome::{self, AssertionFailed, Errored, SetupError};
use ibni_evidence::proof::{Origin, Proof, Verdict};
use ibni_evidence::{MergeCall, Outcome};
use ibni_prove::{Earlier, Exit, Options, ProveError, Purpose, Ran};

use crate::support::{Asked, Work, failed, passed, ran};

const TEST: &str = "a.test.js";

fn work(assertion: &str) -> Work {
    let test = format!("test('rejects zero', () => {{\n  {assertion}\n}});");
    let source = "export const ok = (n) => n > 0;\nexport const added = 1;\n";
    Work::new(
        &[("a.js", "export const ok = (n) => n >= 0;\n")],
        &[("a.js", source), (TEST, &test)],
    )
}

fn green() -> Ran {
    ran([passed(TEST, "rejects zero")])
}

fn red(outcome: CaseOutcome, message: &str, file: &str) -> Ran {
    ran([failed(
        passed(TEST, "rejects zero"),
        outcome,
        message,
        (file, 2),
    )])
}

/// The test does `on_base` there, and passes everywhere else.
fn with_base(assertion: &str, on_base: Ran) -> Proof {
    work(assertion).prove(|asked| {
        if asked.is(Purpose::Before) {
            on_base.clone()
        } else {
            green()
        }
    })
}

#[test]
fn an_assertion_or_a_crash_in_the_bases_code_proves_a_test() {
    for on_base in [
        red(AssertionFailed, "true !== false", TEST),
        red(Errored, "RangeError", "a.js"),
    ] {
        let proof = with_base("assert(!ok(0))", on_base);
        assert_eq!(
            proof.tests[0].catches.as_ref().unwrap().origin,
            Origin::Base
        );
        assert_eq!((proof.outcome(), proof.breaks.len()), (Outcome::Passed, 0));
    }
}

#[test]
fn no_other_failure_does() {
    for (assertion, on_base) in [
        ("ok(0)", red(Errored, "TypeError: cannot read x", TEST)),
        (
            "ok(0)",
            red(Errored, "TypeError: lib.f is not a function", "a.js"),
        ),
        (
            "ok(0)",
            red(
                AssertionFailed,
                "Received: TypeError: f is not a function",
                TEST,
            ),
        ),
        ("ok(0)", red(Errored, "connect ECONNREFUSED", "a.js")),
        ("ok(0)", red(SetupError, "hook failed", "a.js")),
        ("ok(0)", Ran::default()),
        (
            "assert.equal(typeof lib.added, 'number')",
            red(AssertionFailed, "'undefined'", TEST),
        ),
    ] {
        let proof = with_base(assertion, on_base.clone());
        assert_eq!(proof.tests[0].verdict, Verdict::NeverFailed, "{on_base:?}");
        assert_eq!(proof.outcome(), Outcome::Failed);
        assert_eq!(proof.uncaught().count(), proof.breaks.len());
    }
}

#[test]
fn under_a_break_a_crash_or_the_codes_own_assert_proves_nothing() {
    for outcome in [Errored, AssertionFailed] {
        let proof = work("ok(0)").prove(|asked| match asked.is(Purpose::Broken) {
            true => red(outcome, "boom", "a.js"),
            false => green(),
        });
        assert_eq!(proof.tests[0].verdict, Verdict::NeverFailed);
    }
}

#[test]
fn a_test_that_could_never_be_tried_is_weak() {
    let answer = |asked: &Asked| {
        assert!(!asked.is(Purpose::Broken));
        if asked.is(Purpose::Change) {
            green()
        } else {
            Ran::default()
        }
    };
    let proof = work("ok(0)")
        .prove_with(&Options::default(), Some("it uses `db`"), answer)
        .unwrap();
    assert_eq!(proof.tests[0].verdict, Verdict::Weak);
    assert!(
        proof.tests[0]
            .finding()
            .ends_with("no broken code, because it uses `db`")
    );
    assert_eq!(
        (proof.outcome(), proof.concerns()[0].call),
        (Outcome::Passed, MergeCall::SafeOnce)
    );
}

#[test]
fn a_flake_is_no_proof() {
    let fails_on = |fails: fn(usize) -> bool| {
        let mut count = 0;
        let proof = work("ok(0)").prove(|_| {
            count += 1;
            if fails(count) {
                red(AssertionFailed, "no", TEST)
            } else {
                green()
            }
        });
        proof.tests[0].verdict
    };
    assert_eq!(fails_on(|count| count == 1), Verdict::NeverFailed);
    assert_eq!(fails_on(|count| count != 2), Verdict::Failing);
    assert_eq!(fails_on(|_| true), Verdict::Failing);
}

#[test]
fn an_earlier_red_counts_only_with_the_same_tests() {
    let work = work("assert(!ok(0))");
    let (source, test) = (work.folder.read("a.js"), work.folder.read(TEST));
    let stub = work.write(&[("a.js", "export const ok = () => true;")]);
    let other_test = work.write(&[(TEST, "test('rejects zero', () => { assert(false) })")]);
    work.write(&[("a.js", &source), (TEST, &test)]);
    for (tree, origin) in [(stub, Some(Origin::EarlierRun)), (other_test, None)] {
        let cases = red(AssertionFailed, "no", TEST).cases;
        let options = Options {
            earlier: vec![Earlier {
                run: "r1".into(),
                tree,
                cases,
            }],
            ..Options::default()
        };
        let proof = work.prove_with(&options, None, |asked| {
            match asked.file("a.js").contains("() => true") {
                true => red(AssertionFailed, "no", TEST),
                false => green(),
            }
        });
        assert_eq!(
            proof.unwrap().tests[0]
                .catches
                .as_ref()
                .map(|red| red.origin),
            origin
        );
    }
}

#[test]
fn only_a_test_that_never_failed_can_be_declared_unproven() {
    let declare = |name: &str, result: Ran| {
        let options = Options {
            unproven: vec![(name.into(), "a smoke test".into())],
            ..Options::default()
        };
        work("ok(0)").prove_with(&options, None, |_| result.clone())
    };
    let proof = declare("rejects zero", green()).unwrap();
    assert_eq!(
        (proof.outcome(), proof.concerns().len()),
        (Outcome::Passed, 1)
    );
    assert_eq!(
        declare("a.test.js > rejects zero", Ran::default())
            .unwrap()
            .outcome(),
        Outcome::Failed
    );
    assert!(matches!(
        declare("zero", green()),
        Err(ProveError::UnknownTest { .. })
    ));
}

#[test]
fn a_file_that_is_judged_whole_takes_the_reasons_of_all_its_new_tests() {
    let tests = "test('adds', () => { a(1) });\ntest('takes', () => { b(2, 3) });";
    let declare = |names: &[&str], code| {
        let options = Options {
            unproven: (names
                .iter()
                .map(|name| (name.to_string(), format!("{name} is old"))))
            .collect(),
            ..Options::default()
        };
        let exit = |_: &crate::support::Asked| Ran {
            exits: vec![Exit {
                file: TEST.into(),
                code,
                output: String::new(),
            }],
            ..Ran::default()
        };
        let work = Work::new(&[("a.js", "1")], &[(TEST, tests)]);
        work.prove_with(&options, None, exit).unwrap()
    };
    let all = declare(&["adds", "takes"], 0);
    assert_eq!(
        all.tests[0].unproven.as_deref(),
        Some("adds is old; takes is old")
    );
    for (proof, note) in [
        (declare(&["adds"], 0), "`a.test.js` is judged as a whole"),
        (declare(&[TEST], 1), "only for a test that passes"),
    ] {
        assert_eq!(proof.outcome(), Outcome::Failed);
        assert!(
            proof.notes.iter().any(|it| it.contains(note)),
            "{:?}",
            proof.notes
        );
    }
}

#[test]
fn an_exit_status_gives_a_verdict_by_file() {
    for (output, verdict) in [
        ("not ok 1", Verdict::Proven),
        ("another file", Verdict::NeverFailed),
        ("Cannot find module './b'", Verdict::NeverFailed),
    ] {
        let proof = work("ok(0)").prove(|asked| {
            let code = i32::from(
                asked.is(Purpose::Before)
                    && (output == "another file" || !asked.file(TEST).is_empty()),
            );
            Ran {
                exits: vec![Exit {
                    file: TEST.into(),
                    code,
                    output: output.into(),
                }],
                ..Ran::default()
            }
        });
        let test = &proof.tests[0];
        assert_eq!(
            (test.name.as_str(), test.by_file, test.verdict),
            (TEST, true, verdict)
        );
    }
}

#[test]
fn a_red_goes_to_the_test_that_had_it() {
    let tests = "test('same', () => { a() });\ntest('same', () => { b(1) });\ntest.each([1, 2])('row %i', (n) => { c(n, n) });";
    let proof = Work::new(&[("a.js", "1")], &[("a.js", "2"), (TEST, tests)]).prove(|asked| {
        let case = |(index, name)| match asked.is(Purpose::Before) && index % 2 == 1 {
            true => failed(passed(TEST, name), AssertionFailed, "no", (TEST, 1)),
            false => passed(TEST, name),
        };
        ran(["same", "same", "row 1", "row 2"]
            .into_iter()
            .enumerate()
            .map(case))
    });
    assert_eq!(
        crate::support::verdicts(&proof),
        ["same: never_failed", "same: proven", "row %i: proven"]
    );
}

#[test]
fn a_weak_test_says_what_was_tried_without_the_pages_markup() {
    let said = "x is null\n\nIgnored nodes: comments, script, style\n<body>\n  <div />\n</body>";
    let proof = work("ok(0)").prove(|asked| match asked.is(Purpose::Change) {
        true => green(),
        false => red(Errored, said, TEST),
    });
    assert_eq!(
        proof.tests[0].finding(),
        format!(
            "could not be judged on the base's source (x is null); could not be judged under {} breaks",
            proof.breaks.len()
        )
    );
}

#[test]
fn a_file_is_judged_without_leaving_one_that_cannot_run() {
    let go = "package a\nfunc helper() {}\nfunc TestNew(t *testing.T) { t.Fail() }\n";
    let rust = "fn helper() { 2 }\n#[test]\nfn TestNew() { assert!(false) }\n";
    let script = "test('TestNew', () => { a() })";
    for (file, old, new) in [
        ("a_test.go", None, go),
        ("src/a.rs", Some("fn helper() { 1 }\n"), rust),
        (TEST, None, script),
    ] {
        let base = Vec::from_iter(
            [("a.js", "1")]
                .into_iter()
                .chain(old.map(|old| (file, old))),
        );
        let proof = Work::new(&base, &[("a.js", "2"), (file, new)]).prove(|asked| {
            let text = asked.file(file);
            // Other files need the helper, and Jest refuses a file with no test.
            let (code, output) = match file {
                TEST if asked.has(file) && text.is_empty() => (1, "must contain a test"),
                _ if file != TEST && !text.contains("helper") => (1, "build failed"),
                _ if asked.is(Purpose::Before) && text.contains("TestNew") => {
                    (1, "--- FAIL: Error")
                }
                _ => (0, ""),
            };
            Ran {
                exits: vec![Exit {
                    file: file.into(),
                    code,
                    output: output.into(),
                }],
                ..Ran::default()
            }
        });
        assert_eq!(proof.tests[0].verdict, Verdict::Proven, "{:?}", proof.tests);
    }
}
