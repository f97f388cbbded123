//! OpenAI's Responses API, with Codex's tools.

use serde_json::{Value, json};

use super::{Call, INPUT_TOKENS, OUTPUT_TOKENS, Protocol, Reply, items, named_events, text};
use crate::Turn;

pub(super) struct Responses;

impl Protocol for Responses {
    fn read(&self, body: Value) -> Turn {
        let results = items(&body["input"]).filter(|it| text(&it["type"]).ends_with("call_output"));
        let name = |tool: &Value| text(tool.get("name").unwrap_or(&tool["type"]));
        Turn {
            tools: items(&body["tools"]).map(name).collect(),
            results: results.map(|item| text(&item["output"])).collect(),
            body,
        }
    }

    fn shell(&self, command: &str) -> Call {
        (
            "exec_command".into(),
            json!({ "cmd": command, "yield_time_ms": 30_000 }),
        )
    }

    fn read_file(&self, path: &str) -> Call {
        self.shell(&format!("cat '{path}'"))
    }

    fn write_file(&self, path: &str, text: &str) -> Call {
        let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
        let patch = format!("*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch");
        self.shell(&format!("apply_patch <<'PATCH'\n{patch}\nPATCH"))
    }

    fn events(&self, reply: Reply, id: usize, _: &Turn) -> String {
        let item = match reply {
            Reply::Text(text) => json!({
                "type": "message", "role": "assistant", "id": format!("msg_{id}"),
                "content": [{ "type": "output_text", "text": text }],
            }),
            Reply::Call((name, arguments)) => json!({
                "type": "function_call", "call_id": format!("call_{id}"),
                "name": name, "arguments": arguments.to_string(),
            }),
        };
        let id = format!("resp_{id}");
        named_events(&[
            json!({ "type": "response.created", "response": { "id": id } }),
            json!({ "type": "response.output_item.done", "item": item }),
            json!({ "type": "response.completed", "response": { "id": id, "usage": {
                "input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS,
                "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            } } }),
        ])
    }
}
