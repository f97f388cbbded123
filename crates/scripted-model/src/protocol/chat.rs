//! OpenAI's Chat Completions API, with OpenCode's tools.

use serde_json::{Value, json};

use super::{Call, INPUT_TOKENS, OUTPUT_TOKENS, Protocol, Reply, items, text};
use crate::Turn;

pub(super) struct Chat;

impl Protocol for Chat {
    fn read(&self, body: Value) -> Turn {
        let results = items(&body["messages"]).filter(|message| message["role"] == "tool");
        let name = |tool: &Value| text(&tool["function"]["name"]);
        Turn {
            tools: items(&body["tools"]).map(name).collect(),
            results: results.map(|message| text(&message["content"])).collect(),
            body,
        }
    }

    fn shell(&self, command: &str) -> Call {
        let arguments = json!({ "command": command, "description": "A scripted step" });
        ("bash".into(), arguments)
    }

    fn read_file(&self, path: &str) -> Call {
        ("read".into(), json!({ "filePath": path }))
    }

    fn write_file(&self, path: &str, text: &str) -> Call {
        ("write".into(), json!({ "filePath": path, "content": text }))
    }

    fn events(&self, reply: Reply, id: usize, _: &Turn) -> String {
        let (delta, finish) = match reply {
            Reply::Text(text) => (json!({ "role": "assistant", "content": text }), "stop"),
            Reply::Call((name, arguments)) => (
                json!({ "role": "assistant", "tool_calls": [{
                    "index": 0, "id": format!("call_{id}"), "type": "function",
                    "function": { "name": name, "arguments": arguments.to_string() },
                }] }),
                "tool_calls",
            ),
        };
        let chunk = json!({
            "id": format!("chat_{id}"), "object": "chat.completion.chunk",
            "choices": [{ "index": 0, "delta": delta, "finish_reason": finish }],
            "usage": { "prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS },
        });
        format!("data: {chunk}\n\ndata: [DONE]\n\n")
    }
}
