//! Pointing at the cause of a failed verify.

use std::path::Path;

use ibni_evidence::listed;
use ibni_verify::{LogFailure, failure_in_log};
use serde::Serialize;

/// More ignored files than this are build output, not something that the code leans on.
const FILES_TO_TRY: usize = 2000;

/// What a verify run adds to its record.
#[derive(Debug, Default, Serialize)]
pub(super) struct Report {
    /// The first failure in the log.
    failure: Option<LogFailure>,
    /// Ignored files in the checkout that the log speaks of.
    ignored_files: Vec<String>,
    /// Tracked files that the run changed.
    pub(super) altered_files: Vec<String>,
}

impl Report {
    /// Reads a failed run's log. `ignored` are the checkout's ignored paths that the copy lacked.
    pub(super) fn explain(&mut self, log: &str, checkout: &Path, ignored: &[String]) {
        self.failure = failure_in_log(log);
        let mut pending: Vec<String> = ignored.to_vec();
        for _ in 0..FILES_TO_TRY {
            let Some(path) = pending.pop() else { break };
            if is_spoken_of(&path, log) {
                self.ignored_files.push(path);
            } else if let Ok(entries) = std::fs::read_dir(checkout.join(&path)) {
                let names = entries
                    .flatten()
                    .map(|entry| entry.file_name().to_string_lossy().into_owned());
                pending.splice(
                    ..0,
                    names
                        .take(FILES_TO_TRY)
                        .map(|name| format!("{}/{name}", path.trim_end_matches('/'))),
                );
            }
        }
        self.ignored_files.sort();
    }

    /// What to read first.
    pub(super) fn summary(&self, ignored: &[String]) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(failure) = &self.failure {
            let place = failure.file.iter().map(|file| {
                failure
                    .line
                    .map_or(file.clone(), |line| format!("{file}:{line}"))
            });
            let heading: Vec<String> = failure.test.iter().cloned().chain(place).collect();
            lines.extend(
                [heading.join(" at "), failure.message.clone()]
                    .into_iter()
                    .filter(|line| !line.is_empty()),
            );
        }
        if !self.ignored_files.is_empty() {
            lines.push(format!(
                "The failure mentions what git ignores in your checkout: {}. Verify runs on a clean copy, which has no ignored files: commit it, or have `setup` make it.",
                listed(&self.ignored_files),
            ));
        } else if !ignored.is_empty() {
            lines.push(format!(
                "If it passes by hand, note that the clean copy lacks these ignored files: {}",
                listed(ignored)
            ));
        }
        if !self.altered_files.is_empty() {
            lines.push("A check must not rewrite the code that it checks. Run the command yourself and commit what it changes, or make it only report.".into());
        }
        lines
    }
}

/// Whether the log has the path's last name as a word, or as a module without its extension.
fn is_spoken_of(path: &str, log: &str) -> bool {
    let name = path
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or(path);
    let stem = name
        .rsplit_once('.')
        .map(|(stem, _)| stem)
        .filter(|stem| stem.len() > 2 && !matches!(*stem, "index" | "main" | "mod"));
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let found = |word: &str, fits: &dyn Fn(Option<char>, Option<char>) -> bool| {
        log.match_indices(word).any(|(at, _)| {
            fits(
                log[..at].chars().next_back(),
                log[at + word.len()..].chars().next(),
            )
        })
    };
    let alone = |before: Option<char>, after: Option<char>| {
        !before.is_some_and(is_word) && !after.is_some_and(is_word)
    };
    let quoted = |before: Option<char>, after: Option<char>| {
        alone(before, after) && matches!(after, Some('\'' | '"' | '`'))
    };
    let in_a_path = |before: Option<char>, after: Option<char>| {
        quoted(before, after) || (alone(before, after) && after == Some('/'))
    };
    found(
        name,
        if name.contains('.') {
            &alone
        } else {
            &in_a_path
        },
    ) || stem.is_some_and(|stem| found(stem, &quoted))
}
