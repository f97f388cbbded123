//! What a script sees and says, in terms that fit every host.

use serde_json::Value;

/// One request from a host.
#[derive(Clone, Debug)]
pub struct Turn {
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    /// What each tool call so far gave back, oldest first.
    pub results: Vec<String>,
    /// The request as it was sent.
    pub body: Value,
}

impl Turn {
    /// Whether any string in the request holds this text.
    pub fn mentions(&self, text: &str) -> bool {
        fn search(value: &Value, text: &str) -> bool {
            match value {
                Value::String(string) => string.contains(text),
                Value::Array(items) => items.iter().any(|item| search(item, text)),
                Value::Object(fields) => fields.values().any(|field| search(field, text)),
                _ => false,
            }
        }
        search(&self.body, text)
    }
}

/// What the model does next.
#[derive(Clone, Debug)]
pub enum Step {
    /// Runs a command with the host's shell tool, whether or not that is on offer.
    Shell(String),
    /// The same, in a folder. Claude Code's tool takes none: its shell stays where `cd` left it.
    ShellIn {
        /// The folder.
        dir: String,
        /// The command.
        command: String,
    },
    /// Reads a file, by its full path.
    Read(String),
    /// Makes a file with the host's editing tool, whether or not that is on offer.
    Write {
        /// Its full path.
        path: String,
        /// What it is to hold.
        text: String,
    },
    /// Calls any tool, by the host's own name and with its own arguments.
    Call(String, Value),
    /// Gives the final answer to a question that has a schema.
    Answer(Value),
    /// Says something and ends its turn.
    Say(String),
    /// Refuses the request with an HTTP status.
    Refuse(u16),
}

impl Step {
    /// [`Step::Shell`].
    pub fn shell(command: impl Into<String>) -> Self {
        Self::Shell(command.into())
    }

    /// [`Step::Say`].
    pub fn say(text: impl Into<String>) -> Self {
        Self::Say(text.into())
    }
}
