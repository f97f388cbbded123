//! Putting other people's text into Markdown so that it stays text.
//!
//! Backslashes are not enough: forges find mentions, references and links after unescaping. A code
//! span is the one thing that all of them leave alone, so any word that could act goes into one.

use ibni_process::{Redactor, plain};

/// The most characters of one name or sentence.
const LINE: usize = 400;

/// Text without line breaks or control characters, cut to `limit` characters.
pub(crate) fn one_line(raw: &str, limit: usize) -> String {
    ibni_evidence::one_line(&plain(raw), limit)
}

/// Writes text with its secrets masked and nothing that a forge would act on.
#[derive(Clone, Copy)]
pub(crate) struct Pen<'a>(pub(crate) &'a Redactor);

impl Pen<'_> {
    /// A sentence. Its own `code spans` are kept.
    pub(crate) fn text(self, raw: &str) -> String {
        inert(&one_line(&self.0.redact(raw), LINE), |_| false)
    }

    /// The author's sentence, in which `#12` and web addresses are meant as links.
    pub(crate) fn prose(self, raw: &str, limit: usize) -> String {
        inert(&one_line(&self.0.redact(raw), limit), is_link)
    }

    /// A name or a path.
    pub(crate) fn code(self, raw: &str) -> String {
        span(&one_line(&self.0.redact(raw), LINE))
    }

    /// Lines of code. They are indented, so that none can pass for a marker or a command.
    pub(crate) fn block(self, language: &str, raw: &str) -> String {
        let text = plain(&self.0.redact(raw));
        let fence = "`".repeat(longest_ticks(&text).max(2) + 1);
        let lines: String = text.lines().map(|line| format!(" {line}\n")).collect();
        format!(" {fence}{language}\n{lines} {fence}")
    }
}

fn longest_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn span(text: &str) -> String {
    match longest_ticks(text) {
        0 if text.is_empty() => String::new(),
        0 => format!("`{text}`"),
        most => format!("{0} {text} {0}", "`".repeat(most + 1)),
    }
}

fn inert(line: &str, allowed: fn(&str) -> bool) -> String {
    let mut written: Vec<String> = Vec::new();
    let mut rest = line;
    while !rest.is_empty() {
        let (word, after) =
            rest.split_at(quoted_end(rest).or(rest.find(' ')).unwrap_or(rest.len()));
        rest = after.trim_start();
        let opened = word.trim_start_matches('(');
        let core = opened.trim_end_matches(TRAILING);
        let starts_block = written.is_empty() && could_start_block(word);
        written.push(if starts_block && is_harmless(core) {
            span(word)
        } else if is_harmless(core) || allowed(core) {
            word.to_owned()
        } else {
            let inner = core.strip_prefix('`').and_then(|c| c.strip_suffix('`'));
            let inner = inner.filter(|inner| !inner.is_empty() && !inner.contains('`'));
            let (before, after) = (&word[..word.len() - opened.len()], &opened[core.len()..]);
            format!("{before}{}{after}", span(inner.unwrap_or(core)))
        });
    }
    written.join(" ")
}

const TRAILING: [char; 8] = ['.', ',', ';', ':', '!', '?', ')', '…'];

/// Where the word ends, if it opens with a code span, which may hold spaces.
fn quoted_end(text: &str) -> Option<usize> {
    let inside = text.trim_start_matches('(').strip_prefix('`')?;
    let after = &inside[inside.find('`')? + 1..];
    Some(text.len() - after.len() + after.find(' ').unwrap_or(after.len()))
}

fn is_harmless(word: &str) -> bool {
    let lower = word.to_ascii_lowercase();
    let acts = |c: char| c.is_ascii_punctuation() && !".,;'\"()/-+=?".contains(c);
    let numbered = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
    let links = lower.contains("www.") || lower.split("gh-").skip(1).any(numbered);
    let percent = (word.strip_suffix('%')).is_some_and(|number| number.parse::<f64>().is_ok());
    matches!(word, ">" | "<" | "&" | "&&")
        || percent
        || !(word.contains(acts) || word.starts_with('/') || links)
}

/// Whether a line that starts with this word could be a list, a quote or a rule.
fn could_start_block(word: &str) -> bool {
    let numbered = word.strip_suffix(['.', ')']);
    word.starts_with(['-', '+', '=', '>', '<'])
        || numbered.is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()))
}

fn is_link(word: &str) -> bool {
    let number = word.strip_prefix('#');
    let address = word.strip_prefix("https://");
    number.is_some_and(|digits| digits.parse::<u32>().is_ok())
        || address.is_some_and(|rest| {
            (rest.chars()).all(|c| c.is_ascii_alphanumeric() || "./-_?=&#%".contains(c))
        })
}
