//! Finds the members of a workspace from its patterns.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobMatcher};

use crate::Files;
use crate::paths::{among, join};

/// How far `**` looks.
const MAX_DEPTH: usize = 8;

/// The folders below `root` that match `patterns` and hold `manifest`. `!` excludes.
pub(crate) fn members(
    files: &dyn Files,
    root: &str,
    patterns: &[String],
    manifest: &str,
) -> Vec<String> {
    let mut found = BTreeSet::new();
    for pattern in patterns.iter().filter(|pattern| !pattern.starts_with('!')) {
        let parts: Vec<_> = pattern.split('/').collect();
        expand(files, root, &parts, MAX_DEPTH, &mut found);
    }
    let excluded = patterns
        .iter()
        .filter_map(|pattern| pattern.strip_prefix('!'));
    let excluded: Vec<_> = excluded
        .filter_map(|pattern| matcher(&join(&globset::escape(root), pattern)))
        .collect();
    let is_excluded = |dir: &str| {
        excluded
            .iter()
            .any(|glob| glob.is_match(dir) || glob.is_match(join(dir, manifest)))
    };
    found
        .into_iter()
        .filter(|dir| dir != root && !is_excluded(dir) && files.has(&join(dir, manifest)))
        .collect()
}

fn expand(
    files: &dyn Files,
    dir: &str,
    parts: &[&str],
    depth: usize,
    found: &mut BTreeSet<String>,
) {
    let Some((part, rest)) = parts.split_first() else {
        found.insert(dir.to_owned());
        return;
    };
    if !part.contains(['*', '?', '[', '{']) {
        return expand(files, &join(dir, part), rest, depth, found);
    }
    let mut folders = files.names(dir, true);
    folders.retain(|name| !name.starts_with('.') && !among("node_modules target", name));
    if *part == "**" {
        expand(files, dir, rest, depth, found);
        for name in folders.iter().filter(|_| depth > 0) {
            expand(files, &join(dir, name), parts, depth - 1, found);
        }
    } else if let Some(glob) = matcher(part) {
        for name in folders.iter().filter(|name| glob.is_match(name)) {
            expand(files, &join(dir, name), rest, depth, found);
        }
    }
}

fn matcher(pattern: &str) -> Option<GlobMatcher> {
    Some(
        GlobBuilder::new(pattern)
            .literal_separator(true)
            .build()
            .ok()?
            .compile_matcher(),
    )
}
