//! A person's acts, at a terminal.

use serde_json::json;

use super::{ask_first, failing_task};
use crate::support::{Ibni, text};

#[test]
fn exactly_what_was_approved_runs_and_one_answer_covers_a_check() {
    let task = failing_task();
    task.write(
        "price.test.js",
        task.read("price.test.js")
            + "test('is a number', () => assert.strictEqual(typeof price, 'number'));\n",
    );
    ask_first(&task);
    let checked = task.json(&["check"], 4);
    let waiting: Vec<_> = checked["awaiting_approval"]
        .as_array()
        .unwrap()
        .iter()
        .map(|run| (text(&run["kind"]), text(&run["id"])))
        .collect();
    assert_eq!(
        waiting.iter().map(|(kind, _)| kind).collect::<Vec<_>>(),
        ["unit", "prove"]
    );
    assert!(text(&checked["awaiting_approval"][0]["url"]).ends_with(&waiting[0].1));
    task.piped(&["approve", &waiting[0].1], "yes\n").exits(4);
    assert!(!task.world().path("ran").exists());

    task.write("price.js", "module.exports = 999;\n");
    task.typed(&["approve", &waiting[0].1], "yes")
        .success()
        .says("node --test");
    let unit = task.json(&["runs", "wait", &waiting[0].1], 1);
    assert_ne!(task.ibni(&["runs", "wait", &waiting[1].1]).code, Some(4));
    assert!(
        unit["cases"].to_string().contains("300") && !unit["cases"].to_string().contains("999")
    );
    assert_eq!(unit["acceptance"], "pending");
    let again = task.json(&["tests", "run", "--kind", "unit"], 4);
    assert_eq!(
        task.json(&["runs", "cancel", &text(&again["id"])], 0)["outcome"],
        "cancelled"
    );
}

#[test]
fn an_opinion_belongs_to_one_tree_and_reaches_the_agent_and_the_pull_request() {
    let task = failing_task();
    task.commit("Raise the price");
    task.ibni(&["verify"]).success();
    task.ibni(&["accept"]).exits(4);
    task.typed(&["request-changes", "round it down"], "yes")
        .success();
    let status = task.json(&["status"], 0);
    assert_eq!(
        (&status["acceptance"], &status["comment"]),
        (&json!("changes_requested"), &json!("round it down"))
    );
    task.ibni(&["publish", "--draft", "--dry-run"])
        .success()
        .says("round it down");

    task.write("price.js", "module.exports = 299;\n")
        .commit("Round it down");
    assert_eq!(task.json(&["verify"], 0)["acceptance"], "pending");
    task.typed(&["accept"], "yes").success();
    assert_eq!(task.json(&["runs", "show"], 0)["acceptance"], "accepted");
    task.ibni(&["publish", "--draft", "--dry-run"])
        .success()
        .says("ccepted");
}
