//! Finding runners in commands, and leaving the rest of a command to do what it did.

use ibni_ecosystem::Memory;
use ibni_evidence::Outcome;
use ibni_verify::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::fixture::*;

const SCRIPTS: &str = r#"-- package.json --
{ "name": "shop", "config": { "size": 3 }, "scripts": {
  "pretest": "echo before > order",
  "test": "lint && MODE='a b' npm run -s unit && (cd web; node --test) # both",
  "posttest": "echo \"$npm_lifecycle_event $npm_package_name $npm_package_config_size\" >> order",
  "unit": "node --test --test-reporter tap unit/*.test.js",
  "v": "vitest", "loop": "npm run loop && npm run loop", "build": "tsc"
} }
-- unit/a.test.js --
require("node:test")("a", () => require("assert").equal(process.env.MODE, "a b"));
-- unit/b $(x)'.test.js --
require("node:test")("b", () => {});
-- web/c.test.js --
require("node:test")("c", () => require("fs").writeFileSync("c-ran-here", ""));"#;

fn scripts(command: &str) -> Project {
    let project = Project::new(command, SCRIPTS);
    project
        .app
        .script("node_modules/.bin/lint", "echo linted >> order");
    project
}

#[test]
fn recognises_the_runner_behind_a_command() {
    let mut project = scripts("");
    let known = [
        (
            "vitest",
            "npm run v; pnpm v; yarn v; bun run v; yarn run v --coverage; npm --prefix . run v -- -t a",
        ),
        (
            "vitest",
            "npx vitest run; npx -y vitest@4; pnpm exec vitest; bunx vitest; ./node_modules/.bin/vitest",
        ),
        (
            "jest",
            "CI=1 jest; cross-env A=1 jest; yarn jest; react-scripts test; node --expose-gc node_modules/jest/bin/jest.js",
        ),
        (
            "node",
            "npm test; npm t; c8 node --test; node --import tsx --test a.ts; tsx --test",
        ),
        (
            "playwright",
            "npx playwright install && xvfb-run -a npx playwright test",
        ),
        (
            "pytest",
            "pytest -q; uv run --with pytest pytest; poetry run pytest; python3.12 -W error -m pytest; uv run coverage run -m pytest",
        ),
        (
            "cargo",
            "cargo test --workspace; cargo +nightly -q test | tee \"$(echo a | cat)\"",
        ),
        ("nextest", "cargo nextest run"),
        ("go", "go vet ./... && go test ./... 2>&1"),
        (
            "",
            "make test; bun test; npm run build; npm run loop; npm test --workspaces; node a.js --test; echo 'a && jest'",
        ),
        (
            "",
            "npm i jest; uv pip install pytest; cargo test --no-run; vitest bench; if true\nthen jest\nfi; jest 'a",
        ),
    ];
    for (runner, commands) in known {
        for command in commands.split("; ") {
            project.suite.command = command.into();
            assert_eq!(project.suite.runners().join(" "), runner, "{command}");
        }
    }
}

#[test]
fn a_chain_of_scripts_does_all_that_it_did() {
    let project = scripts("npm test");
    assert_eq!(project.run(&[]).headline, "3 passed");
    assert_eq!(
        project.app.read("order"),
        "before\nlinted\nposttest shop 3\n"
    );
}

#[test]
fn a_chosen_file_goes_to_the_call_that_would_run_it() {
    let project = scripts("npm test");
    assert_eq!(
        lines(&project.run(&["unit/a.test.js"])),
        ["app/unit/a.test.js | a | passed"]
    );
    assert_eq!(
        project
            .run(&["web/c.test.js", "unit/b $(x)'.test.js"])
            .headline,
        "2 passed"
    );
    assert!(project.app.has("web/c-ran-here") && !project.app.has("c-ran-here"));
    let paths = [
        "app/unit/a.test.js",
        "app/unit/helper.js",
        "app/web/c.test.js",
        "app/d.test.js",
        "e.test.js",
    ];
    assert_eq!(
        project.suite.test_files(paths),
        ["unit/a.test.js", "web/c.test.js"]
    );
}

#[test]
fn a_linter_does_not_stand_between_isolated_tests_and_their_result() {
    let project = scripts("npm test");
    project.app.script("node_modules/.bin/eslint", "exit 1");
    project.app.write(
        "package.json",
        r#"{"scripts": {"pretest": "npm run lint", "lint": "eslint . && touch built", "test": "node --test web/c.test.js"}}"#,
    );
    assert_eq!(project.run(&[]).outcome, Outcome::Failed);
    assert_eq!(project.run(&["web/c.test.js"]).headline, "1 passed");
    assert!(project.app.has("built"));
}

#[test]
fn refuses_a_file_that_it_cannot_run() {
    let project = scripts("npm test");
    project.world.folder("").write("outside.test.js", "");
    let refusal = |file: &str| {
        project
            .try_run(&Selection {
                files: vec![file.into()],
                ..Default::default()
            })
            .unwrap_err()
    };
    assert!(matches!(
        refusal("typo.test.js"),
        SuiteError::NoSuchFile { .. }
    ));
    assert!(matches!(
        refusal("../../outside.test.js"),
        SuiteError::NoSuchFile { .. }
    ));
    assert!(matches!(
        refusal("package.json"),
        SuiteError::WrongRunner { .. }
    ));
}

#[test]
fn weighs_the_exit_against_the_report() {
    let verdicts = [
        ("node --test unit/a.test.js || true", Outcome::Failed, true),
        ("node --test web/c.test.js && exit 1", Outcome::Failed, true),
        (
            "node --test web/c.test.js || node --test",
            Outcome::Passed,
            true,
        ),
        ("exit 0; node --test", Outcome::SetupError, false),
        ("false && node --test", Outcome::Failed, false),
        ("./missing/jest", Outcome::SetupError, false),
        ("true", Outcome::Passed, false),
        ("exit 3", Outcome::Failed, false),
    ];
    for (command, outcome, has_cases) in verdicts {
        let report = scripts(command).run(&[]);
        assert_eq!(
            (report.outcome, report.cases.is_some()),
            (outcome, has_cases),
            "{command}"
        );
    }
}

#[test]
fn a_command_of_the_users_own_is_given_the_arguments() {
    let mut project = scripts("./run");
    project
        .app
        .script("run", r#"echo "$@" > given; node --test "$@""#);
    assert_eq!(project.run(&["web/c.test.js"]).cases, None);
    assert_eq!(project.app.read("given"), "./web/c.test.js\n");
    project.suite.runner = Runner::named("node").unwrap();
    assert_eq!(project.run(&["web/c.test.js"]).headline, "1 passed");
}

#[test]
fn detects_the_unit_suite() {
    let detect = |files: &[(&str, &str)]| {
        let files = files
            .iter()
            .fold(Memory::default(), |all, (path, text)| all.with(path, text));
        detect_unit_command(&files, "")
    };
    let scripts = r#"{"scripts": {"verify": "a", "lint": "b", "test": "c"}}"#;
    assert_eq!(
        detect(&[("package.json", scripts), ("pnpm-lock.yaml", "")]).unwrap(),
        "pnpm run test"
    );
    assert_eq!(
        detect(&[("package.json", &scripts.replace("lint", "test:unit"))]).unwrap(),
        "npm run test:unit"
    );
    assert_eq!(detect(&[("go.mod", "module a")]).unwrap(), "go test ./...");
    let makefile = (
        "Makefile",
        "verify: check test\ncheck:\n\tlint\ntest:\n\trun\n",
    );
    assert_eq!(
        detect(&[("go.mod", "module a"), makefile]).unwrap(),
        "go test ./..."
    );
    assert_eq!(detect(&[makefile]).unwrap(), "make test");
    assert_eq!(
        detect(&[("package.json", r#"{"scripts": {"lint": "b"}}"#)]),
        None
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Default::default() })]

    #[test]
    fn any_command_can_be_looked_at(command in r#"(jest|npx|node|--test|cargo|test|é|[ \n&|;()<>'"`$\\{}#=2-]){0,14}"#) {
        let runners = Suite::new("/no/such/checkout", command.as_str()).runners();
        prop_assert!(runners.iter().all(|runner| command.replace(['\\', '\n', '\'', '"'], "").contains(runner)));
    }
}
