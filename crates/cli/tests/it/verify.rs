use ibni_testkit::{Ran, eventually};
use serde_json::json;

use crate::support::{IBNI, Ibni, PRICE_CHECK, machine, shop, text, world};

/// Counts its runs in the world's `ran`, and waits while `hold` exists there.
const HELD: &str = "echo x >> $HOME/../ran; while [ -e $HOME/../hold ]; do sleep 0.05; done; grep -qx '[0-9]*' price.txt";

#[test]
fn a_pass_is_reused_across_commits_and_tasks_until_an_input_changes() {
    let shop = shop(HELD);
    let runs = || shop.read("../ran").lines().count();
    let first = shop.task("one");
    let original = first.json(&["verify"], 0);
    assert_eq!(
        (
            &original["outcome"],
            &original["reused"],
            &original["cases"]
        ),
        (&json!("passed"), &json!(null), &json!(null))
    );

    first.commit("Nothing but a commit");
    let second = shop
        .task("two")
        .with_var("TERM", "other")
        .with_var("CLAUDE_CODE_SESSION_ID", "other");
    for task in [&first, &second] {
        assert_eq!(task.json(&["verify"], 0)["reused"]["run"], original["id"]);
    }
    assert_eq!((runs(), second.step("baseline")), (1, "passed".into()));

    first.ibni(&["verify", "--rerun"]).success();
    first
        .with_var("NODE_ENV", "production")
        .ibni(&["verify"])
        .success();
    first
        .write(".env", "MODE=other\n")
        .ibni(&["verify"])
        .success();
    assert_eq!(runs(), 4);
}

#[test]
fn a_run_keeps_its_snapshot_and_asking_again_joins_it() {
    let shop = shop(HELD);
    let task = shop.task("one");
    shop.write("../hold", "");
    let id = text(&task.json(&["verify", "--detach"], 0)["id"]);
    assert_eq!(task.json(&["verify", "--timeout", "0.1"], 5)["id"], id);
    assert_eq!(task.step("verify"), "running");
    let twin = text(&shop.task("two").json(&["verify", "--detach"], 0)["id"]);

    task.write("price.txt", "broken meanwhile\n");
    shop.sh("rm ../hold");
    let run = task.json(&["runs", "wait", &id], 0);
    assert_eq!(
        (&run["outcome"], &run["freshness"]),
        (&json!("passed"), &json!("stale"))
    );
    assert_eq!(task.json(&["runs", "wait", &twin], 0)["reused"]["run"], id);
    assert_eq!(
        (task.step("verify"), shop.read("../ran")),
        ("stale".into(), "x\n".into())
    );
}

#[test]
fn code_that_needs_an_ignored_file_fails_and_the_failure_names_it() {
    let task = shop("node main.js").task("one");
    task.write("main.js", "require('./tax.local.js')")
        .write("tax.local.js", "")
        .write("unrelated.local.js", "");
    task.sh("node main.js");
    let run = task.json(&["verify"], 1);
    assert_eq!(run["ignored_files"], json!(["tax.local.js"]));
    let shown = task.ibni(&["runs", "show", &text(&run["id"])]);
    shown
        .says("tax.local.js")
        .says("ignored")
        .says(&format!("{}/main.js", task.path().display()))
        .never_says("scratch");
}

#[test]
fn a_run_that_changes_a_tracked_file_is_invalidated_and_taints_nothing() {
    let task = shop("test ! -e output; echo built > output; [ ! -e fix ] || echo 1 > price.txt; grep -q 250 price.txt || [ -e fix ]").task("one");
    task.write("fix", "");
    task.ibni(&["verify"])
        .exits(1)
        .says("invalidated")
        .says("price.txt");
    assert_eq!(task.read("price.txt"), "250\n");
    task.sh("rm fix");
    task.ibni(&["verify"]).success();
    assert!(!task.has("output"));
}

#[test]
fn secrets_reach_the_command_but_no_stored_or_printed_text() {
    let shop = shop("cat .env; echo $DEPLOY_TOKEN; echo zone $TZ; [ -e ok ]")
        .with_var("DEPLOY_TOKEN", "tok-93kfj38dh27dj38")
        .with_var("TZ", "UTC");
    shop.write(
        ".env",
        "STRIPE=kx82hd73jd93kd02ls\nDATABASE_URL=postgres://app:pa55w0rd-77@db/app\n",
    );
    let task = shop.task("one");
    let failed = task.ibni(&["verify"]);
    failed.exits(1).says("STRIPE=[redacted]").says("zone UTC");
    task.write("ok", "").commit("Use kx82hd73jd93kd02ls");
    task.ibni(&["verify"]).success();
    let published = task.ibni(&["publish", "--draft"]);
    for secret in ["kx82hd73jd93kd02ls", "pa55w0rd-77", "tok-93kfj38dh27dj38"] {
        failed.never_says(secret);
        published.success().never_says(secret);
        assert_eq!(
            shop.sh(&format!(
                "grep -rl {secret} ../state/runs ../state/store.db* || true"
            )),
            ""
        );
    }
}

#[test]
fn a_flood_of_output_leaves_a_bounded_log_with_its_head_and_tail() {
    let task = shop("echo first words; yes 'a line of a very talkative test' | head -c 30000000; echo; echo last words; false").task("one");
    let failed = task.ibni(&["verify"]);
    failed.exits(1).says("last words");
    assert!(failed.stdout.len() < 4500, "{failed}");
    let log = task.ibni(&["runs", "logs"]).stdout;
    assert!(log.contains("first words") && log.contains("last words") && log.len() < 5_000_000);
    assert_eq!(
        task.sh(&format!("{IBNI} runs logs 2>&1 | head -c 1 | wc -c"))
            .trim(),
        "1"
    );
}

#[test]
fn runs_take_turns_for_a_slot_and_waiting_is_not_timed() {
    let settings =
        json!({ "verify": format!("[ ! -e slow ] || {{ {HELD}; }}"), "timeout": 600 }).to_string();
    let shop = world().project(
        "shop",
        &[(".mexxi.json", &settings), ("price.txt", "250\n")],
    );
    let hasty = shop.world().project(
        "hasty",
        &[(".mexxi.json", r#"{"verify": "true", "timeout": 2}"#)],
    );
    machine(shop.world(), json!({ "slots": 1 }));
    let holder = shop.task("holder");
    holder.write("slow", "");
    shop.write("../hold", "");
    holder.ibni(&["verify", "--detach"]).success();
    shop.awaited("ran");

    let waiting = || {
        Some(hasty.ibni(&["verify", "--timeout", "2.5"]))
            .filter(|ran| ran.stderr.contains("held by"))
    };
    eventually("the queue", waiting)
        .exits(5)
        .says("queued")
        .says("of holder");
    shop.sh("rm ../hold");
    hasty.ibni(&["runs", "wait"]).success();
}

#[test]
fn a_nested_ibni_borrows_the_only_slot_and_one_that_calls_itself_is_stopped() {
    let outer = shop(&format!("{IBNI} verify --path $HOME/../inner"));
    outer
        .world()
        .project("inner", &[(".mexxi.json", r#"{"verify": "true"}"#)]);
    machine(outer.world(), json!({ "slots": 1 }));
    outer.ibni(&["verify", "--timeout", "60"]).success();
    shop(&format!("{IBNI} verify"))
        .ibni(&["verify", "--timeout", "60"])
        .exits(1)
        .says("calls itself");
}

#[test]
fn each_run_has_ports_of_its_own() {
    let settings = r#"{"verify": "echo $PORT $MEXXI_PORT_0 $MEXXI_PORT_3 $API_PORT > $HOME/../ports", "ports": {"API_PORT": 3}}"#;
    let task = world()
        .project("shop", &[(".mexxi.json", settings)])
        .green_task("one");
    let ports: Vec<u16> = task
        .awaited("ports")
        .split(' ')
        .map(|port| port.parse().unwrap())
        .collect();
    assert_eq!(ports, [ports[0], ports[0], ports[0] + 3, ports[0] + 3]);
    assert_ne!(
        task.ibni(&["exec", "--", "sh", "-c", "echo $PORT"])
            .stdout
            .trim(),
        ports[0].to_string()
    );
}

#[test]
fn a_hooks_git_variables_never_reach_the_command() {
    let shop = shop("git init -q $HOME/../fresh && git rev-parse --verify -q HEAD");
    Ran::of(
        shop.ibni_command(&["verify"])
            .env("GIT_DIR", shop.path().join(".git")),
    )
    .success();
    assert_eq!(shop.git(&["config", "core.bare"]), "false");
    assert!(shop.has("../fresh/.git"));
}

#[test]
fn in_place_sees_ignored_files_and_says_so() {
    let settings = r#"{"verify": "[ -e only.here ] && { [ ! -e fix ] || echo 1 > price.txt; }", "verifyInPlace": true}"#;
    let shop = world().project(
        "shop",
        &[
            (".mexxi.json", settings),
            (".gitignore", "*.here"),
            ("price.txt", "250\n"),
        ],
    );
    shop.write("only.here", "")
        .ibni(&["verify"])
        .success()
        .says("in place");
    shop.write("fix", "")
        .ibni(&["verify"])
        .exits(1)
        .says("invalidated")
        .says("price.txt");
}

#[test]
fn a_changed_lockfile_is_installed_again() {
    let manifest = |dependencies| {
        json!({ "name": "shop", "scripts": { "test": "node -e \"require('tax')\"" }, "dependencies": dependencies }).to_string()
    };
    let shop = world().project(
        "shop",
        &[
            ("package.json", &manifest(json!({}))),
            (".gitignore", "node_modules\n"),
            ("vendor/tax/index.js", ""),
            (
                "vendor/tax/package.json",
                r#"{"name": "tax", "version": "1.0.0"}"#,
            ),
        ],
    );
    shop.sh("npm install --package-lock-only --offline && git add -A && git commit -qm Lock && git push -q");
    let task = shop.task("one");
    task.ibni(&["verify"])
        .exits(1)
        .says("Cannot find module 'tax'");
    task.write(
        "package.json",
        manifest(json!({ "tax": "file:vendor/tax" })),
    )
    .sh("npm install --package-lock-only --offline");
    task.ibni(&["verify"]).success();
}

#[test]
fn check_outside_a_task_says_whose_failure_it_is() {
    let shop = shop(PRICE_CHECK);
    shop.git(&["switch", "-qc", "work"]);
    shop.write("price.txt", "free\n").commit("Break it");
    shop.ibni(&["check", "--base", "origin/main"])
        .exits(1)
        .says("this change broke it");
    assert_eq!(shop.step("baseline"), "not_needed");
}

#[test]
fn verify_names_edits_that_went_to_the_main_checkout() {
    let shop = shop(PRICE_CHECK);
    shop.write("older.txt", "")
        .sh("touch -t 202001010000 older.txt");
    let task = shop.task("one");
    task.ibni(&["verify"]).success().never_says("main checkout");
    shop.write("price.txt", "300\n").write("new.txt", "");
    for args in [&["verify"][..], &["verify", "--rerun"]] {
        task.ibni(args)
            .success()
            .says("price.txt")
            .says("new.txt")
            .says("changed in the main checkout")
            .never_says("older.txt");
    }
}
