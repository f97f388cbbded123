//! The tools around a pull request, and those that are no runs.

use serde_json::{Value, json};

use super::{Client, HELD};
use crate::forges::{change, on_github};
use crate::support::{Ibni, machine, shop, text, world};

#[test]
fn a_pull_request_is_followed_and_taken_up() {
    let (fake, desk) = on_github();
    let commit = change(&desk.task("price"), "300");
    let mut client = Client::start(&desk);
    let at_once = json!({"task": "price", "wait": 0});
    assert_eq!(
        client.call("ci_wait", at_once.clone())["error"]["code"],
        "not_published"
    );
    let url = client.call("publish", json!({"task": "price"}))["url"].take();
    fake.state().pulls[0].head.clone_from(&commit);
    for (state, verdict) in [
        ("pending", "pending"),
        ("success", "green"),
        ("failure", "failed"),
    ] {
        let status = json!({"context": "test", "state": state});
        fake.state().list(&format!("/{commit}/status"), [status]);
        assert_eq!(client.call("ci_wait", at_once.clone())["state"], verdict);
    }
    let comment = json!({"id": 1, "body": "Make it 310", "created_at": "2026-01-01T00:00:00Z"});
    fake.state().list("/issues/1/comments", [comment]);
    let resumed = client.call("resume", json!({"url": url}));
    assert_eq!(
        [
            &resumed["task"],
            &resumed["comments"][0]["body"],
            &resumed["checks"][0]["state"]
        ],
        ["price", "Make it 310", "failed"],
        "{resumed}"
    );
}

#[test]
fn a_finding_is_declined_and_its_run_is_linked() {
    let task = shop("true").green_task("cart");
    let finding = json!({"severity": "blocker", "file": "cart.js", "line": 1, "message": "drops an item", "proof": "add two"});
    let reviewer = format!("echo '{}'", json!({"findings": [finding]}));
    machine(task.world(), json!({"reviewer": {"run": reviewer}}));
    task.write("cart.js", "add(item);\n".repeat(50));
    let mut client = Client::start(&task);
    assert_eq!(client.call("check", json!({"wait": 600}))["passed"], false);
    let run = client.call(
        "decline_finding",
        json!({"id": "R1", "why": "It is meant to"}),
    );
    assert_eq!(run["outcome"], "passed", "{run}");
    assert_eq!(
        client.call("status", json!({}))["merge_call"],
        "needs_decision"
    );
    let url = text(&client.call("open", json!({"id": run["id"]}))["url"]);
    assert!(!url.contains("#pair="));
    assert!(crate::viewer::http(&url, &[], None).contains("It is meant to"));
}

/// Gives up on a call as a host does at its time-out, then makes it again.
fn after_a_time_out(folder: &ibni_testkit::Folder, call: Value) -> Value {
    let mut client = Client::start(folder);
    let first = client.send("tools/call", call.clone());
    let pid = folder.awaited("started");
    client.write(json!({"method": "notifications/cancelled", "params": {"requestId": first}}));
    let second = client.send("tools/call", call);
    client.call("list", json!({}));
    folder.world().folder("").write("go", "");
    let result = client.answer_to(second)["result"]["structuredContent"].take();
    assert_eq!(folder.awaited("started"), pid, "it began again: {result}");
    result
}

#[test]
fn a_hosts_time_out_loses_no_install() {
    let settings = json!({"verify": "true", "setup": HELD}).to_string();
    let shop = world().project("shop", &[(".mexxi.json", &settings)]);
    let prepared = after_a_time_out(
        &shop,
        json!({"name": "prepare", "arguments": {"name": "price"}}),
    );
    assert_eq!(prepared["task"], "price", "{prepared}");
}

#[test]
fn a_hosts_time_out_does_not_push_twice() {
    let shop = shop("true");
    let task = shop.task("price");
    let commit = change(&task, "300");
    shop.script(".git/hooks/pre-push", HELD);
    let published = after_a_time_out(&task, json!({"name": "publish"}));
    assert_eq!(published["commit"], commit, "{published}");
}
