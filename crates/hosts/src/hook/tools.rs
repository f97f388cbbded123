//! The hosts' tools, by what they do.

use serde_json::Value;

const PATCH_HEADERS: [&str; 4] = [
    "*** Add File:",
    "*** Update File:",
    "*** Delete File:",
    "*** Move to:",
];

/// A tool call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Tool {
    /// It runs this text in a shell.
    Shell(String),
    /// It writes or deletes these files.
    Edit(Vec<String>),
    /// Any other tool, by name.
    Other(String),
}

impl Tool {
    pub(crate) fn read(name: &str, input: &Value) -> Self {
        let text = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str());
        match name.to_lowercase().as_str() {
            "bash" | "monitor" => text(&["command"]).map(|command| Self::Shell(command.to_owned())),
            "edit" | "write" | "multiedit" | "notebookedit" => {
                text(&["file_path", "filePath", "notebook_path"])
                    .map(|file| Self::Edit(vec![file.to_owned()]))
            }
            "apply_patch" | "patch" => {
                text(&["command", "patchText"]).map(|patch| Self::Edit(patched(patch)))
            }
            _ => None,
        }
        .unwrap_or_else(|| Self::Other(name.to_owned()))
    }
}

fn patched(patch: &str) -> Vec<String> {
    let file = |line: &str| {
        let name = PATCH_HEADERS
            .iter()
            .find_map(|header| line.trim().strip_prefix(header))?;
        Some(name.trim().to_owned())
    };
    patch.lines().filter_map(file).collect()
}
