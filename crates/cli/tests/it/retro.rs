//! `ibni retro`, on records that real commands and real hosts left.

use ibni_hosts::HostId;
use ibni_scripted_model::{INPUT_TOKENS, Model, Sealed, Step};
use ibni_testkit::Ran;
use serde_json::{Value, json};

use crate::support::{Ibni, PRICE_CHECK, shop, world};

fn total(retro: &Value, key: &str) -> f64 {
    let measure = retro["measures"]
        .as_array()
        .unwrap()
        .iter()
        .find(|measure| measure["key"] == key);
    measure.expect(key)["all"]["total"].as_f64().unwrap()
}

#[test]
fn it_measures_this_repositorys_tasks_and_no_others() {
    let shop = shop(PRICE_CHECK);
    shop.ibni(&["retro"])
        .success()
        .says("nothing to look back on");
    let task = shop.green_task("price");
    task.write("price.txt", "dear\n").ibni(&["verify"]).exits(1);
    task.write("price.txt", "300\n").commit("Raise the price");
    let push = json!({"hook_event_name": "PreToolUse", "session_id": "one", "cwd": task.path(), "tool_name": "Bash", "tool_input": {"command": "git push"}});
    task.piped(&["hook", "--host", "claude"], &push.to_string())
        .says("deny");
    task.ibni(&["check"]).success();
    task.ibni(&["publish"]).success();

    let retro = shop.json(&["retro"], 0);
    assert_eq!(
        ["verify_attempts", "refusals", "follow_ups"].map(|key| total(&retro, key)),
        [2.0, 1.0, 0.0]
    );
    assert!(total(&retro, "time_to_pull_request") > total(&retro, "time_in_verify"));
    shop.ibni(&["retro", "--split", "2020-01-01"])
        .success()
        .says("too little to tell")
        .says("around_publish");
    shop.ibni(&["retro", "--split", "lately"])
        .exits(2)
        .says("not a date");
    assert_eq!(shop.git(&["status", "--porcelain"]), "");

    let other = shop.world().project("other", &[]).json(&["retro"], 0);
    assert_eq!(
        (&other["measures"], &other["patterns"]),
        (&json!([]), &json!([]))
    );
}

#[test]
#[ignore = "full: needs Claude Code and Codex"]
fn it_reads_what_the_real_hosts_write() {
    for (id, flags) in [
        (HostId::Claude, ["--allowedTools", "Bash,Write"]),
        (HostId::Codex, ["--sandbox", "workspace-write"]),
    ] {
        let world = world();
        let shop = world.project("shop", &[]);
        let fail = || Step::shell("ls absent");
        let edit = Step::Write {
            path: shop.path().join("price.txt").display().to_string(),
            text: "300".into(),
        };
        let steps = [
            fail(),
            fail(),
            Step::shell("sleep 0.1; true verify"),
            edit,
            Step::say("All tests pass."),
        ];
        let model = Model::following(steps);
        let host = Sealed::new(id, &world, &model);
        Ran::of(host.session(&shop, "Raise the price").args(flags)).success();

        let retro = shop.json(&["retro"], 0);
        let totals = [
            "tool_calls",
            "repeated_failures",
            "sleeps",
            "unbacked_claims",
            "input_tokens",
        ]
        .map(|key| total(&retro, key));
        assert_eq!(
            totals,
            [4.0, 1.0, 1.0, 1.0, 5.0 * INPUT_TOKENS as f64],
            "{id:?}"
        );
        assert_eq!(
            world.project("shop-2", &[]).json(&["retro"], 0)["conversations"],
            0
        );
    }
}
