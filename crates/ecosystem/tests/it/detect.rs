use std::cell::Cell;

use ibni_ecosystem::{Entry, Files, Memory, PathKind, classify, detect};

const TESTED: &str = r#"{"scripts": {"test": "node --test"}, "dependencies": {"a": "1"}}"#;

fn verify(files: &Memory, project: &str) -> String {
    detect(files, project)
        .verify()
        .map(|check| check.command)
        .unwrap_or_default()
}

fn install(files: &Memory) -> String {
    detect(files, "").units[0]
        .install
        .clone()
        .unwrap_or_default()
}

fn scripts(scripts: &str) -> String {
    verify(
        &Memory::from([("package.json", &*format!(r#"{{"scripts": {{{scripts}}}}}"#))]),
        "",
    )
}

#[test]
fn each_lockfile_names_its_frozen_install() {
    for (manifest, lockfile, content, name, start) in [
        ("package.json", "package-lock.json", "", "npm", "npm ci"),
        (
            "package.json",
            "pnpm-lock.yaml",
            "",
            "pnpm",
            "pnpm install --frozen-lockfile",
        ),
        (
            "package.json",
            "yarn.lock",
            "",
            "yarn",
            "yarn install --frozen-lockfile",
        ),
        (
            "package.json",
            "yarn.lock",
            "#\n__metadata:\n",
            "yarn-berry",
            "yarn install --immutable",
        ),
        (
            "package.json",
            "bun.lock",
            "",
            "bun",
            "bun install --frozen-lockfile",
        ),
        (
            "Cargo.toml",
            "Cargo.lock",
            "",
            "cargo",
            "cargo fetch --locked",
        ),
        ("pyproject.toml", "uv.lock", "", "uv", "uv sync --locked"),
        (
            "pyproject.toml",
            "poetry.lock",
            "",
            "poetry",
            "poetry install",
        ),
        (
            "pyproject.toml",
            "requirements.txt",
            "",
            "pip",
            "python3 -m venv .venv && .venv/bin/python -m pip install",
        ),
        ("go.mod", "go.sum", "", "go", "go mod download"),
    ] {
        let files = Memory::from([(manifest, ""), (lockfile, content)]);
        let detected = detect(&files, "");
        assert_eq!(detected.units.len(), 1);
        assert_eq!(detected.units[0].ecosystem, name);
        assert!(install(&files).starts_with(start), "{}", install(&files));
        assert!(detected.inputs().contains(&lockfile.to_owned()), "{name}");
    }
}

#[test]
fn without_a_lockfile_none_is_left_behind() {
    assert!(install(&Memory::from([("package.json", TESTED)])).contains("--no-package-lock"));
    assert_eq!(install(&Memory::from([("package.json", "{}")])), "");
    assert_eq!(
        detect(&Memory::from([("Cargo.toml", "")]), "").installed(),
        ["Cargo.lock"]
    );
}

#[test]
fn the_declared_manager_wins_over_a_stray_lockfile() {
    let files = Memory::from([
        (
            "package.json",
            "\u{feff}{\"packageManager\": \"npm@11\"}\r\n",
        ),
        ("yarn.lock", ""),
        ("package-lock.json", ""),
    ]);
    assert!(install(&files).starts_with("npm ci"));
}

#[test]
fn scripts_are_chosen_so_that_they_end_and_rewrite_nothing() {
    assert_eq!(scripts(r#""verify": "x", "test": "y""#), "npm run verify");
    assert_eq!(
        scripts(r#""test": "echo \"Error: no test specified\" && exit 1""#),
        ""
    );
    assert_eq!(
        scripts(r#""test": "jest", "lint": "eslint .", "build": "tsc""#),
        "npm run lint && npm run build && npm run test"
    );
    assert_eq!(
        scripts(r#""test": "npm run lint && jest", "lint": "eslint .""#),
        "npm run test"
    );
    assert_eq!(
        scripts(r#""test": "jest --watch", "test:ci": "jest""#),
        "npm run test:ci"
    );
    assert_eq!(scripts(r#""test": "vitest""#), "CI=true npm run test");
    assert!(scripts(r#""test": "jest --watchAll -u""#).ends_with("; jest)"));
    assert!(
        scripts(r#""lint": "eslint --fix . && prettier --write .""#)
            .ends_with("; eslint . && prettier --check .)")
    );
    assert_eq!(
        scripts(r#""lint": "npm run fix", "fix": "eslint --fix .""#),
        ""
    );
}

fn monorepo() -> Memory {
    Memory::from([
        ("package.json", "{}"),
        ("pnpm-lock.yaml", ""),
        (
            "pnpm-workspace.yaml",
            "packages:\r\n  - 'apps/*' # ours\r\n  - libs/**\r\n  - '!**/old'\r\ncatalog:\r\n  - x\r\n",
        ),
        ("apps/web/package.json", TESTED),
        ("apps/old/package.json", "{}"),
        ("libs/deep/ui/package.json", TESTED),
    ])
}

#[test]
fn a_workspace_is_one_unit() {
    let detected = detect(&monorepo(), "");
    assert_eq!(detected.units.len(), 1);
    assert_eq!(detected.units[0].members, ["apps/web", "libs/deep/ui"]);
    assert!(
        detected
            .installed()
            .contains(&"apps/web/node_modules".to_owned())
    );
    assert_eq!(verify(&monorepo(), ""), "pnpm --recursive run test");
    let placeholder = monorepo().with(
        "apps/new/package.json",
        r#"{"scripts": {"test": "exit 1"}}"#,
    );
    assert_eq!(
        verify(&placeholder, ""),
        "(cd ./apps/web && pnpm run test) && (cd ./libs/deep/ui && pnpm run test)"
    );
}

#[test]
fn a_project_in_a_sub_folder_installs_from_the_lockfile_above() {
    let detected = detect(&monorepo(), "apps/web");
    assert_eq!(detected.plan(None)[0].folder, "");
    assert_eq!(
        detected.units[0].programs,
        ["apps/web/node_modules/.bin", "node_modules/.bin"]
    );
    assert_eq!(verify(&monorepo(), "apps/web"), "pnpm run test");

    let rust = Memory::from([
        ("Cargo.toml", "[workspace]\nmembers = ['crates/*']"),
        ("Cargo.lock", ""),
        ("crates/a/Cargo.toml", ""),
    ]);
    assert_eq!(verify(&rust, ""), "cargo test --workspace --locked");
    assert_eq!(verify(&rust, "crates/a"), "cargo test --locked");
}

#[test]
fn several_ecosystems_are_all_checked_but_examples_are_not() {
    let files = Memory::from([
        ("go.mod", ""),
        ("my web/package.json", TESTED),
        ("my web/package-lock.json", ""),
        ("examples/package.json", TESTED),
        ("examples/package-lock.json", ""),
    ]);
    assert_eq!(
        verify(&files, ""),
        "go vet ./... && go test ./... && (cd './my web' && npm run test)"
    );
}

#[test]
fn python_tests_get_the_runner_that_finds_them() {
    let plain = Memory::from([
        ("requirements.txt", "-r more.txt\n./vendored\n"),
        ("more.txt", "six"),
    ]);
    assert_eq!(verify(&plain, ""), "");
    assert!(
        ["more.txt", "vendored"]
            .iter()
            .all(|path| detect(&plain, "").inputs().contains(&(*path).to_owned()))
    );

    let classes = plain
        .clone()
        .with("tests/test_a.py", "class A(unittest.TestCase): pass");
    assert_eq!(
        verify(&classes, ""),
        ".venv/bin/python -m unittest discover -s tests"
    );
    let functions = classes.with("tests/test_b.py", "import a\ndef test_b(): pass");
    assert_eq!(verify(&functions, ""), ".venv/bin/python -m pytest");
    assert!(install(&functions).ends_with(" pytest"));
    assert!(!install(&functions.with("more.txt", "pytest==8")).ends_with(" pytest"));

    let package = Memory::from([(
        "pyproject.toml",
        "[build-system]\n[project.optional-dependencies]\ntest = ['pytest', 'ruff']\n[tool.ruff]",
    )]);
    assert!(
        install(&package).ends_with("-e '.[test]'"),
        "{}",
        install(&package)
    );
    assert_eq!(
        verify(&package, ""),
        ".venv/bin/python -m ruff check --no-fix && .venv/bin/python -m pytest"
    );
    assert!(
        detect(&Memory::from([("pyproject.toml", "[tool.black]")]), "")
            .units
            .is_empty()
    );
}

#[test]
fn a_makefile_is_the_last_resort_unless_it_has_verify() {
    assert_eq!(
        verify(&Memory::from([("Makefile", "test: all\n\t./t")]), ""),
        "make test"
    );
    assert_eq!(
        verify(
            &Memory::from([("Makefile", "verify: all\nall:\n\tgo test"), ("go.mod", "")]),
            ""
        ),
        "make verify"
    );
    assert_eq!(verify(&Memory::from([("Makefile", "test := 1")]), ""), "");
}

#[test]
fn a_verify_target_that_runs_no_test_is_followed_by_the_tests() {
    let rules = "verify: lint # not the tests\nlint:\n\tgo run linter@latest\n\ntest:\n\tgo test\n";
    assert_eq!(
        verify(&Memory::from([("Makefile", rules), ("go.mod", "")]), ""),
        "make verify && go vet ./... && go test ./..."
    );
    assert_eq!(
        verify(&Memory::from([("Makefile", rules)]), ""),
        "make verify && make test"
    );
    assert_eq!(
        verify(&Memory::from([("Makefile", "verify: verify")]), ""),
        "make verify"
    );
}

#[test]
fn only_what_may_generate_code_runs_again() {
    let refresh = |scripts: &str, setup| {
        let files = Memory::from([
            ("package.json", &*format!(r#"{{"scripts": {{{scripts}}}}}"#)),
            ("package-lock.json", ""),
        ]);
        detect(&files, "")
            .plan(setup)
            .into_iter()
            .filter_map(|step| step.refresh.map(str::to_owned))
            .collect::<Vec<_>>()
    };
    assert!(refresh(r#""prepare": "husky || true""#, None).is_empty());
    assert_eq!(
        refresh(r#""postinstall": "prisma generate""#, None),
        ["npm run postinstall"]
    );
    assert!(refresh("", Some("npm ci --silent")).is_empty());
    assert_eq!(
        refresh(r#""prepare": "tsc""#, Some("npm ci && make gen")),
        ["npm run prepare", "make gen"]
    );
    assert_eq!(refresh("", Some("cd web && npm ci")), ["cd web && npm ci"]);
}

#[test]
fn a_custom_pip_setup_gets_its_own_venv() {
    let detected = detect(&Memory::from([("requirements.txt", "")]), "");
    let plan = detected.plan(Some("pip install -r requirements.txt"));
    assert_eq!(plan[0].command, "python3 -m venv .venv");
}

#[test]
fn detection_does_not_walk_the_tree() {
    struct Counting(Memory, Cell<usize>);
    impl Files for Counting {
        fn list(&self, dir: &str) -> Vec<Entry> {
            let entries = self.0.list(dir);
            self.1.set(self.1.get() + entries.len());
            entries
        }
        fn read(&self, path: &str) -> Option<Vec<u8>> {
            self.0.read(path)
        }
    }
    let files = (0..5000).fold(monorepo(), |files, n| {
        files.with(&format!("d{}/f{n}.js", n % 50), "")
    });
    let counting = Counting(files, Cell::new(0));
    assert!(detect(&counting, "").verify().is_some());
    assert!(counting.1.get() < 200, "{}", counting.1.get());
}

#[test]
fn paths_are_classified() {
    for (kind, paths) in [
        (
            PathKind::Source,
            "src/a.ts src/contest.py latest/a.js docs/conf.py docs/requirements.txt CMakeLists.txt src/history.rs NOTICE.js app/page.mdx",
        ),
        (
            PathKind::Test,
            "a.test.tsx tests/data.json pkg/a_test.go test_a.py src/tests.rs __snapshots__/a.snap tests/golden.md",
        ),
        (
            PathKind::Docs,
            "README.md LICENSE-MIT docs/a.png guide.rst tests/README.md",
        ),
        (PathKind::Lockfile, "web/yarn.lock go.sum"),
        (PathKind::Generated, "a.min.js api/a.pb.go"),
    ] {
        paths
            .split(' ')
            .for_each(|path| assert_eq!(classify(path), kind, "{path}"));
    }
}
