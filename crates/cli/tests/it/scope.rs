//! Nothing that a command starts outlives its run.

use ibni_testkit::{Folder, Ran, eventually, is_running};
use serde_json::json;

use crate::support::{Ibni, machine, signal, text, world};

/// Leaves behind a daemon in a session of its own that ignores SIGTERM, then does `then`.
fn leaky(then: &str, timeout: u32) -> Folder {
    let daemon = "process.on('SIGTERM', () => {}); require('fs').writeFileSync(process.env.HOME + '/../daemon', process.pid + '\\n'); setTimeout(() => {}, 120000)";
    let start = "require('child_process').spawn(process.execPath, ['daemon.js'], { detached: true, stdio: 'inherit' }).unref()";
    let verify =
        format!("node start.js; until [ -s $HOME/../daemon ]; do sleep 0.05; done; {then}");
    let settings = json!({ "verify": verify, "timeout": timeout }).to_string();
    world().project(
        "shop",
        &[
            (".mexxi.json", &settings),
            ("daemon.js", daemon),
            ("start.js", start),
        ],
    )
}

#[test]
fn after_a_pass_a_failure_or_a_time_out() {
    for (then, timeout, exit, outcome) in [
        ("true", 600, 0, "passed"),
        ("false", 600, 1, "failed"),
        ("sleep 100", 6, 1, "timed_out"),
    ] {
        let shop = leaky(then, timeout);
        let run = shop.json(&["verify"], exit);
        assert_eq!(
            (&run["outcome"], &run["cleanup"]["state"]),
            (&json!(outcome), &json!("done"))
        );
        assert!(run["cleanup"]["stopped"].as_u64() >= Some(1), "{run}");
        assert!(!is_running(&shop.awaited("daemon")));
    }
}

#[test]
fn ctrl_c_cancels_but_killing_the_watcher_does_not() {
    let shop = leaky("sleep 100", 600);
    let mut watcher = shop.start(&["verify"]);
    let daemon = shop.awaited("daemon");
    watcher.kill().unwrap();
    watcher.wait().unwrap();
    assert_eq!(shop.json(&["runs", "show"], 0)["state"], "running");

    let mut watcher = shop.start(&["runs", "wait"]);
    std::io::Read::read_exact(watcher.stderr.as_mut().unwrap(), &mut [0]).unwrap();
    signal("INT", watcher.id());
    Ran::from(watcher.wait_with_output().unwrap())
        .exits(1)
        .says("cancelled");
    assert!(!is_running(&daemon));
}

#[test]
fn a_killed_worker_leaves_nothing_after_the_next_command() {
    let shop = leaky("[ -e quick ] || sleep 100", 600);
    machine(shop.world(), json!({ "slots": 1 }));
    let run = shop.json(&["verify", "--detach"], 0);
    let daemon = shop.awaited("daemon");
    let mut bystander = shop.command("sleep").arg("100").spawn().unwrap();
    signal("KILL", &run["worker"]);
    eventually("the worker's end", || {
        (!is_running(&run["worker"].to_string())).then_some(())
    });

    shop.ibni(&["list"]).success();
    assert!(!is_running(&daemon));
    assert!(bystander.try_wait().unwrap().is_none());
    bystander.kill().unwrap();
    bystander.wait().unwrap();
    assert_eq!(
        shop.json(&["runs", "show", &text(&run["id"])], 0)["outcome"],
        "interrupted"
    );
    shop.write("quick", "")
        .ibni(&["verify", "--timeout", "60"])
        .success();
}

#[test]
fn a_kill_at_any_moment_loses_no_finished_run() {
    let shop = world().project("shop", &[(".mexxi.json", r#"{"verify": "true"}"#)]);
    let mut finished = Vec::new();
    for delay in (0..60).step_by(6) {
        finished.push(text(&shop.json(&["verify", "--rerun"], 0)["id"]));
        let mut watcher = shop.start(&["verify", "--rerun"]);
        std::thread::sleep(std::time::Duration::from_millis(delay));
        watcher.kill().unwrap();
        watcher.wait().unwrap();
        let newest = shop.json(&["runs", "show"], 0);
        if newest["state"] != "finished" && newest["worker"].is_u64() {
            shop.sh(&format!("kill -9 {} || true", newest["worker"]));
        }
        assert_ne!(
            shop.ibni(&["runs", "wait", "--timeout", "60"]).code,
            Some(5)
        );
    }
    let runs = shop.json(&["runs", "list"], 0)["runs"]
        .as_array()
        .unwrap()
        .clone();
    for id in finished {
        assert!(
            runs.iter()
                .any(|run| run["id"] == id && run["outcome"] == "passed"),
            "{id} was lost"
        );
    }
}
