use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

/// One name in a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The name, without its folder.
    pub name: String,
    /// Whether it is a folder. A link is not.
    pub is_dir: bool,
}

/// A repository's files, in a folder or a git tree.
pub trait Files {
    /// What a folder holds, in any order; nothing if there is no such folder.
    fn list(&self, dir: &str) -> Vec<Entry>;

    /// A file's content.
    fn read(&self, path: &str) -> Option<Vec<u8>>;

    /// Whether there is a file at `path`. Override it where that is cheaper than reading.
    fn has(&self, path: &str) -> bool {
        self.read(path).is_some()
    }
}

/// A manifest that is missing or broken reads as empty: its own tool will name the fault.
impl dyn Files + '_ {
    pub(crate) fn text(&self, path: &str) -> String {
        let bytes = self.read(path).unwrap_or_default();
        String::from_utf8_lossy(&bytes)
            .trim_start_matches('\u{feff}')
            .to_owned()
    }

    pub(crate) fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.text(path)).unwrap_or_default()
    }

    pub(crate) fn toml(&self, path: &str) -> Value {
        toml::from_str(&self.text(path)).unwrap_or_default()
    }

    pub(crate) fn has_dir(&self, dir: &str) -> bool {
        !self.list(dir).is_empty()
    }

    /// The sorted names of a folder's folders, or of its files.
    pub(crate) fn names(&self, dir: &str, folders: bool) -> Vec<String> {
        let entries = self.list(dir).into_iter();
        let mut names: Vec<_> = entries
            .filter(|e| e.is_dir == folders)
            .map(|e| e.name)
            .collect();
        names.sort();
        names
    }
}

/// The strings of an array.
pub(crate) fn strings(array: &Value) -> impl Iterator<Item = &str> {
    array
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

/// The entries of a table.
pub(crate) fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

/// The files below a folder on disk, ignored ones included.
#[derive(Clone, Debug)]
pub struct Disk(PathBuf);

impl Disk {
    /// Reads below `root`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self(root.into())
    }
}

impl Files for Disk {
    fn list(&self, dir: &str) -> Vec<Entry> {
        let found = std::fs::read_dir(self.0.join(dir))
            .into_iter()
            .flatten()
            .flatten();
        found
            .filter_map(|entry| {
                let name = entry.file_name().into_string().ok()?;
                Some(Entry {
                    name,
                    is_dir: entry.file_type().ok()?.is_dir(),
                })
            })
            .collect()
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.has(path)
            .then(|| std::fs::read(self.0.join(path)).ok())?
    }

    fn has(&self, path: &str) -> bool {
        self.0.join(path).is_file()
    }
}

/// Files held in memory, for examples and tests.
#[derive(Clone, Debug, Default)]
pub struct Memory(BTreeMap<String, String>);

impl Memory {
    /// The same files, with this one added or replaced.
    pub fn with(mut self, path: &str, content: &str) -> Self {
        self.0.insert(path.to_owned(), content.to_owned());
        self
    }
}

impl<const N: usize> From<[(&str, &str); N]> for Memory {
    fn from(files: [(&str, &str); N]) -> Self {
        files
            .into_iter()
            .fold(Self::default(), |all, (path, content)| {
                all.with(path, content)
            })
    }
}

impl Files for Memory {
    fn list(&self, dir: &str) -> Vec<Entry> {
        let below = self
            .0
            .keys()
            .filter_map(|path| crate::paths::below(dir, path));
        let mut found: Vec<_> = below
            .filter(|rest| !rest.is_empty())
            .map(|rest| match rest.split_once('/') {
                Some((name, _)) => Entry {
                    name: name.to_owned(),
                    is_dir: true,
                },
                None => Entry {
                    name: rest.to_owned(),
                    is_dir: false,
                },
            })
            .collect();
        found.dedup();
        found
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.0.get(path).map(|content| content.clone().into_bytes())
    }
}
