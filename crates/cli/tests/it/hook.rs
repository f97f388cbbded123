//! `ibni hook`, given what hosts send. The commands in these events are judged, never run.

use ibni_pipeline::Home;
use ibni_pipeline::hook::{Trouble, incidents};
use ibni_testkit::Folder;
use serde_json::{Value, json};

use crate::support::{Ibni, PRICE_CHECK, shop, text};

/// The hook's answer; null if it printed nothing.
fn send(host: &str, cwd: &Folder, event: &str, mut sent: Value) -> Value {
    sent["hook_event_name"] = event.into();
    sent["session_id"] = "one".into();
    sent["cwd"] = json!(cwd.path());
    let ran = cwd
        .world()
        .folder("elsewhere")
        .piped(&["hook", "--host", host], &sent.to_string());
    assert_eq!(ran.success().stderr, "");
    if ran.stdout.is_empty() {
        Value::Null
    } else {
        ran.json()
    }
}

fn refusal(host: &str, cwd: &Folder, tool: &str, input: Value) -> Option<String> {
    let answer = send(
        host,
        cwd,
        "PreToolUse",
        json!({"tool_name": tool, "tool_input": input}),
    );
    let output = answer.as_object()?.get("hookSpecificOutput")?;
    assert_eq!(output["permissionDecision"], "deny");
    Some(text(&output["permissionDecisionReason"]))
}

fn shell(cwd: &Folder, command: &str) -> Option<String> {
    refusal("claude", cwd, "Bash", json!({"command": command}))
}

fn troubles(folder: &Folder) -> Vec<Trouble> {
    let incidents = incidents(&Home::at(folder.world().path("state"))).unwrap();
    incidents
        .into_iter()
        .map(|incident| incident.trouble)
        .collect()
}

#[test]
fn an_ordinary_command_gets_no_answer_and_leaves_no_trace() {
    let shop = shop(PRICE_CHECK);
    assert_eq!(shell(&shop, "npm test 2>&1 | tail -5 > log"), None);
    assert_eq!(
        shop.world().path("state").read_dir().unwrap().count(),
        1,
        "only the settings"
    );
}

#[test]
fn the_guard_knows_real_tasks_and_records_its_refusals() {
    let shop = shop(PRICE_CHECK);
    let task = shop.task("price");
    let (checkout, worktree) = (shop.path().display(), task.path().display());
    for (cwd, command, says) in [
        (&shop, "git push".to_owned(), "main"),
        (&task, "git push -u origin HEAD".into(), "`ibni publish`"),
        (
            &shop,
            "git push origin agent/price".into(),
            "`ibni publish`",
        ),
        (
            &shop,
            "cd $(ibni path price) && git push".into(),
            "`ibni publish`",
        ),
        (
            &task,
            format!("echo 1 > {checkout}/price.txt"),
            &format!("{worktree}/price.txt"),
        ),
        (
            &task,
            "echo {} > $IBNI_HOME/settings.json".into(),
            "ibni's own state",
        ),
    ] {
        let reason = shell(cwd, &command).unwrap_or_default();
        assert!(reason.contains(says), "{command}: {reason}");
    }
    assert_eq!(
        shell(
            &task,
            "echo 1 > price.txt && git commit -am 'Never git push -f'"
        ),
        None
    );
    assert_eq!(shell(&shop, "echo 1 > price.txt"), None);
    assert_eq!(troubles(&shop).len(), 6);

    task.sh("git init -q -b work nested && git -C nested commit -q --allow-empty -m start");
    assert_eq!(
        shell(&task, "git -C nested push origin work"),
        None,
        "it is another repository"
    );
}

#[test]
fn an_editor_that_stays_behind_is_held_to_the_task_until_the_turn_ends() {
    let shop = shop(PRICE_CHECK);
    let task = shop.task("price");
    let edit = || {
        refusal(
            "codex",
            &shop,
            "apply_patch",
            json!({"command": "*** Update File: price.txt"}),
        )
    };
    assert_eq!(edit(), None);
    refusal("codex", &task, "Bash", json!({"command": "ls"}));
    assert!(edit().unwrap().contains("user's own checkout"));
    send("codex", &shop, "Stop", json!({}));
    assert_eq!(edit(), None);
}

#[test]
fn the_third_same_failure_breaks_the_loop() {
    let shop = shop(PRICE_CHECK);
    let end = |event, error: Value| {
        let sent =
            json!({"tool_name": "Bash", "tool_input": {"command": "npm test"}, "error": error});
        send("claude", &shop, event, sent)["hookSpecificOutput"]["additionalContext"].take()
    };
    let fail = || end("PostToolUseFailure", "Exit code 1\nexpected 3".into());
    assert_eq!(
        [
            fail(),
            fail(),
            end("PostToolUse", Value::Null),
            fail(),
            fail()
        ],
        [const { Value::Null }; 5]
    );
    assert!(text(&fail()).contains("diagnose"));
    assert_eq!(troubles(&shop), [Trouble::Loop { failures: 3 }]);
}

#[test]
fn stopping_with_an_unmet_gate_earns_one_reminder_for_each_tree() {
    let task = shop(PRICE_CHECK).task("price");
    let stop = || send("claude", &task, "Stop", json!({}));
    assert_eq!(stop(), Value::Null, "nothing has changed");
    task.write("price.txt", "300\n");
    assert_eq!(
        send("claude", &task, "Stop", json!({"stop_hook_active": true})),
        Value::Null
    );
    let answer = stop();
    assert_eq!(answer["decision"], "block");
    assert!(
        text(&answer["reason"]).contains("verify is missing"),
        "{answer}"
    );
    assert_eq!(stop(), Value::Null);
    task.write("price.txt", "350\n");
    assert_eq!(stop()["decision"], "block");
    task.write("price.txt", "400\n").ibni(&["check"]).success();
    assert_eq!(stop(), Value::Null);
}

#[test]
fn a_conversation_in_a_task_starts_with_where_it_stands() {
    let shop = shop(PRICE_CHECK);
    let task = shop.task("price");
    let answer = send("codex", &task, "SessionStart", json!({}));
    let context = text(&answer["hookSpecificOutput"]["additionalContext"]);
    assert!(
        context.contains("task price") && context.contains("`ibni verify`"),
        "{context}"
    );
    assert_eq!(send("codex", &shop, "SessionStart", json!({})), Value::Null);
}

#[test]
fn a_refusal_needs_no_state_and_bad_input_is_named() {
    let shop = shop(PRICE_CHECK);
    let homeless = shop.with_var("IBNI_HOME", shop.path().join("price.txt/state"));
    let event = json!({"hook_event_name": "PreToolUse", "session_id": "one", "tool_name": "Bash", "tool_input": {"command": "git push"}});
    homeless
        .piped(&["hook", "--host=codex"], &format!("\u{feff}{event}"))
        .success()
        .says("deny");
    shop.piped(&["hook", "--host", "claude"], "{")
        .exits(2)
        .says("not what an agent host sends");
}
