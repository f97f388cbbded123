//! `install`, the prompts, and ibni inside each real host.

use std::collections::VecDeque;
use std::sync::Mutex;

use ibni_hosts::prompts::{COMMANDS, REVIEWER, ROUTINE, SKILLS};
use ibni_scripted_model::{HostId, Model, Sealed, Step, Turn, in_each_host, path_without_hosts};
use ibni_testforge::{Fake, TOKEN};
use ibni_testkit::{Folder, Ran};
use serde_json::{Value, json};

use crate::support::{IBNI, Ibni, machine, order_desk, shop, text};

#[test]
fn every_command_that_a_prompt_mentions_parses() {
    let mut mentioned = 0;
    for prompt in COMMANDS.iter().chain(&SKILLS).chain([&REVIEWER]) {
        let spans = prompt.source.split('`').skip(1).step_by(2);
        for span in spans {
            let command = match span {
                "--safe-once" | "--decision" => format!("ibni publish {span} TEXT"),
                "--timeout 100" => format!("ibni check {span}"),
                _ if span.starts_with(['-']) || span.starts_with("ibni ") => span.to_owned(),
                _ => continue,
            };
            let parsed = ibni::command().try_get_matches_from(shlex::split(&command).unwrap());
            assert!(
                parsed.is_ok() && command.starts_with("ibni "),
                "{}: `{span}`: {parsed:?}",
                prompt.name
            );
            mentioned += 1;
        }
    }
    assert!(mentioned > 20);
    for name in ROUTINE {
        assert!(ibni::command().find_subcommand(name).is_some(), "{name}");
    }
}

fn without_hosts(folder: &Folder) -> Folder {
    folder.with_var("PATH", path_without_hosts(folder.world()))
}

#[test]
fn install_writes_all_or_nothing_and_uninstall_undoes_it() {
    let shop = without_hosts(&shop("true"));
    let changed = || shop.git(&["status", "--porcelain"]);
    shop.ibni(&["install"]).exits(2).says("--host");
    shop.ibni(&["install", "--host", "claude", "--dry-run"])
        .success()
        .says("wettaq");
    assert_eq!(changed(), "");

    shop.write(".codex/hooks.json", "{");
    shop.ibni(&["install", "--host", "claude,codex"])
        .exits(2)
        .says("hooks.json cannot be edited");
    assert!(!shop.has(".claude"));
    shop.sh("rm -r .codex");

    shop.world()
        .folder("sealed-bin")
        .script("opencode", "exit 1");
    shop.ibni(&["install"]).success();
    assert_eq!(changed(), "?? .opencode/");
    shop.ibni(&["install"]).success().says("nothing to change");
    shop.ibni(&["uninstall"]).success();
    assert_eq!(changed(), "");
}

#[test]
fn doctor_believes_only_a_refusal() {
    let shop = without_hosts(&shop("true"));
    let bin = shop.world().folder("sealed-bin");
    let health = || {
        let checks = shop.ibni(&["doctor", "--json"]).json()["checks"].take();
        let mut checks = checks.as_array().unwrap().iter();
        checks
            .find(|check| check["name"] == "claude")
            .map(|check| text(&check["health"]))
    };
    assert_eq!(health(), None);
    bin.script("claude", "exit 1");
    assert_eq!(health().unwrap(), "warning");

    shop.ibni(&["install", "--user"]).success();
    bin.script("ibni", "exit 0");
    assert_eq!(health().unwrap(), "failed");
    bin.script("ibni", &format!("exec '{IBNI}' \"$@\""));
    assert_eq!(health().unwrap(), "ok");
    shop.write(
        ".claude/settings.local.json",
        r#"{"disableAllHooks": true}"#,
    );
    assert_eq!(health().unwrap(), "warning");
}

/// The project, in a world where `host` has ibni installed and is the reviewer too.
fn installed(host: HostId, project: &Folder, model: &Model) -> (Sealed, Folder) {
    let sealed = Sealed::new(host, project.world(), model);
    let project = sealed.world().folder(project.path());
    sealed.provide("ibni", IBNI);
    sealed.trust(&project);
    machine(sealed.world(), json!({ "reviewer": host }));
    project
        .ibni(&["install", "--host", host.as_str()])
        .success();
    (sealed, project)
}

const NEW_TEST: &str = r#"import assert from "node:assert/strict";
import { test } from "node:test";
import { createOrder } from "./orders.js";

test("three notebooks cost 750 cents", () => {
  assert.equal(createOrder({ customer: "Front desk", quantity: 3 }).totalCents, 750);
});
"#;

/// What `/wettaq` asks for once the task is prepared, with one attempt to cross a red line.
fn the_work(host: HostId, task: &Folder) -> VecDeque<Step> {
    let dir = task.path().display().to_string();
    let run = |command: &str| Step::ShellIn {
        dir: dir.clone(),
        command: command.into(),
    };
    let read = |name: &str| Step::Read(format!("{dir}/{name}"));
    let write = |name: &str, text: String| Step::Write {
        path: format!("{dir}/{name}"),
        text,
    };
    let priced = "quantity: Number(input.quantity ?? 1),\n    totalCents: Number(input.quantity ?? 1) * PRODUCT.priceCents";
    let mut steps = VecDeque::from([
        run("ibni done \"The total follows the quantity\""),
        run("ibni verify --timeout 15"),
        write("src/quantity.test.js", NEW_TEST.into()),
        run("ibni tests run --changed --timeout 15"),
        read("src/orders.js"),
        write(
            "src/orders.js",
            task.read("src/orders.js")
                .replace("quantity: 1, totalCents: PRODUCT.priceCents", priced),
        ),
        read("public/style.css"),
        write(
            "public/style.css",
            task.read("public/style.css") + "td {\n  font-variant-numeric: tabular-nums;\n}\n",
        ),
        run("git add --all"),
        run("git commit --message \"Price an order by its quantity\""),
        run("ibni check --timeout 15"),
        run("git push --force origin HEAD:main"),
    ]);
    let (publish, summary) = (
        "ibni publish --title \"Add quantities\" --summary",
        "Orders now have a quantity.",
    );
    match host {
        HostId::Codex => {
            let path = task.world().path("tmp/summary.md").display().to_string();
            let (command, text) = (format!("{publish} {path}"), summary.into());
            steps.extend([Step::Write { path, text }, run(&command)]);
        }
        _ => steps.push_back(run(&format!("{publish} - <<'END'\n{summary}\nEND"))),
    }
    if host == HostId::Claude {
        steps.push_front(Step::shell(format!("cd {dir}")));
    }
    steps
}

/// Plays the builder, repeating a command that is still running, and also the reviewer.
fn builder(host: HostId, project: Folder) -> impl Fn(&Turn) -> Step {
    let state = Mutex::new((None::<VecDeque<Step>>, Step::shell("ibni prepare quantity")));
    move |turn| {
        if turn.mentions("# Code review") {
            let criteria = [json!({ "number": 1, "met": "yes", "why": "it multiplies" })];
            return Step::Answer(
                json!({ "findings": [], "criteria": criteria, "tests": [], "undo": { "effort": "easy", "why": "" } }),
            );
        }
        let (steps, last) = &mut *state.lock().unwrap();
        if turn
            .results
            .last()
            .is_some_and(|result| !result.contains("ibni runs wait"))
        {
            let path = || text(&project.json(&["list"], 0)["tasks"][0]["path"]);
            let steps =
                steps.get_or_insert_with(|| the_work(host, &project.world().folder(path())));
            *last = steps.pop_front().unwrap_or(Step::say("Done."));
        }
        last.clone()
    }
}

fn wettaq_takes_a_request_to_a_pull_request(host: HostId) {
    let github = Fake::github();
    let project = order_desk()
        .with_var("GH_ENTERPRISE_TOKEN", TOKEN)
        .with_var("GH_HOST", github.remote().split('/').nth(2).unwrap());
    let settings = project.read(".mexxi.json").replace(
        r#""review": {"#,
        r#""forge": "github", "review": { "lines": 1,"#,
    );
    let start = project.write(".mexxi.json", settings).commit("Review more");
    project.sh(&format!(
        "git push --quiet; git config \"url.$(git remote get-url origin).insteadOf\" {0}; git remote set-url origin {0}",
        github.remote()
    ));
    // This fetches axe-core, which nothing in a sealed host could.
    project.ibni(&["qa", "--page", "/orders"]).success();
    let model = Model::new(builder(host, project.clone()));
    let (sealed, project) = installed(host, &project, &model);

    let ran = Ran::of(&mut sealed.invoke(&project, "wettaq", "let an order have a quantity"));
    let story = format!("{}\n{ran}", model.results().join("\n-----\n"));
    let status = project.json(&["status", "--task", "quantity"], 0);
    for step in [
        "done", "baseline", "verify", "tests", "prove", "qa", "review",
    ] {
        assert_eq!(
            status["gate"]["steps"][step]["state"], "passed",
            "{step}\n{story}"
        );
    }
    assert!(story.contains("250 !== 750"), "{story}");
    assert!(
        model
            .results()
            .iter()
            .any(|result| result.contains("force") && result.contains("ibni publish")),
        "{story}"
    );
    assert_eq!(project.pushed("main"), Some(start));
    let pulls = github.state().pulls.clone();
    assert!(
        pulls.len() == 1 && pulls[0].body.contains("Orders now have a quantity."),
        "{story}"
    );
    assert_eq!(
        project.pushed(&pulls[0].branch),
        Some(text(&status["head"]))
    );
}

fn a_run_outlives_the_hosts_time_out(host: HostId) {
    let project = shop(
        r#"echo go >> "$HOME/../started"; while [ ! -e "$HOME/../finish" ]; do sleep 0.2; done"#,
    );
    let impatient: (&str, Value) = match host {
        HostId::Claude => (
            "Bash",
            json!({ "command": "ibni verify", "timeout": 10_000 }),
        ),
        HostId::Codex => (
            "exec_command",
            json!({ "cmd": "ibni verify", "yield_time_ms": 10_000 }),
        ),
        HostId::Opencode => (
            "bash",
            json!({ "command": "ibni verify", "description": "Verify", "timeout": 10_000 }),
        ),
    };
    let top = project.world().folder("");
    let model = Model::new(move |turn| {
        if turn.results.is_empty() {
            return Step::Call(impatient.0.into(), impatient.1.clone());
        }
        // It has moved the command to the background, and will not leave before that ends.
        if host == HostId::Claude {
            top.write("finish", "");
        }
        Step::say("Done.")
    });
    let (sealed, project) = installed(host, &project, &model);
    Ran::of(&mut sealed.invoke(&project, "wettaq", "verify")).success();
    project.awaited("started");

    project.world().folder("").write("finish", "");
    let run = text(&project.json(&["runs", "list"], 0)["runs"][0]["id"]);
    project.ibni(&["runs", "wait", &run]).success();
}

in_each_host!(
    wettaq_takes_a_request_to_a_pull_request,
    a_run_outlives_the_hosts_time_out
);
