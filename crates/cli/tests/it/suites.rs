//! Managed runs, the `tests` step of the gate, and `serve`.

mod serve;

use std::collections::HashSet;
use std::net::TcpStream;

use ibni_testkit::{Folder, eventually};
use serde_json::{Value, json};

use crate::support::{Ibni, machine, order_desk, text, world};

const INTEGRATION: [&str; 4] = ["tests", "run", "--kind", "integration"];

/// Answers with `word.txt` as it was at the start, and what its data folder held. `/crash` kills it.
const APP: &str = r#"
const fs = require("fs"), data = process.env.IBNI_DATA_DIR, word = fs.readFileSync("word.txt", "utf8");
require("http").createServer((request, response) => {
  if (request.url === "/crash") { console.error("out of coffee in " + __filename); process.exit(7); }
  response.end(word + fs.readdirSync(data));
  fs.writeFileSync(data + "/visited", "");
}).listen(process.env.PORT, "127.0.0.1", () => console.log("up with", process.env.API_KEY));
"#;

const ASKS_THE_APP: &str = r#"
require("node:test")("says its word", async () => {
  const said = await (await fetch(process.env.APP_URL + (process.env.ROUTE ?? ""))).text();
  require("assert").equal(said, require("fs").readFileSync("word.txt", "utf8"));
});
"#;

fn settings(suite: Value) -> String {
    let app = json!({ "run": "node app.js", "env": { "API_KEY": "k3y-from-settings" } });
    json!({ "verify": "true", "services": { "app": app }, "tests": { "integration": suite } })
        .to_string()
}

fn project_with(settings: &str) -> Folder {
    let files = [
        (".mexxi.json", settings),
        ("app.js", APP),
        ("app.test.js", ASKS_THE_APP),
        ("word.txt", "hello"),
        (".gitignore", ".env*\n"),
    ];
    world().project("shop", &files)
}

fn project() -> Folder {
    project_with(&settings(
        json!({ "run": "node --test", "needs": ["app"], "required": true }),
    ))
}

fn answers(url: &Value) -> bool {
    TcpStream::connect(text(url).trim_start_matches("http://")).is_ok()
}

fn cases(run: &Value, field: &str) -> Vec<String> {
    run["cases"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|case| text(&case[field]))
        .collect()
}

#[test]
fn order_desk_passes_as_a_sub_folder_with_its_mock_named() {
    let repository = world().project("monorepo", &[]);
    let desk = order_desk();
    repository.sh(&format!(
        "mkdir examples && git clone -q {} examples/order-desk && rm -rf examples/order-desk/.git",
        desk.path().display()
    ));
    let run = repository.json(
        &[
            &INTEGRATION[..],
            &["--path", "examples/order-desk", "--test", "http.test.js"],
        ]
        .concat(),
        0,
    );
    assert_eq!(
        HashSet::from_iter(cases(&run, "file")),
        HashSet::<_>::from(["examples/order-desk/tests/http.test.js".to_owned()])
    );
    let [payments, app] = [0, 1].map(|index| &run["services"][index]);
    assert_eq!(
        [&payments["name"], &payments["mode"], &app["mode"]],
        ["payments", "mock", "isolated"]
    );
    assert!(!answers(&app["url"]) && !answers(&payments["url"]));
    assert!(std::fs::metadata(text(&app["log"])).is_ok());

    let show = || repository.json(&["runs", "show", &text(&run["id"])], 0);
    assert_eq!(show()["cleanup"], json!({ "state": "done", "stopped": 0 }));
    assert_eq!(
        [&show()["outcome"], &show()["freshness"]],
        ["passed", "fresh"]
    );
    repository
        .ibni(&["runs", "show", &text(&run["id"])])
        .says("payments is a mock");
    repository.write("examples/order-desk/new.js", "");
    assert_eq!(show()["freshness"], "stale");
}

#[test]
fn each_scenario_has_its_outcome() {
    let desk = order_desk();
    for (scenario, exit, outcome, case) in [
        ("failed-assertion", 1, "failed", Some("assertion_failed")),
        ("exception", 1, "failed", Some("errored")),
        ("does-not-load", 1, "failed", Some("setup_error")),
        ("never-ready", 3, "setup_error", None),
        ("time-out", 1, "timed_out", None),
        ("all-skipped", 1, "no_tests", Some("skipped")),
    ] {
        let run = desk.json(
            &[
                &INTEGRATION[..],
                &["--path", &format!("scenarios/{scenario}")],
            ]
            .concat(),
            exit,
        );
        assert_eq!(
            [&run["outcome"], &run["cleanup"]["state"]],
            [outcome, "done"],
            "{run}"
        );
        assert_eq!(cases(&run, "outcome"), Vec::from_iter(case), "{scenario}");
    }
    let start = [
        &INTEGRATION[..],
        &["--path", "scenarios/cancelled", "--detach"],
    ]
    .concat();
    let id = text(&desk.json(&start, 0)["id"]);
    assert_eq!(desk.json(&start, 0)["id"], id, "the same request joins it");
    eventually("the suite to start", || {
        desk.ibni(&["runs", "logs", &id])
            .stdout
            .contains("$ node")
            .then_some(())
    });
    desk.ibni(&["runs", "cancel", &id]).says("cancelled");
    assert_eq!(desk.json(&["runs", "show", &id], 0)["outcome"], "cancelled");
}

#[test]
fn a_failure_is_read_in_a_few_lines() {
    let ran =
        order_desk().ibni(&[&INTEGRATION[..], &["--path", "scenarios/failed-assertion"]].concat());
    ran.exits(1)
        .says("scenarios/failed-assertion/scenario.js:")
        .says("300")
        .never_says("/scratch/");
    assert!(ran.stdout.len() < 4500);
}

#[test]
fn eight_runs_from_four_tasks_share_nothing_and_leave_nothing() {
    let project = project();
    machine(project.world(), json!({ "slots": 8 }));
    let temporary = project.world().folder("tmp");
    let mut started = Vec::new();
    for name in ["a", "b", "c", "d"] {
        let task = project.task(name).with_var("TMPDIR", temporary.path());
        for round in 0..2 {
            task.write("word.txt", format!("{name}{round}"));
            started.push(task.json(&[&INTEGRATION[..], &["--detach"]].concat(), 0));
        }
    }
    for run in started {
        let run = project.json(&["runs", "wait", &text(&run["id"])], 0);
        assert_eq!(run["services"][0]["listener_checked"], true);
        eventually("its port to close", || {
            (!answers(&run["services"][0]["url"])).then_some(())
        });
    }
    assert_eq!(temporary.sh("ls | grep -v node-compile-cache || true"), "");
}

#[test]
fn a_service_that_dies_is_a_fault_of_set_up_with_its_log() {
    let project = project().with_var("ROUTE", "/crash");
    let ran = project.ibni(&INTEGRATION);
    ran.exits(3)
        .says("service `app` exited with code 7 while it was in use");
    ran.says(&format!(
        "out of coffee in {}/app.js",
        project.path().display()
    ))
    .says("up with [redacted]");
}

#[test]
fn a_killed_worker_leaves_no_service_or_data_past_the_next_command() {
    let project = project_with(&settings(
        json!({ "run": "echo $APP_URL > $HOME/../url; sleep 300", "needs": ["app"] }),
    ));
    let temporary = project.world().folder("tmp");
    let project = project.with_var("TMPDIR", temporary.path());
    let id = text(&project.json(&[&INTEGRATION[..], &["--detach"]].concat(), 0)["id"]);
    let (url, show) = (json!(project.awaited("url")), || {
        project.json(&["runs", "show", &id], 0)
    });
    assert!(answers(&url));
    crate::support::signal("KILL", &show()["worker"]);
    eventually("the interruption", || {
        (show()["outcome"] == "interrupted").then_some(())
    });
    show();
    assert!(!answers(&url));
    assert_eq!(temporary.sh("ls"), "");
}

#[test]
fn a_required_suite_must_pass_whole_on_this_tree() {
    let task = project().green_task("price");
    task.write("word.txt", "bye").commit("Say bye");
    task.ibni(&["verify"]).success();
    task.ibni(&[&INTEGRATION[..], &["--test", "app.test.js"]].concat())
        .success()
        .says("  # only app.test.js");
    assert_eq!(task.step("tests"), "missing");
    task.ibni(&["publish"]).exits(1);

    task.ibni(&INTEGRATION).success();
    assert_eq!(task.step("tests"), "passed");
    task.write("word.txt", "again").commit("Say it again");
    assert_eq!(task.step("tests"), "stale");
    task.ibni(&["check", "--only", "tests"]).success();
    task.with_var("ROUTE", "/crash").ibni(&INTEGRATION).exits(3);
    assert_eq!(task.step("tests"), "failed");
}

#[test]
fn a_branch_can_try_its_own_suite_but_is_judged_by_the_targets() {
    let task = project().task("loosen");
    task.write(".mexxi.json", settings(json!({ "run": "true" })))
        .write("app.test.js", "throw new Error('broken')");
    let own = task.json(&INTEGRATION, 0);
    assert_eq!(
        (&own["cases"], &own["whole"]),
        (&Value::Null, &json!(false))
    );
    assert_eq!(task.step("tests"), "missing");
    task.ibni(&["check", "--only", "tests"])
        .exits(1)
        .says("broken");
}

#[test]
fn a_required_suite_with_no_command_keeps_the_gate_shut() {
    let project = project_with(&settings(json!({ "required": true })));
    assert_eq!(project.step("tests"), "missing");
    project
        .ibni(&["check", "--only", "tests"])
        .says("no integration suite is set");
    assert_eq!(project.json(&INTEGRATION, 2)["error"]["code"], "no_suite");
}

#[test]
fn the_unit_suite_is_detected_listed_and_narrowed() {
    let passing = "require('node:test')('holds', () => {})";
    let package = r#"{"scripts": {"test": "node --test"}}"#;
    let files = [
        ("package.json", package),
        ("cart.js", ""),
        ("test/cart.test.js", passing),
        ("test/tax.test.js", passing),
    ];
    let project = world().project("plain", &files);
    let suites = &project.json(&["tests", "list"], 0)["suites"];
    assert_eq!(
        (suites.as_array().unwrap().len(), &suites[0]["files"]),
        (1, &json!(["test/cart.test.js", "test/tax.test.js"]))
    );
    assert_eq!(cases(&project.json(&["tests", "run"], 0), "name").len(), 2);

    project
        .ibni(&["tests", "run", "--changed"])
        .exits(2)
        .says("leave out --changed");
    project
        .write("cart.js", "// edited")
        .write("test/new.test.js", passing);
    assert_eq!(
        cases(&project.json(&["tests", "run", "--changed"], 0), "file"),
        ["test/cart.test.js", "test/new.test.js"]
    );
    project
        .ibni(&["tests", "run", "--test", "tax.test.js"])
        .exits(2)
        .says("--test test/tax.test.js");
    for bad in ["../outside.js", "/etc/passwd", "test", ""] {
        assert_eq!(
            project.json(&["tests", "run", "--test", bad], 2)["error"]["code"],
            "unknown_test"
        );
    }
}

#[test]
fn only_named_env_files_reach_a_suite_and_none_reaches_its_record() {
    let suite = json!({ "run": "cat .env*; echo $SIGNING_KEY; exit 1", "envFiles": [".env.test"], "env": { "SIGNING_KEY": "s1gning-k3y" } });
    let project = project_with(&settings(suite));
    project
        .write(".env", "LIVE=the-live-one-99\n")
        .write(".env.test", "TRIAL=the-trial-one-99\n");
    assert_eq!(
        project.json(&INTEGRATION, 1)["log_tail"]
            .as_str()
            .unwrap()
            .split_once("exit 1\n")
            .unwrap()
            .1,
        "TRIAL=[redacted]\n[redacted]\n"
    );
}

#[test]
fn a_suite_that_rewrites_the_code_is_invalidated() {
    let run =
        project_with(&settings(json!({ "run": "echo other > word.txt" }))).json(&INTEGRATION, 1);
    assert_eq!(
        (&run["outcome"], &run["altered_files"]),
        (&json!("invalidated"), &json!(["word.txt"]))
    );
}

#[test]
fn runs_that_use_one_shared_service_take_turns() {
    let run = "mkdir $HOME/busy && echo $DB_PORT > $HOME/../port && until [ -e $HOME/go ]; do sleep 0.05; done && rmdir $HOME/busy";
    let db = json!({ "mode": "shared", "url": "postgres://app:pa55-of-the-db@localhost/shop" });
    let project = project_with(&json!({ "services": { "db": db }, "tests": { "integration": { "run": run, "needs": ["db"] } } }).to_string());
    let detach = || text(&project.json(&[&INTEGRATION[..], &["--detach"]].concat(), 0)["id"]);
    let first = detach();
    assert_eq!(project.awaited("port"), "5432");
    project.write("word.txt", "other");
    let second = detach();
    let progress = project
        .world()
        .path(format!("state/runs/{second}/progress"));
    eventually("the wait", || {
        std::fs::read_to_string(&progress)
            .ok()
            .filter(|said| said.contains(&first))
    });
    project.world().folder("home").write("go", "");
    for id in [first, second] {
        project
            .ibni(&["runs", "wait", &id, "--json"])
            .success()
            .says("db is shared")
            .never_says("pa55");
    }
}

#[test]
#[ignore = "full: needs Playwright"]
fn playwright_is_detected_and_aimed_at_the_managed_app() {
    let project = project_with(&json!({ "services": { "app": { "run": "node app.js" } }, "tests": { "playwright": { "needs": ["app"] } } }).to_string());
    let modules = project.sh(r#"program=$(realpath "$(command -v playwright)"); echo "${program%%/node_modules/*}/node_modules""#);
    let use_ = json!({ "launchOptions": { "executablePath": project.sh("command -v chromium") }, "screenshot": "on" });
    let spec = "const { test, expect } = require('@playwright/test');
        test('greets', async ({ page }) => { await page.goto('/'); await expect(page.locator('body')).toHaveText('hello'); });";
    project
        .write(
            "playwright.config.js",
            format!(
                "module.exports = {}",
                json!({ "testDir": "e2e", "use": use_ })
            ),
        )
        .write("e2e/home.spec.js", spec);
    let mut settings: Value = serde_json::from_str(&project.read(".mexxi.json")).unwrap();
    settings["setup"] = json!(format!("ln -s {modules} node_modules"));
    project
        .write(".mexxi.json", settings.to_string())
        .write(".gitignore", "node_modules\ntest-results\n");

    let run = project.json(&["tests", "run", "--kind", "playwright"], 0);
    let picture = std::path::Path::new(&text(&run["attachments"]))
        .join(text(&run["cases"][0]["attachments"][0]["path"]));
    assert!(std::fs::read(picture).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_run_with_no_tests_says_what_to_look_at() {
    let settings = r#"{"tests": {"unit": {"run": "node --test"}}}"#;
    let shop = crate::support::world().project("shop", &[(".mexxi.json", settings)]);
    shop.write("cart.test.js", "// Nothing yet.\n")
        .ibni(&["tests", "run", "--changed"])
        .exits(1)
        .says("ran no test in cart.test.js")
        .says("`ibni tests list` shows");
}
