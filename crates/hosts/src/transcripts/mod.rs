//! Reads the conversations that Claude Code and Codex keep on disk.
//!
//! Neither format is promised to last, so a line that is not understood is passed over.

mod claude;
mod codex;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use ibni_process::Env;
use jiff::Timestamp;
use serde_json::Value;

use crate::install::users_folder;

/// A file's folder is named within its first lines.
const OPENING_LINES: usize = 50;

/// One conversation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation {
    /// Tokens sent to the model, cached ones included.
    pub input_tokens: u64,
    /// Tokens that it wrote.
    pub output_tokens: u64,
    /// Calls of any tool.
    pub tool_calls: u64,
    /// What the agent did, oldest first.
    pub acts: Vec<(Timestamp, Act)>,
}

/// Something that an agent did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Act {
    /// It ran a shell command to its end.
    Ran {
        /// The command.
        command: String,
        /// Whether it failed.
        failed: bool,
    },
    /// It changed a file with an editing tool.
    Edited,
    /// It said this to the user.
    Said(String),
}

/// The conversations that began in a folder that is `wanted`. Of any other, only the opening is read.
pub fn read(env: &Env, wanted: &dyn Fn(&Path) -> bool) -> Vec<Conversation> {
    let files = |home, variable, below, cwd: &str| {
        let mut files = Vec::new();
        if let Ok(home) = users_folder(env, home, Some(variable)) {
            collect(&home.join(below), &mut files);
        }
        files.retain(|file| {
            let mut opening = records(file).take(OPENING_LINES);
            opening.find_map(|record| Some(wanted(record.pointer(cwd)?.as_str()?.as_ref())))
                == Some(true)
        });
        files.sort();
        files
    };
    let mut conversations =
        claude::read(&files(".claude", "CLAUDE_CONFIG_DIR", "projects", "/cwd"));
    let rollouts = files(".codex", "CODEX_HOME", "sessions", "/payload/cwd");
    conversations.extend(rollouts.iter().map(|file| codex::read(file)));
    conversations.retain(|conversation| !conversation.acts.is_empty());
    for conversation in &mut conversations {
        conversation.acts.sort_by_key(|(at, _)| *at);
    }
    conversations
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            collect(&path, files);
        } else if path
            .extension()
            .is_some_and(|extension| extension == "jsonl")
        {
            files.push(path);
        }
    }
}

fn records(file: &Path) -> impl Iterator<Item = Value> + use<> {
    let lines = File::open(file)
        .into_iter()
        .flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok));
    lines.filter_map(|line| serde_json::from_slice(&line).ok())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Conversation {
    fn note(&mut self, record: &Value, act: Act) {
        self.acts
            .extend(text(&record["timestamp"]).parse().ok().map(|at| (at, act)));
    }
}
