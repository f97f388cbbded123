//! Splits a shell script into simple commands and what joins them, keeping each word as written.

use crate::args::Word;

const OPERATORS: [&str; 8] = ["&&", "||", ";", "|", "&", "\n", "(", ")"];
const KEYWORDS: &str = "if for while until case function { ! [[";

#[derive(Debug, PartialEq)]
pub(crate) enum Part {
    Operator(&'static str),
    Command(Simple),
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Simple {
    pub(crate) words: Vec<Word>,
    pub(crate) redirects: String,
}

/// `None` for a script with loops, conditions or here-documents, which is best left as it is.
pub(crate) fn parse(script: &str) -> Option<Vec<Part>> {
    let mut parts = Vec::new();
    let mut rest = script;
    loop {
        rest = regex!(r"^(?:[ \t]|\\\n)*(?:#[^\n]*)?")
            .find(rest)
            .map(|gap| &rest[gap.end()..])?;
        if rest.is_empty() {
            return Some(parts);
        }
        if rest.starts_with("&>") || rest.starts_with("<<") {
            return None;
        }
        if let Some(operator) = OPERATORS.into_iter().find(|op| rest.starts_with(op)) {
            parts.push(Part::Operator(operator));
            rest = &rest[operator.len()..];
            continue;
        }
        if !matches!(parts.last(), Some(Part::Command(_))) {
            parts.push(Part::Command(Simple::default()));
        }
        if let Some(Part::Command(command)) = parts.last_mut() {
            rest = &rest[command.read(rest)?..];
        }
    }
}

impl Simple {
    /// Takes one word or redirection from the start of `text`, and returns its length.
    fn read(&mut self, text: &str) -> Option<usize> {
        let arrow = regex!(r"^[0-9]?(?:>>|>&|<&|>|<)[ \t]*")
            .find(text)
            .map_or(0, |found| found.end());
        let end = arrow + word_length(&text[arrow..]).filter(|&length| length > 0)?;
        if arrow > 0 {
            self.redirects = format!("{} {}", self.redirects, &text[..end]);
            return Some(end);
        }
        let word = Word::written(&text[..end]);
        if self.words.is_empty() && word.is_among(KEYWORDS) {
            return None;
        }
        self.words.push(word);
        Some(end)
    }
}

fn word_length(text: &str) -> Option<usize> {
    let mut closers = Vec::new();
    let mut chars = text.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        match (closers.last().copied(), c) {
            (Some(closer), _) if c == closer => drop(closers.pop()),
            (Some('\''), _) => {}
            (_, '\\') => drop(chars.next()),
            (_, '$') => match chars.next_if(|(_, next)| matches!(next, '(' | '{')) {
                Some((_, '(')) => closers.push(')'),
                Some(_) => closers.push('}'),
                None => {}
            },
            (_, '`' | '"') => closers.push(c),
            (Some('"'), _) => {}
            (_, '\'') => closers.push(c),
            (Some(_), '(') => closers.push(')'),
            (None, _) if " \t\n&|;()<>".contains(c) => return Some(at),
            _ => {}
        }
    }
    closers.is_empty().then_some(text.len())
}
