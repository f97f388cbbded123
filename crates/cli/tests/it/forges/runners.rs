//! The files in `ci/`, linted and run.

use ibni_testforge::Fake;
use ibni_testkit::{Folder, Ran, World};
use serde_json::json;

use super::on_fake;
use crate::support::{IBNI, Ibni, text};

fn shipped(file: &str) -> String {
    std::fs::read_to_string(format!("{}/../../ci/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A runner's checkout of a published pull request, whose new test can only be declared unproven.
fn runner(fake: &Fake, kind: &str) -> (Folder, String) {
    let desk = on_fake(fake, json!({"verify": "node --test", "forge": kind}));
    let task = desk.task("price");
    task.write("sum.test.js", "const { test } = require('node:test');\ntest('adds', () => require('node:assert').equal(1 + 1, 2));\n").commit("Add a test");
    task.ibni(&[
        "prove",
        "--unproven",
        "sum.test.js",
        "--why",
        "It pins arithmetic",
    ])
    .success();
    task.ibni(&["check"]).success();
    let url = text(&task.json(&["publish"], 0)["url"]);
    let world = desk.world();
    world.folder("").sh(&format!(
        "git clone -q {} runner && git -C runner checkout -q --detach origin/agent/price",
        fake.remote()
    ));
    let bin = std::path::Path::new(IBNI).parent().unwrap().display();
    world
        .folder("runner-state")
        .write("settings.json", r#"{"spares": 0}"#);
    let runner = world
        .folder("runner")
        .with_var("IBNI_HOME", world.path("runner-state"));
    (
        runner.with_var("PATH", format!("{bin}:{}", std::env::var("PATH").unwrap())),
        url,
    )
}

/// Runs the lines that start with `prefix`, in a shell set up as both runners set it.
fn run_lines(runner: &Folder, file: &str, prefix: &str) -> Ran {
    let file = shipped(file);
    let lines = (file.lines())
        .filter_map(|line| line.strip_prefix(prefix))
        .filter(|line| *line != "|" && !line.starts_with("if:"));
    let script = lines.collect::<Vec<_>>().join("\n");
    Ran::of(
        runner
            .command("bash")
            .args(["-eo", "pipefail", "-c", &script]),
    )
}

#[test]
fn the_action_checks_again_with_what_was_declared() {
    let fake = Fake::github();
    let (runner, url) = runner(&fake, "github");
    let temp = runner.world().folder("temp");
    let runner = runner
        .with_var("RUNNER_TEMP", temp.path())
        .with_var("GITHUB_STEP_SUMMARY", temp.path().join("summary.md"))
        .with_var("GH_HOST", fake.server.url())
        .with_var("PULL_REQUEST", url)
        .with_var("GITHUB_BASE_REF", "main");
    runner
        .ibni(&["ci", "check", "--base", "origin/main"])
        .exits(1);
    run_lines(&runner, "github/action.yml", "      run: ").success();
    let summary = temp.read("summary.md");
    assert!(
        summary.contains("✅ **prove**")
            && summary.contains("is declared unproven: It pins arithmetic"),
        "{summary}"
    );
    assert!(!summary.contains("**review**"));
}

#[test]
fn the_gitlab_job_fails_with_its_evidence_until_it_can_read_what_was_declared() {
    let fake = Fake::gitlab();
    let (runner, _) = runner(&fake, "gitlab");
    let runner = runner
        .with_var("CI_SERVER_URL", fake.server.url())
        .with_var(
            "CI_MERGE_REQUEST_PROJECT_URL",
            fake.remote().trim_end_matches(".git"),
        )
        .with_var("CI_MERGE_REQUEST_IID", "1")
        .with_var("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")
        .with_var("TMPDIR", runner.world().folder("temp").path());
    let job = |runner: &Folder| run_lines(runner, "gitlab/ibni.yml", "    - ");
    job(&runner.with_var("GITLAB_TOKEN", "")).exits(1);
    assert!(runner.read("ibni.md").contains("❌ **prove**"));
    runner.sh("rm ibni.md");
    job(&runner).success();
    assert!(runner.read("ibni.md").contains("is declared unproven"));
}

#[test]
#[ignore = "full: needs actionlint"]
fn the_workflow_passes_actionlint() {
    let (workflow, action) = (shipped("github/workflow.yml"), shipped("github/action.yml"));
    let files = [
        (".github/workflows/ibni.yml", &*workflow),
        ("ci/github/action.yml", &*action),
    ];
    World::new().repository("user", &files).sh("actionlint");
}

#[test]
#[ignore = "full: needs check-jsonschema"]
fn the_gitlab_job_and_the_action_fit_their_schemas() {
    let folder = World::new().folder("user");
    for (file, schema, key) in [
        ("gitlab/ibni.yml", "vendor.gitlab-ci", "script:"),
        ("github/action.yml", "vendor.github-actions", "shell:"),
    ] {
        let check = |text: String| {
            let mut command = folder.write("ci.yml", text).command("check-jsonschema");
            Ran::of(command.args(["--builtin-schema", schema, "ci.yml"]))
        };
        check(shipped(file)).success();
        check(shipped(file).replace(key, "misspelt:")).exits(1);
    }
}
