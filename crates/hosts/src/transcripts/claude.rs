//! Claude Code's transcripts. A subagent has its own file, and joins its parent's conversation.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use serde_json::Value;

use super::{Act, Conversation, items, records, text};
use crate::headless::total;
use crate::hook::Tool;

const INPUT: &[&str] = &[
    "/input_tokens",
    "/cache_creation_input_tokens",
    "/cache_read_input_tokens",
];

#[derive(Default)]
struct Reading {
    conversation: Conversation,
    /// A reply is written as a line for each block, and every line repeats its usage so far.
    usage: HashMap<String, (u64, u64)>,
    unanswered: HashMap<String, Tool>,
}

pub(super) fn read(files: &[PathBuf]) -> Vec<Conversation> {
    let mut sessions = BTreeMap::<String, Reading>::new();
    // A conversation that is forked begins with a copy of the old one.
    let mut seen = HashSet::new();
    for record in files.iter().flat_map(|file| records(file)) {
        if matches!(text(&record["type"]), "user" | "assistant")
            && seen.insert(text(&record["uuid"]).to_owned())
        {
            sessions
                .entry(text(&record["sessionId"]).to_owned())
                .or_default()
                .take(&record);
        }
    }
    let finish = |reading: Reading| Conversation {
        input_tokens: reading.usage.values().map(|(input, _)| input).sum(),
        output_tokens: reading.usage.values().map(|(_, output)| output).sum(),
        ..reading.conversation
    };
    sessions.into_values().map(finish).collect()
}

impl Reading {
    fn take(&mut self, record: &Value) {
        let message = &record["message"];
        if let Some(output) = message["usage"]["output_tokens"].as_u64() {
            let input = total(&message["usage"], INPUT).unwrap_or(0);
            self.usage
                .insert(text(&message["id"]).to_owned(), (input, output));
        }
        for block in items(&message["content"]) {
            let failed = block["is_error"] == true;
            let act = match text(&block["type"]) {
                "text" if record["type"] == "assistant" => {
                    Act::Said(text(&block["text"]).to_owned())
                }
                "tool_use" => {
                    self.conversation.tool_calls += 1;
                    let tool = Tool::read(text(&block["name"]), &block["input"]);
                    self.unanswered.insert(text(&block["id"]).to_owned(), tool);
                    continue;
                }
                _ => match self.unanswered.remove(text(&block["tool_use_id"])) {
                    Some(Tool::Shell(command)) => Act::Ran { command, failed },
                    Some(Tool::Edit(_)) if !failed => Act::Edited,
                    _ => continue,
                },
            };
            self.conversation.note(record, act);
        }
    }
}
