//! `prove`, with real runners.

mod languages;
mod planted;

use ibni_testkit::Folder;
use serde_json::{Value, json};

use crate::support::{Ibni, text, world};

const PACKAGE: &str = r#"{"type": "module", "scripts": {"test": "node --test"}}"#;
const IMPORTS: &str =
    "import assert from 'node:assert/strict'; import { test, mock } from 'node:test';";
const LAX: &str = "export function order(quantity) {\n  if (quantity < 0) throw new RangeError('too few');\n  return quantity;\n}\n";
const REJECTS_ZERO: &str =
    "test('rejects zero', () => { assert.throws(() => shop.order(0), RangeError) });";

fn shop(settings: Value) -> Folder {
    let files = [
        ("package.json", PACKAGE),
        ("orders.js", LAX),
        (".mexxi.json", &settings.to_string()),
        (".gitignore", ".env\n"),
    ];
    world().project("shop", &files)
}

fn with_tests<'a>(shop: &'a Folder, tests: &str) -> &'a Folder {
    shop.write(
        "orders.test.js",
        format!("{IMPORTS}\nimport * as shop from './orders.js';\n{tests}\n"),
    )
}

fn strict() -> String {
    LAX.replace("< 0", "< 1")
}

/// Each test as `name: verdict`, with where its red came from.
fn verdicts(run: &Value) -> Vec<String> {
    let line = |test: &Value| {
        let origin = test["catches"]["origin"]
            .as_str()
            .map(|origin| format!(" by {origin}"));
        format!(
            "{}: {}{}",
            text(&test["name"]),
            text(&test["verdict"]),
            origin.unwrap_or_default()
        )
    };
    run["tests"]
        .as_array()
        .unwrap_or_else(|| panic!("{run}"))
        .iter()
        .map(line)
        .collect()
}

#[test]
fn a_command_that_names_no_runner_takes_no_test_from_one_that_does() {
    let suites = json!({"unit": {"run": "node --test"}, "integration": {"run": "sh -c true"}});
    let shop = shop(json!({ "tests": suites }));
    with_tests(&shop, REJECTS_ZERO).write("orders.js", strict());
    assert_eq!(
        verdicts(&shop.json(&["prove"], 0)),
        ["rejects zero: proven by base"]
    );
}

#[test]
fn a_fix_is_proven_by_the_base_and_opens_the_step() {
    let shop = shop(json!({}));
    with_tests(&shop, REJECTS_ZERO).write("orders.js", strict());
    assert_eq!(shop.step("prove"), "missing");
    let said = shop.ibni(&["prove"]).success().stdout.clone();
    assert!(
        said.contains("`rejects zero` catches `if (quantity < 1) throw")
            && said.contains("(orders.js:2)"),
        "{said}"
    );
    assert_eq!(
        (shop.step("prove"), shop.read("orders.js")),
        ("passed".into(), strict())
    );
}

#[test]
fn a_red_from_test_first_work_is_linked() {
    let shop = shop(json!({}));
    let red = with_tests(&shop, REJECTS_ZERO).json(&["tests", "run", "--kind", "unit"], 1);
    let run = shop.write("orders.js", strict()).json(&["prove"], 0);
    assert_eq!(verdicts(&run), ["rejects zero: proven by earlier_run"]);
    assert_eq!(run["tests"][0]["catches"]["run"], red["id"]);
}

#[test]
fn a_test_of_old_behaviour_needs_a_break_or_a_reason_and_both_are_kept() {
    let shop = shop(json!({}));
    with_tests(
        &shop,
        "test('keeps one', () => { assert.equal(shop.order(1), 1) }); test('loads', () => {});",
    );
    assert_eq!(
        verdicts(&shop.json(&["prove"], 1)),
        ["keeps one: never_failed", "loads: never_failed"]
    );
    assert_eq!(shop.step("prove"), "failed");

    let patch = shop
        .write("orders.js", LAX.replace("return quantity", "return 0"))
        .git(&["diff"]);
    shop.write("orders.js", LAX);
    shop.piped(
        &[
            "prove",
            "--break",
            "-",
            "--unproven",
            "loads",
            "--why",
            "a smoke test",
        ],
        &patch,
    )
    .exits(0);
    shop.write("notes.js", "// more code\n")
        .ibni(&["check", "--only", "prove"])
        .success();
    let status = shop.json(&["status"], 0);
    assert!(
        status["gate"]["concerns"]
            .to_string()
            .contains("declared unproven: `loads`"),
        "{status}"
    );

    let of_test = "--- /dev/null\n+++ b/more.test.js\n@@ -0,0 +1 @@\n+fail()\n";
    assert!(
        shop.piped(&["prove", "--break", "-"], of_test)
            .exits(2)
            .stderr
            .contains("touches test code")
    );
    assert_eq!(
        shop.json(&["prove", "--unproven", "lods", "--why", "x"], 2)["error"]["code"],
        "unknown_test"
    );
}

#[test]
fn failing_and_skipped_tests_block() {
    let shop = shop(json!({}));
    with_tests(
        &shop,
        &format!("{REJECTS_ZERO} test.skip('later', () => {{ later() }});"),
    );
    let run = shop.json(&["prove", "--unproven", "orders.test.js", "--why", "no"], 1);
    assert_eq!(verdicts(&run), ["rejects zero: failing", "later: not_run"]);
}

#[test]
fn a_removed_test_needs_a_decision_and_a_move_needs_nothing() {
    let shop = shop(json!({}));
    let kept = "test('keeps one', () => { assert.equal(shop.order(1), 1) });";
    with_tests(
        &shop,
        &format!("{kept}\ntest('keeps two', () => {{ assert.ok(shop.order(2)) }});"),
    )
    .commit("Test");
    shop.sh("git push --quiet && git mv orders.test.js moved.test.js");
    assert_eq!(shop.step("prove"), "not_needed");
    shop.sh("git reset --quiet --hard");
    let run = with_tests(&shop, kept).json(&["prove"], 0);
    assert_eq!(
        run["concerns"],
        json!([{ "call": "needs_decision", "reason": "tests were removed: `keeps two`" }])
    );
}

#[test]
fn broken_code_meets_no_env_file() {
    for (env_files, verdict) in [
        (json!([]), "adds: proven by break"),
        (json!([".env"]), "adds: weak"),
    ] {
        let shop =
            shop(json!({ "tests": { "unit": { "run": "node --test", "envFiles": env_files } } }));
        let seen = shop.world().path("seen");
        let spy = format!(
            "import fs from 'node:fs'; if (fs.existsSync('.env')) fs.appendFileSync({seen:?}, fs.readFileSync('add.js'));"
        );
        let source = "export const add = (a, b) => a + b;\n";
        shop.write(".env", "DATABASE=real\n")
            .write("add.js", source);
        with_tests(
            &shop,
            &format!(
                "import {{ add }} from './add.js'; {spy}\ntest('adds', () => {{ assert.equal(add(1, 2), 3) }});"
            ),
        );
        assert_eq!(verdicts(&shop.json(&["prove"], 0)), [verdict]);
        assert_eq!(
            std::fs::read_to_string(seen)
                .unwrap_or_default()
                .replace(source, ""),
            ""
        );
    }
}

#[test]
fn broken_code_meets_no_shared_service() {
    let database = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("tcp://{}", database.local_addr().unwrap());
    let shop = shop(json!({
        "services": { "db": { "mode": "shared", "url": url } },
        "tests": { "unit": { "run": "node --test", "needs": ["db"] } },
    }));
    shop.write("add.js", "export const add = (a, b) => a + b;\n");
    with_tests(
        &shop,
        "import { add } from './add.js';\ntest('adds', () => { assert.equal(add(1, 2), 3) });",
    );
    let run = shop.json(&["prove"], 0);
    assert_eq!(
        (verdicts(&run), &run["breaks"]),
        (vec!["adds: weak".to_owned()], &json!([]))
    );
    assert!(text(&run["tests"][0]["detail"]).contains("shared or remote service"));
}

#[test]
fn a_neighbour_that_exits_hides_no_red() {
    let shop = shop(json!({}));
    let suite = |more| {
        format!("import {{ describe }} from 'node:test'; describe('orders', () => {{
        test('exits', () => {{ try {{ shop.order(0); process.exit(1) }} catch {{}} }});\n{more} }});")
    };
    with_tests(&shop, &suite("")).commit("Test");
    shop.sh("git push --quiet");
    with_tests(&shop, &suite(REJECTS_ZERO)).write("orders.js", strict());
    assert_eq!(
        verdicts(&shop.json(&["prove"], 0)),
        ["orders > rejects zero: proven by base"]
    );
}
