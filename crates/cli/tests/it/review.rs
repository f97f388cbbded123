//! `review`, with a command for a reviewer.

use ibni_testkit::Folder;
use serde_json::json;

use crate::support::{Ibni, machine, shop};

/// Counts its calls, keeps its brief, and objects for as long as `cart.js` holds `BUG`.
const REVIEWER: &str = r#"echo called >> "$HOME/calls"; cat > "$HOME/brief"
if grep -q BUG cart.js
then echo '{"findings": [{"severity": "blocker", "file": "'$PWD'/cart.js", "line": 1, "message": "drops an item", "proof": "add two"}]}'
else echo '{"findings": []}'; fi"#;

fn reviewed_by(folder: &Folder, command: &str) {
    machine(folder.world(), json!({ "reviewer": { "run": command } }));
}

fn cart(first_line: &str) -> String {
    format!("{first_line}\n{}", "add(item);\n".repeat(50))
}

fn task_with(first_line: &str) -> Folder {
    let task = shop("true").green_task("cart");
    reviewed_by(&task, REVIEWER);
    task.write("cart.js", cart(first_line)).commit("Add a cart");
    task
}

fn calls(folder: &Folder) -> usize {
    let calls = std::fs::read_to_string(folder.world().path("home/calls"));
    calls.unwrap_or_default().lines().count()
}

#[test]
fn a_finding_shuts_the_gate_until_a_pass_over_the_fix() {
    let task = task_with("BUG");
    task.ibni(&["check"])
        .exits(1)
        .says("R1 blocker cart.js:1: drops an item");
    task.ibni(&["publish"]).exits(1);
    let again = task.json(&["review"], 1);
    assert_eq!(
        (&again["findings"][0]["id"], calls(&task)),
        (&json!("R1"), 1)
    );
    assert!(
        task.world()
            .folder("home")
            .read("brief")
            .contains("1. the price is right")
    );

    task.write("cart.js", cart("mended")).commit("Mend it");
    assert_eq!(task.step("review"), "stale");
    task.ibni(&["check"]).success().says("1 fixed");
    task.write("README.md", "About the cart\n")
        .commit("Describe it");
    task.ibni(&["check"]).success();
    task.ibni(&["review"]).success();
    assert_eq!(calls(&task), 2);
    task.ibni(&["publish"]).success();
}

#[test]
fn a_small_change_is_not_reviewed() {
    let task = shop("true").green_task("price");
    reviewed_by(&task, REVIEWER);
    task.write("price.txt", "300\n").ibni(&["check"]).success();
    assert_eq!(
        (task.step("review"), calls(&task)),
        ("not_needed".into(), 0)
    );
}

#[test]
fn a_decline_opens_the_gate_for_the_reviewed_code_only() {
    let task = task_with("BUG");
    task.ibni(&["review", "decline", "R1", "--why", "Early"])
        .exits(2)
        .says("no review yet");
    task.ibni(&["check"]).exits(1);
    task.ibni(&["review", "decline", "R7", "--why", "No"])
        .exits(2)
        .says("the open ones are R1");
    task.write("unread.js", "more();\n");
    task.ibni(&["review", "decline", "R1", "--why", "It is meant to"])
        .success();
    assert_eq!(task.step("review"), "stale");

    task.sh("rm unread.js");
    assert_eq!(task.json(&["check"], 0)["merge_call"], "needs_decision");
    task.ibni(&["status"]).says("was declined: It is meant to");
    assert_eq!(calls(&task), 1);
}

#[test]
fn after_two_passes_with_a_blocker_a_person_takes_over() {
    let task = task_with("BUG");
    task.ibni(&["review"]).exits(1);
    task.write("cart.js", cart("BUG still"))
        .ibni(&["review"])
        .says("tell the person");
    task.write("cart.js", cart("mended"))
        .ibni(&["review"])
        .says("tell the person");
    task.ibni(&["review", "brief"]).exits(4);
    assert_eq!((task.step("review"), calls(&task)), ("failed".into(), 2));

    task.typed(&["waive", "review", "--why", "I read it"], "yes")
        .success();
    task.write("cart.js", cart("polished"))
        .ibni(&["review"])
        .success();
    assert_eq!(calls(&task), 3);
}

#[test]
fn a_reviewer_sees_no_env_file_and_changes_nothing() {
    let shop = shop("true");
    shop.write(".env", "API_TOKEN=s3cr3t-s3cr3t-s3cr3t\n");
    let task = shop.task("cart");
    task.write("cart.js", cart("s3cr3t-s3cr3t-s3cr3t"))
        .write("web/.env.local", "A=1\n");
    let before = task.sh("git status --porcelain; git for-each-ref; cat cart.js");
    reviewed_by(
        &task,
        r#"cat > "$HOME/brief"; find . -type f | sort > "$HOME/seen"; echo x > cart.js; git branch mine; echo '{"findings": []}'"#,
    );
    task.ibni(&["review"]).success();
    let home = task.world().folder("home");
    assert_eq!(
        home.read("seen"),
        "./.gitignore\n./.mexxi.json\n./cart.js\n./price.txt\n"
    );
    assert!(!home.read("brief").contains("s3cr3t"));
    assert_eq!(
        task.sh("git status --porcelain; git for-each-ref; cat cart.js"),
        before
    );
    assert_eq!(
        task.world()
            .folder("state")
            .sh("ls repositories/*/review/copies"),
        ""
    );
}

#[test]
fn nonsense_is_no_pass_and_can_be_asked_again() {
    let task = task_with("fine");
    reviewed_by(&task, "echo LGTM");
    assert_eq!(task.json(&["review"], 3)["outcome"], "setup_error");
    assert_eq!(task.step("review"), "failed");
    reviewed_by(&task, REVIEWER);
    task.ibni(&["review"]).success();
}

#[test]
fn a_failed_verify_stops_the_reviewer() {
    let shop = shop(r#"while [ ! -s "$HOME/../reviewer" ]; do sleep 0.1; done; false"#);
    reviewed_by(&shop, r#"echo $$ > "$HOME/../reviewer"; sleep 600"#);
    shop.write("cart.js", cart("fine"))
        .ibni(&["check"])
        .exits(1);
    assert!(!ibni_testkit::is_running(&shop.awaited("reviewer")));
    assert_eq!(shop.step("review"), "missing");
}

#[test]
fn a_review_against_a_later_base_does_not_stand_for_the_whole_change() {
    let task = task_with("fine");
    task.write("tax.js", cart("tax")).commit("Add tax");
    task.ibni(&["check", "--base", "HEAD~", "--only", "review"])
        .success();
    task.ibni(&["check"]).success();
    assert!(task.world().folder("home").read("brief").contains("+fine"));
}

#[test]
fn each_branch_of_a_plain_checkout_has_its_own_review() {
    let shop = shop("true");
    reviewed_by(&shop, REVIEWER);
    shop.write("cart.js", cart("BUG"))
        .ibni(&["review"])
        .exits(1);
    shop.git(&["switch", "--quiet", "--create", "other"]);
    assert_eq!(
        shop.write("cart.js", cart("fine")).json(&["review"], 0)["findings"],
        json!([])
    );
}

#[test]
fn with_no_reviewer_an_answer_can_be_handed_in() {
    let task = task_with("fine");
    machine(task.world(), json!({ "reviewer": null }));
    let task = task.with_var(
        "PATH",
        ibni_scripted_model::path_without_hosts(task.world()),
    );
    task.ibni(&["review"]).exits(3).says("ibni review brief");
    let submit = |answer| task.piped(&["review", "submit", "-"], answer);
    task.ibni(&["review", "brief"]).success().says("+fine");
    submit("LGTM").exits(2).says("not a JSON object");
    task.write("cart.js", cart("edited"));
    submit(r#"{"findings": []}"#)
        .exits(2)
        .says("no brief was given out");

    task.ibni(&["review", "brief"]).success();
    submit(r#"{"findings": []}"#).success();
    submit(r#"{"findings": []}"#)
        .exits(1)
        .says("has been reviewed");
    task.ibni(&["check"])
        .success()
        .says("ibni did not run this reviewer");
}

#[test]
fn a_review_that_skipped_a_sensitive_file_does_not_count() {
    let shop = shop("true");
    let task = shop.green_task("cart");
    reviewed_by(&task, REVIEWER);
    let settings = r#"{"verify": "true", "review": {"paths": ["yarn.lock"]}}"#;
    shop.write(".mexxi.json", settings)
        .commit("Guard the lockfile");
    shop.git(&["push", "-q", "origin", "main"]);
    task.write("cart.js", cart("fine"))
        .write("yarn.lock", "# a new source\n")
        .commit("Add a cart");

    task.ibni(&["check", "--only", "review", "--base", "origin/main~1"])
        .success();
    assert_eq!(task.step("review"), "stale");
    task.ibni(&["review"]).success();
    assert!(
        task.world()
            .folder("home")
            .read("brief")
            .contains("+# a new source")
    );
}

#[test]
fn a_review_against_an_older_commit_is_not_carried_to_the_real_base() {
    let shop = shop("true");
    shop.write("REVIEW.md", "Mind the tax.\n")
        .commit("Add rules");
    shop.git(&["push", "-q", "origin", "main"]);
    let task = shop.green_task("cart");
    reviewed_by(&task, REVIEWER);
    task.write("cart.js", cart("fine")).commit("Add a cart");

    task.ibni(&["check", "--only", "review", "--base", "origin/main~1"])
        .success();
    task.ibni(&["review"]).success();
    assert_eq!(calls(&task), 2);
}
