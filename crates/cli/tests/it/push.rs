use ibni_testkit::Folder;

use crate::support::{Ibni, PRICE_CHECK, shop, world};

fn verified(shop: &Folder) -> (Folder, String) {
    let task = shop.green_task("price");
    let commit = task.write("price.txt", "300\n").commit("Raise the price");
    task.ibni(&["verify"]).success();
    (task, commit)
}

#[test]
fn only_the_commit_that_passed_goes_and_uncommitted_files_are_named() {
    let (task, commit) = verified(&shop(PRICE_CHECK));
    task.write("notes.txt", "later")
        .ibni(&["publish", "--dry-run"])
        .success()
        .says("notes.txt");
    assert_eq!(task.pushed("agent/price"), None);
    task.ibni(&["publish"]).success().says("notes.txt");

    task.commit("Edited after the check");
    task.ibni(&["publish"]).exits(1).says("verify is stale");
    task.write("more.txt", "verified, but not committed")
        .ibni(&["verify"])
        .success();
    task.ibni(&["publish"]).exits(1).says("more.txt");
    assert_eq!(task.pushed("agent/price"), Some(commit));
}

#[test]
fn never_to_the_default_branch_whatever_git_is_set_to_do() {
    let shop = shop(PRICE_CHECK);
    let main = shop.pushed("main");
    let (task, commit) = verified(&shop);
    task.sh("git config push.default upstream; git branch -qu origin/main; git config remote.origin.push +refs/heads/agent/price:refs/heads/main");
    task.ibni(&["publish"]).success();
    shop.write("price.txt", "1\n").commit("Straight onto main");
    shop.ibni(&["verify"]).success();
    shop.ibni(&["publish"]).exits(1).says("never pushes to it");
    assert_eq!(
        (shop.pushed("main"), shop.pushed("agent/price")),
        (main, Some(commit))
    );
}

#[test]
fn never_over_someone_elses_commit() {
    let shop = shop(PRICE_CHECK);
    let (task, _) = verified(&shop);
    let theirs = shop.write("theirs.txt", "").commit("Theirs");
    shop.git(&["push", "-q", "origin", "HEAD:refs/heads/agent/price"]);
    task.ibni(&["publish"]).exits(1).says("never forces");
    assert_eq!(task.pushed("agent/price"), Some(theirs));
}

#[test]
fn the_users_hook_can_refuse_and_a_remote_that_drops_the_push_is_noticed() {
    let shop = shop(PRICE_CHECK);
    let (task, _) = verified(&shop);
    shop.script(
        ".git/hooks/pre-push",
        "read ref rest; case $ref in refs/heads/*) echo not today; exit 1; esac",
    );
    task.ibni(&["publish"]).exits(1).says("not today");
    shop.sh("rm .git/hooks/pre-push");
    shop.script(
        "../shop.git/hooks/post-receive",
        "git update-ref -d refs/heads/agent/price",
    );
    task.ibni(&["publish"]).exits(3).says("not at the commit");
    assert!(task.json(&["status"], 0)["published"].is_null());
}

#[test]
fn an_env_file_in_any_outgoing_commit_stops_the_push() {
    let shop = shop(PRICE_CHECK);
    shop.write(".env", "KEY=abcdefghijklmnop\n");
    let (task, _) = verified(&shop);
    task.sh("git add -f .env && git commit -qm Oops");
    task.ibni(&["verify"]).success();
    task.ibni(&["publish", "--draft"]).exits(1).says(".env");
    task.sh("git rm -q --cached .env && git commit -qm Undo");
    task.ibni(&["publish"]).exits(1).says(".env");
    assert_eq!(task.pushed("agent/price"), None);
}

#[test]
fn a_remote_with_a_relative_path_works_from_a_task() {
    let shop = shop(PRICE_CHECK);
    shop.sh("mv ../shop.git ../a=b.git; git remote set-url origin ../a=b");
    shop.script(".git/hooks/pre-push", "grep -qx 300 price.txt");
    let (task, commit) = verified(&shop);
    task.ibni(&["publish"]).success();
    assert_eq!(shop.pushed("agent/price"), Some(commit));

    shop.write("theirs.txt", "theirs").commit("Theirs");
    shop.sh("git push -q --no-verify origin main");
    task.ibni(&["sync"]).success();
    assert_eq!(task.read("theirs.txt"), "theirs");
}

#[test]
fn sync_replaces_carried_settings_unless_they_were_edited() {
    let shop = world().project("shop", &[("price.txt", "250\n")]);
    let [carried, edited, merged] =
        ["true", "true mine", "true theirs"].map(|verify| format!(r#"{{"verify": "{verify}"}}"#));
    shop.write(".mexxi.json", &carried);
    let [plain, busy, own] = ["plain", "busy", "own"].map(|name| shop.task(name));
    shop.write(".mexxi.json", &merged)
        .write("price.txt", "300\n")
        .commit("Add settings");
    shop.git(&["push", "-q", "origin", "main"]);

    plain.ibni(&["sync"]).success();
    busy.write("price.txt", "1\n").ibni(&["sync"]).exits(1);
    own.write(".mexxi.json", &edited).ibni(&["sync"]).exits(1);
    assert_eq!(
        [&plain, &busy, &own].map(|task| task.read(".mexxi.json")),
        [&*merged, &carried, &edited]
    );
    own.write(".mexxi.json", &merged).ibni(&["sync"]).success();
    shop.ibni(&["remove", "plain"]).success();
}

#[test]
fn with_no_summary_the_body_opens_with_the_title() {
    let shop = shop(PRICE_CHECK);
    shop.write("pull_request_template.md", "## Why\n")
        .commit("Add a template");
    shop.git(&["push", "-q", "origin", "main"]);
    let (task, _) = verified(&shop);
    task.commit("Tidy up");
    task.ibni(&["publish"])
        .success()
        .says("Title: Raise the price\n\n> Raise the price\n")
        .says("`--summary FILE` fills");
    task.ibni(&["publish", "--title", "Charge more"])
        .says("\n> Charge more\n");
    task.piped(
        &["publish", "--summary", "-"],
        "Mugs cost more.\n\n## Why\nClay.",
    )
    .success();
    let last = task.json(&["publish", "--title", "Charge 300"], 0);
    assert!(
        last["body"]
            .as_str()
            .unwrap()
            .starts_with("> Mugs cost more.")
    );
    assert!(!last["notes"].to_string().contains("--summary"));
}

#[test]
fn a_declared_test_does_not_read_as_a_flaky_proof() {
    let task = shop(PRICE_CHECK).green_task("price");
    task.write(
        "price.test.js",
        "describe('price', () => { test('adds', () => {}) });\n",
    )
    .commit("Add a test");
    task.ibni(&["check"]).exits(1);
    task.ibni(&["prove", "--unproven", "adds", "--why", "A smoke test"])
        .success();
    task.ibni(&["publish"])
        .success()
        .says("1 new test: 1 declared unproven\n");
}
