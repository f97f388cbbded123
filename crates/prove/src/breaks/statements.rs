//! Breaks of returns, statements and whole bodies.

use tree_sitter::Node;

use super::Kind;
use super::finder::Finder;
use super::returns::stand_ins;
use crate::syntax::{Language, children, lines};

impl Finder<'_> {
    pub(super) fn replace_return(&mut self, node: Node<'_>) {
        if let (Some(&function), Some(&value)) = (self.functions.last(), children(node).first()) {
            self.return_instead(function, node, value);
        }
    }

    fn return_instead(&mut self, function: Node<'_>, shown: Node<'_>, value: Node<'_>) {
        let line = lines(shown).start;
        let keyword = self.file.slice(shown.start_byte()..value.start_byte());
        for other in stand_ins(self.file, function) {
            let is_nothing = ["null", "undefined"].contains(&value.kind());
            if self.changed.contains(&line) && !is_nothing && self.file.text(value) != other {
                // The first value stays in the code, so that nothing in it becomes unused.
                let text = self.file.text(value);
                let (bytes, code) = match self.file.language {
                    Language::Go => (
                        shown.byte_range(),
                        format!("if true {{ return {other} }}; return {text}"),
                    ),
                    Language::Rust => (
                        value.byte_range(),
                        format!("if true {{ {other} }} else {{ {text} }}"),
                    ),
                    _ => (value.byte_range(), other.clone()),
                };
                self.record(
                    Kind::Return,
                    shown,
                    line,
                    &format!("{keyword}{other}"),
                    bytes,
                    &code,
                );
            }
        }
    }

    /// Only for a function whose every statement changed, so that the break is one of the change.
    pub(super) fn empty_body(&mut self, function: Node<'_>) {
        let Some(body) = function.child_by_field_name("body") else {
            return;
        };
        if !matches!(body.kind(), "block" | "statement_block") {
            return self.return_instead(function, body, body);
        }
        let mut statements = children(body);
        if let [list] = statements[..]
            && list.kind() == "statement_list"
        {
            statements = children(list);
        }
        let is_new = |node: &Node<'_>| self.changed.contains(&lines(*node).start);
        let only_returns = matches!(statements[..], [only] if only.kind() == "return_statement");
        let Some(&last) = statements.last().filter(|_| !only_returns) else {
            return;
        };
        if !statements.iter().all(is_new) {
            let is_tail =
                self.file.language == Language::Rust && !self.file.text(last).ends_with(';');
            if is_tail && function.child_by_field_name("return_type").is_some() {
                self.return_instead(function, last, last);
            }
            return;
        }
        for value in stand_ins(self.file, function) {
            let inside = body.start_byte() + 1;
            let (bytes, code, to) = match self.file.language {
                Language::Script => (body.byte_range(), "{}".into(), "{}".into()),
                Language::Python => (body.byte_range(), "pass".into(), "pass".into()),
                Language::Rust => (
                    inside..inside,
                    format!("if true {{ return {value}; }}"),
                    format!("{{ {value} }}"),
                ),
                Language::Go => (
                    inside..inside,
                    format!("if true {{ return {value} }};"),
                    format!("{{ return {value} }}"),
                ),
            };
            self.record(Kind::Body, body, lines(body).start, &to, bytes, &code);
        }
    }

    /// Takes out a call, an assignment or a `throw`, as if it had been forgotten.
    pub(super) fn drop_statement(&mut self, node: Node<'_>) {
        const STATEMENTS: &[&str] = &[
            "assignment_statement",
            "delete_statement",
            "expression_statement",
            "inc_statement",
            "raise_statement",
            "throw_statement",
        ];
        let line = lines(node).start;
        if !STATEMENTS.contains(&node.kind())
            || self.functions.is_empty()
            || !self.changed.contains(&line)
        {
            return;
        }
        let text = self.file.text(node);
        let target = node
            .named_child(0)
            .and_then(|inner| inner.child_by_field_name("left"));
        let code = match self.file.language {
            Language::Script => ";".into(),
            // Without its first assignment, a variable is a missing name.
            Language::Python if target.is_some_and(|target| target.kind() == "identifier") => {
                return;
            }
            Language::Python => "pass".into(),
            Language::Rust if !text.ends_with(';') || text.starts_with("return") => return,
            Language::Rust | Language::Go => format!("if false {{ {text} }}"),
        };
        self.record(Kind::Statement, node, line, "", node.byte_range(), &code);
    }
}
