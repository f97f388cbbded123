//! How the work differs from its base, in the terms that the gate cares about.

use serde::{Deserialize, Serialize};

use crate::words::vocabulary;

vocabulary! {
    /// What a file is for.
    FileKind {
        /// Anything that the product is made of.
        Source = "source",
        /// A test or its fixture.
        Test = "test",
        /// Documentation that the app does not serve.
        Docs = "docs",
        /// A package manager's lockfile.
        Lockfile = "lockfile",
        /// A tool's output.
        Generated = "generated",
    }
}

/// One added, altered, moved or deleted file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangedFile {
    /// Its path from the repository's root.
    pub path: String,
    /// Where it was, if it moved.
    pub old_path: Option<String>,
    /// What it is for. A move takes the stricter kind of its two paths.
    pub kind: FileKind,
    /// Lines added plus lines removed.
    pub lines: usize,
    /// Whether it is gone.
    pub deleted: bool,
    /// Whether tests in it were added or altered, which can happen in a source file too.
    pub alters_tests: bool,
    /// Whether it defines what the checks do.
    pub defines_checks: bool,
    /// Whether it can change how the app looks.
    pub ui: bool,
    /// Whether any edit to it needs a review.
    pub sensitive: bool,
}

impl ChangedFile {
    /// An edit with nothing special about it.
    pub fn new(path: impl Into<String>, kind: FileKind, lines: usize) -> Self {
        Self {
            path: path.into(),
            old_path: None,
            kind,
            lines,
            deleted: false,
            alters_tests: kind == FileKind::Test,
            defines_checks: false,
            ui: false,
            sensitive: false,
        }
    }
}

/// Everything that differs from the base.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// The files.
    pub files: Vec<ChangedFile>,
    /// Paths that would conflict with the target branch as it is now.
    pub conflicts: Vec<String>,
}

impl Change {
    /// The paths of the files that pass a test.
    pub fn paths(&self, wanted: impl Fn(&ChangedFile) -> bool) -> Vec<&str> {
        let files = self.files.iter().filter(|file| wanted(file));
        files.map(|file| file.path.as_str()).collect()
    }

    /// Changed lines outside tests, docs, lockfiles and generated files.
    pub fn source_lines(&self) -> usize {
        let source = self
            .files
            .iter()
            .filter(|file| file.kind == FileKind::Source);
        source.map(|file| file.lines).sum()
    }
}
