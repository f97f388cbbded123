//! Pull requests, from `publish` to `sweep`.

use ibni_testforge::{Fake, Fault, Gitea, Reply, TOKEN};
use ibni_testkit::{Folder, World};
use serde_json::{Value, json};

use crate::support::{IBNI, Ibni, PRICE_CHECK, shop, text, world};

/// A project whose git is a local folder and whose forge is a fake.
fn on_fake(fake: &Fake, settings: Value) -> Folder {
    let world = world()
        .with_var("GH_ENTERPRISE_TOKEN", TOKEN)
        .with_var("GITLAB_TOKEN", TOKEN);
    let template = (
        ".github/pull_request_template.md",
        "## Risk\n\n- [ ] Docs\n",
    );
    let desk = world.project(
        "desk",
        &[
            (".mexxi.json", &settings.to_string()),
            ("price.txt", "250\n"),
            template,
        ],
    );
    let rewrite = format!("url.{}.insteadOf", world.path("desk.git").display());
    desk.git(&["config", "--global", &rewrite, &fake.remote()]);
    desk.git(&["remote", "set-url", "origin", &fake.remote()]);
    desk
}

fn on_github() -> (Fake, Folder) {
    let fake = Fake::github();
    let desk = on_fake(&fake, json!({"verify": PRICE_CHECK, "forge": "github"}));
    (fake, desk)
}

fn change(task: &Folder, price: &str) -> String {
    let commit = task
        .write("price.txt", format!("{price}\n"))
        .commit(&format!("Charge {price}\n\nSigned-off-by: Test"));
    task.ibni(&["check"]).success();
    commit
}

#[test]
fn a_publish_that_failed_is_finished_by_the_next_with_one_pull_request() {
    for (fake, kind, path) in [
        (Fake::github(), "github", "/pulls"),
        (Fake::gitlab(), "gitlab", "/merge_requests"),
    ] {
        let task = on_fake(&fake, json!({"verify": PRICE_CHECK, "forge": kind})).task("price");
        let commit = change(&task, "300");
        let summary = format!(
            "Mugs cost more; see {}/price.txt.\n\n## Risk\nLow, says {TOKEN}.\n\n## Decide\nRound it?",
            task.path().display()
        );
        let dry = task.piped(&["publish", "--dry-run", "--summary", "-"], &summary);
        dry.success().says("see price.txt.").says("- [ ] Docs");
        assert!(fake.server.exchanges().is_empty() && task.pushed("agent/price").is_none());

        fake.server.fail(
            "POST",
            path,
            Fault::Answer(Reply::new(403, json!({"message": "No"}))),
        );
        task.piped(&["publish", "--summary", "-"], &summary)
            .exits(3)
            .says("the commit is pushed");
        assert_eq!(task.pushed("agent/price"), Some(commit));
        fake.server.fail("POST", path, Fault::LoseReply);
        let published = task.json(&["publish"], 0);
        assert_eq!(published["merge_call"], "needs_decision");

        change(&task, "310");
        assert_eq!(task.json(&["publish"], 0)["url"], published["url"]);
        let pulls = fake.state().pulls.clone();
        assert_eq!((pulls.len(), &*pulls[0].title), (1, "Charge 300"));
        for words in [
            "> Mugs cost more; see price.txt.",
            "**Decide:** Round it?",
            "## Risk\n\nLow, says `[redacted]`.",
        ] {
            assert!(
                pulls[0].body.contains(words),
                "{words} in {}",
                pulls[0].body
            );
        }
    }
}

#[test]
fn with_no_token_nothing_is_pushed_unless_that_is_all_that_is_wanted() {
    let (_fake, desk) = on_github();
    let task = desk.task("price").with_var("GH_ENTERPRISE_TOKEN", "");
    let commit = change(&task, "300");
    task.ibni(&["publish"])
        .exits(3)
        .says("GH_ENTERPRISE_TOKEN")
        .says("--no-pr");
    task.ibni(&["doctor"]).says("there is no token");
    assert_eq!(task.pushed("agent/price"), None);
    task.ibni(&["publish", "--no-pr"])
        .success()
        .says("> Charge 300\n")
        .never_says("Signed-off");
    assert_eq!(task.pushed("agent/price"), Some(commit));
}

#[test]
fn a_baseline_cites_only_a_real_pass_on_the_base() {
    let fake = Fake::github();
    let desk = on_fake(
        &fake,
        json!({"verify": "false", "forge": "github", "ciCheck": "CI passed"}),
    );
    let status = |state| {
        [json!({"context": "CI passed", "state": state, "description": null, "target_url": null})]
    };
    let base = desk.git(&["rev-parse", "HEAD"]);
    fake.state()
        .list(&format!("/{base}/status"), status("success"));
    let task = desk.task("cited");
    task.ibni(&["verify"]).success().says("cited from CI");
    assert_eq!(task.step("baseline"), "passed");
    task.write("price.txt", "300\n").ibni(&["verify"]).exits(1);
    task.ibni(&["verify", "--base", "--rerun"]).exits(1);
    task.ibni(&["verify", "--base"])
        .exits(1)
        .never_says("cited");

    desk.write("price.txt", "1\n").commit("Move on");
    desk.git(&["push", "-q", "origin", "main"]);
    desk.task("uncited")
        .ibni(&["verify"])
        .exits(1)
        .never_says("cited");
}

#[test]
fn ci_wait_is_green_only_when_a_check_passed() {
    let (fake, desk) = on_github();
    let task = desk.task("price");
    task.ibni(&["ci", "wait"]).exits(2).says("ibni publish");
    let commit = change(&task, "300");
    task.ibni(&["publish"])
        .success()
        .says("/pull/1")
        .says("ibni ci wait");
    for (context, state, exit, verdict) in [
        ("ibni/evidence", "success", 1, "none"),
        ("test", "pending", 5, "pending"),
        ("test", "failure", 1, "failed"),
        ("test", "success", 0, "green"),
    ] {
        fake.state().list(
            &format!("/{commit}/status"),
            [json!({"context": context, "state": state})],
        );
        assert_eq!(
            task.json(&["ci", "wait", "--timeout", "0.1"], exit)["state"],
            verdict
        );
    }
}

fn published_task() -> (Folder, Folder, String) {
    let shop = shop(PRICE_CHECK);
    let task = shop.task("price");
    let commit = change(&task, "300");
    task.ibni(&["publish"]).success();
    (shop, task, commit)
}

/// Another person adds a file to a branch of the remote.
fn someone_pushes(world: &World, branch: &str, file: &str, content: &str) -> String {
    world.folder("").sh(&format!(
        "rm -rf theirs && git clone -q --branch {branch} shop.git theirs"
    ));
    let theirs = world.folder("theirs");
    theirs.git(&["config", "user.email", "other@example.invalid"]);
    let commit = theirs.write(file, content).commit("Theirs");
    theirs.git(&["push", "-q"]);
    commit
}

fn descends(task: &Folder, from: &str) {
    task.git(&[
        "merge-base",
        "--is-ancestor",
        from,
        &task.pushed("agent/price").unwrap(),
    ]);
}

#[test]
fn an_amend_after_publishing_is_joined_without_force() {
    let (shop, task, first) = published_task();
    shop.world()
        .folder("shop.git")
        .git(&["config", "receive.denyNonFastForwards", "true"]);
    task.write("price.txt", "310\n")
        .git(&["commit", "-qam", "Amended", "--amend"]);
    let amended = task.git(&["rev-parse", "HEAD"]);
    task.ibni(&["publish"]).exits(1);
    task.ibni(&["verify"]).success();
    task.ibni(&["publish", "--dry-run"]).success();
    assert_eq!(task.git(&["rev-parse", "HEAD"]), amended);
    task.ibni(&["publish"]).success().says("joined");
    descends(&task, &first);
    assert_eq!(task.git(&["diff", &amended, "origin/agent/price"]), "");
}

#[test]
fn what_others_pushed_survives_an_amend_and_a_reset() {
    let (shop, task, first) = published_task();
    let theirs = someone_pushes(shop.world(), "agent/price", "theirs.txt", "kept");
    task.write("price.txt", "310\n")
        .git(&["commit", "-qam", "Amended", "--amend"]);
    task.ibni(&["verify"]).success();
    task.ibni(&["publish"]).exits(1).says("ibni sync");
    task.ibni(&["sync"]).success();
    assert_eq!(
        (&*task.read("theirs.txt"), &*task.read("price.txt")),
        ("kept", "310\n")
    );
    task.ibni(&["verify"]).success();
    task.ibni(&["publish"]).success();
    descends(&task, &theirs);

    task.git(&["reset", "-q", "--hard", &first]);
    task.write("mine.txt", "").commit("Without theirs");
    task.ibni(&["verify"]).success();
    task.ibni(&["publish"]).exits(1).says("ibni sync");
}

#[test]
fn the_target_moving_forces_nothing_and_sync_names_a_conflict() {
    let (shop, task, first) = published_task();
    let main = someone_pushes(shop.world(), "main", "other.txt", "new");
    task.ibni(&["publish"]).success();
    task.sh("git config merge.ff only; git config pull.rebase true");
    task.write("notes.txt", "uncommitted");
    assert_eq!(task.json(&["sync"], 0)["merged"], json!(["origin/main"]));
    assert_eq!(
        task.git(&["show", "-s", "--format=%P"]),
        format!("{first} {main}")
    );
    assert_eq!(task.json(&["sync"], 0)["merged"], json!([]));

    let main = someone_pushes(shop.world(), "main", "price.txt", "999\n");
    task.ibni(&["sync"])
        .exits(1)
        .says("conflicts in price.txt")
        .says("git merge --abort");
    task.sh("echo 1049 >price.txt; git add -A; git commit -q --no-edit");
    task.ibni(&["check"]).success();
    task.ibni(&["publish"]).success();
    descends(&task, &first);
    assert_eq!(task.pushed("main"), Some(main));
}

#[test]
fn a_pull_request_elsewhere_is_not_contacted_or_taken_up() {
    let (fake, desk) = on_github();
    desk.ibni(&["prepare", "--pr", "12"])
        .exits(2)
        .says("not the address");
    let elsewhere = format!("{}/other/repository/pull/1", fake.server.url());
    desk.ibni(&["prepare", "--pr", &elsewhere])
        .exits(2)
        .says("no remote here");
    assert!(fake.server.exchanges().is_empty());
    fake.state().pulls.push(ibni_testforge::Pull {
        branch: "agent/x".into(),
        from_fork: true,
        ..Default::default()
    });
    desk.ibni(&[
        "prepare",
        "--pr",
        &format!("{}/shop/desk/pull/1", fake.server.url()),
    ])
    .exits(2)
    .says("another repository");
}

fn desk_on(gitea: &Gitea) -> (ibni_testforge::Account, Folder) {
    let shop = gitea.account("shop");
    let settings = json!({"verify": PRICE_CHECK}).to_string();
    let desk = shop.log_in(world()).repository(
        "desk",
        &[(".mexxi.json", &settings), ("price.txt", "250\n")],
    );
    shop.host("desk", &desk);
    (shop, desk)
}

fn clone_as(account: &ibni_testforge::Account, repository: &str) -> Folder {
    let world = account.log_in(world());
    world
        .folder("")
        .git(&["clone", "-q", &account.remote(repository), "desk"]);
    world.folder("desk")
}

#[test]
#[ignore = "full: needs gitea"]
fn on_gitea_from_a_draft_through_review_to_the_sweep() {
    let gitea = Gitea::start();
    let (shop, desk) = desk_on(&gitea);
    let api =
        |method, path: &str, body| shop.call(method, &format!("/repos/shop/desk{path}"), body);
    let task = desk.task("price");
    task.write("price.txt", "300\n").commit("Charge 300");
    task.ibni(&["verify"]).success();
    let draft = task.json(&["publish", "--draft", "--title", "Charge more"], 0);
    let (url, pull) = (text(&draft["url"]), api("GET", "/pulls/1", Value::Null));
    assert_eq!(pull["draft"], true);
    assert!(text(&pull["body"]).contains("**baseline** is missing"));

    api(
        "PATCH",
        "/pulls/1",
        json!({"body": text(&pull["body"]) + "\n\nAsk finance."}),
    );
    api("POST", "/issues/1/comments", json!({"body": "Make it 310"}));
    api(
        "POST",
        &format!("/statuses/{}", text(&draft["commit"])),
        json!({"context": "test", "state": "failure"}),
    );
    task.ibni(&["ci", "wait"]).exits(1).says("failed test");
    desk.ibni(&["prepare", "--pr", &url])
        .success()
        .says("Make it 310")
        .says(task.path().to_str().unwrap());

    let elsewhere = clone_as(&shop, "shop/desk");
    let resumed = elsewhere.json(&["prepare", "--pr", &url], 0);
    assert_eq!(
        (&resumed["rebuilt"], &resumed["checks"][0]["state"]),
        (&json!(true), &json!("failed"))
    );
    assert_eq!(text(&resumed["base"]), desk.git(&["rev-parse", "main"]));
    let rebuilt = elsewhere.world().folder(text(&resumed["path"]));
    assert_eq!(
        (rebuilt.step("done"), rebuilt.step("verify")),
        ("passed".into(), "missing".into())
    );
    let commit = change(&rebuilt, "310");
    assert_eq!(rebuilt.json(&["publish"], 0)["url"], url);
    let pull = api("GET", "/pulls/1", Value::Null);
    assert_eq!(
        (&pull["draft"], &pull["title"]),
        (&json!(false), &json!("Charge more"))
    );
    assert!(text(&pull["body"]).ends_with("Ask finance."));
    assert_eq!(
        api("GET", &format!("/commits/{commit}/status"), Value::Null)["state"],
        "success"
    );
    desk.ibni(&["prepare", "--pr", &url]).success();
    assert_eq!(task.read("price.txt"), "310\n");

    // With the squash changed by hand, only the forge can say that the task was merged.
    ibni_testkit::eventually("the new head", || {
        (api("GET", "/pulls/1", Value::Null)["head"]["sha"] == commit).then_some(())
    });
    shop.squash("shop/desk", 1);
    task.ibni(&["check"]).success();
    task.ibni(&["publish"]).exits(1).says("already merged");
    desk.sh(
        "git pull -q && echo 320 >price.txt && git commit -qa --amend --no-edit && git push -qf",
    );
    assert_eq!(
        desk.with_var("GITEA_TOKEN", "").json(&["sweep"], 0)["removed"],
        json!([])
    );
    assert_eq!(desk.json(&["sweep"], 0)["removed"][0]["task"], "price");
}

#[test]
#[ignore = "full: needs gitea"]
fn on_gitea_a_fork_pushes_to_itself_and_asks_upstream() {
    let gitea = Gitea::start();
    let (shop, desk) = desk_on(&gitea);
    let guest = gitea.account("guest");
    shop.call(
        "PUT",
        "/repos/shop/desk/collaborators/guest",
        json!({"permission": "read"}),
    );
    guest.call("POST", "/repos/shop/desk/forks", json!({}));
    let newest = desk.write("new.txt", "").commit("After the fork");
    desk.git(&["push", "-q"]);
    let fork = clone_as(&guest, "guest/desk");
    fork.git(&["remote", "add", "upstream", &guest.remote("shop/desk")]);
    let task = fork.task("price");
    assert_eq!(task.git(&["rev-parse", "HEAD"]), newest);
    let commit = change(&task, "300");
    let url = format!("{}/shop/desk/pulls/1", gitea.url());
    for _ in 0..2 {
        assert_eq!(task.json(&["publish"], 0)["url"], url);
    }
    assert_eq!(
        (task.pushed("agent/price"), desk.pushed("agent/price")),
        (Some(commit), None)
    );
    assert_eq!(fork.json(&["prepare", "--pr", &url], 0)["task"], "price");
}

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

fn lines_after(text: &str, prefix: &str) -> String {
    let lines = text.lines().filter_map(|line| line.strip_prefix(prefix));
    lines
        .filter(|line| *line != "|" && !line.starts_with("if:"))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn the_action_checks_again_with_what_was_declared() {
    let fake = Fake::github();
    let (runner, url) = runner(&fake, "github");
    let temp = runner.world().folder("temp");
    let runner = runner
        .with_var("RUNNER_TEMP", temp.path())
        .with_var("GITHUB_STEP_SUMMARY", temp.path().join("summary.md"));
    let runner = runner
        .with_var("PULL_REQUEST", url)
        .with_var("GITHUB_BASE_REF", "main");
    runner
        .ibni(&["ci", "check", "--base", "origin/main"])
        .exits(1);
    runner.sh(&lines_after(&shipped("github/action.yml"), "      run: "));
    let summary = temp.read("summary.md");
    assert!(
        summary.contains("✅ **prove**")
            && summary.contains("is declared unproven: It pins arithmetic"),
        "{summary}"
    );
    assert!(!summary.contains("**review**"));
}

#[test]
fn the_gitlab_job_does_the_same() {
    let fake = Fake::gitlab();
    let (runner, _) = runner(&fake, "gitlab");
    let runner = runner
        .with_var(
            "CI_MERGE_REQUEST_PROJECT_URL",
            fake.remote().trim_end_matches(".git"),
        )
        .with_var("CI_MERGE_REQUEST_IID", "1");
    let runner = runner
        .with_var("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")
        .with_var("TMPDIR", runner.world().folder("temp").path());
    runner.sh(&lines_after(&shipped("gitlab/ibni.yml"), "    - "));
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
