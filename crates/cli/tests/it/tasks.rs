use std::collections::HashSet;

use ibni_testkit::{Ran, is_running};
use serde_json::json;

use crate::support::{Ibni, PRICE_CHECK, shop, text, world};

#[test]
fn prepare_starts_from_the_fetched_default_branch_and_leaves_the_checkout_alone() {
    let shop = shop(PRICE_CHECK);
    shop.sh("git clone -q ../shop.git -b main ../other && cd ../other && echo 275 > price.txt && git commit -qam Newer && git push -q");
    shop.sh("git switch -qc mine; echo dirty > price.txt; echo KEY=1 > .env");
    let before = shop.git(&["status", "--porcelain", "--branch"]);
    let prepared = shop.json(&["prepare", "one"], 0);
    let task = shop.world().folder(text(&prepared["path"]));
    assert_eq!(
        (&prepared["task"], &prepared["branch"]),
        (&json!("one"), &json!("agent/one"))
    );
    assert_eq!(prepared["base"].as_str(), shop.pushed("main").as_deref());
    assert_eq!(
        (task.read("price.txt"), task.read(".env")),
        ("275\n".into(), "KEY=1\n".into())
    );
    assert!(!task.path().starts_with(shop.path()));
    assert_eq!(shop.git(&["status", "--porcelain", "--branch"]), before);
}

#[test]
fn prepare_works_offline_and_with_no_remote_and_says_so() {
    let shop = shop(PRICE_CHECK);
    shop.sh("mv ../shop.git ../gone.git");
    shop.ibni(&["prepare", "offline"])
        .success()
        .says("origin/main")
        .says("may be out of date");
    shop.git(&["remote", "remove", "origin"]);
    shop.git(&["branch", "-m", "master"]);
    shop.ibni(&["prepare", "alone"])
        .success()
        .says("master")
        .says("no remote");
    shop.ibni(&["publish", "--task", "alone"])
        .exits(2)
        .says("git remote add");
}

#[test]
fn twenty_at_once_get_disjoint_ports() {
    let shop = shop(PRICE_CHECK);
    let started: Vec<_> = (0..20)
        .map(|n| shop.start(&["prepare", &format!("t{n}"), "--json"]))
        .collect();
    let prepared = started.into_iter().map(|child| {
        Ran::from(child.wait_with_output().unwrap())
            .success()
            .json()
    });
    let ports: HashSet<u64> = prepared
        .flat_map(|task| task["ports"].as_array().unwrap().clone())
        .map(|port| port.as_u64().unwrap())
        .collect();
    assert_eq!(ports.len(), 200);
    assert_eq!(
        shop.json(&["list"], 0)["tasks"].as_array().unwrap().len(),
        20
    );
}

#[test]
fn a_failed_set_up_leaves_no_task_and_keeps_its_log() {
    let shop = world().project(
        "shop",
        &[(
            ".mexxi.json",
            r#"{"verify": "true", "setup": "echo the registry is down; [ -e $HOME/../up ]"}"#,
        )],
    );
    let error = &shop.json(&["prepare", "one"], 3)["error"];
    assert!(
        text(&error["message"]).contains("the registry is down"),
        "{error}"
    );
    let log = text(&error["hint"])
        .split(' ')
        .find(|word| word.ends_with(".log"))
        .unwrap()
        .to_owned();
    assert!(shop.read(&log).contains("the registry is down"));
    assert_eq!(shop.json(&["list"], 0)["tasks"], json!([]));
    assert_eq!(
        (
            shop.git(&["branch", "--list", "agent/*"]),
            shop.git(&["worktree", "list"]).lines().count()
        ),
        (String::new(), 1)
    );
    shop.write("../up", "").task("one");
}

#[test]
fn a_bad_or_taken_name_is_refused() {
    let shop = shop(PRICE_CHECK);
    shop.task("taken");
    for name in ["../up", "two words", "a..b", "", "taken", "taken/below"] {
        shop.ibni(&["prepare", name]).exits(2);
    }
    assert_eq!(
        shop.json(&["list"], 0)["tasks"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn path_env_and_exec_reach_a_task_from_anywhere() {
    let shop = shop(PRICE_CHECK);
    let prepared = shop.json(&["prepare", "one"], 0);
    assert_eq!(
        shop.ibni(&["path", "one"]).stdout.trim(),
        text(&prepared["path"])
    );
    let exports = shop.ibni(&["env", "--task", "one"]).stdout;
    assert_eq!(
        shop.sh(&format!("{exports}\necho $MEXXI_PORT_9")),
        prepared["ports"][9].to_string()
    );
    let ran = shop.ibni(&[
        "exec",
        "--task",
        "one",
        "--",
        "sh",
        "-c",
        "sleep 100 >/dev/null 2>&1 & echo $! $PORT $(pwd -P); exit 7",
    ]);
    let words: Vec<_> = ran.exits(7).stdout.split_whitespace().collect();
    assert_eq!(
        words[1..],
        [prepared["ports"][0].to_string(), text(&prepared["path"])]
    );
    assert!(!is_running(words[0]));
}

#[test]
fn remove_never_loses_work() {
    let shop = shop(PRICE_CHECK);
    let task = shop.task("one");
    task.write("new.txt", "not committed");
    shop.ibni(&["remove", "one"]).exits(1).says("new.txt");
    assert!(task.has("new.txt"));
    task.sh("rm new.txt");
    shop.ibni(&["remove", "one"]).success();
    assert!(!task.has("price.txt"));
    assert_eq!(shop.task("one").step("baseline"), "missing");
}
