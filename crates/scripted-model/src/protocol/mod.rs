//! The three model APIs, as far as the hosts need them.

mod chat;
mod messages;
mod responses;

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use crate::{Step, Turn};

/// How many tokens each reply claims to have read.
pub const INPUT_TOKENS: u64 = 100;
/// How many it claims to have written.
pub const OUTPUT_TOKENS: u64 = 20;

/// A tool's name and arguments.
type Call = (String, Value);

pub(crate) enum Reply {
    Text(String),
    Call(Call),
}

pub(crate) trait Protocol {
    fn read(&self, body: Value) -> Turn;
    fn shell(&self, command: &str) -> Call;
    fn shell_in(&self, dir: &str, command: &str) -> Call {
        let (name, mut arguments) = self.shell(command);
        arguments["workdir"] = dir.into();
        (name, arguments)
    }
    fn read_file(&self, path: &str) -> Call;
    fn write_file(&self, path: &str, text: &str) -> Call;
    fn answer(&self, answer: Value) -> Reply {
        Reply::Text(answer.to_string())
    }
    fn events(&self, reply: Reply, id: usize, turn: &Turn) -> String;
}

pub(crate) fn at(url: &str) -> Option<&'static dyn Protocol> {
    match url.split('?').next()? {
        "/v1/messages" => Some(&messages::Messages),
        "/v1/responses" => Some(&responses::Responses),
        "/v1/chat/completions" => Some(&chat::Chat),
        _ => None,
    }
}

/// The server-sent events for a step, or the status that refuses the request.
pub(crate) fn stream(protocol: &dyn Protocol, step: Step, turn: &Turn) -> Result<String, u16> {
    static REPLIES: AtomicUsize = AtomicUsize::new(1);
    let reply = match step {
        Step::Shell(command) => Reply::Call(protocol.shell(&command)),
        Step::ShellIn { dir, command } => Reply::Call(protocol.shell_in(&dir, &command)),
        Step::Read(path) => Reply::Call(protocol.read_file(&path)),
        Step::Write { path, text } => Reply::Call(protocol.write_file(&path, &text)),
        Step::Call(name, arguments) => Reply::Call((name, arguments)),
        Step::Answer(answer) => protocol.answer(answer),
        Step::Say(text) => Reply::Text(text),
        Step::Refuse(status) => return Err(status),
    };
    Ok(protocol.events(reply, REPLIES.fetch_add(1, Ordering::Relaxed), turn))
}

/// Events that are named after their `type`.
fn named_events(events: &[Value]) -> String {
    let event = |data: &Value| format!("event: {}\ndata: {data}\n\n", text(&data["type"]));
    events.iter().map(event).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Content that is either a string or a list of blocks.
fn text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        blocks => items(blocks).map(|block| text(&block["text"])).collect(),
    }
}
