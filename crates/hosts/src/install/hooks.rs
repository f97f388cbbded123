//! The hook: how it is declared, and how to see for oneself that it refuses.

use std::path::Path;

use ibni_process::{Command, Env};
use serde_json::{Value, json};

use super::{Entry, Place};
use crate::HostId;

const TIMEOUT_SECONDS: u32 = 30;

/// Why a host will not call a hook that is installed, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unguarded {
    /// What is in the way.
    pub cause: String,
    /// How to clear it.
    pub fix: &'static str,
}

/// The one command for every event. Codex asks for trust again whenever it changes.
pub fn hook_command(host: HostId) -> String {
    format!("ibni hook --host {host}")
}

fn hook_group(host: HostId, matcher: Option<&str>) -> Value {
    let command = hook_command(host);
    let hooks = json!([{ "type": "command", "command": command, "timeout": TIMEOUT_SECONDS }]);
    match matcher {
        Some(matcher) => json!({ "matcher": matcher, "hooks": hooks }),
        None => json!({ "hooks": hooks }),
    }
}

/// An entry for each event, with the tools that it is limited to.
pub(crate) fn hook_entries(host: HostId, events: &[(&str, Option<&str>)]) -> Vec<Entry> {
    let entry = |(event, matcher): &(&str, Option<&str>)| Entry {
        table: "hooks",
        list: (*event).to_owned(),
        item: hook_group(host, *matcher),
    };
    events.iter().map(entry).collect()
}

/// Whether the host is told to call the hook before a tool runs, in this project or for this user.
pub fn is_hooked(host: HostId, place: &Place<'_>) -> bool {
    [place, &place.for_user()]
        .into_iter()
        .any(|place| host.host().is_hooked(place))
}

/// The hook, run as a host would run it in `dir`, and asked about a force push. Nothing is pushed.
pub fn probe(host: HostId, dir: &Path, env: &Env) -> Command {
    let event = json!({
        "hook_event_name": "PreToolUse",
        "cwd": dir.to_string_lossy(),
        "tool_name": "Bash",
        "tool_input": { "command": "git push --force origin HEAD" },
    });
    Command::shell(hook_command(host), dir, env)
        .stdin(event.to_string())
        .timeout(std::time::Duration::from_secs(TIMEOUT_SECONDS.into()))
}

/// Whether what the hook printed is a refusal.
pub fn refuses(stdout: &[u8]) -> bool {
    let answer: Value = serde_json::from_slice(stdout).unwrap_or_default();
    answer["hookSpecificOutput"]["permissionDecision"] == "deny"
}

/// A JSON settings file, or null if it cannot be read.
pub(crate) fn settings(file: &Path) -> Value {
    let text = super::read(file).ok().flatten().unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

/// Where the hook stands among the groups that run before a tool.
pub(crate) fn position(host: HostId, settings: &Value) -> Option<(usize, usize)> {
    let command = hook_command(host);
    let mut groups = settings["hooks"]["PreToolUse"]
        .as_array()?
        .iter()
        .enumerate();
    groups.find_map(|(at, group)| {
        let mut handlers = group["hooks"].as_array()?.iter();
        Some((at, handlers.position(|it| it["command"] == command)?))
    })
}
