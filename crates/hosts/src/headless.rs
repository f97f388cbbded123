//! One question to a fresh, read-only agent, and its answer.

use std::path::Path;

use ibni_evidence::review::Usage;
use ibni_process::Env;
use serde_json::Value;

/// How many times the model may be called for one question, where the host can count.
pub(crate) const MAX_TURNS: usize = 60;

/// What to ask, and about which code.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    /// The question. It should describe the answer's form, since not every host takes a schema.
    pub prompt: &'a str,
    /// The JSON Schema of the answer.
    pub schema: &'a Value,
    /// The code to read.
    pub code: &'a Path,
    /// An empty folder outside that code, which lasts until the command ends.
    pub desk: &'a Path,
    /// The user's environment, which holds the host's login.
    pub env: &'a Env,
}

impl Question<'_> {
    /// The prompt for an agent that starts at the desk, and so has to be told where to look.
    pub(crate) fn asked_from_desk(&self) -> String {
        let code = self.code.display();
        format!(
            "The repository is at {code}. Give your tools that path.\n\n{}",
            self.prompt
        )
    }
}

/// What came of a question.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// The agent's last word, which nothing has checked against the schema yet.
    pub text: Result<String, NoAnswer>,
    /// What it cost, answered or not.
    pub usage: Usage,
}

/// Why a host gave no answer. Each completes a sentence that begins with the host's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoAnswer {
    /// It reached a limit on turns, output or money.
    #[error("ran out of budget before it answered")]
    OutOfBudget,
    /// It reported an error.
    #[error("failed: {0}")]
    Failed(String),
    /// It ended with neither an answer nor an error.
    #[error("gave no answer")]
    Silent,
}

/// The events of a host that prints a JSON object a line.
pub(crate) fn events(stdout: &str) -> impl Iterator<Item = Value> {
    stdout.lines().flat_map(serde_json::from_str)
}

/// The sum of those of an object's fields that are there.
pub(crate) fn total(object: &Value, pointers: &[&str]) -> Option<u64> {
    let counts = pointers
        .iter()
        .filter_map(|at| object.pointer(at)?.as_u64());
    counts.reduce(u64::saturating_add)
}

/// A string as it is, and anything else as JSON.
pub(crate) fn words(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
