//! The repository's own review rules, from the base, so that a change cannot rewrite them.

use std::collections::BTreeSet;
use std::path::Path;

use ibni_git::GitError;

use crate::Request;

/// Looked for in the root, and in each folder above a changed file.
const NAMES: [&str; 3] = ["REVIEW.md", "AGENTS.md", "CLAUDE.md"];

/// Each file of rules that bears on the change, by path; those meant for review come first.
pub(crate) fn read(request: &Request<'_>) -> Result<Vec<(String, String)>, GitError> {
    let paths = request.files.iter().map(|file| Path::new(&file.path));
    let folders: BTreeSet<_> = paths.flat_map(|path| path.ancestors().skip(1)).collect();
    let mut rules: Vec<(String, String)> = Vec::new();
    for name in NAMES {
        for folder in &folders {
            let path = folder.join(name).display().to_string();
            let Some(bytes) = request.repo.read(request.base, &path)? else {
                continue;
            };
            let text = String::from_utf8_lossy(&bytes).into_owned();
            if rules.iter().all(|(_, other)| *other != text) {
                rules.push((path, text));
            }
        }
    }
    Ok(rules)
}
