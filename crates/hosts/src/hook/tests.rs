use serde_json::{Value, json};

use super::*;

fn read(host: HostId, event: &str, mut sent: Value) -> Input {
    sent["hook_event_name"] = event.into();
    sent["cwd"] = "/shop".into();
    Input::read(host, sent.to_string().as_bytes()).unwrap()
}

fn ending(host: HostId, event: &str, mut sent: Value) -> Option<Ending> {
    sent["tool_name"] = "Bash".into();
    sent["tool_input"] = json!({"command": "npm test"});
    match read(host, event, sent).event {
        Event::After { ending, .. } => Some(ending),
        _ => None,
    }
}

#[test]
fn every_hosts_editors_name_their_files() {
    let patch = "*** Begin Patch\r\n*** Update File: a b.js\r\n+*** Add File: no\n*** End Patch";
    for (tool, input) in [
        ("Write", json!({"file_path": "a b.js"})),
        ("NotebookEdit", json!({"notebook_path": "a b.js"})),
        ("edit", json!({"filePath": "a b.js"})),
        ("apply_patch", json!({"command": patch})),
        ("apply_patch", json!({"patchText": patch})),
    ] {
        let input = read(
            HostId::Codex,
            "PreToolUse",
            json!({"tool_name": tool, "tool_input": input}),
        );
        assert_eq!(
            input.event,
            Event::Before(Tool::Edit(vec!["a b.js".into()])),
            "{tool}"
        );
    }
}

#[test]
fn opencodes_working_folder_moves_the_command() {
    let sent = json!({"tool_name": "bash", "tool_input": {"command": "ls", "workdir": "api"}});
    assert_eq!(
        read(HostId::Opencode, "PreToolUse", sent).cwd,
        PathBuf::from("/shop/api")
    );
}

#[test]
fn a_failure_reads_the_same_from_every_host() {
    let folder = tempfile::tempdir().unwrap();
    let transcript = folder.path().join("rollout.jsonl");
    let record = |id, code| json!({"payload": {"item": {"id": id, "exit_code": code}}});
    std::fs::write(
        &transcript,
        format!("{}\n{}\n", record("call_1", 3), record("call_10", 0)),
    )
    .unwrap();
    let codex =
        |id| json!({"transcript_path": transcript, "tool_use_id": id, "tool_response": "no"});
    let failed = Some(Ending::Failed("Exit code 3\nno".into()));

    assert_eq!(
        ending(
            HostId::Claude,
            "PostToolUseFailure",
            json!({"error": "Exit code 3\nno"})
        ),
        failed
    );
    assert_eq!(
        ending(
            HostId::Opencode,
            "PostToolUse",
            json!({"tool_response": {"output": "no", "exit": 3}})
        ),
        failed
    );
    assert_eq!(
        ending(HostId::Codex, "PostToolUse", codex("call_1")),
        failed
    );
    assert_eq!(
        ending(HostId::Codex, "PostToolUse", codex("call_10")),
        Some(Ending::Passed)
    );
    assert_eq!(ending(HostId::Codex, "PostToolUse", codex("call_2")), None);
    assert_eq!(
        ending(
            HostId::Claude,
            "PostToolUseFailure",
            json!({"error": "", "is_interrupt": true})
        ),
        None
    );
}

#[test]
fn a_stop_is_answered_with_a_decision() {
    let stop = |active| read(HostId::Claude, "Stop", json!({"stop_hook_active": active}));
    assert_eq!(
        stop(false).answer("Wait."),
        r#"{"decision":"block","reason":"Wait."}"#
    );
    assert_eq!(stop(true).event, Event::Stop { again: true });
}
