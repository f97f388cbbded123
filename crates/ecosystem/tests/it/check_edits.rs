use ibni_ecosystem::{Memory, edits_checks};

const PACKAGE: &str = r#"{"workspaces": ["libs/*"], "dependencies": {"a": "1"}, "scripts": {
    "verify": "npm run lint && sh scripts/all.sh && npm test --workspaces",
    "lint": "eslint src/app.js && node --check src/app.js", "start": "node src/app.js"}}"#;

fn base() -> Memory {
    Memory::from([
        ("package.json", PACKAGE),
        (
            "libs/a/package.json",
            r#"{"scripts": {"test": "node --import ./hook.js run.js a.test.js"}}"#,
        ),
        ("libs/a/run.js", ""),
        ("libs/a/hook.js", ""),
        ("libs/a/a.test.js", ""),
        (
            "scripts/all.sh",
            "make -C native check\n\"$(dirname \"$0\")/more.sh\"",
        ),
        ("scripts/more.sh", ""),
        ("scripts/deploy.sh", ""),
        ("native/Makefile", "check:\n\t@python3 gate.py"),
        ("native/gate.py", ""),
        ("src/app.js", ""),
        ("Cargo.toml", "[dependencies]\na = '1'"),
        ("pyproject.toml", "[project]\nversion = '1'"),
    ])
}

fn counts(path: &str, content: &str) -> bool {
    edits_checks(
        &base(),
        &base().with(path, content),
        "",
        "npm run verify",
        &[path],
    ) == [path]
}

#[test]
fn files_that_verify_runs_count_and_files_that_it_checks_do_not() {
    for path in [
        "scripts/all.sh",
        "scripts/more.sh",
        "native/Makefile",
        "native/gate.py",
        "libs/a/run.js",
        "libs/a/hook.js",
    ] {
        assert!(counts(path, "changed"), "{path}");
    }
    for path in [
        "src/app.js",
        "scripts/deploy.sh",
        "libs/a/a.test.js",
        "README.md",
        "package-lock.json",
    ] {
        assert!(!counts(path, "changed"), "{path}");
    }
}

#[test]
fn settings_count_wherever_they_are() {
    for path in [
        ".mexxi.json",
        "a/.gitignore",
        ".gitattributes",
        ".npmrc",
        "web/vitest.config.ts",
        ".github/workflows/ci.yml",
        ".cargo/config.toml",
    ] {
        assert!(counts(path, "changed"), "{path}");
    }
}

#[test]
fn a_manifest_counts_only_for_its_checking_parts() {
    assert!(!counts(
        "package.json",
        &PACKAGE.replace(r#""a": "1""#, r#""a": "2""#)
    ));
    assert!(!counts(
        "package.json",
        &PACKAGE.replace(r#""node src/app.js""#, r#""node .""#)
    ));
    assert!(counts(
        "package.json",
        &PACKAGE.replace("eslint src/app.js", "true")
    ));
    assert!(counts(
        "package.json",
        &PACKAGE.replace(r#""start""#, r#""prelint""#)
    ));
    assert!(counts(
        "package.json",
        &PACKAGE.replace(r#""dependencies""#, r#""jest""#)
    ));
    assert!(counts(
        "libs/a/package.json",
        r#"{"scripts": {"test": "true"}}"#
    ));
    assert!(!counts("Cargo.toml", "[dependencies]\na = '2'"));
    assert!(counts("Cargo.toml", "[package]\nautotests = false"));
    assert!(!counts("pyproject.toml", "[project]\nversion = '2'"));
    assert!(counts(
        "pyproject.toml",
        "[tool.pytest.ini_options]\naddopts = '-k easy'"
    ));
    assert!(!counts("conftest.py", "def fixture(): pass"));
    assert!(counts("conftest.py", "collect_ignore = ['test_hard.py']"));
}
