//! A long diff in parts that a model can read, with nothing left out.

use std::mem::take;

/// Splits a unified diff into parts of about `limit` bytes.
///
/// A file that fits in a part stays whole. A longer one is cut between lines, and each piece is
/// headed by the file's name and the line that it goes on from.
pub fn split(diff: &str, limit: usize) -> Vec<String> {
    let mut parts = Vec::new();
    let mut part = String::new();
    for file in files(diff) {
        if !part.is_empty() && part.len() + file.len() > limit {
            parts.push(take(&mut part));
        }
        let title = file.lines().next().unwrap_or_default();
        let mut number = 0;
        for line in file.split_inclusive('\n') {
            for piece in pieces(line, limit) {
                if !part.is_empty() && part.len() + piece.len() > limit {
                    parts.push(take(&mut part));
                    part = format!("{title}\n@@ continued from new line {number} @@\n");
                }
                part += piece;
            }
            number = hunk_start(line).unwrap_or(number + usize::from(line.starts_with(['+', ' '])));
        }
    }
    parts.push(part);
    parts
}

/// Every line of content has a prefix, so only a file's header can begin this way.
fn files(diff: &str) -> impl Iterator<Item = &str> {
    let ends = diff.match_indices("\ndiff --git ").map(|(at, _)| at + 1);
    let mut start = 0;
    (ends.chain([diff.len()])).map(move |end| &diff[std::mem::replace(&mut start, end)..end])
}

fn pieces(mut line: &str, limit: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (piece, rest) = line.split_at(line.ceil_char_boundary(limit.max(1)));
        line = rest;
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

fn hunk_start(line: &str) -> Option<usize> {
    let (_, new) = line.strip_prefix("@@ -")?.split_once(" +")?;
    new.split([',', ' ']).next()?.parse().ok()
}
