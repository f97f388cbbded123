//! Anthropic's Messages API, with Claude Code's tools.

use serde_json::{Value, json};

use super::{Call, INPUT_TOKENS, OUTPUT_TOKENS, Protocol, Reply, items, named_events, text};
use crate::Turn;

pub(super) struct Messages;

impl Protocol for Messages {
    fn read(&self, body: Value) -> Turn {
        let blocks = items(&body["messages"]).flat_map(|message| items(&message["content"]));
        let results = blocks.filter(|block| block["type"] == "tool_result");
        Turn {
            tools: items(&body["tools"]).map(|it| text(&it["name"])).collect(),
            results: results.map(|block| text(&block["content"])).collect(),
            body,
        }
    }

    fn shell(&self, command: &str) -> Call {
        ("Bash".into(), json!({ "command": command }))
    }

    fn shell_in(&self, _: &str, command: &str) -> Call {
        self.shell(command)
    }

    fn read_file(&self, path: &str) -> Call {
        ("Read".into(), json!({ "file_path": path }))
    }

    fn write_file(&self, path: &str, text: &str) -> Call {
        (
            "Write".into(),
            json!({ "file_path": path, "content": text }),
        )
    }

    fn answer(&self, answer: Value) -> Reply {
        Reply::Call(("StructuredOutput".into(), answer))
    }

    fn events(&self, reply: Reply, id: usize, turn: &Turn) -> String {
        let (block, delta, stop) = match reply {
            Reply::Text(text) => (
                json!({ "type": "text", "text": "" }),
                json!({ "type": "text_delta", "text": text }),
                "end_turn",
            ),
            Reply::Call((name, input)) => (
                json!({ "type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {} }),
                json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
                "tool_use",
            ),
        };
        named_events(&[
            json!({ "type": "message_start", "message": {
                "id": format!("msg_{id}"), "type": "message", "role": "assistant",
                "model": turn.body["model"], "content": [],
                "usage": { "input_tokens": INPUT_TOKENS, "output_tokens": 0 },
            } }),
            json!({ "type": "content_block_start", "index": 0, "content_block": block }),
            json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
            json!({ "type": "content_block_stop", "index": 0 }),
            json!({ "type": "message_delta", "delta": { "stop_reason": stop },
                "usage": { "output_tokens": OUTPUT_TOKENS } }),
            json!({ "type": "message_stop" }),
        ])
    }
}
