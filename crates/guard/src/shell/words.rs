//! Reads words: quotes, escapes, expansions and here-documents.

use tree_sitter::Node;

use super::parse::{Reader, children, parse};
use super::syntax::{Part, Script, Word};

impl Reader<'_> {
    pub(super) fn words(&self, nodes: &[Node<'_>]) -> Vec<Word> {
        let mut words: Vec<Word> = Vec::new();
        let mut end = None;
        for node in nodes {
            let gap = end.and_then(|end| self.source.get(end..node.start_byte()));
            let gap = gap.map(|gap| gap.replace("\\\n", ""));
            // The grammar sometimes runs on into the next line, which is another command.
            if self.text(*node).starts_with('\n')
                || gap.as_ref().is_some_and(|gap| gap.contains('\n'))
            {
                self.misread.set(true);
            }
            match words.last_mut() {
                Some(last) if gap.as_deref() == Some("") => last.extend(self.word(*node)),
                _ => words.push(self.word(*node)),
            }
            end = Some(node.end_byte());
        }
        words
    }

    pub(super) fn word(&self, node: Node<'_>) -> Word {
        let text = self.text(node);
        let inside = |open: usize| {
            text.get(open..text.len().saturating_sub(1))
                .unwrap_or_default()
        };
        let read = || match node.kind() {
            "command_name" | "concatenation" => self.concatenation(node),
            "raw_string" => vec![Part::Text(inside(1).to_owned())],
            "ansi_c_string" => vec![Part::Text(unescape_c(inside(2)))],
            "string" => vec![Part::Quoted(self.string(node))],
            "translated_string" => children(node)
                .pop()
                .map(|string| self.word(string))
                .unwrap_or_default(),
            "simple_expansion" => vec![Part::Variable(text.trim_start()[1..].to_owned())],
            "expansion" => vec![self.expansion(node)],
            "command_substitution" => vec![Part::Output(self.block(&children(node)))],
            "process_substitution" => vec![Part::Pipe(self.block(&children(node)))],
            "array" => self.array(node),
            _ if node.child_count() == 0 => bare(text),
            _ => vec![Part::Unknown(self.block(&children(node)))],
        };
        self.deeper(read).unwrap_or_default()
    }

    fn concatenation(&self, node: Node<'_>) -> Word {
        let mut word = Word::new();
        for part in children(node)
            .into_iter()
            .flat_map(|child| self.word(child))
        {
            match (word.last_mut(), part) {
                (Some(Part::Bare(last)), Part::Bare(text)) => last.push_str(&text),
                (_, part) => word.push(part),
            }
        }
        word
    }

    /// An array is kept as its elements with spaces between.
    fn array(&self, node: Node<'_>) -> Word {
        let elements = children(node).into_iter().filter(Node::is_named);
        let spaced = |element| {
            self.word(element)
                .into_iter()
                .chain([Part::Text(" ".into())])
        };
        elements.flat_map(spaced).collect()
    }

    fn string(&self, node: Node<'_>) -> Word {
        let text = |from: usize, to: usize| {
            Part::Text(unescape_quoted(
                self.source.get(from..to).unwrap_or_default(),
            ))
        };
        let mut word = Word::new();
        let mut at = node.start_byte() + 1;
        for child in children(node) {
            if child.is_named() && child.kind() != "string_content" {
                // The grammar counts blanks before an expansion as part of it.
                let start = child.end_byte() - self.text(child).trim_start().len();
                word.push(text(at, start));
                word.extend(self.word(child));
                at = child.end_byte();
            }
        }
        word.push(text(at, node.end_byte() - 1));
        word
    }

    fn expansion(&self, node: Node<'_>) -> Part {
        let parts = children(node);
        let kinds: Vec<&str> = parts.iter().map(Node::kind).collect();
        let name = || self.text(parts[1]).to_owned();
        match kinds[..] {
            [_, _, "}"] if !name().contains("$(") => Part::Variable(name()),
            [_, "variable_name", ":-" | "-" | ":=" | "=", _, "}"] => {
                Part::VariableOr(name(), self.word(parts[3]))
            }
            _ => Part::Unknown(self.block(&parts)),
        }
    }

    pub(super) fn heredoc(&self, parts: &[Node<'_>]) -> Word {
        let text = |kind| {
            let part = parts.iter().find(|part| part.kind() == kind);
            part.map_or("", |part| self.text(*part))
        };
        match text("heredoc_start").contains(['\'', '"', '\\']) {
            true => vec![Part::Text(text("heredoc_body").to_owned())],
            false => self.live_text(text("heredoc_body")),
        }
    }

    /// Reads an unquoted here-document, in which the grammar overlooks some substitutions.
    fn live_text(&self, mut text: &str) -> Word {
        let mut word = Word::new();
        while let Some(at) = text.find(['\\', '`', '$']) {
            word.push(Part::Text(text[..at].to_owned()));
            let (part, rest) = self.live_part(&text[at..]);
            word.push(part);
            text = rest;
        }
        word.push(Part::Text(text.to_owned()));
        word
    }

    fn live_part<'t>(&self, text: &'t str) -> (Part, &'t str) {
        let output = |script| Part::Output(self.nested(script));
        let (mark, rest) = text.split_at(1);
        if mark == "\\" {
            let escaped = usize::from(rest.starts_with(['\\', '`', '$', '\n']));
            return (
                Part::Text(unescape_quoted(&text[..=escaped])),
                &rest[escaped..],
            );
        }
        if mark == "`" {
            let (script, rest) = rest.split_once('`').unwrap_or((rest, ""));
            return (output(script), rest);
        }
        if let Some(rest) = rest.strip_prefix('(') {
            let (script, rest) = until_closed(rest);
            return (output(script), rest);
        }
        let braced = rest.strip_prefix('{');
        let name = braced.unwrap_or(rest);
        let after = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        match &name[..name.len() - after.len()] {
            "" => (Part::Text(mark.to_owned()), rest),
            name => {
                let closed = braced.and(after.strip_prefix('}'));
                (Part::Variable(name.to_owned()), closed.unwrap_or(after))
            }
        }
    }

    fn nested(&self, script: &str) -> Script {
        parse(script, self.depth.get() + 1, self.deadline)
    }
}

/// Splits at the parenthesis that closes one already open.
fn until_closed(text: &str) -> (&str, &str) {
    let mut open = 1;
    text.split_once(|c| {
        open += i32::from(c == '(') - i32::from(c == ')');
        open == 0
    })
    .unwrap_or((text, ""))
}

fn bare(text: &str) -> Word {
    match text.contains('\\') {
        true => vec![Part::Text(unescape(text, |_| true))],
        false => vec![Part::Bare(text.to_owned())],
    }
}

fn unescape_quoted(text: &str) -> String {
    unescape(text, |c| "$`\"\\".contains(c))
}

fn unescape(text: &str, is_special: impl Fn(char) -> bool) -> String {
    let mut plain = String::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (c == '\\').then(|| chars.next()).flatten() {
            None => plain.push(c),
            Some('\n') => {}
            Some(next) if is_special(next) => plain.push(next),
            Some(next) => plain.extend([c, next]),
        }
    }
    plain
}

/// Reads the escapes of `$'…'` and `printf`.
pub(super) fn unescape_c(text: &str) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let code = |from: usize, to: usize, radix| {
            let code = u32::from_str_radix(after.get(from..to)?, radix).ok()?;
            Some((char::from_u32(code)?, to))
        };
        let (c, length) = match after.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('t') => Some(('\t', 1)),
            Some('x') => code(1, 3, 16),
            Some('u') => code(1, 5, 16),
            Some(c @ ('\\' | '\'' | '"')) => Some((c, 1)),
            _ => code(0, 3, 8),
        }
        .unwrap_or(('\\', 0));
        plain.push(c);
        rest = &after[length..];
    }
    plain + rest
}
