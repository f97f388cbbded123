//! Waiting for CI, and citing it.

use ibni_testforge::Fake;
use serde_json::json;

use super::{change, on_fake, on_github};
use crate::support::Ibni;

#[test]
fn a_baseline_cites_only_a_real_pass_on_the_base() {
    let fake = Fake::github();
    let desk = on_fake(
        &fake,
        json!({"verify": "false", "forge": "github", "ciCheck": "CI passed"}),
    );
    let status = |state| {
        [json!({"context": "CI passed", "state": state, "description": null, "target_url": null})]
    };
    let base = desk.git(&["rev-parse", "HEAD"]);
    fake.state()
        .list(&format!("/{base}/status"), status("success"));
    let task = desk.task("cited");
    task.ibni(&["verify"]).success().says("cited from CI");
    assert_eq!(task.step("baseline"), "passed");
    task.write("price.txt", "300\n").ibni(&["verify"]).exits(1);
    task.ibni(&["verify", "--base", "--rerun"]).exits(1);
    task.ibni(&["verify", "--base"])
        .exits(1)
        .never_says("cited");

    desk.write("price.txt", "1\n").commit("Move on");
    desk.git(&["push", "-q", "origin", "main"]);
    desk.task("uncited")
        .ibni(&["verify"])
        .exits(1)
        .never_says("cited");
}

#[test]
fn ci_wait_is_green_only_when_a_check_passed() {
    let (fake, desk) = on_github();
    let task = desk.task("price");
    task.ibni(&["ci", "wait"]).exits(2).says("ibni publish");
    let commit = change(&task, "300");
    task.ibni(&["publish"])
        .success()
        .says("/pull/1")
        .says("ibni ci wait");
    for (context, state, exit, verdict) in [
        ("ibni/evidence", "success", 1, "none"),
        ("test", "pending", 5, "pending"),
        ("test", "failure", 1, "failed"),
        ("test", "success", 0, "green"),
    ] {
        fake.state().list(
            &format!("/{commit}/status"),
            [json!({"context": context, "state": state})],
        );
        assert_eq!(
            task.json(&["ci", "wait", "--timeout", "0.1"], exit)["state"],
            verdict
        );
    }
}
