//! Turns tree-sitter's tree of a Bash script into a [`Script`].

use std::cell::Cell;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::Instant;

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use super::syntax::{Part, Redirect, Script, Stage, Word};

/// Deeper nesting is skimmed, not followed, which bounds the stack.
pub(super) const DEEPEST: usize = 64;

pub(super) fn parse(text: &str, depth: usize, deadline: Instant) -> Script {
    let reader = Reader {
        source: text,
        depth: Cell::new(depth),
        misread: Cell::new(false),
        deadline,
    };
    tree(text, deadline)
        .filter(|tree| !tree.root_node().has_error())
        .map(|tree| reader.script(tree.root_node()))
        .filter(|_| !reader.misread.get())
        .unwrap_or_else(|| Script::Unreadable(text.to_owned()))
}

fn tree(text: &str, deadline: Instant) -> Option<tree_sitter::Tree> {
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()?;
    // The grammar joins a line that starts with a backslash, as `\git` does, to the one before.
    // Words are read from the real text, so it is enough that the stand-in is as long.
    let mut bytes = text.as_bytes().to_vec();
    for (at, _) in text.match_indices("\n\\") {
        if matches!(bytes.get(at + 2), Some(b'a'..=b'z' | b'.')) {
            bytes[at + 1] = b'_';
        }
    }
    // Recovering from errors is slow, and its result would not be used.
    let mut go_on = |state: &ParseState| match state.has_error() || Instant::now() > deadline {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    parser.parse_with_options(
        &mut |at, _| bytes.get(at..).unwrap_or_default(),
        None,
        Some(ParseOptions::new().progress_callback(&mut go_on)),
    )
}

pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn field<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk())
        .collect()
}

pub(super) struct Reader<'a> {
    pub(super) source: &'a str,
    pub(super) depth: Cell<usize>,
    pub(super) misread: Cell<bool>,
    pub(super) deadline: Instant,
}

impl Reader<'_> {
    pub(super) fn text(&self, node: Node<'_>) -> &str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    pub(super) fn field_text(&self, node: Node<'_>, name: &str) -> String {
        let child = node.child_by_field_name(name);
        child.map_or("", |child| self.text(child)).to_owned()
    }

    /// Reads one level further down, if that is within the limit.
    pub(super) fn deeper<T>(&self, read: impl FnOnce() -> T) -> Option<T> {
        let depth = self.depth.get();
        if depth >= DEEPEST {
            self.misread.set(true);
            return None;
        }
        self.depth.set(depth + 1);
        let value = read();
        self.depth.set(depth);
        Some(value)
    }

    fn script(&self, node: Node<'_>) -> Script {
        let read = || match node.kind() {
            "command" | "list" | "pipeline" | "redirected_statement" | "negated_command" => {
                self.chain(node)
            }
            "variable_assignment" | "declaration_command" => self.command(node).script,
            "subshell" | "command_substitution" | "process_substitution" => {
                Script::Subshell(Box::new(self.block(&children(node))))
            }
            "if_statement" => self.conditional(node),
            "case_item" | "elif_clause" | "else_clause" | "do_group" => {
                Script::Maybe(Box::new(self.block(&children(node))))
            }
            "for_statement" => Script::For {
                name: self.field_text(node, "variable"),
                values: self.words(&field(node, "value")),
                body: Box::new(self.block(&field(node, "body"))),
            },
            "function_definition" => Script::Function {
                name: self.field_text(node, "name"),
                body: Rc::new(self.block(&field(node, "body"))),
            },
            _ => self.block(&children(node)),
        };
        self.deeper(read).unwrap_or(Script::Sequence(Vec::new()))
    }

    pub(super) fn block(&self, nodes: &[Node<'_>]) -> Script {
        let mut scripts = Vec::new();
        for node in nodes {
            if node.is_named() && node.child_count() > 0 {
                scripts.push(self.script(*node));
            } else if node.kind() == "&"
                && let Some(background) = scripts.pop()
            {
                scripts.push(Script::Subshell(Box::new(background)));
            }
        }
        Script::Sequence(scripts)
    }

    fn conditional(&self, node: Node<'_>) -> Script {
        let nodes = children(node);
        let then = nodes.iter().position(|node| node.kind() == "then");
        let (condition, rest) = nodes.split_at(then.unwrap_or(0));
        let other = rest
            .iter()
            .position(|node| node.kind().ends_with("_clause"));
        let (body, others) = rest.split_at(other.unwrap_or(rest.len()));
        let body = Script::Maybe(Box::new(self.block(body)));
        Script::Sequence(vec![self.block(condition), body, self.block(others)])
    }

    /// Reads commands joined by `&&`, `||` and `|`. The grammar nests these without end and binds
    /// redirections too loosely, so they are laid flat and grouped again as a shell groups them.
    fn chain(&self, node: Node<'_>) -> Script {
        let mut stages: Vec<(&str, Stage)> = Vec::new();
        let mut operator = Some("&&");
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            match node.kind() {
                "list" | "pipeline" | "redirected_statement" | "negated_command" => {
                    pending.extend(children(node).into_iter().rev());
                }
                joint @ ("&&" | "||" | "|" | "|&") => operator = Some(joint),
                "file_redirect" | "herestring_redirect" | "heredoc_redirect" => {
                    if let Some(joint) = operator.take() {
                        stages.push((joint, stage(Script::Sequence(Vec::new()))));
                    }
                    if let Some((_, last)) = stages.last_mut() {
                        pending.extend(self.redirect(node, last).into_iter().rev());
                    }
                }
                "comment" | "!" => {}
                "command" => stages.push((operator.take().unwrap_or("&&"), self.command(node))),
                _ => stages.push((operator.take().unwrap_or("&&"), stage(self.script(node)))),
            }
        }
        group(stages)
    }

    fn command(&self, node: Node<'_>) -> Stage {
        let parts = match node.kind() {
            "variable_assignment" => vec![node],
            _ => children(node),
        };
        let mut redirected = stage(Script::Sequence(Vec::new()));
        let (mut assignments, mut words) = (Vec::new(), Vec::new());
        for part in parts {
            match part.kind() {
                "variable_assignment" => assignments.push(self.assignment(part)),
                "file_redirect" | "herestring_redirect" => {
                    drop(self.redirect(part, &mut redirected))
                }
                _ if node.kind() == "declaration_command" => {
                    assignments.push((String::new(), self.word(part)));
                }
                _ => words.push(part),
            }
        }
        let words = self.words(&words);
        redirected.script = Script::Command { assignments, words };
        redirected
    }

    fn assignment(&self, node: Node<'_>) -> (String, Word) {
        let name = self.field_text(node, "name");
        let mut value = self.words(&field(node, "value")).pop().unwrap_or_default();
        if children(node).iter().any(|child| child.kind() == "+=") {
            value.insert(0, Part::Variable(name.clone()));
        }
        (name, value)
    }

    /// Adds a redirection to a stage. Returns what follows a here-document's marker on its line.
    fn redirect<'t>(&self, node: Node<'t>, stage: &mut Stage) -> Vec<Node<'t>> {
        let mut parts = children(node);
        let mut arguments = Vec::new();
        match node.kind() {
            "heredoc_redirect" => {
                stage.redirects.push(Redirect::Text(self.heredoc(&parts)));
                let words = field(node, "argument");
                arguments = self.words(&words);
                let end = words.last().map_or(0, Node::end_byte);
                parts.retain(|part| {
                    let kind = part.kind();
                    let own = ["heredoc_", "<<", "file_descriptor", "\n"];
                    part.start_byte() >= end && !own.iter().any(|own| kind.starts_with(own))
                });
            }
            "herestring_redirect" => {
                let text = parts.pop().map(|text| self.word(text));
                stage.redirects.extend(text.map(Redirect::Text));
                parts.clear();
            }
            _ => {
                let operator = parts.drain(..).find(|part| !part.is_named());
                // The grammar takes every word after the file for another file.
                let mut words = self.words(&field(node, "destination")).into_iter();
                match operator.map_or("", |operator| operator.kind()) {
                    "<" => stage.redirects.extend(words.next().map(Redirect::Read)),
                    ">&" | "<&" => drop(words.next()),
                    ">&-" | "<&-" => {}
                    _ => stage.redirects.extend(words.next().map(Redirect::Write)),
                }
                arguments.extend(words);
            }
        }
        if let Script::Command { words, .. } = &mut stage.script {
            words.extend(arguments);
        }
        parts
    }
}

fn stage(script: Script) -> Stage {
    Stage {
        script,
        redirects: Vec::new(),
    }
}

fn group(stages: Vec<(&str, Stage)>) -> Script {
    let mut pipelines: Vec<(&str, Vec<Stage>)> = Vec::new();
    for (operator, stage) in stages {
        match pipelines.last_mut() {
            Some((_, pipeline)) if matches!(operator, "|" | "|&") => pipeline.push(stage),
            _ => pipelines.push((operator, vec![stage])),
        }
    }
    let script = |(operator, stages)| match operator {
        "||" => Script::Maybe(Box::new(Script::Pipeline(stages))),
        _ => Script::Pipeline(stages),
    };
    Script::Sequence(pipelines.into_iter().map(script).collect())
}
