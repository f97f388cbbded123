use ibni_testkit::Folder;

use crate::support::{Ibni, PRICE_CHECK, shop};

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
