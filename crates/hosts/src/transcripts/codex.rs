//! Codex's session files.

use std::path::Path;

use serde_json::Value;

use super::{Act, Conversation, items, records, text};

pub(super) fn read(file: &Path) -> Conversation {
    let mut conversation = Conversation::default();
    for record in records(file) {
        let payload = &record["payload"];
        match text(&payload["type"]) {
            "function_call" | "custom_tool_call" => conversation.tool_calls += 1,
            "token_count" => {
                let so_far = |name| payload["info"]["total_token_usage"][name].as_u64();
                conversation.input_tokens =
                    so_far("input_tokens").unwrap_or(conversation.input_tokens);
                conversation.output_tokens =
                    so_far("output_tokens").unwrap_or(conversation.output_tokens);
            }
            "item_completed" => act(&payload["item"])
                .into_iter()
                .for_each(|act| conversation.note(&record, act)),
            _ => {}
        }
    }
    conversation
}

fn act(item: &Value) -> Option<Act> {
    Some(match text(&item["type"]) {
        "CommandExecution" => Act::Ran {
            command: text(items(&item["command"]).last()?).to_owned(),
            failed: item["exit_code"].as_i64()? != 0,
        },
        "FileChange" if item["status"] == "completed" => Act::Edited,
        "AgentMessage" => Act::Said(
            items(&item["content"])
                .iter()
                .map(|part| text(&part["text"]))
                .collect(),
        ),
        _ => return None,
    })
}
