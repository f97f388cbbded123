//! Twelve tasks at once, with watchers and workers killed at random.

use std::time::{Duration, Instant};

use ibni_testkit::{Folder, Ran, eventually, is_running};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

use crate::support::{Ibni, machine, shop, text};

/// Leaves a process behind, takes a moment, and passes while the price is a number.
const VERIFY: &str = "sleep 600 & echo $! >> $HOME/../left; sleep 0.3; grep -qx '[0-9]*' price.txt";

/// Returns the runs that it saw finish.
fn work(task: &Folder, seed: u8, until: Instant) -> Vec<Value> {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut finished = Vec::new();
    while Instant::now() < until {
        let is_good = !random.next_u32().is_multiple_of(3);
        task.write(
            "price.txt",
            format!(
                "{}{}\n",
                if is_good { "" } else { "free " },
                random.next_u64()
            ),
        )
        .commit("Reprice");
        let mut watcher = task.start(&["verify"]);
        std::thread::sleep(Duration::from_millis(random.next_u64() % 1500));
        match random.next_u32() % 4 {
            0 => watcher.kill().unwrap(),
            1 => kill_worker(task),
            _ => {}
        }
        watcher.wait().unwrap();
        let run = Ran::of(&mut task.ibni_command(&["runs", "wait", "--json"])).json();
        let is_this_tree = run["freshness"] == "fresh";
        let allowed = [if is_good { "passed" } else { "failed" }, "interrupted"];
        assert!(
            !is_this_tree || allowed.contains(&&*text(&run["outcome"])),
            "{run}"
        );
        let has_passed = is_this_tree && run["outcome"] == "passed";
        task.ibni(&["publish", "--draft"])
            .exits(i32::from(!has_passed));
        assert_eq!(
            task.pushed(&task.git(&["branch", "--show-current"]))
                == Some(task.git(&["rev-parse", "HEAD"])),
            has_passed
        );
        finished.push(run);
    }
    finished
}

fn kill_worker(task: &Folder) {
    let run = task.json(&["runs", "show"], 0);
    if run["state"] != "finished" && run["worker"].is_u64() {
        task.sh(&format!("kill -9 {} || true", run["worker"]));
    }
}

#[test]
#[ignore = "full: a soak of 20 s, or of IBNI_SOAK_SECONDS"]
fn no_wrong_verdict_lost_run_or_leak() {
    let seconds = std::env::var("IBNI_SOAK_SECONDS").map_or(20, |seconds| seconds.parse().unwrap());
    let shop = shop(VERIFY);
    let tasks: Vec<_> = (0..12).map(|n| shop.green_task(&format!("t{n}"))).collect();
    let until = Instant::now() + Duration::from_secs(seconds);
    let seen: Vec<Value> = std::thread::scope(|threads| {
        let workers: Vec<_> = (0..)
            .zip(&tasks)
            .map(|(seed, task)| threads.spawn(move || work(task, seed, until)))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap())
            .collect()
    });

    let stored = shop.json(&["runs", "list", "--limit", "100000"], 0)["runs"]
        .as_array()
        .unwrap()
        .clone();
    assert!(stored.iter().all(|run| run["state"] == "finished"));
    for run in &seen {
        assert!(
            stored
                .iter()
                .any(|kept| kept["id"] == run["id"] && kept["outcome"] == run["outcome"]),
            "lost {run}"
        );
    }
    assert_eq!(
        shop.read("../left").lines().find(|pid| is_running(pid)),
        None
    );
    machine(shop.world(), serde_json::json!({ "slots": 1 }));
    shop.ibni(&["verify", "--rerun", "--timeout", "60"])
        .success();
    // A lease or a slot is a lock, so with every worker gone none can be held.
    eventually("the last worker's end", || {
        ibni_process::processes_using(shop.world().path("state"))
            .is_empty()
            .then_some(())
    });
}
