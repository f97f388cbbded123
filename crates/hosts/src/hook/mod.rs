//! What each host sends to a hook, and what it takes for an answer.
//!
//! Claude Code and Codex share one wire format and differ in their tools. OpenCode has no hook
//! programs, so ibni's plugin speaks the same format on its behalf.
//!
//! ```
//! use ibni_hosts::HostId;
//! use ibni_hosts::hook::{Event, Input, Tool};
//!
//! let sent = br#"{"hook_event_name": "PreToolUse", "cwd": "/shop",
//!                 "tool_name": "Bash", "tool_input": {"command": "ls"}}"#;
//! let input = Input::read(HostId::Claude, sent)?;
//! assert_eq!(input.event, Event::Before(Tool::Shell("ls".into())));
//! assert!(input.answer("Not now.").contains(r#""permissionDecision":"deny""#));
//! # Ok::<(), ibni_hosts::hook::InputError>(())
//! ```

mod ending;
#[cfg(test)]
mod tests;
mod tools;

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

pub use ending::Ending;
pub use tools::Tool;

use crate::HostId;

/// One call of the hook.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Input {
    /// The conversation's id.
    pub session: String,
    /// The subagent's id, when the event is a subagent's.
    pub agent: Option<String>,
    /// The folder that the agent, or its command, is in.
    pub cwd: PathBuf,
    /// Whether `cwd` moves when the agent changes folder. If not, all but shell commands come from
    /// where the conversation began.
    pub cwd_follows_agent: bool,
    /// What is happening.
    pub event: Event,
    event_name: String,
}

/// Why the host called.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// A tool is about to run. An answer refuses it.
    Before(Tool),
    /// A shell command has ended. An answer is shown beside its output.
    After {
        /// The command.
        command: String,
        /// How it ended.
        ending: Ending,
    },
    /// The agent is about to end its turn. An answer keeps it going.
    Stop {
        /// Whether a hook has only just sent it back.
        again: bool,
    },
    /// A conversation starts or resumes. An answer becomes context.
    Start,
    /// Anything that ibni has no use for.
    Other,
}

/// What the hook was sent is not a hook's input.
#[derive(Debug, thiserror::Error)]
#[error("the hook's input is not what an agent host sends ({0}); `ibni install` sets the hook up")]
pub struct InputError(#[from] serde_json::Error);

#[derive(Deserialize)]
struct Wire {
    hook_event_name: String,
    session_id: Option<String>,
    agent_id: Option<String>,
    cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
    tool_use_id: Option<String>,
    #[serde(default)]
    tool_name: String,
    #[serde(default)]
    tool_input: Value,
    #[serde(default)]
    tool_response: Value,
    error: Option<String>,
    is_interrupt: Option<bool>,
    stop_hook_active: Option<bool>,
}

impl Input {
    /// Reads what `host` wrote to the hook's standard input.
    pub fn read(host: HostId, sent: &[u8]) -> Result<Self, InputError> {
        let text = String::from_utf8_lossy(sent);
        let wire: Wire = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
        let tool = Tool::read(&wire.tool_name, &wire.tool_input);
        let event = match (wire.hook_event_name.as_str(), tool) {
            ("PreToolUse", tool) => Event::Before(tool),
            ("PostToolUse" | "PostToolUseFailure", Tool::Shell(command)) => {
                Ending::read(host, &wire)
                    .map_or(Event::Other, |ending| Event::After { command, ending })
            }
            ("Stop", _) => Event::Stop {
                again: wire.stop_hook_active == Some(true),
            },
            ("SessionStart", _) => Event::Start,
            _ => Event::Other,
        };
        let mut cwd = wire.cwd.unwrap_or_default();
        cwd.extend(wire.tool_input["workdir"].as_str());
        Ok(Self {
            session: wire.session_id.unwrap_or_default(),
            agent: wire.agent_id,
            cwd,
            cwd_follows_agent: host == HostId::Claude,
            event,
            event_name: wire.hook_event_name,
        })
    }

    /// What to print, with exit status 0, to give the agent `message`. With nothing to say, print
    /// nothing: an explicit "allow" would skip the user's own permission prompt.
    pub fn answer(&self, message: &str) -> String {
        match self.event {
            Event::Stop { .. } => json!({"decision": "block", "reason": message}),
            Event::Before(_) => json!({"hookSpecificOutput": {
                "hookEventName": self.event_name,
                "permissionDecision": "deny",
                "permissionDecisionReason": message,
            }}),
            _ => json!({"hookSpecificOutput": {
                "hookEventName": self.event_name,
                "additionalContext": message,
            }}),
        }
        .to_string()
    }
}
