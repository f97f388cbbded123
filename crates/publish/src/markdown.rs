//! Putting other people's text into Markdown so that it stays text.

/// Text on one line, with nothing that Markdown, HTML or a forge would act on.
pub(crate) fn text(raw: &str) -> String {
    let mut escaped = String::new();
    for c in raw.split_whitespace().collect::<Vec<_>>().join(" ").chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            // Forges find mentions and references after unescaping, so these need a word joiner.
            '@' | '#' => escaped.extend([c, '\u{2060}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            _ if c.is_control() => {}
            _ => escaped.push(c),
        }
    }
    escaped
}
