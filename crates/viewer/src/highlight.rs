//! Colouring source with the parsers that `prove` already brings.

use std::ops::Range;

use maud::{Markup, html};
use tree_sitter::{Language, Node, Parser};

/// Past this, parsing would hold up the page.
const LARGEST: usize = 200_000;

fn language(path: &str) -> Option<Language> {
    Some(match path.rsplit_once('.')?.1 {
        "ts" | "mts" | "cts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        "js" | "mjs" | "cjs" | "jsx" | "tsx" => tree_sitter_typescript::LANGUAGE_TSX.into(),
        "py" => tree_sitter_python::LANGUAGE.into(),
        "rs" => tree_sitter_rust::LANGUAGE.into(),
        "go" => tree_sitter_go::LANGUAGE.into(),
        _ => return None,
    })
}

fn class(node: Node<'_>) -> Option<&'static str> {
    let kind = node.kind();
    let is_any = |words: &[&str]| words.iter().any(|word| kind.contains(word));
    match node.is_named() {
        false => kind
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic())
            .then_some("keyword"),
        true if is_any(&["comment"]) => Some("comment"),
        true if is_any(&["string", "char_literal", "regex"]) => Some("string"),
        true if is_any(&[
            "number",
            "integer",
            "float",
            "int_literal",
            "true",
            "false",
            "boolean",
        ]) =>
        {
            Some("number")
        }
        true => None,
    }
}

/// The coloured stretches, in order.
fn spans(path: &str, text: &str) -> Option<Vec<(Range<usize>, &'static str)>> {
    let mut parser = Parser::new();
    parser
        .set_language(&language(path).filter(|_| text.len() <= LARGEST)?)
        .ok()?;
    let tree = parser.parse(text, None)?;
    let mut cursor = tree.walk();
    let mut spans = Vec::new();
    loop {
        let found = class(cursor.node());
        spans.extend(found.map(|class| (cursor.node().byte_range(), class)));
        if found.is_none() && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Some(spans);
            }
        }
    }
}

/// Each line of a file, coloured if its language is known.
pub(crate) fn lines(path: &str, text: &str) -> Vec<Markup> {
    let spans = spans(path, text).unwrap_or_default();
    let mut start = 0;
    let line = |whole: &str| {
        let (mut at, end) = (start, start + whole.trim_end_matches(['\r', '\n']).len());
        start += whole.len();
        let mut pieces = Vec::new();
        let touching = spans[spans.partition_point(|(span, _)| span.end <= at)..].iter();
        for (span, class) in touching.take_while(|(span, _)| span.start < end) {
            let (from, to) = (span.start.max(at), span.end.min(end));
            pieces.push((text.get(at..from), text.get(from..to), class));
            at = to;
        }
        html! {
            @for (before, coloured, class) in pieces { (before.unwrap_or_default()) span class=(class) { (coloured.unwrap_or_default()) } }
            (text.get(at..end).unwrap_or_default())
        }
    };
    text.split_inclusive('\n').map(line).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn colours_across_lines_and_escapes_everything() {
        let lines: Vec<String> = super::lines("a.js", "/* é\r\n<b> */ let x = '<i>';\n")
            .into_iter()
            .map(Into::into)
            .collect();
        assert_eq!(lines[0], r#"<span class="comment">/* é</span>"#);
        assert_eq!(
            lines[1],
            r#"<span class="comment">&lt;b&gt; */</span> <span class="keyword">let</span> x = <span class="string">'&lt;i&gt;'</span>;"#
        );
    }
}
