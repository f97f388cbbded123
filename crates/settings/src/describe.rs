//! Every value in force, and where it came from.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use crate::Scope;
use crate::document::Document;
use crate::fault::Key;

/// A settings file as it stands.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Description {
    /// Whose settings these are.
    pub scope: Scope,
    /// The file, which need not exist.
    pub path: PathBuf,
    /// Changes whenever the file does. A patch may name it, so as not to undo another's edit.
    pub revision: String,
    /// The settings, with defaults filled in.
    pub values: Value,
    /// Each value in `values`; a list counts as one.
    pub entries: Vec<Entry>,
}

/// One value.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    /// Its JSON Pointer, as a patch would name it.
    pub key: String,
    /// The value in force.
    pub value: Value,
    /// Where it came from.
    #[serde(flatten)]
    pub source: Source,
}

/// Where a value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "source", rename_all = "lowercase")]
pub enum Source {
    /// The file sets it.
    File {
        /// The line that does, counted from 1.
        line: usize,
    },
    /// Nothing sets it.
    Default,
    /// It was worked out from the repository or the machine.
    Detected,
}

impl Description {
    /// Fills in a value that the caller detected, unless the file gives one.
    pub fn detected(&mut self, key: &str, value: Value) {
        let unset = |entry: &&mut Entry| entry.key == key && entry.value.is_null();
        let entry = self.entries.iter_mut().find(unset);
        if let (Some(entry), Some(slot)) = (entry, self.values.pointer_mut(key)) {
            *slot = value.clone();
            entry.value = value;
            entry.source = Source::Detected;
        }
    }
}

pub(crate) fn entries(value: &Value, key: &Key, document: &Document) -> Vec<Entry> {
    if let Some(object) = value.as_object().filter(|object| !object.is_empty()) {
        let below = |(name, value)| entries(value, &key.child(name), document);
        return object.iter().flat_map(below).collect();
    }
    let key = key.pointer();
    let source = document
        .line_of(&key)
        .map_or(Source::Default, |line| Source::File { line });
    vec![Entry {
        key,
        value: value.clone(),
        source,
    }]
}
