//! Files that are ibni's alone. Each ends in a digest of itself, so that an install can tell one
//! that it may replace from one that the user wrote or edited.

use std::path::Path;

const MARK: &str = "Written by `ibni install`, which leaves it alone once edited:";

pub(super) fn signed(path: &Path, text: &str) -> String {
    let (open, close) = match path.extension().and_then(|it| it.to_str()) {
        Some("md") => ("<!--", " -->"),
        Some("ts") => ("//", ""),
        _ => ("#", ""),
    };
    format!("{text}\n{open} {MARK} {}{close}\n", digest(text))
}

pub(super) fn is_untouched(file: &str) -> bool {
    let parts = file.trim_end().rsplit_once('\n');
    parts.is_some_and(|(text, last)| last.contains(&format!("{MARK} {}", digest(text))))
}

fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..12].to_owned()
}
