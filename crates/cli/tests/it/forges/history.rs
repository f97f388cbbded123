//! What was published is never rewritten, whoever moves a branch.

use ibni_testkit::{Folder, World};
use serde_json::json;

use super::change;
use crate::support::{Ibni, PRICE_CHECK, shop};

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
