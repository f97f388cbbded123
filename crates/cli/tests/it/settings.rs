//! `ibni settings`.

use ibni_testkit::Folder;
use serde_json::{Value, json};

use crate::support::*;

const COMMENTED: &str = "{\n  // Slow on purpose.\n  \"timeout\": 60\n}\n";

fn project() -> Folder {
    let scripts = r#"{"scripts": {"verify": "true", "test": "node --test"}}"#;
    world().project(
        "shop",
        &[(".mexxi.json", COMMENTED), ("package.json", scripts)],
    )
}

fn set(path: &str, value: impl Into<Value>) -> String {
    json!([{ "op": "add", "path": path, "value": value.into() }]).to_string()
}

#[test]
fn says_where_each_value_came_from() {
    let project = project();
    let described = project.json(&["settings", "describe"], 0);
    let entry = |key: &str| {
        described["entries"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["key"] == key)
            .unwrap()
    };
    assert_eq!(
        *entry("/timeout"),
        json!({ "key": "/timeout", "value": 60, "source": "file", "line": 3 })
    );
    assert_eq!(
        *entry("/verify"),
        json!({ "key": "/verify", "value": "npm run verify", "source": "detected" })
    );
    assert_eq!(entry("/review/lines")["source"], "default");
    assert_eq!(
        described["json_schema"]["properties"]["timeout"]["default"],
        1800
    );
    assert_eq!(
        project
            .ibni(&["settings", "get", "tests.unit.run"])
            .success()
            .stdout,
        "npm run test\n"
    );
    assert_eq!(
        project.json(&["settings", "get", "tests.uint"], 2)["error"]["code"],
        "unknown_setting"
    );
}

#[test]
fn a_patch_keeps_comments_and_is_refused_when_stale_or_invalid() {
    let project = project();
    let revision = text(&project.json(&["settings", "get"], 0)["revision"]);
    project
        .piped(
            &["settings", "patch", "--revision", &revision],
            &set("/timeout", 90),
        )
        .success();
    let refusal = |args: &[&str]| {
        text(&project.json(&[&["settings", "patch"], args].concat(), 2)["error"]["code"])
    };
    assert_eq!(
        refusal(&[&set("/timeout", 5), "--revision", &revision]),
        "stale_revision"
    );
    assert_eq!(refusal(&[&set("/timeout", "soon")]), "bad_settings");
    assert_eq!(refusal(&[r#"{"timeout": 5}"#]), "bad_patch");
    let preview = project.json(&["settings", "patch", &set("/timeout", 5), "--dry-run"], 0);
    assert_eq!(preview["changed"], json!(["/timeout"]));
    assert_eq!(project.read(".mexxi.json"), COMMENTED.replace("60", "90"));
}

#[test]
fn validate_gives_the_line_and_the_fix() {
    let project = project();
    assert_eq!(project.json(&["settings", "validate"], 0)["valid"], true);
    project
        .piped(&["settings", "validate", "-"], r#"{"slots": 2}"#)
        .exits(2);
    project.write(".mexxi.json", COMMENTED.replace("timeout", "timeot"));
    let error = &project.json(&["settings", "validate"], 2)["error"];
    assert!(
        text(&error["message"]).ends_with(r#".mexxi.json, line 3: unknown key "timeot""#),
        "{error}"
    );
    assert_eq!(error["hint"], r#"Did you mean "timeout"?"#);
}

#[test]
fn approval_is_changed_only_by_a_person_at_a_terminal() {
    let anywhere = world().folder("no-repository");
    let value =
        |key| anywhere.json(&["settings", "get", key, "--scope", "machine"], 0)["value"].clone();
    anywhere.json(
        &["settings", "--scope", "machine", "patch", &set("/slots", 7)],
        0,
    );
    assert_eq!(value("slots"), 7);

    let ask = [
        "settings",
        "patch",
        "--scope",
        "machine",
        &set("/approval", "ask"),
    ];
    anywhere.piped(&ask, "yes\n").exits(4);
    anywhere.typed(&ask, "no").exits(1);
    assert_eq!(value("approval"), "auto");
    assert!(
        anywhere
            .typed(&ask, "yes")
            .success()
            .stderr
            .contains(r#"approval to "ask""#)
    );
    assert_eq!(value("approval"), "ask");
}
