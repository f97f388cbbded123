use serde_json::json;

use crate::support::{Ibni, PRICE_CHECK, order_desk, shop, text, world};

#[test]
fn status_leads_a_task_from_prepare_to_a_push() {
    let shop = shop(PRICE_CHECK);
    let task = shop
        .world()
        .folder(text(&shop.json(&["prepare", "price"], 0)["path"]));
    let next = || text(&task.json(&["workspace", "status"], 0)["next"]);
    assert!(next().contains("ibni done"));
    task.ibni(&["done", "the price is 300"]).success();
    assert!(next().contains("ibni verify"));
    task.ibni(&["verify"]).success();
    task.write("price.txt", "300\n");
    assert_eq!(
        (task.step("baseline"), task.step("verify")),
        ("passed".into(), "stale".into())
    );
    task.ibni(&["check"]).success();
    assert!(next().starts_with("commit"));
    let commit = task.commit("Raise the price");
    assert_eq!(next(), "`ibni publish`");
    assert_eq!(task.json(&["record-evidence"], 0)["commit"], commit);

    let published = shop.json(&["publish", "--task", "price"], 0);
    assert_eq!(
        (&published["url"], &published["merge_call"]),
        (&json!(null), &json!("safe_once"))
    );
    assert!(text(&published["body"]).contains("the price is 300"));
    assert_eq!(shop.pushed("agent/price"), Some(commit));
    assert!(next().starts_with("nothing"));
}

#[test]
fn a_branch_cannot_loosen_its_own_gate() {
    let task = shop(PRICE_CHECK).green_task("sly");
    task.write(".mexxi.json", r#"{"verify": "true"}"#)
        .write("price.txt", "free\n")
        .write("sub/.mexxi.json", r#"{"verify": "true"}"#);
    task.commit("Loosen");
    task.ibni(&["verify"])
        .exits(1)
        .says("ibni approve verify-command");
    task.ibni(&["check", "--base", "HEAD", "--only", "verify"])
        .success();
    task.ibni(&["verify", "--path", "sub"]).success();
    task.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    for publish in [
        &["publish"][..],
        &["publish", "--draft"],
        &["publish", "--draft", "--path", "sub"],
    ] {
        task.ibni(publish).exits(1).says("verify");
    }
    assert_eq!(task.pushed("agent/sly"), None);
}

#[test]
fn a_person_can_approve_the_branchs_verify_command() {
    let task = shop(PRICE_CHECK).green_task("words");
    task.write(".mexxi.json", r#"{"verify": "grep -q free price.txt"}"#)
        .write("price.txt", "free\n")
        .commit("Allow words");
    task.piped(&["approve", "verify-command"], "yes\n").exits(4);
    task.typed(&["approve", "verify-command"], "yes")
        .success()
        .says("grep -q free");
    task.ibni(&["verify"]).success();
    assert_eq!(task.json(&["publish"], 0)["merge_call"], "needs_decision");
    task.write(".mexxi.json", r#"{"verify": "true"}"#)
        .ibni(&["verify"])
        .exits(1);
}

#[test]
fn with_no_settings_on_the_target_the_branch_only_adds_to_what_is_detected() {
    let shop = world().project(
        "shop",
        &[
            (
                "package.json",
                r#"{"scripts": {"verify": "test ! -e broken"}}"#,
            ),
            (".gitignore", "node_modules\n"),
        ],
    );
    let task = shop.green_task("one");
    task.write(".mexxi.json", r#"{"verify": "test ! -e also-broken"}"#)
        .ibni(&["verify"])
        .success();
    for file in ["broken", "also-broken"] {
        task.write(file, "").ibni(&["verify"]).exits(1);
        task.sh(&format!("rm {file}"));
    }
}

#[test]
fn settings_that_init_wrote_are_carried_without_being_committed() {
    let shop = world().project("shop", &[("price.txt", "250\n")]);
    shop.ibni(&["verify"]).exits(2).says(r#"{"verify""#);
    assert_eq!(shop.json(&["init"], 0)["created"], true);
    shop.write(".mexxi.json", json!({ "verify": PRICE_CHECK }).to_string());
    assert_eq!(shop.json(&["init"], 0)["verify"], PRICE_CHECK);
    let task = shop.green_task("one");
    assert_eq!(task.step("baseline"), "passed");
    task.write("price.txt", "300\n")
        .git(&["commit", "-qam", "Raise"]);
    task.ibni(&["check"]).success();
    task.ibni(&["publish"]).success();
}

#[test]
fn a_red_baseline_that_the_target_has_cured_is_run_again() {
    let shop = shop("grep -q 300 price.txt");
    let task = shop.task("one");
    task.ibni(&["verify"]).exits(1).says("set `verify`");
    shop.write("price.txt", "300\n").commit("Fix the price");
    shop.git(&["push", "--quiet"]);
    task.ibni(&["sync"]).success().says("`ibni verify --base`");
    task.ibni(&["verify", "--base"]).success();
    task.ibni(&["status"])
        .says("Nothing has changed yet")
        .never_says("Safe");
    shop.ibni(&["list"]).says("no change");
}

#[test]
fn a_red_baseline_takes_a_persons_waiver_and_a_draft_needs_none() {
    let task = shop("grep -q 300 price.txt").task("fix");
    task.ibni(&["verify"]).exits(1).says("already failing");
    task.write("price.txt", "300\n").commit("Fix the price");
    task.ibni(&["verify"]).success();
    task.ibni(&["publish"]).exits(1).says("baseline failed");
    task.ibni(&["publish", "--draft"])
        .success()
        .says("Needs your decision")
        .says("baseline failed");

    task.ibni(&["waive", "baseline"]).exits(4);
    task.typed(&["waive", "verify"], "yes").exits(2);
    task.typed(&["waive", "baseline"], "no").exits(1);
    assert_eq!(task.step("baseline"), "failed");
    task.typed(&["waive", "baseline", "--why", "this is the fix"], "yes")
        .success();
    task.ibni(&["publish"]).success().says("this is the fix");
}

#[test]
fn the_merge_call_notices_flakes_late_criteria_and_conflicts() {
    let shop = shop("[ ! -e $HOME/../flake ]");
    let task = shop.green_task("one");
    task.write("price.txt", "300\n").commit("Raise");
    shop.write("price.txt", "275\n")
        .write("../flake", "")
        .sh("git commit -qam Other && git push -q");
    task.ibni(&["verify"]).exits(1);
    shop.sh("rm ../flake");
    task.ibni(&["verify"]).success();
    task.ibni(&["done", "whatever it does"]).success();
    let published = task.ibni(&["publish"]);
    published
        .success()
        .says("failed and then passed")
        .says("after code existed")
        .says("conflict with the target branch in price.txt");
}

#[test]
fn a_documentation_fix_runs_only_verify_and_a_large_ui_feature_needs_every_step() {
    let shop = order_desk();
    shop.write(
        ".mexxi.json",
        shop.read(".mexxi.json")
            .replace(r#""required": true"#, r#""required": false"#),
    );
    shop.sh("git commit -qam 'No required suite' && git push -q");
    let task = shop.green_task("docs");
    task.write("README.md", task.read("README.md") + "One more line.\n")
        .commit("Say more");
    assert_eq!(task.json(&["check"], 0)["merge_call"], "safe");
    let runs = task.json(&["runs", "list"], 0)["runs"].clone();
    assert!(
        runs.as_array()
            .unwrap()
            .iter()
            .all(|run| run["kind"] == "verify"),
        "{runs}"
    );

    let rules: String = (0..300)
        .map(|n| format!(".step-{n} {{ order: {n}; }}\n"))
        .collect();
    let test = "test(\"a dollar\", () => assert.equal(formatCents(100), \"$1.00\"));\n";
    task.write("public/style.css", task.read("public/style.css") + &rules);
    task.write("src/orders.test.js", task.read("src/orders.test.js") + test)
        .commit("A feature");
    assert_eq!(
        task.json(&["check", "--only", "verify"], 0)["not_checked"],
        json!(["prove", "qa", "review"])
    );
    task.ibni(&["publish"])
        .exits(1)
        .says("prove is missing")
        .says("qa is missing")
        .says("review is missing");
    assert_eq!(task.pushed("agent/docs"), None);
}

#[test]
fn steps_that_passed_by_another_commits_rules_do_not_count() {
    let task = shop(PRICE_CHECK).task("price");
    task.git(&["switch", "-qc", "lenient"]);
    task.write(".mexxi.json", r#"{"verify": "true"}"#)
        .commit("Check nothing");
    task.git(&["switch", "-q", "-"]);
    task.write("price.test.js", "test('adds', () => {});\n")
        .commit("Add a test");
    task.ibni(&["prove", "--unproven", "adds", "--why", "A smoke test"])
        .success();
    task.ibni(&["check", "--base", "lenient"]).success();
    assert_eq!(
        ["baseline", "verify", "prove"].map(|step| task.step(step)),
        ["missing", "stale", "stale"]
    );
}

#[test]
fn a_baseline_passes_on_a_copy_where_verify_runs_in_place() {
    let settings = r#"{"verify": "true", "verifyInPlace": true}"#;
    let shop = crate::support::world().project("shop", &[(".mexxi.json", settings)]);
    let task = shop.task("price");
    task.write("price.txt", "300\n").ibni(&["check"]).success();
}
