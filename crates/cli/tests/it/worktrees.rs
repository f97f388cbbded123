//! Spares, sweeps and garbage collection.

use ibni_testkit::{Folder, eventually};
use serde_json::{Value, json};

use crate::support::{Ibni, PRICE_CHECK, machine, shop, signal, text, world};

/// A project with one spare, whose set-up waits for as long as the file `hold` exists.
fn stocked() -> Folder {
    let setup = "echo $PORT > port.local; echo $PPID > $HOME/../installer; while test -e $HOME/../hold; do sleep 0.05; done; touch done.local";
    let settings = json!({ "verify": "test -e done.local", "setup": setup }).to_string();
    let shop = world().project(
        "shop",
        &[(".mexxi.json", &settings), (".gitignore", "*.local")],
    );
    machine(shop.world(), json!({ "spares": 1 }));
    shop
}

fn spare(shop: &Folder) -> Value {
    eventually("a spare", || {
        shop.json(&["list"], 0)["spares"].get(0).cloned()
    })
}

/// Turns spares off, and waits until the last is gone.
fn wind_down(shop: &Folder) {
    spare(shop);
    machine(shop.world(), json!({}));
    shop.task("last");
    eventually("no spare", || {
        (shop.json(&["list"], 0)["spares"] == json!([])).then_some(())
    });
}

fn merge(task: &Folder) {
    task.write("price.txt", "300\n").commit("Raise the price");
    task.git(&["push", "--quiet", "origin", "HEAD:main"]);
}

#[test]
fn the_next_task_takes_a_spare_that_was_set_up_with_its_ports() {
    let shop = stocked();
    shop.task("first");
    let waiting = spare(&shop);
    shop.ibni(&["list"]).says("spare");
    let second = shop.json(&["prepare", "second"], 0);
    assert_eq!(second["path"], waiting["path"]);
    let task = shop.world().folder(text(&second["path"]));
    assert_eq!(
        task.read("port.local").trim(),
        second["ports"][0].to_string()
    );
    task.ibni(&["verify"]).success();
    wind_down(&shop);
}

#[test]
fn a_killed_prepare_leaves_no_task_and_its_name_is_free() {
    let shop = stocked();
    machine(shop.world(), json!({}));
    shop.sh("touch ../hold");
    let mut prepare = shop.start(&["prepare", "a"]);
    shop.awaited("installer");
    prepare.kill().and_then(|()| prepare.wait()).unwrap();
    assert_eq!(shop.json(&["list"], 0)["tasks"], json!([]));
    shop.sh("rm ../hold");
    assert!(shop.task("a").has("done.local"));
    assert_eq!(shop.git(&["worktree", "list"]).lines().count(), 2);
}

#[test]
fn a_spare_whose_build_was_killed_is_never_handed_out() {
    let shop = stocked();
    // Only the spare, which is on no branch, waits.
    let settings = shop.read(".mexxi.json").replace(
        "echo $PORT",
        "if git symbolic-ref -q HEAD; then touch done.local; exit; fi; echo $PORT",
    );
    shop.write(".mexxi.json", settings).commit("Wait in spares");
    shop.sh("git push -q; touch ../hold");
    shop.task("first");
    let worker = shop.awaited("installer");
    signal("KILL", &worker);
    eventually("its end", || {
        (!ibni_testkit::is_running(&worker)).then_some(())
    });
    assert_eq!(shop.json(&["list"], 0)["spares"], json!([]));
    machine(shop.world(), json!({}));
    assert!(shop.task("second").has("done.local"));
    assert_eq!(shop.git(&["worktree", "list"]).lines().count(), 3);
}

#[test]
fn sweep_fetches_gives_reasons_and_keeps_the_evidence() {
    let shop = shop(PRICE_CHECK);
    let (merged, fresh) = (shop.green_task("merged"), shop.task("fresh"));
    let before = shop.git(&["rev-parse", "origin/main"]);
    merge(&merged);
    let run = text(&merged.json(&["verify"], 0)["id"]);
    shop.git(&["update-ref", "refs/remotes/origin/main", &before]);

    shop.ibni(&["sweep", "--dry-run"])
        .success()
        .says("Would remove merged")
        .says("Kept fresh: it has no commits");
    assert!(merged.has("price.txt"));
    let sweep = fresh.json(&["sweep"], 0);
    assert_eq!(
        (&sweep["removed"][0]["task"], &sweep["kept"][0]["task"]),
        (&json!("merged"), &json!("fresh"))
    );
    assert!(!merged.path().exists());
    assert_eq!(shop.json(&["runs", "show", &run], 0)["outcome"], "passed");
}

#[test]
fn prepare_sweeps_in_the_background() {
    let shop = shop(PRICE_CHECK);
    let merged = shop.task("merged");
    merge(&merged);
    shop.task("next");
    // `list` runs git in each task, which would count as using it.
    eventually("the sweep", || (!merged.path().exists()).then_some(()));
    eventually("its record to go", || {
        (shop.json(&["list"], 0)["tasks"][0]["task"] == "next").then_some(())
    });
}

#[test]
fn gc_drops_old_runs_and_their_snapshots_but_never_an_open_tasks() {
    let shop = shop(PRICE_CHECK);
    let verified = |name: &str, price: &str| {
        let task = shop.green_task(name);
        task.write("price.txt", price);
        let blob = task.git(&["hash-object", "price.txt"]);
        (text(&task.json(&["verify"], 0)["id"]), blob, task)
    };
    let ((kept, kept_blob, open), (dropped, dropped_blob, _)) =
        (verified("open", "1\n"), verified("closed", "2\n"));
    shop.ibni(&["remove", "closed", "--force"]).success();
    shop.sh("find ../state/repositories/*/objects -type f -exec touch -t 202001010000 {} +");

    assert_eq!(shop.json(&["gc"], 0)["runs"], 0);
    assert_eq!(
        shop.json(&["gc", "--max-size", "0", "--dry-run"], 0)["runs"],
        1
    );
    shop.ibni(&["runs", "show", &dropped]).success();
    assert_eq!(shop.json(&["gc", "--older-than", "0"], 0)["runs"], 1);
    shop.ibni(&["runs", "show", &dropped]).exits(2);
    assert!(!shop.world().path("state/runs").join(&dropped).exists());
    shop.sh(&format!("export GIT_OBJECT_DIRECTORY=$(echo $PWD/../state/repositories/*/objects); git cat-file -e {kept_blob}; ! git cat-file -e {dropped_blob}"));
    shop.ibni(&["runs", "show", &kept]).success();
    assert_eq!([open.step("baseline"), open.step("verify")], ["passed"; 2]);
}
